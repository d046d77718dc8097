from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skfuzzy import interp_membership, sigmf

from fusion_core.config import Fusion
from fusion_core.decision.learning import learn_weights
from fusion_core.decision.network import ANOMALOUS, MEMBERSHIPS, FuzzyNetwork, WeightedMean

HIGH, MEDIUM, QUIET = 0.9, 0.7, 0.05
PAPER = {"density_kmeans": "recorder", "cnn": "video"}


@st.composite
def networks(draw):
    """A network and its detectors' sources: from a random prior, and often trained on noise."""
    kinds = st.sampled_from(["recorder", "video", "radar"])
    sources = {
        f"d{i}": kind
        for i, kind in enumerate(["recorder", "video", *draw(st.lists(kinds, max_size=3))])
    }
    prior = Fusion(signal_weight=draw(st.floats(0.1, 10)), image_weight=draw(st.floats(0.1, 10)))
    if draw(st.booleans()):
        return trained(draw(st.integers(0, 11)))
    return FuzzyNetwork.from_prior(sources, prior), list(sources.values())


@cache  # learning is too slow to do for each example
def trained(seed):
    random = np.random.default_rng(seed)
    kinds = ["recorder", "video", *random.choice(["recorder", "video", "radar"], seed % 4).tolist()]
    signal, image = 10 ** random.uniform(-1, 1, 2)
    prior = Fusion(signal_weight=signal, image_weight=image)
    network = FuzzyNetwork.from_prior({f"d{i}": kind for i, kind in enumerate(kinds)}, prior)
    healthy, faulty = random.random((2, 6, 20, len(kinds))) * random.random((2, 1, 1, len(kinds)))
    return learn_weights(network, list(healthy), list(faulty)), kinds


def evidence_for(network):
    size = len(network.detectors)
    return st.lists(st.floats(0, 1) | st.just(np.nan), min_size=size, max_size=size).map(np.array)


def fused(network, evidence):
    return network.fuse(np.array([evidence], float))[0]


@given(networks(), st.data())
def test_more_evidence_never_lowers_the_score(made, data):
    network, _ = made
    evidence, other = data.draw(evidence_for(network)), data.draw(evidence_for(network))
    evidence[0] = np.nan_to_num(evidence[0])
    assert fused(network, np.fmax(evidence, other)) >= fused(network, evidence) - 1e-15


@given(networks(), st.data())
def test_one_detector_at_high_is_an_event_whatever_the_others_say(made, data):
    network, _ = made
    evidence = data.draw(evidence_for(network))
    evidence[data.draw(st.integers(0, len(evidence) - 1))] = data.draw(st.floats(HIGH, 1))
    assert fused(network, evidence) >= ANOMALOUS


@given(networks(), st.floats(0.4, MEDIUM))
def test_medium_in_two_sources_outranks_medium_in_any_one(made, level):
    network, sources = made
    each = np.eye(len(sources), dtype=bool)
    best_single = max(fused(network, np.where(one, level, QUIET)) for one in each)
    for first, second in zip(*np.triu_indices(len(sources), 1), strict=True):
        if sources[first] != sources[second]:
            assert fused(network, np.where(each[first] | each[second], level, QUIET)) > best_single
    assert best_single < ANOMALOUS


@given(networks(), st.data())
def test_an_abstaining_detector_counts_neither_for_nor_against(made, data):
    network, _ = made
    evidence = np.nan_to_num(data.draw(evidence_for(network)))
    absent, *others = network.detectors
    rules = tuple(rule for rule in network.rules if absent not in rule.detectors)
    without = replace(network, detectors=tuple(others), rules=rules)
    assert fused(network, [np.nan, *evidence[1:]]) == pytest.approx(fused(without, evidence[1:]))
    assert np.isnan(fused(network, np.full(len(evidence), np.nan)))


@given(networks())
def test_rules_grow_at_most_with_the_square_and_print_as_sentences(made):
    network, sources = made
    assert 2 * len(sources) <= len(network.rules) <= len(sources) * (len(sources) + 3) / 2
    for rule, sentence in zip(network.rules, network.sentences(), strict=True):
        assert sentence.startswith("If ") and sentence.endswith(".")
        assert all(name in sentence for name in rule.detectors)


def test_signals_and_images_start_at_three_to_seven():
    rules = FuzzyNetwork.from_prior(PAPER, Fusion()).rules
    signal, image = (r.weight for r in rules if r.level == "medium" and len(r.detectors) == 1)
    assert signal / image == pytest.approx(3 / 7)


def test_the_papers_weighted_form_is_a_three_to_seven_mean_of_those_who_speak():
    network = WeightedMean.from_prior(PAPER, Fusion())
    assert fused(network, [1.0, 0.5]) == pytest.approx(0.65)
    assert fused(network, [0.9, np.nan]) == pytest.approx(0.9)


@given(st.floats(0, 1), st.floats(0, 1))
def test_the_score_is_that_of_the_rules_worked_out_with_scikit_fuzzy(signal, image):
    universe = np.linspace(0, 1, 20_001)
    (m1, m2), (h1, h2) = (
        interp_membership(universe, sigmf(universe, *MEMBERSHIPS[level]), [signal, image])
        for level in ("medium", "high")
    )
    calm = (1 - h1) * (1 - h2) * (1 - 0.15 * m1) * (1 - 0.35 * m2) * (1 - 0.6 * min(m1, m2))
    network = FuzzyNetwork.from_prior(PAPER, Fusion())
    assert fused(network, [signal, image]) == pytest.approx(1 - calm, abs=1e-6)


def test_a_long_flight_is_fused_as_its_steps_are_one_by_one():
    network = FuzzyNetwork.from_prior(PAPER, Fusion())
    evidence = np.random.default_rng(0).random((5000, 2))
    assert network.fuse(evidence)[::99].tolist() == [fused(network, it) for it in evidence[::99]]
    assert not len(network.fuse(evidence[:0]))


def test_learning_overturns_the_prior_only_as_far_as_the_labels_support():
    def weights(spans):
        """The camera cries wolf, and the signals find the faults."""
        healthy, faulty = np.tile([QUIET, MEDIUM], (50, 1)), np.tile([MEDIUM, QUIET], (50, 1))
        prior = FuzzyNetwork.from_prior(PAPER, Fusion())
        rules = learn_weights(prior, [healthy] * spans, [faulty] * spans).rules
        return [r.weight for r in rules if r.level == "medium" and len(r.detectors) == 1]

    (few_signal, few_image), (signal, image) = weights(1), weights(20)
    assert signal > few_signal > 0.15
    assert image < few_image < 0.35
    assert signal > image
