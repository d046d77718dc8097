import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from fusion_core.store.journal import JournalWriter, read_journal


@pytest.fixture(scope="module")
def journal(tmp_path_factory):
    """Its path, and its size after each of ten moments was written."""
    writer, sizes = JournalWriter(path := tmp_path_factory.mktemp("journal") / "whole"), []
    writer.write(fc.SourceFacts(utc=5.0, metadata={"tail": "N1"}))
    for at in range(10):
        count = fc.Column("count", np.array([2**60 + at]), invalid=(-1,), limits=(0.0, 9.0))
        words = fc.Column("words", np.array(["é\n" * at]), tag="message")
        writer.write(fc.Frames(np.array([at]), np.full((1, 2, 3, 3), at, np.uint8), part="eye"))
        writer.write(fc.Batch("data", np.array([at / 2]), [words, count]))
        sizes.append(path.stat().st_size)
    writer.close()
    return path, sizes


def test_readings_come_back_exactly(journal):
    facts, frames, samples = read_journal(journal[0])
    words, count = samples.columns
    assert (facts.utc, facts.metadata, frames.part) == (5.0, {"tail": "N1"}, "eye")
    assert frames.images.mean(axis=(1, 2, 3)).tolist() == [*range(10)]
    assert (words.values.tolist(), words.tag) == (["é\n" * at for at in range(10)], "message")
    assert (count.values - 2**60).tolist() == [*range(10)]
    assert (count.invalid, count.limits) == ((-1,), (0.0, 9.0))


@given(share=st.floats(0, 1), tail=st.sampled_from([b"", b"\0" * 40, b"\xff" * 40]))
def test_a_cut_at_any_byte_keeps_every_whole_record(journal, share, tail):
    path, sizes = journal
    size = round(share * sizes[-1])
    (cut := path.with_name("cut")).write_bytes(path.read_bytes()[:size] + tail)
    kept = sum(len(it.time) for it in read_journal(cut) if isinstance(it, fc.Batch))
    assert kept >= sum(end <= size for end in sizes) >= kept - 1


def test_damage_part_way_is_told_as_a_lost_end(journal, tmp_path):
    content = bytearray(journal[0].read_bytes())
    content[len(content) // 2] ^= 1
    (damaged := tmp_path / "damaged").write_bytes(content)
    assert [it.lost for it in read_journal(damaged) if isinstance(it, fc.Notice)] == ["end"]
