from functools import cache

import pytest

import fusion_core as fc
from campaigns import biased, cruise
from fusion_core import testing
from fusion_core.plugin.offers import BASES, is_built_in

REGISTRY = fc.Registry()
BUILT_IN = {
    name
    for kind in BASES
    for name, plugin in getattr(REGISTRY, kind).items()
    if is_built_in(plugin)
}
SLOW = {"few_shot", "fault_prediction"}  # to learn from all the made-up flights' channels


@cache
def narrow_flights():
    tables = (biased(cruise(seed, 40), "oil (psi)", -9, 30) for seed in range(6))
    flights = [
        fc.flight_from({key: table[key] for key in ("time (s)", "rpm (rpm)", "oil (psi)")}, f"{n}")
        for n, table in enumerate(tables)
    ]
    return flights, [fc.Label(flight.name, 30, 39.9, "leak") for flight in flights]


def test_the_built_ins_are_found_and_none_is_broken():
    assert {"ulog", "position", "regimes", "cnn", "impact", "envelope"} <= BUILT_IN
    assert not REGISTRY.broken


@pytest.mark.parametrize("name", sorted(BUILT_IN))
def test_each_built_in_conforms(name):
    testing.assert_conforms(name, *narrow_flights() if name in SLOW else (), plugins=REGISTRY)
