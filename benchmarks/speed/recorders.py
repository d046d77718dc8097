"""Binary recordings to a store, beside libraries that only parse them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from .autopilot_logs import write_dataflash, write_tlog, write_ulog
from .bus_recordings import write_chapter10
from .harness import apart, bounded, command, compare, cost, growth
from .other_recordings import write_arinc717, write_asterix, write_mcap

Writer = Callable[[Path, int], int]  # of so many seconds; gives the rows that it wrote


def ingest(path: Path) -> None:
    import fusion_core as fc

    fc.ingest(path, path.with_suffix(".zarr"))


def rows_stored(path: Path) -> int:
    """A 1553 message is counted in its bus's stream, and not again in that of its words."""
    import fusion_core as fc

    (source,) = fc.open_flight(path.with_suffix(".zarr")).contents.sources
    return sum(
        max(channel.samples for channel in stream.channels)
        for stream in source.streams
        if stream.name != "time" and not (stream.name.startswith("1553") and "." in stream.name)
    )


def pymavlink(path: Path) -> int:
    from pymavlink import mavutil

    log = mavutil.mavlink_connection(str(path))
    return sum(message.get_type() != "FMT" for message in iter(log.recv_msg, None))


def pyulog(path: Path) -> int:
    from pyulog import ULog

    return sum(len(topic.data["timestamp"]) for topic in ULog(str(path)).data_list)


def pychapter10(path: Path) -> int:
    from chapter10 import C10

    return sum(1 for packet in C10(str(path)) if packet.data_type in (0x19, 0x38) for _ in packet)


def _beside(
    title: str,
    path: Path,
    write: Writer,
    peer: Callable[[Path], int],
    minutes: tuple[float, float],
    target: float | None,
) -> None:
    small, large = minutes
    for length in minutes:
        rows = apart(partial(write, path, round(60 * length)))
        name = f"{title} to store, {length} min, {path.stat().st_size / 1e6:.0f} MB"
        theirs = cost(partial(peer, path), 2 if length == small else 1)
        ways = {name: partial(ingest, path)}
        if length == large:
            ways[f"{name}, by command"] = command("ingest", path, "-o", path.with_suffix(".zarr"))
        for way, work in ways.items():
            ours = cost(work, 2)
            same = rows == theirs.result == apart(partial(rows_stored, path))
            compare(way, ours, f"{peer.__name__}, parsing only", theirs, same=same, target=target)


def _growing(title: str, path: Path, write: Writer, minutes: int) -> None:
    costs = []
    for length in (10 * minutes, minutes):
        rows = apart(partial(write, path, 60 * length))
        costs.append(cost(partial(ingest, path), 2))
        assert apart(partial(rows_stored, path)) == rows, f"{title}: samples are missing"
    growth(f"{title} to store, {minutes} min, {path.stat().st_size / 1e6:.1f} MB", *costs[::-1])


def dataflash(scratch: Path) -> None:
    _beside("DataFlash", scratch / "log.bin", write_dataflash, pymavlink, (3, 30), 20)


def ulog(scratch: Path) -> None:
    _beside("ULog", scratch / "log.ulg", write_ulog, pyulog, (2, 20), 0.5)


def chapter10(scratch: Path) -> None:
    title = "Chapter 10 with 1553 and ARINC 429"
    _beside(title, scratch / "buses.ch10", write_chapter10, pychapter10, (0.25, 4), 10)


def tlog(scratch: Path) -> None:
    _beside("MAVLink telemetry", scratch / "log.tlog", write_tlog, pymavlink, (2, 20), None)


def others(scratch: Path) -> None:
    _growing("ASTERIX", scratch / "plots.ast", write_asterix, 10)
    _growing("ARINC 717", scratch / "frames.dat", write_arinc717, 60)
    _growing("MCAP", scratch / "log.mcap", write_mcap, 2)


def huge(scratch: Path) -> None:
    apart(partial(write_chapter10, path := scratch / "sortie.ch10", 7_600, pcm=True))
    title = f"Chapter 10 to store, {path.stat().st_size / 1e9:.1f} GB of PCM, 1553 and ARINC 429"
    work = command("ingest", path, "-o", path.with_suffix(".zarr"))
    bounded(title, cost(work, 1), megabytes=2000)
    work = command("run", path.with_suffix(".zarr"), "-o", scratch / "out")
    bounded("`run` on that store, without a model", cost(work, 1), megabytes=2000)


GROUPS = (dataflash, ulog, chapter10, tlog, others, huge)
