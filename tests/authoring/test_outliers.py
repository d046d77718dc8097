import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fusion_core as fc
from fusion_core import testing
from fusion_core.documents import MODEL

ALONE = {
    kind: {name: {"enabled": False} for name in getattr(fc.Registry(), kind)}
    for kind in ("derivers", "detectors", "assessors")
}


def ecod():
    return pytest.importorskip("pyod.models.ecod").ECOD()


def knn():
    return pytest.importorskip("pyod.models.knn").KNN()


def pipeline():
    return make_pipeline(FunctionTransformer(lambda rows: rows / 2), LocalOutlierFactor())


@pytest.mark.parametrize("make", [lambda: IsolationForest(n_estimators=5), ecod])
def test_a_wrapped_estimator_conforms_even_if_it_ranks_rows_among_each_other(make):
    detector = fc.outlier_detector(make(), channels=["oil*", "egt"])
    testing.assert_conforms(detector, options={"max_samples": 200})


@pytest.mark.parametrize("make", [pipeline, knn])
def test_its_evidence_rises_for_a_fault_whichever_way_its_own_scores_run(make):
    detector = fc.outlier_detector(make(), "mine", channels=["oil*", "throttle"])
    config = {"detectors": ALONE["detectors"] | {"mine": {"max_samples": 500}}}
    model = fc.fit(map(testing.made_up_flight, range(4)), config=ALONE | config, plugins=detector)
    result = fc.run(testing.made_up_flight(9, fault="oil_leak"), model)
    healthy, faulty = np.median(result.evidence["mine"].reshape(2, -1), axis=1)
    assert healthy < 0.5 < faulty
    assert result.events[-1].channels[0].name == "recorder/data/oil_pressure"


def test_it_loads_only_when_trusted_whatever_the_model_says(logs, flightfuse, monkeypatch):
    detector = fc.outlier_detector(LocalOutlierFactor())
    model = fc.fit(Path("healthy").iterdir(), config=ALONE, plugins=detector)
    model.save("model")
    with monkeypatch.context() as patch:
        patch.setattr(pickle, "loads", lambda _: pytest.fail("it was unpickled"))
        assert "--trust-model" in flightfuse("run new.csv -m model -o out", expect=2).stderr
        text = json.dumps(MODEL.read(Path("model")))
        MODEL.write(Path("model"), json.loads(text.replace('"pickled": true', '"pickled": false')))
        with pytest.raises(fc.InputError, match="as a pickle"):
            fc.load_model("model", plugins=detector)
    MODEL.write(Path("model"), json.loads(text))
    before, after = (fc.run("new.csv", it) for it in (model, fc.load_model("model", trust=True)))
    np.testing.assert_array_equal(*(it.evidence["local_outlier_factor"] for it in (before, after)))
    monkeypatch.setattr("fusion_core.plugin.outliers.version", lambda _: "0.1")
    with pytest.raises(fc.InputError, match="needs scikit-learn"):
        fc.load_model("model", trust=True)


def test_what_cannot_score_new_rows_or_was_not_wrapped_is_refused():
    for estimator in (DBSCAN(), IsolationForest):
        with pytest.raises(fc.InputError, match="cannot score new rows"):
            fc.outlier_detector(estimator)
    with pytest.raises(fc.InputError, match=r"fc\.outlier_detector"):
        fc.Registry(IsolationForest())
