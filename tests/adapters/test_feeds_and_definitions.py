"""Spoilt bytes for the parsers that are not given a whole recording: feeds, and the files that say
how to read one."""

import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fusion_core as fc
from adapters.any_bytes import check_batches, spoilt
from adapters.specimens import specimens
from fusion_adapters.instrumentation.arinc717 import Arinc717
from fusion_adapters.radar.asterix.live import AsterixFeed
from fusion_adapters.recorder.mavlink.adapter import TelemetryLog
from fusion_adapters.recorder.mavlink.dialect import definitions
from fusion_adapters.recorder.mavlink.live import MavlinkFeed, Telemetry
from fusion_adapters.udp import Datagram
from instrumentation.test_parameter_table import CONTENT
from radar.records import block, plot
from recorder.test_tlog import START, attitude, heartbeat

TRIALS = settings(max_examples=int(os.environ.get("FLIGHTFUSE_TRIALS", 25)))
CHANCE = given(random=st.randoms(use_true_random=True))
FEEDS = {
    AsterixFeed: [specimens("asterix")[1], *(block(plot(t), plot(t, 7)) for t in range(4))],
    MavlinkFeed: [it[8:] for it in (heartbeat(), *map(attitude, range(6)))],
}
DIALECT = b"""<mavlink><include>other.xml</include><messages><message id="30" name="OWN">
<field type="uint8_t" name="id" instance="true"/><field type="char[8]" name="word"/><extensions/>
<field type="int16_t[2]" name="x" units="cm" invalid="[INT16_MAX]"/></message></messages></mavlink>
"""
PARAMETERS = b"""name,word,subframe,superframe,lsb,msb,part,type,digits,scale
count,2,1,,1,4,,frame_counter,,
alt,3,"1,3",0 1,8,12,1,signed,,180/1024
alt,4,"1,3",0 1,1,12,2,,,
hour,5 6,,,1,6,,bcd,24,
"""


@pytest.mark.parametrize("feed", FEEDS)
@TRIALS
@CHANCE
def test_any_datagrams_give_data_or_a_notice(feed, random):
    sent = [spoilt(it, random) if random.random() < 0.4 else it for it in FEEDS[feed] * 2]
    arrivals = [[Datagram(START + n, "sender", it)] for n, it in enumerate(sent)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(f"{feed.__module__}.datagrams", lambda *_: iter(arrivals))
        check_batches(feed().listen(":1", lambda: False))


@TRIALS
@CHANCE
def test_any_bytes_in_a_growing_telemetry_log_give_data_or_a_notice(as_file, random):
    content, size = spoilt(specimens("tlog")[-1], random), random.randint(20, 300)
    chunks = (content[at : at + size] for at in range(0, len(content), size))
    check_batches(Telemetry(chunks, definitions(None), None).read(as_file(b"")))


@pytest.mark.parametrize(
    ("adapter", "key", "definition", "recording"),
    [
        (TelemetryLog, "dialect", DIALECT, heartbeat() + attitude(1)),
        (Arinc717, "parameters", PARAMETERS, CONTENT),
    ],
    ids=["dialect", "parameters"],
)
@TRIALS
@CHANCE
def test_any_definitions_give_data_or_a_clear_error(
    as_file, adapter, key, definition, recording, random
):
    path = as_file(recording)
    (file := path.with_name("definitions")).write_bytes(spoilt(definition, random))
    with suppress(fc.InputError):
        check_batches(adapter(**{key: file}).read(path))
