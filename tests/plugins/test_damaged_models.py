"""A model may be anyone's. It gives an answer or an error, quickly and in little memory."""

import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

import fusion_core as fc
from fusion_plugins.density_kmeans.clustering import Clustering, cluster
from fusion_plugins.few_shot import FewShotDiagnoser
from fusion_plugins.forest import Forest
from fusion_plugins.stacking import StackedFaultPredictor, networks, trees

RANDOM = np.random.default_rng(0)
CLASSES = np.arange(120) % 2
ROWS = RANDOM.normal(size=(120, 4)) + 50 * (np.arange(120) % 3)[:, None] + CLASSES[:, None]
WINDOWS = RANDOM.normal(size=(12, 16, 2)) + CLASSES[:12, None, None]


def clustering():
    state = vars(cluster(ROWS, None, 5, None)[0]).copy()
    return state, lambda: (Clustering(**state).thinness(ROWS), Clustering(**state).remoteness(ROWS))


def diagnoser(method="ensemble"):
    model = FewShotDiagnoser(method, epochs=1).fit(WINDOWS, CLASSES[:12])
    del model.learned_["classifier"].get("discriminants", [])[1:]
    return model.learned_, lambda: model.diagnose(WINDOWS[:4])


def stack(**options):
    model = StackedFaultPredictor(**options).fit(ROWS, CLASSES)
    return vars(model), lambda: model.predict_proba(ROWS)


def leaves(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, dict | list):
            yield from leaves(value)
        elif np.asarray(value).dtype.kind in "biuf":
            yield holder, key, value


def damaged(value):
    """Shapes that spread against the rows, and numbers that are no count or index."""
    value = np.asarray(value)
    yield np.ones((100_000, 1, 1), value.dtype)
    if value.dtype.kind == "i":
        yield from (np.full_like(value, number)[()] for number in (0, -5, 2**30))


@pytest.mark.parametrize(
    "make",
    [
        clustering,
        diagnoser,
        lambda: diagnoser("prototypical"),
        lambda: stack(bases=["svm", "xgboost"]),
        lambda: stack(bases=["mlp"], kernel_pca=True),
    ],
)
def test_no_array_or_count_in_a_model_takes_much_memory(make, monkeypatch):
    monkeypatch.setattr(networks, "_MOST_STEPS", 5)
    monkeypatch.setattr(trees, "_ROUNDS", 3)
    state, use = make()
    use()
    for holder, key, value in [*leaves(state)]:
        for holder[key] in damaged(value):
            tracemalloc.start()
            with suppress(ValueError, IndexError, TypeError), np.errstate(all="ignore"):
                use()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            assert peak < 5e6, key
        holder[key] = value


@pytest.mark.parametrize(
    ("array", "at", "value"),
    [
        ("children", (0, 1), 0),  # its own child
        ("children", (0, 0), -1),
        ("children", (0, 0), 10**9),
        ("roots", 1, 0),
        ("roots", 2, 10**9),
        ("feature", 0, 4),
    ],
)
def test_a_tree_that_loops_or_points_outside_is_refused(array, at, value):
    state = vars(Forest.grown(ROWS, CLASSES.astype(str), 3, 0))
    state[array][at] = value
    with pytest.raises(fc.InputError, match="is damaged"):
        Forest(**state).chances(ROWS)
