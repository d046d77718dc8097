import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import fusion_core as fc
from fusion_plugins.few_shot import FewShotDiagnoser

KINDS = ("nominal", "trim", "buzz")


def windows(kind, count, seed):
    """Three noisy channels, of which a fault offsets one or adds a tone to another."""
    random = np.random.default_rng([seed, *kind.encode()])
    values = random.normal(size=(count, 64, 3))
    values[..., 0] += 2 * (kind == "trim")
    values[..., 1] += 2 * (kind == "buzz") * np.sin(2.5 * np.arange(64) + random.random((count, 1)))
    values[..., 2] *= 1 + 3 * (kind == "rattle")
    return values


def examples(count=10, seed=0):
    return np.concatenate([windows(k, count, seed) for k in KINDS]), np.repeat(KINDS, count)


@pytest.fixture(scope="module")
def fitted():
    flights = [f"{kind}-{at // 5}" for kind in KINDS for at in range(10)]
    return FewShotDiagnoser().fit(*examples(), groups=flights)


def test_ten_examples_a_class_are_enough(fitted):
    assert fitted.score(*examples(20, 1)) > 0.95


def test_a_flight_gets_a_label_a_confidence_and_its_similar_flights(fitted):
    found = fitted.diagnose(windows("buzz", 12, 2))
    assert found.label == "buzz" and found.confidence > 0.8
    assert {case.flight for case in found.similar[:2]} == {"buzz-0", "buzz-1"}
    assert found.similar[1].likeness > 0.5 > found.similar[2].likeness


@pytest.mark.parametrize("unseen", [windows("rattle", 12, 3), windows("trim", 12, 3) - [0, 5, 0]])
def test_an_unseen_fault_or_airframe_is_unknown(fitted, unseen):
    assert fitted.diagnose(unseen).label == fc.UNKNOWN


def test_single_windows_can_be_rejected_without_groups():
    model = FewShotDiagnoser(reject=True).fit(*examples())
    assert {*model.predict(windows("rattle", 5, 4))} == {fc.UNKNOWN}
    assert model.score(*examples(10, 4)) > 0.8


@pytest.mark.parametrize(
    ("method", "distance"),
    [
        ("ensemble", None),
        ("paper", None),
        ("paper", "euclidean"),
        ("paper", "cosine"),
        ("siamese", None),
        ("prototypical", None),
    ],
)
def test_each_method_learns_repeats_itself_and_loads_again(method, distance, tmp_path):
    model = FewShotDiagnoser(method, distance=distance, epochs=20).fit(*examples())
    unseen, labels = examples(10, 5)
    assert model.score(unseen, labels) > 0.7
    model.save(tmp_path / "saved")
    for twin in (FewShotDiagnoser.load(tmp_path / "saved"), clone(model).fit(*examples())):
        np.testing.assert_allclose(twin.predict_proba(unseen), model.predict_proba(unseen))
        assert twin.diagnose(unseen[:10]).label == model.diagnose(unseen[:10]).label


def test_the_grid_gives_the_gaussian_kernels_mmd():
    import torch

    from fusion_plugins.few_shot.networks import KERNEL_WIDTH, as_points

    def kernel(a, b):
        return np.exp(-((a[:, None] - b) ** 2) / (2 * KERNEL_WIDTH**2)).mean()

    x, y = np.random.default_rng(0).normal([[0], [0.7]], 1, (2, 64))
    first, second = as_points(torch.tensor(np.array([x, y])), "mmd").numpy()
    direct = kernel(x, x) + kernel(y, y) - 2 * kernel(x, y)
    assert ((first - second) ** 2).sum() == pytest.approx(direct, rel=1e-3)


@pytest.mark.parametrize(
    ("rows", "message"), [(slice(10), "one class"), (slice(11), "'trim' has only one window")]
)
def test_too_little_to_learn_from_is_said_plainly(rows, message):
    values, labels = examples()
    with pytest.raises(ValueError, match=message):
        FewShotDiagnoser().fit(values[rows], labels[rows])


def test_windows_of_the_wrong_shape_are_refused(fitted):
    values, labels = examples()
    with pytest.raises(ValueError, match=r"\(n, time, channels\)"):
        FewShotDiagnoser().fit(values[:, 0], labels)
    with pytest.raises(ValueError, match="fitted on 64 of 3"):
        fitted.predict(values[..., :2])
    with pytest.raises(ValueError, match="constant or missing"):
        FewShotDiagnoser().fit(values * 0, labels)


@settings(max_examples=6)
@given(st.integers(2, 4), st.integers(8, 40), st.integers(1, 30), st.sampled_from([0, 0.02, 0.6]))
def test_any_small_set_with_gaps_and_dead_channels_gives_chances(count, length, width, missing):
    random = np.random.default_rng(width)
    values = random.normal(size=(2 * count, length, width))
    values[random.random(values.shape) < missing] = np.nan
    values[..., 1::5], values[..., 2::5] = 7.0, np.nan
    model = FewShotDiagnoser().fit(values, np.repeat([3, 5], count))
    np.testing.assert_allclose(model.predict_proba(values).sum(axis=1), 1)
    assert model.diagnose(values).label in ("3", "5", fc.UNKNOWN)


def test_real_propeller_faults_are_named_in_a_take_that_was_not_learned(shared_data):
    with (shared_data / "crazypad/labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["airframe"] == "E9"]

    def cut(row):
        path = shared_data / f"crazypad/flights/{row['flight']}.csv"
        return np.loadtxt(path, delimiter=",", skiprows=1)[300:2260, 4:15].reshape(14, 140, -1)

    known = [row for row in rows if row["take"] != "2"]
    values = np.concatenate([cut(row)[1::3] for row in known])
    model = FewShotDiagnoser().fit(values, np.repeat([row["label"] for row in known], 5))
    scores = [model.score(cut(row), [row["label"]] * 14) for row in rows if row not in known]
    assert np.mean(scores) > 0.5
