"""A long stream is gone through in pieces, which must change nothing."""

import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fusion_core as fc
from fusion_core import digests
from fusion_core.clock.span import Span, recording_span
from fusion_core.store.arrays import Arrays
from fusion_core.store.contents import Clock
from fusion_core.store.stamps import Stamps
from fusion_core.store.writers import StreamWriter


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(0, 30) | st.just(np.nan), max_size=40), st.integers(0, 30))
def test_samples_are_found_in_time_order_however_they_lie(tmp_path_factory, stamps, start):
    arrays, time = Arrays(tmp_path_factory.mktemp("stamps")), np.array(stamps, float)
    arrays.write("stream/time", ["time"], time)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fusion_core.store.stamps._PIECE", 7)
        found = Stamps(arrays, "stream", Clock("reference", 0.0))
    times, rows = found.gather(start, start + 12, np.arange(len(time)).__getitem__, 0)
    expected = sorted((at, row) for row, at in enumerate(stamps) if start <= at <= start + 12)
    assert [*zip(times, rows, strict=True)] == expected


def test_a_channel_is_described_alike_whole_or_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr("fusion_core.store.stamps._PIECE", 1000)
    monkeypatch.setattr("fusion_core.store.writers._LENGTHS", (64, 64))
    count = np.arange(9000)
    columns = {
        "slow": np.where(count % 1500, np.nan, count),
        "late fraction": np.where(count == 8000, 0.5, count % 3),
        "state": (count % 3).astype(np.uint8),
    }
    batches = [
        fc.Batch("", rows / 100, [fc.Column(name, it[rows]) for name, it in columns.items()])
        for rows in np.array_split(count, 7)
    ]
    writer = StreamWriter(Arrays(tmp_path), "recorder", "data", "data", batches[0])
    for batch in batches:
        writer.append(batch)
    assert [(c.samples, c.max, c.period, c.kind, c.array) for c in writer.finish().channels] == [
        (6, 7500, 15.0, "continuous", "data/float64"),
        (9000, 2, 0.01, "continuous", "data/float64"),
        (9000, 2, 0.01, "discrete", "data/uint8"),
    ]


def test_a_span_counts_every_stray_and_stale_stamp_of_many_pieces(monkeypatch):
    monkeypatch.setattr("fusion_core.clock.span._AT_A_TIME", 100)
    body = np.arange(10_000) / 100
    pieces = [*np.split(body, 20), body[::7], np.array([9e8, 9e8 + 0.01, np.nan, -3.0])]
    assert recording_span(iter(pieces), 0.055) == Span(0.06, 99.99, strays=2, stale=8)


def test_a_large_file_is_hashed_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_LARGE", 1)
    monkeypatch.setattr(digests, "_digest", lambda path: reads.append(path) or path.read_text())
    reads, file = [], tmp_path / "log"
    file.write_text("one")
    assert [digests.file_digest(file) for _ in range(2)] == ["one", "one"] and len(reads) == 1
    (tmp_path / "copy").write_text("two")
    os.utime(tmp_path / "copy", ns=(0, file.stat().st_mtime_ns))
    assert digests.file_digest((tmp_path / "copy").replace(file)) == "two"
