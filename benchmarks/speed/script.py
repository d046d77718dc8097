"""What an engineer would write without Flightfuse: pandas, OpenCV, PyOD, torch and scikit-fuzzy."""

import pickle
from pathlib import Path
from typing import Any

from .footage import eager_odds, opencv_frames

SITE = 40.1, -79.2, 20.0
_RATE = 10  # Hz


def fit(flights: list[Path], model: Path, saved: Path) -> None:
    """The image network is that of Flightfuse's `model`."""
    import numpy as np
    from pyod.models.knn import KNN
    from sklearn.preprocessing import StandardScaler

    import fusion_core as fc

    tables = [_signals(flight).to_numpy() for flight in flights[1:]]
    scaler = StandardScaler().fit(np.vstack(tables))
    knn = KNN(n_jobs=-1).fit(scaler.transform(np.vstack(tables)))
    cnn = next(each for each in fc.load_model(model).chain.detectors if each.name == "cnn")
    healthy = _scores(flights[0], scaler, knn, cnn)
    saved.write_bytes(pickle.dumps((scaler, knn, cnn, healthy.median(), healthy.max())))


def judge(flight: Path, saved: Path) -> list[float]:
    """The seconds that look anomalous."""
    scaler, knn, cnn, usual, highest = pickle.loads(saved.read_bytes())
    scores = _scores(flight, scaler, knn, cnn)
    evidence = (0.4 * (scores - usual) / (highest - usual)).clip(0, 1).fillna(0)
    return scores.index[_fused(evidence) > 0.6].tolist()


def _signals(flight: Path) -> Any:
    import pandas as pd

    table = pd.read_csv(flight / "recorder" / "signals.csv", index_col=0)
    return table.groupby((table.index * _RATE).astype(int) / _RATE).mean()


def _scores(flight: Path, scaler: Any, knn: Any, cnn: Any) -> Any:
    import numpy as np
    import pandas as pd
    import pymap3d

    signals = _signals(flight)
    odds = eager_odds(cnn, opencv_frames(flight / "camera.mp4"))
    plots = pd.read_csv(flight / "radar.csv", index_col=0)
    path = pd.read_csv(flight / "recorder" / "gnss.csv", index_col=0).loc[plots.index]
    seen = pymap3d.aer2enu(plots["azimuth (deg)"], plots["elevation (deg)"], plots["range (m)"])
    gap = np.linalg.norm(np.subtract(seen, pymap3d.geodetic2enu(*path.to_numpy().T, *SITE)), axis=0)
    columns = {
        "signals": knn.decision_function(scaler.transform(signals.to_numpy())),
        "image": np.interp(signals.index, np.arange(len(odds)) / 5, odds),
        "radar": np.interp(signals.index, plots.index, gap),
    }
    return pd.DataFrame(columns, signals.index)


def _fused(evidence: Any) -> Any:
    import numpy as np
    from skfuzzy import control, sigmf, trimf

    universe = np.linspace(0, 1, 101)
    output = control.Consequent(universe, "score")
    output["sound"], output["wrong"] = trimf(universe, [0, 0, 0.5]), trimf(universe, [0.5, 1, 1])
    signals, image, radar = inputs = [control.Antecedent(universe, name) for name in evidence]
    for each in inputs:
        each["high"] = sigmf(universe, 0.8, 20)
    any_high = signals["high"] | image["high"] | radar["high"]
    rules = [control.Rule(any_high, output["wrong"]), control.Rule(~any_high, output["sound"])]
    simulation = control.ControlSystemSimulation(control.ControlSystem(rules), cache=False)
    simulation.inputs({name: column.to_numpy() for name, column in evidence.items()})
    simulation.compute()
    return simulation.output["score"]
