"""A stack that knows a table's columns: what `flightfuse train` saves and `predict` applies."""

import logging
from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.metrics import average_precision_score

import fusion_core as fc

from .calibration import outcomes, reliability, tempered
from .columns import Vocabulary, as_numbers
from .estimator import StackedFaultPredictor, revived, state_of
from .learner import Codes
from .sheets import Sheet

log = logging.getLogger(__name__)

_HEALTHY = ("0", "false", "no", "none", "ok", "normal", "healthy", fc.NOMINAL, "-")
_FAULT, _NONE = "fault", "no fault"
_SHORT_TABLE = 10  # rows


class RecordsModel(fc.Saveable):
    """Without a horizon, `target` is each row's class. With one, it marks the rows that are faulty,
    and if it is None every unit failed at its last row."""

    def __init__(
        self, target: str | None, unit: str | None, time: str | None, horizon: float | None
    ) -> None:
        self.target, self.unit, self.time, self.horizon = target, unit, time, horizon
        self.marks_: list[str] = []  # the target's words that were taken for faults
        # A unit whose rows begin later than any did in training needs so many, to show its wear.
        self.latest_start_, self.fewest_rows_ = 0.0, 0

    def fit(self, sheet: Sheet, stack: StackedFaultPredictor, ignore: Collection[str]) -> list[str]:
        """Returns how well it did on held-out rows, as lines to print."""
        unused = {sheet.name(it) for it in (self.target, self.unit, self.time, *ignore) if it}
        self.columns_ = {it: sheet.units.get(it, "") for it in sheet.cells.columns}
        self.columns_ = {name: unit for name, unit in self.columns_.items() if name not in unused}
        if not self.columns_:
            raise fc.InputError(sheet.path, "has no column left to learn from.")
        labels, rate = self._outcomes(sheet, self.horizon) if self.horizon else self._classes(sheet)
        rows = self._order(sheet)
        rows = rows[labels.is_not_null().to_numpy()[rows]]
        truth, units = labels.to_numpy()[rows], self._units(sheet, rows)
        table = self._table(sheet)[rows]
        try:
            self.stack_ = state_of(stack.fit(table, truth, units))
        except ValueError as error:
            raise fc.InputError(sheet.path, str(error)) from error
        if stack.history:
            starts, earlier = self._past(sheet)
            self.latest_start_ = float(starts.max())
            self.fewest_rows_ = int(min(stack.history // 4, np.median(earlier)))
        faults = 0 if units is None else len(set(units[truth == _FAULT]))
        self.rates_ = None if rate is None else (float(np.mean(truth == _FAULT)), rate, faults)
        gaps = np.isnan(as_numbers(table, [None] * len(self.columns_))).mean(axis=0)
        self.readings_ = [name for name, gap in zip(self.columns_, gaps, strict=True) if gap < 0.1]
        for name, words in zip(self.columns_, stack.words_, strict=True):
            if words == []:
                log.warning("%s: %r is not used: its words do not recur.", sheet.path, name)
        return self._measured(stack.held_out_, truth)

    def predict(self, sheet: Sheet) -> pl.DataFrame:
        """For each row of the sheet, in its order."""
        stack, table = revived(self.stack_), self._table(sheet)
        self._check_cells(sheet, table, stack.words_)
        rows = self._order(sheet) if stack.history else np.arange(len(table))
        units = self._units(sheet, rows) if stack.history else None
        if units is not None and not self.time and len(rows) < len({*units}) * stack.history / 16:
            log.warning("%s: few rows a unit. Include each unit's earlier rows.", sheet.path)
        chances = stack.predict_proba(table[rows], units)[np.argsort(rows)]
        keys = [it for it in (self.unit, self.time) if it and sheet.find(it)]
        found = {it: sheet.words(it) for it in keys} or {"row": pl.Series(range(1, len(rows) + 1))}
        answers: dict[str, Any]
        if self.rates_:
            answers = {"chance": tempered(chances[:, 0], *self.rates_)}
        else:
            answers = {"prediction": stack.classes_[chances.argmax(axis=1)].tolist()}
            answers |= {f"chance of {it}": chances[:, at] for at, it in enumerate(stack.classes_)}
        judged = pl.Series(self._judged(sheet, table))
        return pl.DataFrame(found | answers).with_columns(
            pl.when(judged).then(pl.col(name)) for name in answers
        )

    def _judged(self, sheet: Sheet, table: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether each row gives enough to go on. The others get no answer."""
        readings = table[:, np.isin([*self.columns_], self.readings_)]
        blank = np.isnan(as_numbers(readings, [None] * len(self.readings_))).all(axis=1)
        lacks = {"they hold no reading": blank & bool(self.readings_)}
        if self.fewest_rows_:
            starts, earlier = self._past(sheet)
            what = f"the table lacks the {self.fewest_rows_} rows of their unit before them"
            lacks[what] = (starts > self.latest_start_) & (earlier < self.fewest_rows_)
        for cause, rows in lacks.items():
            if rows.any():
                log.warning("%s: %d row(s) get no answer: %s.", sheet.path, rows.sum(), cause)
        return np.asarray(~np.any([*lacks.values()], axis=0))

    def _past(self, sheet: Sheet) -> fc.Floats:
        """(2, row): when its unit's rows begin, and how many of them come before it."""
        rows = pl.DataFrame({"unit": sheet.filled(str(self.unit)), "time": self._times(sheet)})
        time = pl.col("time")
        past = rows.select(time.min().over("unit"), earlier=time.rank("ordinal").over("unit") - 1)
        return past.to_numpy().T

    def _table(self, sheet: Sheet) -> NDArray[Any]:
        return np.column_stack([sheet.values(*column) for column in self.columns_.items()])

    def _order(self, sheet: Sheet) -> Codes:
        return np.argsort(self._times(sheet), kind="stable")

    def _times(self, sheet: Sheet) -> fc.Floats:
        return sheet.times(self.time) if self.time else np.zeros(len(sheet.cells))

    def _units(self, sheet: Sheet, rows: Codes) -> NDArray[Any] | None:
        return sheet.filled(self.unit).to_numpy()[rows] if self.unit else None

    def _classes(self, sheet: Sheet) -> tuple[pl.Series, None]:
        labels = sheet.labels(str(self.target))
        if count := labels.null_count():
            log.warning("%s: %d row(s) with no %r are left out.", sheet.path, count, self.target)
        if labels.n_unique() > max(20, len(labels) / 5):
            raise fc.InputError(
                sheet.path,
                f"{self.target!r} has {labels.n_unique()} different values, so it is not a class. "
                "Name the column to predict with --target.",
            )
        return labels, None

    def _outcomes(self, sheet: Sheet, horizon: float) -> tuple[pl.Series, float]:
        """Null for rows that are faulty already, and those whose unit was not followed for long."""
        time = pl.col("time")
        rows = pl.DataFrame(
            {"unit": sheet.filled(str(self.unit)), "time": sheet.times(str(self.time))}
        )
        marks = sheet.labels(self.target).str.to_lowercase() if self.target else None
        faulty = time == time.max().over("unit") if marks is None else ~marks.is_in(_HEALTHY)
        rows = rows.with_columns(onset=pl.when(faulty).then(time))
        onset = pl.col("onset").backward_fill().over("unit", order_by="time").fill_null(np.inf)
        ahead = rows.select(to_fault=onset - time, to_end=time.max().over("unit") - time).to_numpy()
        # A unit's last row was recorded before it failed, but a marked row has the fault.
        usable = np.full(len(rows), True) if marks is None else ahead[:, 0] > 0
        if not usable.any():
            healthy = ", ".join(_HEALTHY)
            cause = f"{self.target!r} marks every row as faulty. A healthy row's is empty or one of"
            raise fc.InputError(sheet.path, f"{cause}: {healthy}.")
        if marks is not None:
            self.marks_ = marks.filter(~marks.is_in(_HEALTHY)).unique().sort().to_list()
        came, known, rate = outcomes(ahead[usable, 0], ahead[usable, 1], horizon)
        labels = pl.Series([None] * len(rows), dtype=pl.String)
        words = np.where(came, _FAULT, _NONE)[known].tolist()
        return labels.scatter(np.flatnonzero(usable)[known], words), rate

    def _check_cells(self, sheet: Sheet, table: NDArray[Any], known: Vocabulary) -> None:
        """A few gaps can be filled, but not a column that is gone."""
        for name, cells, words in zip(self.columns_, table.T, known, strict=True):
            numbers = as_numbers(cells[:, None], [words])
            if words and (count := np.count_nonzero(~numbers.any(axis=1))):
                log.warning("%s: in %d row(s) %r has no known word.", sheet.path, count, name)
            elif name in self.readings_ and not words and np.isnan(numbers).all():
                if len(table) >= _SHORT_TABLE:
                    raise fc.InputError(sheet.path, f"{name!r} has no numbers, and is needed.")
                log.warning("%s: %r has no numbers, so they are estimated.", sheet.path, name)

    def _measured(self, chances: fc.Floats, truth: NDArray[Any]) -> list[str]:
        classes, counts = np.unique(truth, return_counts=True)
        listed = ", ".join(f"{it} ({count:,})" for it, count in zip(classes, counts, strict=True))
        right = np.mean(classes[chances.argmax(axis=1)] == truth)
        lines = [
            f"Learned from {len(truth):,} rows and {len(self.columns_)} columns: {listed}.",
            *[f"Taken as marking a fault: {', '.join(self.marks_[:12])}."] * bool(self.marks_),
            f"On held-out {'units' if self.unit else 'rows'}:",
            f"accuracy {right:.1%} (always saying the commonest: {counts.max() / len(truth):.1%})",
        ]
        if len(classes) == 2:
            at = 0 if self.rates_ else int(counts.argmin())
            came = truth == classes[at]
            said = tempered(chances[:, at], *self.rates_) if self.rates_ else chances[:, at]
            found = reliability(said, came, self.rates_[1] if self.rates_ else came.mean())
            precision = average_precision_score(came, chances[:, at])
            lines += [
                f"average precision for {classes[at]!r} {precision:.3f}",
                f"Brier score {found['brier']:.4f} (always saying {found['base_rate']:.1%}: "
                f"{found['brier_of_base_rate']:.4f})",
            ]
        return lines
