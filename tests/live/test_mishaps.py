"""What loggers and operators do to a watch loses no sample, or else rules out `nominal`."""

from threading import Event

import numpy as np
import pytest

import fusion_core as fc
from campaigns import cruise, flight
from fusion_adapters.tabular.recorder import RecorderTable
from fusion_adapters.video.container import Video
from fusion_core.live import reception
from live.watches import Heard, rows, scripted
from monitors.flown import hover
from sorties import write_table
from video.clips import clip

HEADER = b"Rig 7\ntime (s),oil (psi)\n"
HEALTHY = cruise(25)


def lines(start, stop, zero=0):
    return b"".join(b"%d,%d\n" % (zero + t, t) for t in range(start, stop))


def written(content, at=None):
    def act(path):
        with path.open("wb" if at is None else "r+b") as file:
            file.seek(at or 0)
            file.write(content)

    return act


def replaced(content):
    return lambda path: (path.rename(path.with_name("old")), path.write_bytes(content))


def followed(path, first, *acts, adapter=RecorderTable):
    """The samples that it gave before the last pause. Each other pause does the next act."""
    path.write_bytes(first)
    acts, batches = [*acts, len, len], []

    def pause():
        if acts and (act := acts.pop(0)) is not len:
            act(path)
        return bool(acts)

    for reading in adapter().follow(path, pause):
        if acts and isinstance(reading, fc.Batch):
            batches.append(reading)
    return batches


FIRST = HEADER + lines(0, 20)
MISHAPS = {
    "truncated": (FIRST, written(b""), written(HEADER), written(HEADER + lines(20, 50))),
    "truncated, with no header": (FIRST, written(lines(20, 50))),
    "rotated": (FIRST + b"20", replaced(HEADER + lines(20, 50))),
    "copied over": (FIRST, replaced(HEADER + lines(0, 30)), replaced(HEADER + lines(0, 50))),
    "written again": (FIRST, written(FIRST[:40]), written(HEADER + lines(0, 50))),
    "room reserved": (FIRST + bytes(9000), written(lines(20, 50), len(FIRST))),
    "clock set": (FIRST, written(lines(20, 50, 1_700_000_000), len(FIRST))),
    "stray quote": (FIRST, written(b'5" prop\n' + lines(20, 50), len(FIRST))),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_each_row_is_given_once_and_at_once(tmp_path, mishap):
    batches = followed(tmp_path / "log.csv", *MISHAPS[mishap])
    assert np.concatenate([it.time for it in batches]).tolist() == [*range(50)]
    assert np.concatenate([it.columns[0].values for it in batches]).tolist() == [*range(50)]


def test_a_first_word_is_a_missing_number_only_under_a_unit(tmp_path):
    first = b"time,oil (psi),gear (up/down)\n" + b"".join(b"%d,INIT,up\n" % t for t in range(9))
    last = followed(tmp_path / "log.csv", first, written(b"9,54.5,down\n", len(first)))[-1]
    assert [it.values.tolist() for it in last.columns] == [[54.5], ["down"]]


@pytest.mark.parametrize(
    ("adapter", "first", "second"),
    [
        (RecorderTable, FIRST, b"time (s),egt (degC)\n" + lines(20, 50)),
        (Video, clip("mpegts"), b"G" * 9000),
    ],
    ids=["other columns", "video"],
)
def test_a_file_that_cannot_carry_on_is_an_error(tmp_path, adapter, first, second):
    with pytest.raises(fc.InputError, match="afresh"):
        followed(tmp_path / "log", first, written(second), adapter=adapter)


def test_a_rotated_file_is_not_followed_again_under_its_new_name(model, tmp_path):
    path = write_table(tmp_path / "sortie" / "log.csv", HEALTHY)
    header, *rest = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([header, *rest[:300]]))

    def tell(message):
        if message["type"] == "raised" and message["start"] == 0 and path.stat().st_size:
            path.rename(path.with_name("log.1.csv"))
            path.write_bytes(b"".join([header, *rest[300:]]))

    config = {"limits": {"rpm": {"max": 0}}}
    result = fc.watch(path.parent, model, tmp_path / "out", config, tell=tell, until_silent=2)
    assert {n: c.samples for n, c in result.flight.channels.items() if "oil" in n} == {
        "recorder/data/oil": 600
    }


@pytest.fixture
def watch(model, tmp_path):
    def watched(recorder, **more):
        plugins = scripted(recorder=recorder)
        return fc.watch("script://recorder", model, tmp_path / "out", plugins=plugins, **more)

    return watched


def test_a_lone_feed_that_breaks_rules_out_nominal(watch):
    def recorder(pause):
        yield rows(HEALTHY, slice(None))
        raise ConnectionError("unplugged")

    result = watch(recorder)
    assert (result.verdict, "unplugged" in result.reason) == ("inconclusive", True)


def test_a_feed_that_is_not_read_to_its_end_rules_out_nominal(watch, monkeypatch):
    monkeypatch.setattr(reception, "_CLOSING", 0.1)
    stop, released = Event(), Event()

    def recorder(pause):
        yield rows(HEALTHY, slice(None))
        stop.set()
        released.wait(60)

    result = watch(recorder, stop=stop)
    released.set()
    assert (result.verdict, "before it was all read" in result.reason) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("last", "hangs_up", "is_lost"), [(50, False, True), (50, True, True), (89, False, False)]
)
def test_a_link_that_is_lost_in_the_air_is_no_end_of_the_flight(watch, last, hangs_up, is_lost):
    whole = hover()

    def recorder(pause):
        for which in (whole.time < 5, (whole.time >= 5) & (whole.time < last)):
            columns = [fc.Column(it.name, it.values[which], it.unit) for it in whole.columns]
            yield fc.Batch(whole.stream, whole.time[which], columns)
            pause()
        if not hangs_up:
            heard.wait_for("silent", pause)

    result = watch(recorder, tell=(heard := Heard()))
    assert any(it.decisive and "silent" in it.why for it in result.not_judged) == is_lost


def test_a_replay_that_is_stopped_is_not_nominal(model, tmp_path):
    class Late(Event):
        def is_set(self):
            return next(looks, True)

    looks, recorded = iter([False] * 5), flight(tmp_path, "sortie", HEALTHY)
    result = fc.watch(recorded, model, tmp_path / "out", replay=np.inf, stop=Late())
    assert result.verdict == "inconclusive"
    assert "the replay stopped at 40.0 s of 59.9 s" in result.reason


def test_no_data_at_all_ends_a_watch_that_waits_only_so_long(model, tmp_path):
    with pytest.raises(fc.InputError, match="nothing was received"):
        fc.watch(tmp_path, model, tmp_path / "out", until_silent=0.1)


def test_run_does_not_write_over_a_flight_that_is_being_watched(model, tmp_path):
    recorded, out = flight(tmp_path, "sortie", HEALTHY), tmp_path / "out"

    def tell(message):
        if message["type"] == "watching":
            with pytest.raises(fc.InputError, match="is being watched"):
                fc.run(recorded, model).save(out)

    assert fc.watch(recorded, model, out, replay=np.inf, tell=tell).verdict == "nominal"


def test_a_journal_of_a_newer_format_is_refused(tmp_path):
    (journal := tmp_path / "sortie.zarr/journal").mkdir(parents=True)
    (journal / "contents.json").write_text('{"format": 2, "sources": []}')
    with pytest.raises(fc.InputError, match="journal of format 2"):
        fc.open_flight(journal.parent)
