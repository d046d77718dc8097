"""Outliers, scales and gaps."""

from typing import Literal

import numpy as np

from fusion_core import Floats

from ..residuals.regression import filled, precision
from ..soundness import check_shapes, require
from .learner import State, moments

Gaps = Literal["regression", "normal"]
Outliers = Literal["compress", "replace", "keep"]

_WHISKER = 1.5  # of the box
_KNEE = 1.5  # mean deviations from the median, beyond which compression is logarithmic
_FURTHEST = 30.0  # deviations


def fit_cleaning(rows: Floats, gaps: Gaps, outliers: Outliers, seed: int) -> State:
    blank = np.isnan(rows)
    low, median, high = np.nanquantile(np.where(blank.all(0), 0, rows), [0.25, 0.5, 0.75], axis=0)
    reach = np.where(high > low, _WHISKER * (high - low), np.inf)  # a rare flag is no outlier
    knee = _KNEE * moments(np.abs(rows - median))[0]
    state: State = {"outliers": outliers, "median": median, "knee": np.where(knee > 0, knee, 1)}
    state |= {"low": low - reach, "high": high + reach, "seed": seed, "precision": None}
    tamed = _tamed(state, rows)
    mean, scale = moments(tamed)
    if outliers == "compress":  # or a column that seldom moves would outweigh the others
        extent = np.ptp(np.where(blank, mean, tamed), axis=0)
        scale = np.maximum(scale, np.sqrt(scale * extent / 4))
    # That a reading is missing can itself be the symptom.
    flagged = (blank.mean(axis=0) > 0.01) & ~blank.all(axis=0) & (gaps == "regression")
    flagged[flagged] = _first_of_their_kind(blank[:, flagged])
    state |= {"mean": mean, "scale": scale, "flagged": flagged}
    if gaps == "regression":
        terms = _with_constant((tamed - mean) / scale)
        known = np.nan_to_num(terms)
        for _ in range(2 if blank.any() else 0):
            known = filled(terms, precision(known.T @ known, 0.01))
        state["precision"] = precision(known.T @ known, 0.01)
    return state


def cleaned(state: State, rows: Floats) -> Floats:
    """Centred, on one scale, and without gaps."""
    shapes = dict.fromkeys(("median", "knee", "low", "high", "mean", "scale", "flagged"), "column")
    check_shapes("the cleaning", state | {"rows": rows}, rows="row column", **shapes)
    scaled = ((_tamed(state, rows) - state["mean"]) / state["scale"]).clip(-_FURTHEST, _FURTHEST)
    if state["precision"] is None:
        draws = np.random.default_rng(state["seed"]).standard_normal(rows.shape)
        return np.where(np.isnan(scaled), draws, scaled)
    require(np.shape(state["precision"]) == (rows.shape[1] + 1,) * 2, "gaps cannot be filled")
    whole = filled(_with_constant(scaled), state["precision"])[:, :-1]
    return np.hstack([whole, np.isnan(rows[:, state["flagged"]])])


def _tamed(state: State, rows: Floats) -> Floats:
    if state["outliers"] == "compress":
        return np.asarray(np.arcsinh((rows - state["median"]) / state["knee"]))
    if state["outliers"] == "replace":
        return np.where((rows < state["low"]) | (rows > state["high"]), state["median"], rows)
    return rows


def _with_constant(rows: Floats) -> Floats:
    return np.column_stack([rows, np.ones(len(rows))])


def _first_of_their_kind(columns: Floats) -> list[bool]:
    first: dict[bytes, int] = {}
    return [first.setdefault(column.tobytes(), at) == at for at, column in enumerate(columns.T)]
