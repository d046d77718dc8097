"""Any scikit-learn or PyOD outlier estimator, as a detector.

The fitted estimator is the only thing that a model ever holds as a pickle.
"""

from __future__ import annotations

import pickle
import re
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any, ClassVar

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from ..errors import InputError
from .averages import trailing_mean
from .block import Block, Floats, Scores
from .stage import Baseline, Detector, Needs, NothingToLearn

_DISTRIBUTIONS = {"sklearn": "scikit-learn", "pyod": "pyod"}
_FURTHEST = 1e6  # standard deviations; many estimators work in 32 bits
_FEWEST_ROWS = 50
_STRIDE = 1.0  # seconds between the steps that are scored one by one


class OutlierDetector(Detector):
    """Scores each step's standardised channels. A missing channel is put at its mean."""

    prototype: ClassVar[Any] = None  # a loaded model has only the fitted estimator

    def __init__(
        self,
        channels: tuple[str, ...] = (),
        window: NonNegativeFloat = 1.0,
        max_samples: PositiveInt = 4000,
    ) -> None:
        self.channels, self.window, self.max_samples = channels, window, max_samples
        self.needs = Needs(signals=not channels, channels=tuple(channels))
        self.history = window + _STRIDE

    def fit(self, baseline: Baseline) -> None:
        import cloudpickle

        values = np.concatenate([block.values[block.lead :] for block in baseline])
        values = np.ma.masked_invalid(values[~np.isnan(values).all(axis=1)])
        if len(values) < _FEWEST_ROWS:
            raise NothingToLearn("the baseline is too short")
        self.mean_ = values.mean(axis=0).filled(np.nan)
        self.scale_ = np.where((spread := values.std(axis=0).filled(0)) > 0, spread, 1.0)
        chosen = np.random.default_rng(0).permutation(len(values))[: self.max_samples]
        rows = np.nan_to_num(self._standardised(values.filled(np.nan)[chosen]))
        self.estimator = _fresh(self.prototype)
        self.estimator.fit(rows)
        self.pickle_ = np.frombuffer(cloudpickle.dumps(self.estimator), np.uint8)
        libraries = {"sklearn", type(_last_step(self.estimator)).__module__.partition(".")[0]}
        self.versions_ = {it: version(it) for key, it in _DISTRIBUTIONS.items() if key in libraries}
        # Some, such as ECOD, rank a row among those that it comes with, which would show it the
        # future. They get one step at a time, always in the same company.
        company = rows[:_FEWEST_ROWS]
        together = self._outlyingness(np.vstack([company, 3 + 3 * company]))[:_FEWEST_ROWS]
        is_independent = np.allclose(together, self._outlyingness(company), 1e-6, 1e-9)
        self.company_ = None if is_independent else company

    def score(self, block: Block) -> Scores:
        rows = self._standardised(block.values)
        known, total = ~np.isnan(rows).all(axis=1), np.full(len(rows), np.nan)
        if self.company_ is not None:
            since = np.rint(block.time / block.step).astype(int) % block.steps(_STRIDE)
            for step in np.flatnonzero(known & (since == 0)):
                batch = np.vstack([np.nan_to_num(rows[step]), self.company_])
                total[step : step + block.steps(_STRIDE)] = self._outlyingness(batch)[0]
        elif known.any():
            total[known] = self._outlyingness(np.nan_to_num(rows[known]))
        total = trailing_mean(np.where(known, total, np.nan), block.steps(self.window))
        return Scores(total, block.names, rows**2)

    @cached_property
    def estimator(self) -> Any:
        """Unpickling runs code, so `load_model` gives this state only to a user who trusts it."""
        return pickle.loads(self.pickle_.tobytes())

    def check_versions(self, model: object) -> None:
        """scikit-learn's objects may go wrong in silence under another version."""
        for library, saved in self.versions_.items():
            try:
                if version(library) == saved:
                    continue
            except ImportError:
                pass
            raise InputError(
                model, f"needs {library} {saved} for {self.name}. Install it, or fit again."
            )

    def _standardised(self, values: Floats) -> Floats:
        return np.asarray(((values - self.mean_) / self.scale_).clip(-_FURTHEST, _FURTHEST))

    def _outlyingness(self, rows: Floats) -> Floats:
        if hasattr(_last_step(self.estimator), "decision_scores_"):  # PyOD's rise for outliers
            return np.asarray(self.estimator.decision_function(rows), float)
        normality = getattr(self.estimator, "score_samples", None)
        return -np.asarray((normality or self.estimator.decision_function)(rows), float)


def outlier_detector(
    estimator: Any, name: str | None = None, *, channels: Sequence[str] = ()
) -> OutlierDetector:
    """A detector that fits copies of the estimator, on the health signals or on `channels`.

    Its name is by default the estimator's, as in `isolation_forest`.
    """
    last = _last_step(estimator)
    scorers = ("score_samples", "decision_function")
    if isinstance(estimator, type) or not any(hasattr(type(last), each) for each in scorers):
        raise InputError(
            repr(estimator),
            "cannot score new rows. Pass an instance that has score_samples or "
            "decision_function, such as IsolationForest().",
        )
    plugin = named_wrapper(name or re.sub("(?<=[a-z])(?=[A-Z])", "_", type(last).__name__).lower())
    plugin.prototype = estimator
    plugin.__doc__ = f"Flags steps that {type(last).__name__} takes for outliers."
    return plugin((channels,) if isinstance(channels, str) else tuple(channels))


def named_wrapper(name: str) -> type[OutlierDetector]:
    return type(OutlierDetector.__name__, (OutlierDetector,), {"name": name})


def _fresh(prototype: Any) -> Any:
    """A copy that repeats itself, and that can score rows which it was not fitted on."""
    from sklearn.base import clone

    wanted = {"random_state": 0, "novelty": True}
    estimator = clone(prototype)
    for key, value in estimator.get_params().items():
        if (parameter := key.rpartition("__")[2]) in wanted and (value is None or value is False):
            estimator.set_params(**{key: wanted[parameter]})
    return estimator


def _last_step(estimator: Any) -> Any:
    """A pipeline's estimator."""
    steps = getattr(estimator, "steps", None)
    return _last_step(steps[-1][1]) if isinstance(steps, list) else estimator
