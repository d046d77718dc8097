"""Running a watch, and live sources that follow a script."""

import socket
import time
from dataclasses import asdict

import pytest

import fusion_core as fc
from campaigns import registry


class Heard(list):
    """A watch's messages."""

    def __call__(self, message):
        self.append(message)

    def of(self, kind):
        return [it for it in self if it["type"] == kind and not it.get("afterwards")]

    def wait_for(self, kind, pause, count=1):
        """In a script: until the watch has said so much."""
        deadline = time.monotonic() + 60
        while len(self.of(kind)) < count and time.monotonic() < deadline:
            pause()


def scripted(**scripts):
    """A registry in which `script://NAME` yields what `NAME(pause)` does."""

    def source(scheme, of_kind):
        class Scripted(fc.LiveSource):
            name, kind = scheme, of_kind

            def listen(self, address, pause):
                return scripts[address](pause)

        return Scripted

    return registry(live_sources=[source("script", "recorder"), source("sky", "radar")])


def rows(table, which):
    """Of a table from `campaigns`, as a batch."""
    (_, stamps), *others = table.items()
    columns = [fc.Column(n.split()[0], v[which], n.split()[1][1:-1]) for n, v in others]
    return fc.Batch("", stamps[which], columns)


def assert_same(ended, events):
    """Each event of `run` was ended live with the same times, level and chief channel."""

    def told(event):
        times = [event[key] for key in ("start", "raised", "end")]
        return times, event["level"], event["summary"], event["channels"][0]["name"]

    live, whole = sorted(map(told, ended)), sorted(told(asdict(event)) for event in events)
    assert [it[1:] for it in live] == [it[1:] for it in whole]
    for (times, *_), (expected, *_) in zip(live, whole, strict=True):
        assert times == pytest.approx(expected, abs=1e-6), (times, expected)


def free_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
