import fusion_core as fc


@fc.hookimpl
def flightfuse_adapters() -> list[str]:
    return ["flightfuse_tdms_example.adapter:TdmsWaveforms"]
