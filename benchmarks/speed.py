"""The timings in docs/speed.md. Every input is made here, and each peer runs in the same process.

python benchmarks/speed.py [kmeans] [decision] [csv] [video] [verdict]
"""

import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
import polars as pl
from pyod.models.knn import KNN
from skfuzzy import control, sigmf, trimf
from sklearn.metrics import roc_auc_score

import fusion_core as fc
from fusion_core.config import Fusion
from fusion_core.decision.network import MEMBERSHIPS, FuzzyNetwork
from fusion_plugins.density_kmeans import DensityKMeans

RANDOM = np.random.default_rng(0)


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def compare(title, ours, peer):
    """The better of two runs each, so that neither pays for imports."""
    (mine, result), (theirs, reference) = (
        min(timed(work), timed(work), key=lambda run: run[0]) for work in (ours, peer)
    )
    print(f"{title}: {mine:.3g} s against {theirs:.3g} s, {theirs / mine:.2g} times as fast")
    return result, reference


def kmeans(scratch):
    for rows in (3_600, 36_000):
        X = RANDOM.normal(size=(rows, 64)) + RANDOM.normal(0, 4, (8, 64))[np.arange(rows) % 8]
        planted = RANDOM.random(rows) < 0.01
        X[planted] += RANDOM.normal(0, 1, (planted.sum(), 64))
        scores = compare(
            f"DensityKMeans on {rows} × 64; PyOD KNN",
            lambda X=X: -DensityKMeans().fit(X).score_samples(X),
            lambda X=X: KNN(n_jobs=-1).fit(X).decision_scores_,
        )
        print("  AUROC", *(f"{roc_auc_score(planted, score):.3f}" for score in scores))


def decision(scratch):
    network = FuzzyNetwork.from_prior({"signal": "recorder", "image": "video"}, Fusion())
    evidence, universe = RANDOM.random((36_000, 2)), np.linspace(0, 1, 101)
    inputs = {name: control.Antecedent(universe, name) for name in network.detectors}
    for variable, (level, shape) in product(inputs.values(), MEMBERSHIPS.items()):
        variable[level] = sigmf(universe, *shape)
    output = control.Consequent(universe, "score")
    output["wrong"] = trimf(universe, [0, 1, 1])
    rules = [
        control.Rule(
            inputs[rule.detectors[0]][rule.level] & inputs[rule.detectors[-1]][rule.level],
            output["wrong"] % rule.weight,
        )
        for rule in network.rules
    ]

    def peer():
        simulation = control.ControlSystemSimulation(control.ControlSystem(rules), cache=False)
        simulation.inputs(dict(zip(inputs, evidence.T, strict=True)))
        simulation.compute()

    compare("Decision layer on 36,000 steps; scikit-fuzzy", lambda: network.fuse(evidence), peer)


def write_log(path, seconds, channels, rate):
    """Channels that mix eight slow causes, with noise."""
    stamps = np.arange(seconds * rate) / rate
    causes = np.sin(stamps[:, None] / RANDOM.uniform(1, 9, 8) + RANDOM.uniform(0, 7, 8))
    values = causes @ np.random.default_rng(1).normal(size=(8, channels))
    values += RANDOM.normal(0, 0.05, values.shape)
    table = pl.DataFrame(values, [f"signal_{n} (V)" for n in range(channels)])
    table.insert_column(0, pl.Series("time (s)", stamps)).write_csv(path, float_precision=4)
    return path


def csv(scratch):
    for seconds, channels in ((60, 20), (3600, 200)):
        path = write_log(scratch / "log.csv", seconds, channels, 100)

        def peer(path=path):
            table = pd.read_csv(path, index_col=0).to_xarray()
            table.to_zarr(scratch / "peer.zarr", mode="w", consolidated=False)

        title = f"CSV to store, {seconds} s of {channels} channels at 100 Hz; pandas and xarray"
        compare(title, lambda path=path: fc.ingest(path, scratch / "log.zarr"), peer)


def video(scratch):
    scenery = cv2.resize(RANDOM.integers(0, 255, (90, 320, 3), np.uint8), (2560, 720))
    with av.open(path := scratch / "clip.mp4", "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast"}, width=1280, height=720)
        for left in range(900):
            picture = np.ascontiguousarray(scenery[:, left : left + 1280])
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())

    def peer():
        capture, frames, index = cv2.VideoCapture(str(path)), [], 0
        while capture.grab():
            if index % 6 == 0:
                frames.append(
                    cv2.resize(capture.retrieve()[1], (128, 72), None, 0, 0, cv2.INTER_AREA)
                )
            index += 1

    compare("30 s of 720p to store; OpenCV", lambda: fc.ingest(path, scratch / "clip.zarr"), peer)


def verdict(scratch):
    for seconds, channels in ((120, 20), (3600, 200)):
        flights = [
            fc.ingest(write_log(scratch / "log.csv", seconds, channels, 10), scratch / f"{n}.zarr")
            for n in range(7)
        ]
        fitting, model = timed(lambda flights=flights: fc.fit(flights[1:]))
        running, _ = timed(lambda f=flights[0], m=model: fc.run(f, m).save(scratch / "out"))
        print(
            f"{seconds} s of {channels} channels: fit on six {fitting:.3g} s, run {running:.3g} s"
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("kmeans", "decision", "csv", "video", "verdict"):
        with tempfile.TemporaryDirectory() as folder:
            globals()[name](Path(folder))
