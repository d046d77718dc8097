import pytest

import fusion_core as fc
from fusion_core import testing
from fusion_core.plugin.offers import BASES, is_built_in

REGISTRY = fc.Registry()
BUILT_IN = {
    name
    for kind in BASES
    for name, plugin in getattr(REGISTRY, kind).items()
    if is_built_in(plugin)
}


def test_the_built_ins_are_found_and_none_is_broken():
    assert {"ulog", "position", "regimes", "cnn", "impact", "envelope"} <= BUILT_IN
    assert not REGISTRY.broken


@pytest.mark.parametrize("name", sorted(BUILT_IN))
def test_each_built_in_conforms(name):
    testing.assert_conforms(name, registry=REGISTRY)
