"""The figures in docs/diagnosis.md.

python benchmarks/diagnosis.py DATA [windows] [flights] [rivals] [rivals_30] [unknown]
    [product] [product_unknown] [alfa]

Each crazypad split trains on two takes of an airframe and tests on the third, so that the six
splits test each of the 48 flights once.
"""

import csv
import sys
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from detection import cross_validate, labelled_flights
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import fusion_core as fc
from fusion_plugins.few_shot import FewShotDiagnoser

# Windows overlap by half, or two takes would not hold 30 of them.
SAMPLES, STRIDE, TRIMMED = 140, 70, 3.0
OCCASION = ("time (s)", "stateEstimate.x", "stateEstimate.y", "stateEstimate.z", "controller.yaw")
SEEDS = 100  # the first of the draws; settings were chosen on others

opened = cache(fc.open_flight)


@dataclass(frozen=True)
class Take:
    path: Path
    label: str
    airframe: str
    number: str

    @cached_property
    def windows(self):
        table = pl.read_csv(self.path, infer_schema_length=None)
        seconds = table["time (s)"]
        rows = table.filter(seconds.is_between(TRIMMED, seconds.max() - TRIMMED)).drop(OCCASION)
        return sliding_window_view(rows.to_numpy(), SAMPLES, axis=0)[::STRIDE].swapaxes(1, 2)


@cache
def all_takes(folder):
    with (folder / "labels.csv").open() as file:
        return [
            Take(folder / "flights" / f"{r['flight']}.csv", r["label"], r["airframe"], r["take"])
            for r in csv.DictReader(file)
        ]


def splits(folder):
    """The training takes, the test takes, and the other airframe's takes."""
    takes = all_takes(folder)
    for airframe, number in product(sorted({take.airframe for take in takes}), "123"):
        own = [take for take in takes if take.airframe == airframe]
        training = [take for take in own if take.number != number]
        yield training, [t for t in own if t not in training], [t for t in takes if t not in own]


def drawn(takes, count, seed):
    """That many windows of each class, with their labels and flights."""
    windows = np.concatenate([take.windows for take in takes])
    labels, flights = np.array([(t.label, t.path.stem) for t in takes for _ in t.windows]).T
    random = np.random.default_rng(seed)
    each = (np.flatnonzero(labels == label) for label in np.unique(labels))
    chosen = np.concatenate([random.choice(rows, count, replace=False) for rows in each])
    return windows[chosen], labels[chosen], flights[chosen]


def extra_trees():
    def features(windows):
        power = np.abs(np.fft.rfft(windows, axis=1)) ** 2
        bands = np.log(np.add.reduceat(power, [1, 4, 10, 25, 50], axis=1) + 1e-9)
        return np.hstack([windows.mean(axis=1), windows.std(axis=1), *bands.swapaxes(0, 1)])

    return make_pipeline(FunctionTransformer(features), ExtraTreesClassifier(random_state=0))


class MiniRocket:
    def fit(self, windows, labels):
        from sktime.transformations.panel.rocket import MiniRocketMultivariate

        # It adds channels together, so they must share a scale.
        self.mean, self.spread = windows.mean(axis=(0, 1)), windows.std(axis=(0, 1))
        self.kernels = MiniRocketMultivariate(random_state=0).fit(self._scaled(windows))
        self.ridge = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(-3, 5, 9)))
        self.ridge.fit(self._features(windows), labels)
        return self

    def predict(self, windows):
        return self.ridge.predict(self._features(windows))

    def _features(self, windows):
        return self.kernels.transform(self._scaled(windows)).to_numpy()

    def _scaled(self, windows):
        return np.ascontiguousarray(((windows - self.mean) / self.spread).swapaxes(1, 2))


def levelled(training, healthy):
    """Moves the other airframe's windows so that its healthy flight has the training's levels."""
    own = [take for take in training if take.label == fc.NOMINAL]
    ours, theirs = (np.concatenate([take.windows for take in takes]) for takes in (own, healthy))
    shift = np.median(ours, axis=(0, 1)) - np.median(theirs, axis=(0, 1))
    return lambda windows: windows + shift * (np.ptp(windows, axis=1, keepdims=True) > 0)


def compare(folder, methods, counts, draws):
    for count, (name, make) in product(counts, methods.items()):
        found = defaultdict(list)
        for draw, (at, (training, test, other)) in product(range(draws), enumerate(splits(folder))):
            began = time.process_time()
            model = make().fit(*drawn(training, count, [SEEDS + draw, at])[:2])
            found["seconds"].append(time.process_time() - began)
            for take in test:
                answers = model.predict(take.windows)
                found["windows"].append(np.mean(answers == take.label))
                found["flights"].append(Counter(answers).most_common(1)[0][0] == take.label)
            if not draw:
                healthy = [t for t in other if t.label == fc.NOMINAL and t.number != test[0].number]
                level = levelled(training, healthy)
                for take in (take for take in other if take.number == test[0].number):
                    found["other"].append(np.mean(model.predict(take.windows) == take.label))
                    found["level"].append(np.mean(model.predict(level(take.windows)) == take.label))
        windows, flights = (np.reshape(found[k], (draws, 48)) for k in ("windows", "flights"))
        print(
            f"{name:20} {count} examples: windows {windows.mean():.1%} "
            f"{windows.mean(axis=1).round(3)}, flights by vote {flights.sum(axis=1)}, other "
            f"airframe {np.mean(found['other']):.1%}, levelled {np.mean(found['level']):.1%}, "
            f"longest fit {max(found['seconds']):.1f} CPU s",
            flush=True,
        )


RIVALS = {
    "extra trees": extra_trees,
    "MiniRocket": MiniRocket,
    "paper, MMD": partial(FewShotDiagnoser, "paper"),
    "plain Siamese": partial(FewShotDiagnoser, "siamese"),
    "prototypical": partial(FewShotDiagnoser, "prototypical"),
}
DISTANCES = {
    f"paper, {name}": partial(FewShotDiagnoser, "paper", distance=name)
    for name in ("euclidean", "cosine")
}


def left_out(folder, diagnoser, every=1):
    """`diagnoser(takes, seed)` gives a function that names a take. Each split leaves out one
    fault in `every`, in turn."""
    unknown = defaultdict(list)
    for at, (training, test, _) in enumerate(splits(folder)):
        faults = [take.label for take in test if take.label != fc.NOMINAL]
        for label in faults[at % every :: every]:
            name = diagnoser([take for take in training if take.label != label], [SEEDS, at])
            for take in test:
                unknown[label if take.label == label else "others"].append(name(take) == fc.UNKNOWN)
    others = unknown.pop("others")
    unseen = [answer for answers in unknown.values() for answer in answers]
    print(f"  unknown: left out {sum(unseen)}/{len(unseen)}, others {sum(others)}/{len(others)}")
    print(f"  { ({label: f'{sum(each)}/{len(each)}' for label, each in unknown.items()}) }")


def whole_flights(folder, diagnoser, draws=1):
    for draw in range(draws):
        answers, foreign = {}, []
        for at, (training, test, other) in enumerate(splits(folder)):
            name = diagnoser(training, [SEEDS + draw, at])
            answers |= {take: name(take) for take in test}
            foreign += [name(take) for take in other if take.number == test[0].number]
        wrong = {take.path.stem: said for take, said in answers.items() if said != take.label}
        print(f"  right {48 - len(wrong)}/48 {wrong}; other airframe {dict(Counter(foreign))}")


def by_chances(takes, seed):
    model = FewShotDiagnoser().fit(*drawn(takes, 10, seed)[:2])
    return lambda take: str(model.classes_[model.predict_proba(take.windows).sum(axis=0).argmax()])


def by_estimator(grouped, takes, seed):
    windows, labels, flights = drawn(takes, 10, seed)
    model = FewShotDiagnoser().fit(windows, labels, flights if grouped else None)
    return lambda take: model.diagnose(take.windows).label


def unknown(folder):
    for grouped in (True, False):
        print(f"diagnose, 10 examples, {'with' if grouped else 'without'} groups")
        whole_flights(folder, partial(by_estimator, grouped), 2)
        left_out(folder, partial(by_estimator, grouped), 2)


def by_product(folder, results, takes, _):
    model = fc.fit([opened(take.path) for take in takes], folder / "labels.csv")

    def name(take):
        results.append((take, take.airframe == takes[0].airframe, fc.run(opened(take.path), model)))
        return results[-1][2].findings["few_shot"]["label"]

    return name


def whole_product(folder):
    print("fit and run, two labelled flights a class")
    results = []
    whole_flights(folder, partial(by_product, folder, results))
    kinds = Counter(
        (
            "other airframe" if not own else "healthy" if t.label == fc.NOMINAL else "faulty",
            r.verdict,
        )
        for t, own, r in results
    )
    fused = fc.evaluate([result for _, own, result in results if own], folder / "labels.csv").fused
    print(f"  {dict(kinds)}; evaluate: caught {fused.caught}/{fused.faults}, named {fused.named}")


def alfa(folder):
    labels, folds = labelled_flights(folder)
    results, _ = cross_validate(folder, labels, folds, "with labels", None)
    truth = {label.flight: label.label for label in labels}
    for result in results:
        alarms = [event for event in result.events if event.level == "anomalous"]
        if first := min(alarms, key=lambda event: event.raised, default=None):
            similar = [(case.label, round(case.likeness, 2)) for case in first.similar]
            print(
                f"  {truth[result.name]}: {first.diagnosis}, {first.confidence or 0:.2f} {similar}"
            )


if __name__ == "__main__":
    data, *chosen = sys.argv[1:]
    crazypad = Path(data, "crazypad")
    benchmarks = {
        "windows": lambda: compare(crazypad, {"default": FewShotDiagnoser}, (10, 30), 3),
        "rivals": lambda: compare(crazypad, RIVALS | DISTANCES, [10], 1),
        "rivals_30": lambda: compare(crazypad, RIVALS, [30], 1),
        "flights": lambda: whole_flights(crazypad, by_chances, 3),
        "unknown": lambda: unknown(crazypad),
        "product": lambda: whole_product(crazypad),
        "product_unknown": lambda: left_out(crazypad, partial(by_product, crazypad, []), 4),
        "alfa": lambda: alfa(Path(data, "alfa")),
    }
    for benchmark in chosen or benchmarks:
        benchmarks[benchmark]()
