"""The three files that ROS records to."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import fusion_core as fc

from ...continuation import FirstColumns
from ..extras import from_extra
from . import database
from .bag import BagScanner
from .mcap import McapScanner
from .recording import Recording
from .topics import read_topics


class _Bag(fc.Adapter):
    kind = "recorder"
    magic: ClassVar[bytes]

    def __init__(self) -> None:
        self._columns = FirstColumns()  # sequences differ in length between a split bag's files

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return head.startswith(cls.magic)

    def read(self, path: Path) -> Iterator[fc.Reading]:
        from_extra("ros", "rosbags", path)
        with path.open("rb") as file:
            if file.read(len(self.magic)) != self.magic:
                raise fc.InputError(path, f"it does not start as {self.name} files do.")
        recording = self._load(path)
        readings = [*recording.notices(), *read_topics(recording)]
        if not any(isinstance(reading, fc.Batch) for reading in readings):
            reasons = (reading.text for reading in readings if isinstance(reading, fc.Notice))
            raise fc.InputError(path, "\n".join(["it holds no message to read.", *reasons]))
        for reading in readings:
            yield from self._columns.fitted(reading) if isinstance(reading, fc.Batch) else [reading]

    @abstractmethod
    def _load(self, path: Path) -> Recording: ...


class Ros1Bag(_Bag):
    """ROS 1 bags. One stream a topic."""

    name = "rosbag"
    suffixes = (".bag", ".bag.active")
    magic = BagScanner.magic

    def _load(self, path: Path) -> Recording:
        return BagScanner(path).recording


class Mcap(_Bag):
    """MCAP files of ROS 1 or ROS 2 messages. One stream a topic."""

    name = "mcap"
    suffixes = (".mcap",)
    magic = McapScanner.magic

    def _load(self, path: Path) -> Recording:
        return McapScanner(path).recording


class Ros2Database(_Bag):
    """ROS 2 bags in SQLite. One stream a topic."""

    name = "rosbag2"
    suffixes = (".db3",)
    magic = database.MAGIC

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return super().recognises(path, head) and b"serialization_format" in head

    def _load(self, path: Path) -> Recording:
        return database.read_database(path)
