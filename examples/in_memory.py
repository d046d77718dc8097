"""Flights from arrays and data frames, judged with a scikit-learn estimator among the detectors."""

import numpy as np
import pandas as pd
from sklearn.neighbors import LocalOutlierFactor

import fusion_core as fc


def engine_run(seed: int, leak: float = 0.0) -> dict[str, np.ndarray]:
    """A made-up minute at 10 Hz. The oil pressure falls by `leak` half-way through."""
    random, time = np.random.default_rng(seed), np.arange(600) / 10
    throttle = 60 + 20 * np.sin(time / 3 + seed)
    return {
        "time (s)": time,
        "throttle (%)": random.normal(throttle, 0.3),
        "egt (degC)": random.normal(500 + 3 * throttle, 2),
        "oil (psi)": random.normal(30 + 0.4 * throttle, 0.3) - leak * (time >= 30),
    }


baseline = [fc.flight_from(engine_run(seed), f"run-{seed}") for seed in range(6)]
model = fc.fit(baseline, plugins=[fc.outlier_detector(LocalOutlierFactor())])

frame = pd.DataFrame(engine_run(6, leak=5.0)).set_index("time (s)")
result = fc.run(fc.flight_from(frame, "run-6"), model)
print(result.summary())
print(result.scores_frame().loc[29:33:5].round(2))
