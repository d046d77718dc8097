from flightfuse_tdms_example.adapter import TdmsWaveforms

from fusion_core import testing


def test_it_conforms():
    testing.assert_conforms(TdmsWaveforms)
