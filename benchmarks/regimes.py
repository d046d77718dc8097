"""The figures in docs/regimes.md.

python benchmarks/regimes.py DATA [discovery] [matching] [product] [speed] [alfa] [ngafid]
"""

import sys
import tempfile
import time
import tracemalloc
from collections import Counter, defaultdict
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from detection import (
    FAULT_SECONDS,
    HEALTHY_ONLY,
    as_flight,
    injected,
    labelled_flights,
)
from sklearn.cluster import HDBSCAN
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
from fusion_core.engine.recipe import judging_part, labelling_part, recipe
from fusion_core.engine.standard import Standard
from fusion_core.labels import load_labels
from fusion_core.work.shelf import Shelf
from fusion_core.work.workers import Workers
from fusion_plugins import habits, texture
from fusion_plugins.regimes import SNNDBSCAN, RegimeMatcher
from fusion_plugins.residuals import departures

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
    """The deriver alone, and then all the rest of a fit and a run."""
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
    without = {"channels": {"exclude": ["PH"]}, "derivers": {"regimes": {"enabled": False}}}
    timed(
        "run without regimes", fc.run, flight, timed("fit without", fc.fit, flight, None, without)
    )


def timed(title, action, *arguments):
    start, outcome = time.process_time(), action(*arguments)
    print(f"{title}: {time.process_time() - start:.1f} CPU-seconds")
    return outcome


def speed(data, rows=100_000):
    table, random = each_second(dashlink(data), NINE.split()), np.random.default_rng(0)
    table = StandardScaler().fit_transform(table)[np.arange(rows) * len(table) // rows]
    table += random.normal(0, 0.02, table.shape)
    for title, clusterer in {
        "default": SNNDBSCAN(),
        "published, on every row": SNNDBSCAN(20, refine=False, max_samples=rows),
        "HDBSCAN": HDBSCAN(copy=True),
    }.items():
        tracemalloc.start()
        timed(title, clusterer.fit, table)
        print(f"  {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at most")
        tracemalloc.stop()


def scales_by_regime(floor):
    """The detectors with a scale for each regime, never under `floor` of the common one."""

    def regimes(block):
        found = block.derived["regimes"]
        return found.values[:, 0], len(found.channels[0].states)

    def usual_peaks(measures, steps):
        measures = list(measures)
        common, own = habits.usual_peaks(measures, steps), []
        for regime in range(regimes(measures[0][0])[1] - 1):
            inside = [
                (b, np.where(regimes(b)[0][:, None] == regime, m, np.nan)) for b, m in measures
            ]
            peaks = habits.usual_peaks(inside, steps)
            own.append(np.where(np.isnan(peaks), common, np.fmax(peaks, floor * common)))
        return np.vstack([*own, common])  # the last is for `unknown`

    def for_state(peaks, block, steps):
        codes, count = regimes(block)
        grounded = fc.sustained(block.grounded, steps) > 0
        return peaks[2 * np.nan_to_num(codes, nan=count - 1).astype(int) + grounded]

    stack = ExitStack()
    for module, plugin in ((departures, departures.Departures), (texture, texture.Texture)):
        needs = replace(plugin.needs, optional=(*plugin.needs.optional, "regimes"))
        stack.enter_context(patch.multiple(module, usual_peaks=usual_peaks, for_state=for_state))
        stack.enter_context(patch.object(plugin, "needs", needs))
    return stack


WAYS = {"as shipped": nullcontext, "scales by regime": lambda: scales_by_regime(0.5)}


def models(flights, labels=None):
    """By flight, a model that was not fitted on its recording. One set of folds serves all."""
    config, registry = load_config(HEALTHY_ONLY), fc.Registry()
    flights = [*map(Derivations(config, registry).added_to, flights)]
    workers, found = Workers(Shelf()), {}
    study = Study.of([*map(workers.shelf.put, flights)], load_labels(labels).on(flights), config)
    folds, _ = study.cross_validate(judging_part(recipe(config, registry)), [], config, workers)
    for fold in folds:
        others = [part for other in folds if other is not fold for part in other]
        model = fc.Model(fold[0].chain, Standard.fitted(others, config, lone=False), config)
        found |= {part.flight.name: model for part in fold}
    return found


def alfa(data):
    labels, splits = labelled_flights(data / "alfa")
    flights = [*splits[0][0], *splits[0][1]]
    for title, way in WAYS.items():
        with way():
            fitted = models(flights, labels)
            results = [fc.run(flight, fitted[flight.name]) for flight in flights]
        for level in ("anomalous", "review"):
            found = fc.evaluate(results, labels, level).fused
            print(
                f"alfa, {title}, {level} or worse: caught {found.caught}/{found.faults}, false "
                f"alarms {found.false_alarm_flights}/{found.flights}, AUROC {found.auroc:.2f}"
            )


def ngafid(data):
    """Each flight, and three copies with a bias or a drift, against a model of other flights."""
    scratch, random = tempfile.TemporaryDirectory(), np.random.default_rng(0)
    logs = [pl.read_csv(path) for path in sorted((data / "ngafid").glob("*.csv"))]
    flights = [as_flight(log, Path(scratch.name, f"c172-{i}"), 1) for i, log in enumerate(logs)]
    trials = defaultdict(list)
    for i, log in enumerate(logs):
        for j, column in enumerate([c for c in log.columns if c.startswith("E1")][i % 4 :: 4]):
            faulty, start = injected(log, column, ("bias", "drift")[(i // 4 + j) % 2], random)
            trials[i].append((as_flight(faulty, Path(scratch.name, f"{i}-{j}"), 1), start))
    for title, way in WAYS.items():
        verdicts, caught = Counter(), []
        with way():
            fitted = models(flights)
            for i, healthy in enumerate(flights):
                model = fitted[healthy.name]
                verdicts[fc.run(healthy, model).verdict] += 1
                for flight, start in trials[i]:
                    events = [e for e in fc.run(flight, model).events if e.level == "anomalous"]
                    caught.append(any(0 <= e.raised - start < FAULT_SECONDS for e in events))
        print(f"ngafid, {title}: healthy {dict(verdicts)}, caught {sum(caught)}/{len(caught)}")
    scratch.cleanup()


if __name__ == "__main__":
    folder, *chosen = sys.argv[1:]
    benchmarks = {f.__name__: f for f in (discovery, matching, product, speed, alfa, ngafid)}
    for benchmark in chosen or benchmarks:
        benchmarks[benchmark](Path(folder))
