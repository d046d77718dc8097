import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion_adapters.instrumentation.chapter10 import channel
from fusion_adapters.instrumentation.chapter10.adapter import Chapter10
from instrumentation.recordings import NOON, PCM, packet, setup, stamp, stored, time

SYNC = "1111101011110011001000001"
RATE = 10_000
SUBFRAMES = "P-1/MF/N:4 P-1/IDC1-1:1 P-1/IDC3-1:11 P-1/IDC4-1:2 P-1/IDC6-1:0 P-1/IDC7-1:1"


def recording(frames, mode="packed", *attributes, widths=None, unit=16, each=3):
    widths = widths or [12] * len(frames[0])
    length = len(SYNC) + sum(widths)
    header = setup(
        *attributes,
        f"R-1/TK1-1:5 R-1/CDLN-1:link P-1/DLN:link D-1/DLN:link P-1/D2:{RATE} P-1/F1:12",
        f"P-1/MF1:{len(widths) + 1} P-1/MF2:{length} P-1/MF4:{len(SYNC)} P-1/MF5:{SYNC}",
        *(f"P-1/MFW1-{n}:{n} P-1/MFW2-{n}:{w}" for n, w in enumerate(widths, 1) if w != 12),
    )
    rows = [[f"{v:0{w}b}" for v, w in zip(frame, widths, strict=True)] for frame in frames]
    spec = {"unpacked": 1 << 18, "packed": 1 << 19, "throughput": 1 << 20}[mode] | unit // 32 << 21
    if mode == "throughput":
        bits, step = "01101" + "".join(SYNC + "".join(row) for row in rows), 32 * each
        pieces = [(at - 5, stored(bits[at : at + step], unit)) for at in range(0, len(bits), step)]
    else:
        slots = [SYNC[:12], SYNC[12:]]
        fill = (lambda w: w.zfill(-(-len(w) // 16) * 16)) if mode == "unpacked" else str
        records = [
            stamp(1 + n * length / RATE)
            + bytes(unit // 8)
            + stored("".join(map(fill, slots + row)), unit)
            for n, row in enumerate(rows)
        ]
        pieces = [(n * length, b"".join(records[n : n + each])) for n in range(0, len(rows), each)]
        spec |= 1 << 30
    packets = (packet(5, PCM, 1 + at / RATE, spec, body) for at, body in pieces)
    return [header, time(1), *packets]


def measurement(number, name, *fragments):
    """Each fragment is a word, its interval, a frame, its interval and a mask."""
    return f"D-1/MN-1-{number}:{name} D-1/LT-1-{number}:WDFR " + " ".join(
        f"D-1/{code}-1-{number}-1-{e}:{value}"
        for e, fragment in enumerate(fragments, 1)
        for code, value in zip(("WP", "WI", "FP", "FI", "WFM", "WFP"), (*fragment, e), strict=True)
    )


@given(
    st.sampled_from(["packed", "unpacked", "throughput"]),
    st.sampled_from([16, 32]),
    st.lists(st.sampled_from([12, 12, 8, 10, 16, 24, 33]), min_size=2, max_size=6),
    st.sampled_from([64, 200, 2**20]),
)
def test_every_mode_gives_the_same_words_at_the_same_times(decode, mode, unit, widths, chunk):
    frames = np.random.default_rng(0).integers(0, 2 ** np.array(widths), (20, len(widths)))
    content = b"".join(recording([*frames, frames[0]], mode, widths=widths, unit=unit))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(channel, "_CHUNK", chunk)
        read = decode(Chapter10, content)
    for number, column in enumerate(frames.T.tolist(), start=1):
        assert read[f"pcm_5/word_{number}"][:20] == column
    period = (len(SYNC) + sum(widths)) / RATE
    assert read.time("pcm_5/word_1")[:20] - NOON == pytest.approx(np.arange(20) * period, abs=1e-6)
    assert "lost" not in read.notices


def test_a_lost_throughput_packet_costs_only_the_frames_in_it(decode):
    packets = recording([[n, n, n, n] for n in range(40)], "throughput")
    read = decode(Chapter10, b"".join(packets[:12] + packets[13:]))
    kept = read["pcm_5/word_1"]
    assert kept == read["pcm_5/word_4"] and 36 <= len(kept) < 40
    assert read.time("pcm_5/word_1") - NOON == pytest.approx(np.array(kept) * 73 / RATE, abs=1e-6)


@pytest.mark.parametrize("mode", ["packed", "throughput"])
@pytest.mark.parametrize(
    ("attribute", "cause"),
    [
        ("P-1/MF5:0001010000110101110111110", "no frames with the sync pattern"),
        ("P-1/MF2:50", "do not add up"),
        ("P-1/D2:fast", "no number for P-1\\D2"),
    ],
)
def test_a_wrong_setup_gives_a_notice_and_no_words(decode, mode, attribute, cause):
    read = decode(Chapter10, b"".join(recording([[1, 2]] * 9, mode, attribute)))
    assert "pcm_5 was not read" in read.notices and cause in read.notices
    assert list(read.columns) == ["time/time_of_day"]


@pytest.mark.parametrize("chunk", [100, 2**20])
def test_the_setup_record_places_measurements_in_the_major_frame(decode, monkeypatch, chunk):
    monkeypatch.setattr(channel, "_CHUNK", chunk)
    frames = [[n % 4, 10 + n, 0b1100_0000_0110, 100 + n] for n in range(1, 13)]
    definitions = (
        measurement(1, "fast", (2, 2, 1, 1, "FW")),
        measurement(2, "slow", (2, 0, 2, 2, "FW")),
        measurement(3, "split", (2, 0, 1, 4, "000000001111"), (4, 0, 3, 4, "FW")),
        measurement(4, "backwards", (3, 0, 1, 1, "110000000011")) + " D-1/MN3-1-4:L",
        "D-1/MN-1-5:older D-1/LT-1-5:MF D-1/MF-1-5:3 D-1/MFM-1-5:000000000111",
    )
    read = decode(Chapter10, b"".join(recording(frames, "packed", SUBFRAMES, *definitions)))
    assert read["pcm_5.fast/fast"][:4] == [11, 101, 12, 102]
    assert read.time("pcm_5.fast/fast")[:2] - NOON == pytest.approx([37 / RATE, 61 / RATE])
    assert read["pcm_5.slow/slow"] == [11, 13, 15, 17, 19, 21]
    assert read["pcm_5.split/split"] == [14 << 12 | 106, 2 << 12 | 110]
    assert (read["pcm_5.backwards/backwards"][0], read["pcm_5.older/older"][0]) == (0b0111, 6)


def test_measurements_beyond_the_limit_of_places_are_named_and_the_rest_are_read(
    decode, monkeypatch
):
    monkeypatch.setattr("fusion_adapters.instrumentation.chapter10.tmats._MOST_PLACES", 4)
    definitions = (measurement(n, f"m{n}", (1, 1, 1, 1, "FW")) for n in (1, 2, 3))
    read = decode(Chapter10, b"".join(recording([[1, 2]] * 6, "packed", *definitions)))
    assert read["pcm_5.m2/m2"][:2] == [1, 2]
    assert "m3 (measurements may lie in at most 4 places" in read.notices


PAIRS = "C-1/DCT:PRS C-1/PS3-1:0 C-1/PS4-1:0 C-1/PS3-2:4 C-1/PS4-2:16 C-1/PS3-3:1 C-1/PS4-3:1"


@pytest.mark.parametrize(
    ("word", "conversion", "expected"),
    [
        (0xFFE, "C-1/BFM:TWO C-1/DCT:COE C-1/CO/N:2 C-1/CO:1 C-1/CO-1:.5 C-1/CO-2:2E0", 8),
        (0x802, "C-1/BFM:OFF C-1/DCT:NPC C-1/NPC/N:1 C-1/NPC:1 C-1/NPC-1:5", 3.5),
        (0x00B, "P-1/F3:OD P-1/F4:T", 5),
        (0x805, "D-1/MN1-1-1:OD D-1/MN2-1-1:L", 5),
        (3, "COMMENT:C-1/CO-1:9 C-1/DCT:COE C-1/CO-1:2", 6),
        (0x123, "C-1/BFM:BCD C-1/DCT:NON", 123),
        (2, f"{PAIRS} C-1/PS1:N", 6),
        (2, f"{PAIRS} C-1/PS1:Y C-1/PS2:2", 4),
    ],
)
def test_the_setup_record_converts_to_engineering_units(decode, word, conversion, expected):
    attributes = (measurement(1, "p", (1, 0, 1, 1, "FW")), "C-1/DCN:p C-1/MN3:psi", conversion)
    read = decode(Chapter10, b"".join(recording([[word, 0]] * 3, "packed", *attributes)))
    assert read["pcm_5.p/p"] == pytest.approx([expected] * 3)
    assert read.columns["pcm_5.p/p"].unit == "psi"


def test_the_table_supplies_what_the_setup_record_does_not(decode):
    attributes = (
        *(measurement(n, name, (1, 0, 1, 1, "FW")) for n, name in enumerate("abc", start=1)),
        "C-1/DCN:a C-1/DCT:COE C-1/CO-1:2 C-2/DCN:c C-2/DCT:DER",
    )
    table = "name,word,scale\na,1,7\nb,1,10\nd,2,1"
    read = decode(Chapter10, b"".join(recording([[3, 4]], "packed", *attributes)), table)
    assert [read[f"pcm_5.{name}/{name}"] for name in "abcd"] == [[6], [30], [], [4]]
    assert "defines a, so the table was not used" in read.notices
    assert "c (its conversion is of type DER)" in read.notices


def test_a_separate_tmats_file_adds_to_the_setup_record(decode, tmp_path):
    text = "".join(f"{it};\n" for it in measurement(1, "late", (2, 0, 1, 1, "FW")).split())
    (tmp_path / "full.tma").write_text(text.replace("/", "\\"), "utf-8-sig")
    read = decode(Chapter10, b"".join(recording([[3, 4]])), tmats=tmp_path / "full.tma")
    assert read["pcm_5.late/late"] == [4]
