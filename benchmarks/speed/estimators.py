"""The estimators and the decision layer, beside their peers and at ten times the size."""

from functools import cache, partial, reduce
from operator import and_

from .harness import apart, command, compare, cost, growth

SHAPES = ("blobs", "a curved surface", "heavy tails")
_ROWS_AT_A_TIME = 36_000


@cache
def planted(shape, rows, seed=7):
    """A table of 64 columns, and which of its rows were pushed off."""
    import numpy as np

    random = np.random.default_rng(seed)
    centres, bends = random.normal(0, 4, (8, 64)), random.normal(0, 1.5, (3, 64))
    table, pushed = np.empty((rows, 64)), random.random(rows) < 0.01
    for part in np.array_split(table, -(-rows // _ROWS_AT_A_TIME)):
        if shape == "blobs":
            part[:] = random.normal(centres[random.integers(8, size=len(part))])
        elif shape == "a curved surface":
            surface = np.sin(random.uniform(-1, 1, (len(part), 3)) @ bends + centres[0])
            part[:] = random.normal(surface, 0.05)
        else:
            part[:] = random.standard_t(3, part.shape)
    push = dict(zip(SHAPES, (1.0, 0.2, 2.0), strict=True))[shape]
    table[pushed] += random.normal(0, push, (pushed.sum(), 64))
    return table, pushed


def _outlier_scores(name, shape, rows):
    """Each is fitted, and gives the scores of the rows that it was fitted on."""
    table = planted(shape, rows)[0]
    if name == "KNN":
        from pyod.models.knn import KNN

        return KNN(n_jobs=-1).fit(table).decision_scores_
    if name == "LOF":
        from pyod.models.lof import LOF

        return LOF(n_jobs=-1).fit(table).decision_scores_
    from fusion_plugins.density_kmeans import DensityKMeans

    return -DensityKMeans().fit(table).scores_


def _auroc(shape, rows, scores):
    from sklearn.metrics import roc_auc_score

    return [roc_auc_score(planted(shape, rows)[1], each) for each in scores]


def _beside_pyod(shape, rows, runs, target):
    names = ("DensityKMeans", "KNN", "LOF")
    ours, *peers = (cost(partial(_outlier_scores, name, shape, rows), runs) for name in names)
    mine, *others = apart(partial(_auroc, shape, rows, [it.result for it in (ours, *peers)]))
    for name, peer, theirs in zip(names[1:], peers, others, strict=True):
        within = "met" if mine >= theirs - 0.01 else "**missed**"
        compare(
            f"`DensityKMeans`, fit and score, {rows:,} × 64, {shape}",
            ours,
            f"PyOD {name}",
            peer,
            same=ours.result.shape == peer.result.shape and min(mine, theirs) > 0.9,
            target=target,
            note=f"AUROC {mine:.3f} against {theirs:.3f}; within 0.01: {within}",
        )


def kmeans(scratch):
    for shape in SHAPES:
        _beside_pyod(shape, 3_600, runs=5, target=2)
    _beside_pyod(SHAPES[0], 36_000, runs=2, target=5)
    _kmeans_growth(10)


def huge(scratch):
    for shape in SHAPES[1:]:
        _beside_pyod(shape, 36_000, runs=2, target=5)
    _kmeans_growth(100)


def _kmeans_growth(times):
    work = partial(_outlier_scores, "DensityKMeans", "blobs")
    usual, larger = (
        cost(partial(work, 36_000)),
        cost(partial(work, 36_000 * times), 1 + (times < 99)),
    )
    megabytes = 36_000 * times * 64 * 8 / 1e6
    title = f"`DensityKMeans`, 36,000 × 64; the larger table is {megabytes:,.0f} MB"
    growth(title, usual, larger, times)


@cache
def _decision(steps):
    """The rules of three detectors, and their evidence."""
    import numpy as np

    from fusion_core.config import Fusion
    from fusion_core.decision.network import FuzzyNetwork

    sources = {"signal": "recorder", "image": "video", "track": "radar"}
    return FuzzyNetwork.from_prior(sources, Fusion()), np.random.default_rng(0).random((steps, 3))


def _fused(steps):
    network, evidence = _decision(steps)
    return network.fuse(evidence)


def _controlled(steps):
    """Each rule's activation. The control system goes on to a centroid, as it always does."""
    import numpy as np
    from skfuzzy import control, sigmf, trimf

    from fusion_core.decision.network import MEMBERSHIPS

    (network, evidence), universe = _decision(steps), np.linspace(0, 1, 101)
    inputs = {name: control.Antecedent(universe, name) for name in network.detectors}
    for variable in inputs.values():
        for level, shape in MEMBERSHIPS.items():
            variable[level] = sigmf(universe, *shape)
    output = control.Consequent(universe, "score")
    output["wrong"] = trimf(universe, [0, 1, 1])
    rules = [
        control.Rule(
            reduce(and_, (inputs[name][level] for name, level in rule.conditions.items())),
            output["wrong"] % rule.weight,
        )
        for rule in network.rules
    ]

    class Simulation(control.ControlSystemSimulation):
        def defuzz_consequents(self):  # after this, it forgets them
            self.activations = [rule.consequent[0].activation[self] for rule in rules]
            return super().defuzz_consequents()

    run = Simulation(control.ControlSystem(rules), cache=False)
    run.inputs(dict(zip(inputs, evidence.T, strict=True)))
    run.compute()
    return np.column_stack(run.activations)


def _agrees(steps, score, activations):
    """To within the error of the peer's memberships, which are interpolated between 101 points."""
    import numpy as np

    network, evidence = _decision(steps)
    ours = network.firing(evidence) * [rule.weight for rule in network.rules]
    theirs = 1 - (1 - activations).prod(axis=1)
    return np.allclose(ours, activations, atol=1e-3) and np.allclose(score, theirs, atol=2e-3)


def decision(scratch):
    for steps in (600, 36_000):
        ours = cost(partial(_fused, steps), 9)
        peer = cost(partial(_controlled, steps), 3 if steps < 1000 else 1)
        compare(
            f"Decision layer, 9 rules, {steps:,} steps",
            ours,
            "scikit-fuzzy's control system",
            peer,
            same=apart(partial(_agrees, steps, ours.result, peer.result)),
            target=100,
            note="The same rule activations. The peer also finds a centroid",
        )


@cache
def _states(rows, columns, apart_by=3):
    """Six states that each last 40 rows at a time, seen through noise."""
    import numpy as np

    random = np.random.default_rng(0)
    levels = random.normal(0, apart_by, (6, columns))
    states = random.integers(6, size=-(-rows // 40)).repeat(40)[:rows]
    return random.normal(levels[states]), states


def _clustered(name, rows):
    from sklearn.cluster import HDBSCAN
    from sklearn.metrics import adjusted_rand_score

    from fusion_plugins.regimes import SNNDBSCAN

    table, states = _states(rows, 9, apart_by=8)
    model = HDBSCAN(rows // 100, min_samples=10, copy=True) if name == "HDBSCAN" else SNNDBSCAN()
    return adjusted_rand_score(states, model.fit_predict(table))


def clustering(scratch):
    ours = {rows: cost(partial(_clustered, "ours", rows), 2) for rows in (2_000, 20_000, 200_000)}
    for rows in (2_000, 20_000):
        peer = cost(partial(_clustered, "HDBSCAN", rows), 2)
        indices = ours[rows].result, peer.result
        note = "Adjusted Rand index {:.2f} against {:.2f}".format(*indices)
        title = f"`SNNDBSCAN`, {rows:,} × 9"
        compare(
            title, ours[rows], "scikit-learn's HDBSCAN", peer, same=min(indices) > 0.9, note=note
        )
    growth("`SNNDBSCAN`, 20,000 × 9", ours[20_000], ours[200_000])


def _classified(name, rows):
    """Fit on so many rows, and predict as many others."""
    import numpy as np

    from fusion_plugins import engine_state, few_shot, regimes

    table, states = _states(2 * rows * (40 if name == "FewShotDiagnoser" else 1), 9)
    if name == "FewShotDiagnoser":
        table, states = table.reshape(2 * rows, 40, -1), states[::40]
    module = next(it for it in (engine_state, few_shot, regimes) if name in it.__all__)
    model = getattr(module, name)().fit(table[:rows], states[:rows])
    assert np.mean(model.predict(table[rows:]) == states[rows:]) > 0.95


def classifiers(scratch):
    sizes = {"RegimeMatcher": 20_000, "EngineStateClassifier": 5_000, "FewShotDiagnoser": 90}
    for name, rows in sizes.items():
        usual, larger = (
            cost(partial(_classified, name, rows), 2),
            partial(_classified, name, 10 * rows),
        )
        unit = "windows" if name == "FewShotDiagnoser" else "rows"
        growth(f"`{name}`, fit and predict, {rows:,} {unit}", usual, cost(larger, 2))


@cache
def _forest():
    from sklearn.ensemble import ExtraTreesClassifier

    from fusion_plugins.forest import Forest

    table, states = _states(5_000, 40)
    model = ExtraTreesClassifier(100, min_samples_leaf=3, max_features=0.3, random_state=0)
    return model.fit(table, states), Forest.of(model)


def _voted(as_arrays, rows):
    (model, arrays), table = _forest(), _states(rows, 40)[0]
    return arrays.chances(table) if as_arrays else model.predict_proba(table)


def forest(scratch):
    for rows in (10, 36_000):
        ours, peer = (cost(partial(_voted, as_arrays, rows)) for as_arrays in (True, False))
        same = abs(ours.result - peer.result).max() < 1e-9
        title = f"A model's forest of 100 trees, {rows:,} rows"
        compare(title, ours, "scikit-learn's, which needs a pickle", peer, same=same)
    growth(title, ours, cost(partial(_voted, True, 10 * rows), 2))


def _write_records(path, rows):
    """Machines that wear until they fail, after about 100 cycles."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    lives = random.integers(70, 131, rows // 100)
    cycle = np.concatenate([np.arange(life) for life in lives])
    wear = (cycle / lives.repeat(lives))[:, None] ** 3
    readings = random.normal(wear * random.normal(0, 2, 8))
    keys = {"unit": np.arange(len(lives)).repeat(lives), "cycle": cycle}
    pl.DataFrame(keys | {f"sensor_{n}": it for n, it in enumerate(readings.T)}).write_csv(path)


def records(scratch):
    """`StackedFaultPredictor`, through the commands."""
    options = "--unit", "unit", "--time", "cycle", "--horizon", 15, "--run-to-failure"
    costs = []
    for rows in (2_000, 20_000):
        apart(partial(_write_records, table := scratch / "records.csv", rows))
        training = cost(command("train", table, "-o", scratch / "model", *options), 1)
        predicting = cost(command("predict", table, "-m", scratch / "model"), 1)
        costs.append((training, predicting))
    for name, usual, larger in zip(("train", "predict"), *costs, strict=True):
        growth(f"`flightfuse {name}`, 2,000 records", usual, larger)


GROUPS = (kmeans, decision, clustering, classifiers, forest, records, huge)
