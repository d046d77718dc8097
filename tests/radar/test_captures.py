import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion_adapters.radar.asterix import Asterix
from radar.records import block, plot

MIDNIGHT = 1_700_006_400
ETHERNET = bytes(12) + b"\x08\0"


def udp(payload):
    return struct.pack(">4H", 1, 2, 8 + len(payload), 0) + payload


def ipv4(body, protocol=17, fragment=0):
    return struct.pack(">BxHHHBB10x", 0x45, 20 + len(body), 7, fragment, 64, protocol) + body


def frame(payload):
    return ETHERNET + ipv4(udp(payload))


def pcap(packets, link=1, order="<", ticks=10**6):
    magic = 0xA1B2C3D4 if ticks == 10**6 else 0xA1B23C4D
    return struct.pack(f"{order}I2H4I", magic, 2, 4, 0, 0, 65535, link) + b"".join(
        struct.pack(f"{order}4I", int(time), round(time % 1 * ticks), len(it), len(it)) + it
        for time, it in packets
    )


def pcapng(packets, link=1, order="<", ticks=10**6):
    def chunk(kind, layout, *values, rest=b""):
        body = struct.pack(order + layout, *values) + rest + bytes(-len(rest) % 4)
        size = struct.pack(f"{order}I", len(body) + 12)
        return struct.pack(f"{order}I", kind) + size + body + size

    head = chunk(0x0A0D0D0A, "I2Hq", 0x1A2B3C4D, 1, 0, -1) + chunk(1, "2HI", 147, 0, 0)
    head += chunk(1, "2HI2HB7x", link, 0, 0, 9, 1, len(str(ticks)) - 1)
    return head + b"".join(
        chunk(6, "5I", 1, *divmod(round(time * ticks), 2**32), len(it), len(it), rest=it)
        for time, it in packets
    )


def packets(times, delay=0.5):
    return [(MIDNIGHT + time + delay, frame(block(plot(time % 86_400)))) for time in times]


@pytest.fixture(scope="module")
def read(read_as):
    return lambda *files: read_as(Asterix(), *files)


@pytest.mark.parametrize("write", [pcap, pcapng])
@pytest.mark.parametrize(("order", "ticks"), [("<", 10**6), (">", 10**9)])
def test_a_capture_gives_utc_its_day(read, recognises, write, order, ticks):
    capture = write(packets([100, 104]), order=order, ticks=ticks)
    radar = read(capture)
    assert recognises(Asterix, capture)
    assert (radar.times, radar.utc, radar.notices) == ({"412": [100, 104]}, MIDNIGHT, "")


DATAGRAM = udp(block(plot(100)))
LINKS = {
    "padded": (1, ETHERNET + ipv4(DATAGRAM) + b"\xff" * 9),
    "padded datagram": (1, frame(block(plot(100)) + bytes(5))),
    "two vlans": (1, bytes(12) + b"\x88\xa8\0\1\x81\0\0\2\x08\0" + ipv4(DATAGRAM)),
    "cooked": (113, bytes(14) + b"\x08\0" + ipv4(DATAGRAM)),
    "cooked 2": (276, b"\x08\0" + bytes(18) + ipv4(DATAGRAM)),
    "loopback": (0, b"\2\0\0\0" + ipv4(DATAGRAM)),
    "raw ipv6": (101, struct.pack(">IHBB32x", 6 << 28, len(DATAGRAM), 17, 1) + DATAGRAM),
}


@pytest.mark.parametrize(("link", "packet"), LINKS.values(), ids=LINKS)
def test_each_link_layer_is_read(read, link, packet):
    radar = read(pcap([(MIDNIGHT + 100, packet)], link))
    assert (radar.times, radar.notices) == ({"412": [100]}, "")


def test_a_fragmented_datagram_is_put_together(read):
    whole = udp(block(*map(plot, range(6))))
    halves = [ipv4(whole[32:], fragment=4), ipv4(whole[:32], fragment=0x2000)]
    radar = read(pcap([(MIDNIGHT + 6, ETHERNET + half) for half in halves]))
    assert radar.times == {"412": list(range(6))}


def test_other_traffic_is_counted_and_is_not_claimed_alone(read, recognises):
    others = [frame(b"0 is CAT048's first byte" * 60), ETHERNET + ipv4(bytes(30), protocol=6)] * 50
    others = [(MIDNIGHT, it) for it in others]
    assert not recognises(Asterix, pcap(others))
    assert recognises(Asterix, pcap(others + packets([1])))
    assert "100 packet(s) that are not ASTERIX" in read(pcap(others + packets([1]))).notices


def test_redundant_networks_give_each_plot_once(read):
    radar = read(pcap(sorted(packets([1, 5]) + packets([1, 5], delay=0.6))))
    assert (radar.times, radar.metadata["repeats"]) == ({"412": [1, 5]}, 2)


@pytest.mark.parametrize("times", [[86_399.75, 86_403], [100, 60_000, 150_000]])
def test_the_day_is_right_across_midnight_and_long_pauses(read, times):
    radar = read(pcap(packets(times)))
    stamps = [radar.utc + time for stream in radar.times.values() for time in stream]
    assert stamps == [MIDNIGHT + time for time in times]


def test_the_next_days_file_stays_on_the_sources_clock(read):
    radar = read(pcap(packets([86_399])), pcap(packets([86_403])))
    assert (radar.times, radar.utc) == ({"412": [86_399, 86_403]}, MIDNIGHT)


def test_a_capture_clock_that_disagrees_is_reported_and_the_radars_is_kept(read):
    radar = read(pcap(packets([86_000, 86_004], delay=26 * 60)))
    assert (radar.times, radar.utc) == ({"412": [86_000, 86_004]}, MIDNIGHT)
    assert "sensor 20/129 is 1,560.0 s behind the capture's" in radar.notices


def test_a_capture_made_without_a_calendar_gives_no_date(read):
    radar = read(pcap(packets([100], delay=-MIDNIGHT)))
    assert (radar.times, radar.utc, radar.time_of_day) == ({"412": [100]}, None, True)


def test_plots_with_no_time_take_the_captures(read):
    radar = read(pcap([(MIDNIGHT + 7.5, frame(block(plot(None))))]))
    assert (radar.times, radar.utc) == ({"412": [7.5]}, MIDNIGHT)


@given(st.sampled_from([pcap, pcapng]), st.data())
def test_a_capture_cut_at_any_byte_keeps_every_whole_packet(read, write, data):
    ends = [len(write(packets(range(count)))) for count in range(1, 6)]
    size = data.draw(st.integers(ends[0], ends[-1]))
    radar = read(write(packets(range(5)))[:size])
    whole = sum(end <= size for end in ends)
    assert radar.times["412"] in (list(range(whole)), list(range(whole + 1)))
    assert ("cut short" in radar.notices) == ("end" in radar.lost) == (size not in ends)


@given(st.sampled_from([pcap, pcapng]), st.integers(90, 800), st.binary(min_size=1, max_size=8))
def test_damage_anywhere_costs_only_the_packets_near_it(read, write, at, junk):
    capture = write(packets(range(12)))
    assert read(capture[:at] + junk + capture[at + len(junk) :]).metadata["plots"] >= 9


@pytest.mark.parametrize("write", [pcap, pcapng])
def test_reading_resumes_after_junk_between_packets(read, write):
    capture, at = write(packets(range(6))), len(write(packets(range(3))))
    radar = read(capture[:at] + b"\xff" * 21 + capture[at:])
    assert radar.times == {"412": list(range(6))}
    assert "1 place(s): 21 bytes" in radar.notices
