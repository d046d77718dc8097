import numpy as np
import polars as pl
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.decomposition import KernelPCA
from sklearn.metrics import average_precision_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from fusion_plugins.stacking import StackedFaultPredictor, kernel_pca, svm, trees
from fusion_plugins.stacking.cleaning import cleaned, fit_cleaning
from fusion_plugins.stacking.history import trends_by_group
from fusion_plugins.stacking.operating_points import against_points, find_points
from fusion_plugins.stacking.splits import deal


def table(classes=3, rows=300):
    return make_classification(
        rows, 6, n_informative=4, n_classes=classes, class_sep=2, flip_y=0, random_state=0
    )


def fleet(seed, engines=24):
    """Three operating points swamp a drift that is lost in the noise of any one row."""
    random = np.random.default_rng(seed)
    left = np.concatenate([np.arange(random.integers(50, 90))[::-1] for _ in range(engines)])
    point = random.integers(0, 3, len(left))
    wear = 3 * np.exp(-left / 15)[:, None] * [1, -1, 0, 0]
    rows = np.array([[0, 90, 50, 7], [200, 0, 400, 90], [90, 300, 0, 300]])[point] + wear
    return rows + random.normal(0, 1.5, rows.shape), left < 10, np.cumsum(left == 0) - (left == 0)


def test_it_keeps_the_conventions_of_scikit_learn():
    check_estimator(StackedFaultPredictor(bases=["svm"], operating_points=False))


@pytest.mark.parametrize("options", [{}, {"method": "paper"}, {"final": "xgboost"}])
def test_it_learns_repeats_itself_and_survives_saving(options, tmp_path):
    rows, classes = table()
    labels = np.array(["seal", "none", "pump"])[classes]
    first, again = (StackedFaultPredictor(**options).fit(rows[:200], labels[:200]) for _ in "12")
    assert first.score(rows[200:], labels[200:]) > 0.75
    first.save(tmp_path / "stack")
    for other in (again, StackedFaultPredictor.load(tmp_path / "stack")):
        np.testing.assert_array_equal(other.predict_proba(rows), first.predict_proba(rows))
        assert other.predict(rows).tolist() == first.predict(rows).tolist()


def test_the_paper_s_stack_has_its_three_bases_under_xgboost():
    rows, classes = table(2, 60)
    stack = StackedFaultPredictor("paper").fit(rows, classes)
    assert [*stack.base_chances(rows), stack.final_["name"]] == ["cnn", "mlp", "forest", "xgboost"]


def test_words_and_gaps_are_learned_from_and_a_row_is_judged_alone(tmp_path):
    random = np.random.default_rng(0)
    maker, dead = random.choice(["acme", "bolt", None], 200), random.random(200) < 0.3
    reading = np.where(dead, np.nan, random.normal(size=200))
    serial = [f"s{n}" for n in range(200)]
    frame = pl.DataFrame({"maker": maker.tolist(), "reading": reading, "serial": serial})
    faulty = (maker == "acme") | dead
    StackedFaultPredictor().fit(frame[:150], faulty[:150]).save(tmp_path / "stack")
    stack = StackedFaultPredictor.load(tmp_path / "stack")
    assert stack.score(frame[150:], faulty[150:]) == 1
    strange = pl.DataFrame({"maker": ["new"], "reading": [1e300], "serial": ["?"]})
    together = stack.predict_proba(pl.concat([frame[150:], strange]))
    assert np.isfinite(together).all()
    np.testing.assert_allclose(stack.predict_proba(frame[160:161]), together[10:11])


@pytest.mark.parametrize(
    ("labels", "groups", "message"),
    [
        (["ok"] * 20, None, "one class, 'ok'"),
        ([0, 1] * 3, None, "Too few examples: 6 rows"),
        (["ok"] * 19 + ["leak"], None, "'leak' is in 1 row"),
        ([0] * 16 + [1] * 4, np.arange(20) // 2, "class 1 is in 2 group"),
    ],
)
def test_too_little_to_learn_from_is_explained(labels, groups, message):
    with pytest.raises(ValueError, match=message):
        StackedFaultPredictor().fit(table()[0][: len(labels)], labels, groups)


def test_an_unknown_option_lists_the_choices_and_history_asks_for_groups():
    with pytest.raises(ValueError, match="Choose from: logistic, xgboost"):
        StackedFaultPredictor(final="tree").fit(*table())
    with pytest.raises(ValueError, match="pass groups="):
        StackedFaultPredictor(history=5).fit(*table())


def test_labels_that_only_identify_a_group_earn_no_confidence():
    random = np.random.default_rng(0)
    groups = random.permutation(np.repeat(np.arange(40), 10))
    rows = random.normal(size=(40, 5))[groups] + random.normal(0, 0.01, (400, 5))
    stack = StackedFaultPredictor(operating_points=False).fit(rows, groups % 2, groups)
    assert np.mean(stack.held_out_.argmax(axis=1) == groups % 2) < 0.7


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 11)), max_size=60))
def test_folds_keep_groups_whole_and_leave_every_class_to_learn_from(more):
    classes, groups = np.array([(n % 3, n) for n in range(12)] + more).T
    folds = deal(classes, groups)
    assert all(len({*folds[groups == group]}) == 1 for group in groups)
    assert all({*classes[folds != fold]} == {0, 1, 2} for fold in folds)


@given(st.integers(1, 39), st.integers(1, 50))
def test_history_comes_from_earlier_rows_of_the_same_group(cut, history):
    random = np.random.default_rng(0)
    rows, groups = random.normal(size=(40, 2)), random.integers(0, 3, 40)
    rows[random.random(rows.shape) < 0.2] = np.nan
    own = np.flatnonzero(groups[:cut] == groups[0])
    whole = trends_by_group(rows, groups, history)
    np.testing.assert_allclose(trends_by_group(rows[own], groups[own], history), whole[own])


def test_history_reveals_wear_that_single_rows_hide():
    (rows, failing, engines), (new, truth, new_engines) = fleet(0), fleet(1)
    stacks = (StackedFaultPredictor(history=n).fit(rows, failing, engines) for n in (0, 60))
    alone, followed = (
        average_precision_score(truth, stack.predict_proba(new, new_engines)[:, 1])
        for stack in stacks
    )
    assert followed > alone + 0.15 > 0.6


def test_operating_points_are_found_only_where_there_are_some():
    rows, failing, _ = fleet(0)
    relative, flags = against_points(find_points(rows, 0), rows)
    assert flags.shape[1] == 3
    assert relative[failing, 0].mean() > 0.8
    assert find_points(table()[0], 0) is None


def test_the_paper_s_cleaning_replaces_outliers_and_draws_gaps_from_the_column():
    rows = np.random.default_rng(0).normal(50, 2, (500, 1))
    state = fit_cleaning(rows, "normal", "replace", 0)
    far, drawn = np.split(cleaned(state, np.array([[90.0]] + [[np.nan]] * 500)), [1])
    assert (far.item(), drawn.mean(), drawn.std()) == pytest.approx((0, 0, 1), abs=0.15)


def test_a_gap_is_filled_from_the_other_columns():
    rows = np.random.default_rng(0).normal(size=(200, 1)) * [1, -3]
    first, second = cleaned(fit_cleaning(rows, "regression", "keep", 0), np.array([[2, np.nan]]))[0]
    assert second == pytest.approx(-first, rel=0.05)


@pytest.mark.parametrize("count", [200, 900])
def test_kernel_components_agree_with_the_exact_ones(count):
    rows = table(rows=count)[0]
    state = kernel_pca.fit_components(rows, 0)
    exact = KernelPCA(2, kernel="rbf", gamma=state["gamma"], random_state=0).fit_transform(rows)
    for ours, theirs in zip(kernel_pca.components(state, rows).T, exact.T, strict=False):
        assert abs(np.corrcoef(ours, theirs)[0, 1]) > 0.999


@pytest.mark.parametrize("count", [2, 3])
def test_models_kept_as_arrays_answer_as_their_libraries_do(count):
    rows, classes = table(count)
    rows = rows.round(1)  # so that values fall on thresholds
    ours = trees.XGBOOST.chances(trees.XGBOOST.fit(rows, classes, 0), rows)
    theirs = trees.booster(rows, classes, 0).predict(xgboost.DMatrix(rows))
    np.testing.assert_allclose(ours if count > 2 else ours[:, 1], theirs, atol=1e-5)

    gamma, penalty = svm._best_settings(rows, classes, 0)
    ours = svm.SVM.chances(svm.SVM.fit(rows, classes, 0), rows + 0.7).argmax(axis=1)
    assert (
        np.mean(ours == SVC(C=penalty, gamma=gamma).fit(rows, classes).predict(rows + 0.7)) > 0.98
    )
