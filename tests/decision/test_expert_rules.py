import numpy as np
import pytest

import fusion_core as fc
from campaigns import cruise, flight, registry
from fusion_core.config import load_config
from fusion_core.decision.learning import learn_weights
from fusion_core.decision.network import ANOMALOUS, FuzzyNetwork
from sorties import write_recorder, write_video

SOURCES = {"residual": "recorder", "texture": "recorder", "cnn": "video"}


def network(*rules):
    prior = load_config({"decision": {"rules": [{"when": w, "weight": x} for w, x in rules]}})
    return FuzzyNetwork.from_prior(SOURCES, prior.decision)


def test_an_experts_rule_raises_what_the_built_in_ones_would_not():
    evidence = np.array([[0.68, 0.68, 0.0], [0.68, 0.1, 0.0]])
    own = network(({"residual": "medium", "texture": "medium"}, 0.95))
    assert (network().fuse(evidence) < ANOMALOUS).all()
    assert (own.fuse(evidence) >= ANOMALOUS).tolist() == [True, False]
    assert own.reason(evidence[0]) == (
        "If residual is at least medium and texture is at least medium, "
        "then something is wrong (weight 0.95, as configured)."
    )


def test_it_replaces_its_like_and_is_not_learned_away():
    own = network(({"cnn": "high"}, 0.4), ({"cnn": "medium", "texture": "high"}, 0.3))
    assert len(own.rules) == len(network().rules) + 1
    random = np.random.default_rng(0)
    learned = learn_weights(own, [random.uniform(0, 0.4, (50, 3))], [np.full((50, 3), 0.7)])
    assert [rule.weight for rule in learned.rules[-2:]] == [0.4, 0.3]
    assert learned.rules != own.rules


def test_rules_come_from_fusion_toml_and_a_misspelt_detector_is_named(baseline, tmp_path):
    config = tmp_path / "fusion.toml"
    config.write_text('[[decision.rules]]\nwhen = { texture = "medium" }\nweight = 0.45')
    fc.fit(baseline, config=config).save(tmp_path / "model")
    assert "(weight 0.45, as configured)" in fc.load_model(tmp_path / "model").rules[-1]
    result = fc.run(flight(tmp_path, "new", cruise(99)), tmp_path / "model", config)
    assert "as configured" in result.to_dict()["rules"][-1]
    config.write_text(config.read_text().replace("texture", "textrue"))
    with pytest.raises(fc.InputError, match=r"textrue.*texture"):
        fc.fit(baseline, config=config)


def test_a_camera_whose_clock_is_assumed_corroborates_nothing(tmp_path):
    class Steady(fc.Detector):
        name, level = "steady", 0.0

        def score(self, block):
            return fc.Scores(np.sin(block.time) + Steady.level)

    class Looking(Steady):
        name, source, needs = "looking", "video", fc.Needs(frames=True)

    def sortie(name, toml):
        write_recorder(tmp_path / name / "log.csv", len(name), 20)
        write_video(tmp_path / name / "clip.mp4", 20)
        (tmp_path / name / "flight.toml").write_text(toml)
        return fc.open_flight(tmp_path / name)

    plugins, declared = registry(detectors=[Steady, Looking]), "sources.video.start = 0"
    off = {name: {"enabled": False} for name in fc.Registry().detectors}
    flights = [sortie("x" * n, declared) for n in range(1, 6)]
    model = fc.fit(flights, config={"detectors": off}, plugins=plugins)
    Steady.level = 0.1
    placed, unplaced = (
        fc.run(sortie(name, toml), model, plugins=plugins)
        for name, toml in (("placed", declared), ("unplaced", ""))
    )
    alone = np.fmax(*unplaced.alone.values())
    assert np.array_equal(unplaced.scores, alone) and placed.scores.max() > alone.max() + 0.1
