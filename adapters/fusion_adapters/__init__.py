"""The built-in adapters."""

import fusion_core as fc


@fc.hookimpl
def flightfuse_adapters() -> list[str]:
    return [
        "fusion_adapters.recorder.table:RecorderTable",
        "fusion_adapters.recorder.ulog:ULog",
        "fusion_adapters.radar.asterix:Asterix",
        "fusion_adapters.radar.table:RadarTable",
        "fusion_adapters.video.container:Video",
    ]
