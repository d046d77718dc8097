"""The figures in docs/regimes.md.

python benchmarks/regimes.py DATA [discovery] [matching] [product]
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fusion_core as fc
from fusion_core.config import load_config
from fusion_core.engine.chain import Chain
from fusion_core.engine.deriving import Derivations
from fusion_core.engine.folds import Study
from fusion_core.engine.labelling import labelled
from fusion_core.engine.recipe import labelling_part, recipe
from fusion_core.labels import load_labels
from fusion_core.work.shelf import Shelf
from fusion_plugins.regimes import SNNDBSCAN, RegimeMatcher

NINE = "ALT CAS IVV PTCH ROLL N1_1 FF_1 AOAC VRTG"
OTHERS = "PTCH ROLL AOAC VRTG LONG LATG FF_1 EGT_1 N2_1 MACH GS FLAP PLA_1 TAT ELEV_1 RALT"
FOLDS = 4


def dashlink(data):
    return fc.open_flight(next((data / "formats" / "matlab").glob("*.mat")))


def each_second(flight, names):
    """The latest value of each of these channels, which are named by their ends."""
    seconds, whole = np.arange(int(flight.duration)), {n.split("/")[-1]: n for n in flight.channels}
    channels = (flight.channel(whole[name]) for name in names)
    return np.column_stack(
        [c.values[(np.searchsorted(c.time, seconds, "right") - 1).clip(0)] for c in channels]
    ).astype(float)


def tables(data, flight):
    """By title: the table, its true regimes, and the groups that are held out together."""
    engines = np.loadtxt(data / "cmapss" / "train_FD002.txt.gz")
    phases = each_second(flight, ["PH"])[:, 0]
    return {
        "C-MAPSS": (engines[:, 5:], engines[:, 2].round(), engines[:, 0]),
        "DASHlink": (each_second(flight, NINE.split()), phases, np.arange(len(phases)) // 60),
    }


def agreement(truth, labels):
    purity = contingency_matrix(truth, labels).max(axis=0).sum() / len(truth)
    return (
        f"{len(set(labels) - {-1})} regimes, {np.mean(labels != -1):.1%} assigned, "
        f"purity {purity:.1%}, ARI {adjusted_rand_score(truth, labels):.2f}"
    )


def discovery(data):
    flight = dashlink(data)
    for title, (table, truth, _) in tables(data, flight).items():
        for way, refine in (("default", True), ("published", False)):
            print(
                f"{title}, {way}: {agreement(truth, SNNDBSCAN(refine=refine).fit_predict(table))}"
            )
    random = np.random.default_rng(3)
    choices = [
        ["ALT", "CAS", "IVV", "N1_1", *random.choice(OTHERS.split(), 5, replace=False)]
        for _ in range(20)
    ]
    choices += [["ALT", "PTCH", "ROLL", "TH", "CAS", "AIL_1", "ELEV_1", "RUDD", "N1_1"]]
    measured = [c for c in flight.channels.values() if c.kind != "discrete" and c.min != c.max]
    choices += [[c.name.split("/")[-1] for c in measured]]
    for names in choices:
        labels = SNNDBSCAN().fit_predict(each_second(flight, names))
        print(f"  {len(names)} channels, to {' '.join(names[-5:])}: {agreement(truth, labels)}")


def matching(data):
    matchers = {
        "default": RegimeMatcher(),
        "ICA, trained with bias": RegimeMatcher(ica=True),
        "published": RegimeMatcher(ica=True, bias=0, reject=False),
        "plain SVM": make_pipeline(StandardScaler(), SVC()),
    }
    random = np.random.default_rng(0)
    for title, (table, _, groups) in tables(data, dashlink(data)).items():
        labels, right = SNNDBSCAN().fit_predict(table), defaultdict(list)
        biased = table * (1 + random.uniform(0, 0.1, table.shape))
        for test in (groups % FOLDS == fold for fold in range(FOLDS)):
            for name, matcher in matchers.items():
                matcher.fit(table[~test], labels[~test])
                right[name] += [[matcher.predict(t[test]) == labels[test] for t in (table, biased)]]
        for name, parts in right.items():
            clean, noisy = np.hstack(parts).mean(axis=1)
            print(f"{title}, {name}: {clean:.1%} matched, {noisy:.1%} with bias")


def product(data):
    """The deriver alone."""
    config, registry = load_config({"channels": {"exclude": ["PH"]}}), fc.Registry()
    flight = Derivations(config, registry).added_to(dashlink(data))
    shelf = Shelf()
    study = Study.of([shelf.put(flight)], load_labels(None), config)
    ingredients = labelling_part(recipe(config, registry))
    chain = timed("discovering", Chain.fitted, ingredients, study.schema, study.spans)
    flight = timed("labelling", labelled, flight, chain, config)
    phases, labels = each_second(flight, ["PH", "regime"]).T
    spans = flight.states()["regime"]
    print(f"{agreement(phases, labels)}, {len(spans)} spans: {[s['name'] for s in spans]}")


def timed(title, action, *arguments):
    start, outcome = time.process_time(), action(*arguments)
    print(f"{title}: {time.process_time() - start:.1f} CPU-seconds")
    return outcome


if __name__ == "__main__":
    folder, *chosen = sys.argv[1:]
    benchmarks = {f.__name__: f for f in (discovery, matching, product)}
    for benchmark in chosen or benchmarks:
        benchmarks[benchmark](Path(folder))
