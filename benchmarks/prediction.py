"""The figures in docs/prediction.md.

python benchmarks/prediction.py DATA [keel] [steps] [cmapss] [flights]
"""

import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import average_precision_score, brier_score_loss
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

import fusion_core as fc
from fusion_plugins.stacking import StackedFaultPredictor as Stack
from fusion_plugins.stacking.calibration import reliability

SEEDS, DEVELOPMENT = range(5), 100  # the defaults were chosen on splits 100 to 102
TABLES = ("optdigits", "penbased", "phoneme", "satimage", "segment", "spambase", "vehicle")
SMALLER = ("phoneme", "segment", "spambase", "vehicle")
HORIZON, HISTORY = 30, 120  # cycles
CYCLES_A_SORTIE = 40


def keel_split(data, name, seed):
    cells = pl.read_csv(data / f"keel/{name}.csv.gz", has_header=False, infer_schema=False)
    cells = cells.select(pl.all().str.strip_chars())
    rows = cells[:, :-1].cast(pl.Float64).to_numpy()
    classes = np.unique(cells[:, -1].to_numpy(), return_inverse=True)[1]
    return train_test_split(rows, classes, test_size=0.3, stratify=classes, random_state=seed)


def timed(model, *arguments):
    start = time.process_time()
    return model.fit(*arguments), time.process_time() - start


def show(figures):
    """`figures` is by method, then by table."""
    print("| |", *(f"{name} |" for name in next(iter(figures.values()))), "mean |")
    for method, tables in figures.items():
        means = [np.mean(it) for it in tables.values()]
        print(f"| {method} |", *(f"{it:.2f} |" for it in (*means, np.mean(means))), flush=True)


def keel(data):
    figures = defaultdict(lambda: defaultdict(list))
    for name in TABLES:
        for seed in SEEDS:
            rows, new, classes, truth = keel_split(data, name, seed)
            stack, seconds = timed(Stack(), rows, classes)
            chances = {"stack": stack.predict_proba(new)}
            chances |= {f"base {base}": it for base, it in stack.base_chances(new).items()}
            for peer in (RandomForestClassifier(random_state=0), XGBClassifier(n_jobs=1)):
                chances[type(peer).__name__] = peer.fit(rows, classes).predict_proba(new)
            for method, found in chances.items():
                figures[method][name].append(100 * np.mean(found.argmax(axis=1) == truth))
            figures["CPU seconds to fit"][name].append(seconds)
    show(figures)


def steps(data):
    """Each of the paper's steps in place of the default's, in a stack of two quick bases."""
    variants = {
        "default": ({}, 0),
        "outliers=replace": ({"outliers": "replace"}, 0),
        "kernel_pca=True": ({"kernel_pca": True}, 0),
        "final=xgboost": ({"final": "xgboost"}, 0),
        "default, 10% gaps": ({}, 0.1),
        "gaps=normal, 10% gaps": ({"gaps": "normal"}, 0.1),
        "method=paper": ({"method": "paper", "bases": None}, 0),
    }
    for variant, (options, blanked) in variants.items():
        figures = defaultdict(dict)
        for name in SMALLER:
            *tables, classes, truth = keel_split(data, name, DEVELOPMENT)
            random = np.random.default_rng(0)
            rows, new = (np.where(random.random(it.shape) < blanked, np.nan, it) for it in tables)
            stack = Stack(**{"bases": ("extra_trees", "svm")} | options).fit(rows, classes)
            figures[variant][name] = 100 * stack.score(new, truth)
        show(figures)


def engines(data):
    """Each row's engine, its cycles left, and its settings and sensors."""
    table = np.loadtxt(data / "cmapss/train_FD002.txt.gz")
    engine = table[:, 0].astype(int)
    return engine, np.bincount(engine)[engine] - table[:, 1], table[:, 2:]


def cmapss(data):
    engine, left, rows = engines(data)
    failing, figures = left <= HORIZON, defaultdict(list)
    for seed in SEEDS[:3]:
        taught = train_test_split(np.unique(engine), test_size=0.3, random_state=seed)[0]
        old = np.isin(engine, taught)
        for method, model, groups in (
            ("stack with groups and history", Stack(history=HISTORY), [engine]),
            ("stack on the raw columns", Stack(), []),
            ("XGBoost on the raw columns", XGBClassifier(n_jobs=1), []),
        ):
            model, seconds = timed(model, rows[old], failing[old], *(it[old] for it in groups))
            chances = model.predict_proba(rows[~old], *(it[~old] for it in groups))[:, 1]
            scores = (
                it(failing[~old], chances) for it in (average_precision_score, brier_score_loss)
            )
            figures[method].append([*scores, seconds])
            print(f"split {seed}, {method}:", np.round(figures[method][-1], 4), flush=True)
    for method, found in figures.items():
        precision, brier, seconds = np.transpose(found)
        print(
            f"{method}: average precision {precision.mean():.4f} {precision.round(3)}, "
            f"Brier {brier.mean():.4f}, {seconds.mean():.0f} CPU seconds to fit"
        )


def flights(data, taught=30, judged=60):
    """The engines as aircraft, through `fit` and `run`. A cycle is a second, and 40 a sortie."""
    engine, left, rows = engines(data)
    random, labels, sorties = np.random.default_rng(0), [], defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(1, taught + judged + 1):
            own = np.flatnonzero(engine == number)
            # A new engine is judged once, on a sortie that ends at any time in its last 90 cycles.
            if number > taught:
                parts = [own[: len(own) - random.integers(90)][-CYCLES_A_SORTIE:]]
            else:
                parts = np.split(own, np.arange(CYCLES_A_SORTIE, len(own) - 10, CYCLES_A_SORTIE))
            for part in parts:
                path = Path(folder) / f"engine{number}-{part[-1]}.csv"
                table = pl.DataFrame(rows[part]).with_row_index("time (s)")
                table.write_csv(path)
                sorties[number > taught].append((path, left[part[-1]]))
                span = (len(part) - 1, len(part), "failure")
                span = span if part[-1] == own[-1] else (0, len(part), "nominal")
                labels += [(path.stem, *map(str, span), f"engine{number}")] * (number <= taught)
        columns = ["flight", "start", "end", "label", "recording"]
        pl.DataFrame(labels, columns, orient="row").write_csv(marks := Path(folder) / "labels.csv")
        config = {"assessors": {"fault_prediction": {"horizon": HORIZON}}}
        model = fc.fit([path for path, _ in sorties[False]], marks, config)
        found = [fc.run(path, model).findings["fault_prediction"] for path, _ in sorties[True]]
    chances = np.array([it["chance"] for it in found])
    came = np.array([cycles <= HORIZON for _, cycles in sorties[True]])
    print("as the model states it:", found[0]["calibration"])
    print("on new engines:", reliability(chances, came, came.mean()))
    print(f"average precision {average_precision_score(came, chances):.3f}")


if __name__ == "__main__":
    for part in (keel, steps, cmapss, flights):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]))
