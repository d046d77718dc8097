"""The built-in adapters."""

import fusion_core as fc

from . import instrumentation, radar, recorder, tabular, video


@fc.hookimpl
def flightfuse_adapters() -> list[str]:
    families = (instrumentation, radar, recorder, tabular, video)
    return [f"{family.__name__}.{adapter}" for family in families for adapter in family.ADAPTERS]


@fc.hookimpl
def flightfuse_live_sources() -> list[str]:
    return [
        "fusion_adapters.radar.asterix.live:AsterixFeed",
        "fusion_adapters.recorder.mavlink.live:MavlinkFeed",
    ]
