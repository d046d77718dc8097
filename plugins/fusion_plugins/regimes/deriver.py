"""The regimes deriver."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

import fusion_core as fc

from ..density_kmeans.clustering import even_sample
from ..density_kmeans.neighbours import nearest
from ..derived.past import Flags, held, lasted
from ..soundness import check_count, check_indices, check_shapes
from .bounds import MOST_REGIMES, bounds, ends, is_unseen, scaled
from .conditions import FLYING, POWER, WITNESSES, conditions, widened
from .wording import belied, channel_names, flight_names

if TYPE_CHECKING:
    from .matcher import RegimeMatcher

_TICKS = 5  # labels in each `dwell`
_MEMORY = 10 * _TICKS  # ticks for which a label is kept while none other has lasted
_FEWEST_ROWS, _MOST_ROWS, _MOST_CHANNELS = 20, 100_000, 12
_BIAS = 0.1  # a sensor's error that does not make a condition unknown


class Regimes(fc.Deriver):
    """Labels each moment with the baseline's regime that it is in, or `unknown`."""

    name = "regimes"
    labels_flights = True
    history_steps = 2 * (_MEMORY + 3 * _TICKS)  # for steps that are as long as ticks

    def __init__(
        self,
        channels: tuple[str, ...] = (),
        dwell: Annotated[float, Field(gt=0, le=600)] = 5.0,
        matcher: Literal["nearest", "svm", "ica_svm"] = "nearest",
    ) -> None:
        self.channels, self.dwell, self.matcher = channels, dwell, matcher
        self.history = dwell * (_MEMORY / _TICKS + 4)

    @property
    def needs(self) -> fc.Needs:  # type: ignore[override]
        if self._is_by_channel:
            return fc.Needs(channels=tuple(self.columns_))  # a few, of what may be thousands
        return fc.Needs(channels=self.channels or WITNESSES, or_signals=not self.channels)

    def fit(self, baseline: fc.Baseline) -> None:
        from .discovery import MOST_SAMPLES, best_candidate, refined

        few = len(next(iter(baseline)).channels) <= 10 * _MOST_CHANNELS
        columns = self._gathered(baseline.unabridged if few else baseline)
        self.columns_ = self._chosen(columns)
        table = np.column_stack([columns[name] for name in self.columns_])
        whole = table[np.isfinite(table).all(axis=1)]
        if len(whole) < _FEWEST_ROWS:
            raise fc.NothingToLearn("the baseline is too short to find regimes in")
        self.table_ = whole[even_sample(len(whole), MOST_SAMPLES)]
        self.ends_ = ends(self.table_)
        if not self._is_by_channel:
            self.ends_ = widened(self.ends_, self.columns_)
        points = scaled(self.table_, self.ends_)
        labels = refined(points, best_candidate(points).labels)
        if self._is_by_channel:
            names = channel_names(points, self.columns_, labels)
        else:
            names = flight_names(self.table_, points, self.columns_, labels)
        self.names_ = list(dict.fromkeys(names))
        self.labels_ = np.array([*map(self.names_.index, names)])[labels]
        # From every row, so that a brief manoeuvre which the sample missed is still known.
        rows, like = self._nearest(table)
        self.bounds_ = bounds(table[rows], labels[like], np.ptp(self.ends_, axis=0), _BIAS)

    def derive(self, block: fc.Block) -> fc.Derived:
        self._check()
        ticks, columns = self._ticks(block), self._measured(block)
        table = np.column_stack([columns[name][ticks] for name in self.columns_])
        labels = np.append(np.nan, _steadied(self._matched(table), len(self.names_) + 1))
        channel = fc.Channel("regime", "", "discrete", "regime", (*self.names_, "unknown"))
        return fc.Derived([channel], labels[np.cumsum(ticks), None])

    def _check(self) -> None:
        shapes = {"columns_": "column", "table_": "row column", "labels_": "row"}
        shapes |= {"ends_": "end column", "bounds_": "end cluster column"}
        lengths = check_shapes("the regimes", vars(self), **shapes)
        check_count(
            "the number of regimes", max(lengths["cluster"], len(self.names_)), MOST_REGIMES
        )
        check_indices("the regimes' labels", self.labels_, len(self.names_))

    def _ticks(self, block: fc.Block) -> Flags:
        """Fixed points of flight time, so that labels do not depend on where blocks begin."""
        return np.asarray(np.rint(block.time / block.step) % block.steps(self.dwell / _TICKS) == 0)

    def _measured(self, block: fc.Block) -> dict[str, fc.Floats]:
        means = fc.trailing_mean(block.values.clip(-1e15, 1e15), block.steps(self.dwell))
        own = dict(zip(block.names, means.T, strict=True))
        return own if self.channels or self._is_by_channel else own | conditions(block, self.dwell)

    def _gathered(self, blocks: Iterable[fc.Block]) -> dict[str, fc.Floats]:
        """A row for each tick, thinned evenly whenever there are too many."""
        tables: list[fc.Floats] = []
        stride = 1
        for block in blocks:
            rows = np.flatnonzero(self._ticks(block)[block.lead :])[::stride] + block.lead
            columns = self._measured(block)
            tables.append(np.column_stack([values[rows] for values in columns.values()]))
            if sum(map(len, tables)) > _MOST_ROWS:
                tables, stride = [np.concatenate(tables)[::2]], 2 * stride
        return dict(zip(columns, np.concatenate(tables).T, strict=True))

    def _chosen(self, columns: dict[str, fc.Floats]) -> list[str]:
        """The conditions of flight if two are known, and else the channels that spread most."""
        known = {n: v[np.isfinite(v)] for n, v in columns.items() if np.isfinite(v).mean() > 0.7}
        varied = {name: values for name, values in known.items() if _varies(values)}
        flying = [name for name in FLYING if name in known]
        flying += [name for name in POWER if name in varied][:1]
        if len(flying) > 1:
            return flying + ["ground"] * ("ground" in known)
        lasting = {n: v for n, v in varied.items() if "/" in n and (self.channels or _lasts(v))}
        spread = {name: scaled(values, ends(values)).std() for name, values in lasting.items()}
        if not spread:
            raise fc.NothingToLearn("no channel tells one condition from another")
        ranked = sorted(spread, key=lambda name: -spread[name])
        return sorted(ranked if self.channels else ranked[:_MOST_CHANNELS])

    def _nearest(self, table: fc.Floats) -> tuple[Flags, NDArray[np.intp]]:
        """The rows that have half of the columns, and by those the sample most like each."""
        present, like = np.isfinite(table), np.zeros(len(table), np.intp)
        enough = 2 * present.sum(axis=1) >= table.shape[1]
        points, sample = scaled(table, self.ends_), scaled(self.table_, self.ends_)
        for has in np.unique(present[enough], axis=0):
            rows = (present == has).all(axis=1)
            like[rows] = nearest(points[rows][:, has], sample[:, has])[0]
        return enough, like[enough]

    def _matched(self, table: fc.Floats) -> fc.Floats:
        labels, (rows, like) = np.full(len(table), np.nan), self._nearest(table)
        table, found = table[rows], self.labels_[like]
        if self.matcher != "nearest" and len(table):
            found = self._svm.predict(np.where(np.isnan(table), self.table_[like], table))
        unknown = is_unseen(table, self.bounds_)
        if "climb" in self.columns_:
            unknown |= belied(np.array(self.names_)[found], table[:, self.columns_.index("climb")])
        labels[rows] = np.where(unknown, len(self.names_), found)
        return labels

    @property
    def _is_by_channel(self) -> bool:
        """Whether it was fitted on channels as they are, and not on the conditions of flight."""
        return hasattr(self, "columns_") and "/" in self.columns_[0]

    @cached_property
    def _svm(self) -> RegimeMatcher:
        """Fitted on first use, from the sample that the model holds."""
        from .matcher import RegimeMatcher

        matcher = RegimeMatcher(ica=self.matcher == "ica_svm", reject=False)
        return matcher.fit(self.table_, self.labels_)


def _varies(values: fc.Floats) -> bool:
    """By more than the rounding of a running mean."""
    return bool(np.ptp(values) > 1e-9 * np.abs(values).max())


def _lasts(values: fc.Floats) -> bool:
    """Whether it is still much the same two dwells later, as noise is not."""
    change = values[2 * _TICKS :] - values[: -2 * _TICKS]
    return bool(len(change) and np.mean(change**2) < values.var())


def _steadied(labels: fc.Floats, count: int) -> fc.Floats:
    """The commonest of the latest labels, once it has been so for a whole `dwell`."""
    votes = fc.sustained(labels[:, None] == np.arange(count), _TICKS)
    leader = np.where(np.isnan(labels), np.nan, votes.argmax(axis=1))
    before = np.append(np.nan, leader[:-1])
    settled = lasted(leader == before, _TICKS - 1) | np.isnan(before)
    return np.where(np.isnan(labels), np.nan, held(np.where(settled, leader, np.nan), _MEMORY))
