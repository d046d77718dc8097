from dataclasses import replace

import pytest

import fusion_core as fc
from fusion_core.decision.diagnosis import diagnosed

EVENT = fc.Event(1, 2, 1, "anomalous", 0.9)


def case(label, likeness):
    return fc.Case(f"{label} flight", 5, 9, label, likeness)


def test_opinions_are_pooled_by_their_weight():
    found = fc.Diagnosis.of(fc.Opinion({"a": 0.8, "b": 0.2}, weight=3), fc.Opinion({"b": 1.0}))
    assert (found.label, found.confidence) == ("a", pytest.approx(0.6))


def test_a_favourite_that_no_case_bears_out_is_unknown():
    event = diagnosed(EVENT, fc.Opinion({"a": 0.9, "b": 0.1}, [case("a", 0.2), case("b", 0.6)]))
    assert (event.diagnosis, event.known_fault) == (fc.UNKNOWN, None)
    assert [it.label for it in event.similar] == ["b", "a"]


def test_one_that_sees_nothing_does_not_overrule_one_that_does():
    seen = diagnosed(EVENT, fc.Opinion({"smoke": 0.9}), fc.Opinion({}, [case("smoke", 0.1)]))
    later = diagnosed(seen, fc.Opinion({"leak": 1.0}, [case("smoke", 0.3), case("leak", 0.0)]))
    assert later == replace(seen, similar=(case("smoke", 0.3), case("leak", 0.0)))
    assert (later.diagnosis, later.confidence) == ("smoke", 0.9)


def test_an_event_has_no_diagnosis_where_nothing_knows_a_fault():
    assert diagnosed(EVENT).diagnosis is None
