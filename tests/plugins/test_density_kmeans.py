import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.utils.estimator_checks import parametrize_with_checks

from fusion_plugins.density_kmeans import DensityKMeans, neighbours


def as_published(X, clusters, t, delta, eta):
    """The paper's steps, one point at a time, on its n×n matrix."""
    n = len(X)
    M = np.linalg.norm(X[:, None] - X[None], axis=2)
    density = np.array([1 / np.sort(np.delete(M[i], i))[:t].mean() for i in range(n)])
    remaining, seeds = list(range(n)), []
    while remaining and len(seeds) != clusters:
        seed = max(remaining, key=lambda i: density[i])
        if clusters is None and density[seed] < density.mean():
            break
        seeds.append(seed)
        radii = [r for r in M[seed, remaining] if (M[seed, remaining] <= r).sum() <= delta]
        remaining = [i for i in remaining if M[seed, i] > max(radii)]
    centres, degree = X[seeds], np.zeros(n, int)
    while True:
        labels = np.array([np.linalg.norm(centres - x, axis=1).argmin() for x in X])
        distance = np.linalg.norm(X - centres[labels], axis=1)
        for i in range(n):
            usual = distance[labels == labels[i]].mean()
            degree[i] += density[i] < density.mean() and distance[i] > usual + 1e-12
        moved = np.array(
            [X[labels == k].mean(0) if k in labels else c for k, c in enumerate(centres)]
        )
        if np.allclose(moved, centres, rtol=0, atol=1e-12):
            return centres, degree, degree >= eta
        centres = moved


def blobs(random, rows, columns):
    return (
        random.normal(size=(rows, columns))
        + 6 * random.normal(size=(4, columns))[random.integers(4, size=rows)]
    )


@given(
    seed=st.integers(0, 10_000),
    rows=st.integers(20, 120),
    columns=st.integers(2, 6),
    clusters=st.none() | st.integers(1, 5),
    t=st.integers(1, 8),
    delta=st.integers(3, 30),
    eta=st.integers(1, 3),
)
def test_centres_and_outliers_are_those_of_the_literal_form(
    seed, rows, columns, clusters, t, delta, eta
):
    X = blobs(np.random.default_rng(seed), rows, columns)
    centres, degree, outliers = as_published(X, clusters, t, delta, eta)
    fast = DensityKMeans(clusters, n_neighbors=t, delta=delta, eta=eta).fit(X)
    np.testing.assert_allclose(fast.cluster_centers_, centres, atol=1e-9)
    np.testing.assert_array_equal(fast.anomaly_degree_, degree)
    np.testing.assert_array_equal(fast.outliers_, outliers)


def test_a_large_table_needs_little_memory_and_its_planted_outliers_score_lowest():
    random = np.random.default_rng(0)
    X, planted = blobs(random, 30_000, 16), np.arange(30_000) % 300 == 0
    X[planted] += random.normal(0, 3, (100, 16))
    tracemalloc.start()
    model = DensityKMeans().fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # the matrix would take 7 GB
    assert roc_auc_score(planted, -model.score_samples(X)) > 0.99
    assert (model.predict(X[planted]) == -1).mean() > 0.9
    assert (model.predict(X[~planted]) == -1).mean() < 0.01


def test_points_just_off_a_curved_surface_are_found_as_well_as_by_an_exact_search():
    random = np.random.default_rng(1)
    X = np.sin(random.uniform(-1, 1, (5000, 3)) @ random.normal(0, 1.5, (3, 40)))
    planted = np.arange(5000) % 100 == 0
    X += random.normal(size=X.shape) * np.where(planted, 0.2, 0.05)[:, None]
    model, exact = DensityKMeans().fit(X), LocalOutlierFactor().fit(X).negative_outlier_factor_
    assert roc_auc_score(~planted, model.scores_) > roc_auc_score(~planted, exact) - 0.01
    np.testing.assert_allclose(model.scores_[::7], model.score_samples(X[::7]))


def test_outliers_that_lie_together_do_not_vouch_for_each_other():
    X = blobs(np.random.default_rng(0), 6000, 16)
    X[3000:3020] = 20 + X[3000:3020] / 100
    assert (DensityKMeans().fit(X).predict(X[3000:3020]) == -1).all()


@pytest.mark.parametrize("device", ["cpu", "cpu:0"])  # the second goes through torch, as a GPU does
@pytest.mark.parametrize(("rows", "columns"), [(7, 40), (101, 3), (800, 40)])
@pytest.mark.parametrize(("spread", "wild"), [(1, 1), (1e-5, 1), (1, 1e25)])
def test_neighbours_are_exact_on_any_device(monkeypatch, device, rows, columns, spread, wild):
    monkeypatch.setattr(neighbours.fc, "device", lambda small: device)
    random = np.random.default_rng(0)
    centres = random.normal(size=(2, columns))[np.arange(rows + 30) % 2]
    X = centres + spread * random.normal(size=centres.shape)
    X[1] *= wild
    reference, points = X[:rows], X[-35:]
    apart = np.linalg.norm(points[:, None] - reference, axis=2)
    apart[apart == 0] = np.inf
    index, distance = neighbours.neighbours(points, reference, 4)
    np.testing.assert_array_equal(index, apart.argsort(axis=1)[:, :4])
    np.testing.assert_allclose(distance, np.sort(apart, axis=1)[:, :4], rtol=1e-12)


def test_repeated_rows_and_a_distant_origin_change_nothing():
    X = np.repeat(blobs(np.random.default_rng(0), 40, 3), [15] + [1] * 39, axis=0)
    near, far = (DensityKMeans().fit(X + shift).score_samples(X + shift) for shift in (0, 1e6))
    assert np.isfinite(near).all()
    np.testing.assert_allclose(near, far, rtol=1e-5)


def test_a_bad_option_is_named():
    with pytest.raises(ValueError, match="n_neighbors"):
        DensityKMeans(n_neighbors=0).fit(np.eye(5))


@parametrize_with_checks([DensityKMeans()])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)
