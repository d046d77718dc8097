"""Which video files are one recording, and how long the pause between two of them is."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import fusion_core as fc

from . import dji
from .names import Name, date_in, name_of, numbered
from .signatures import demuxer_of

_ROUNDING = 1.5  # s; cameras date their files in whole seconds
_JITTER = 0.1  # s; how far off a container's stated length may be
_PREVIEWS = (".lrv", ".lrf")  # the small copies that GoPro and DJI save beside each video


@dataclass(frozen=True)
class Clip:
    """What a file says of itself before it is decoded."""

    path: Path
    first: float = 0.0  # on its own stamps
    end: float = 0.0
    created: float | None = None
    size: tuple[int, int] | None = None

    @property
    def name(self) -> Name:
        return name_of(self.path)

    def continues_stamps_of(self, before: "Clip") -> bool:
        return self.name.series == before.name.series and (
            self.first > before.end - _JITTER > before.first
        )


def probe(path: Path) -> Clip:
    from .opening import camera_stream, creation_time, open_container

    try:
        if dji.is_dji_file(path):
            created, end = dji.local_span(path)
            return Clip(path, 0.0, end, created)
        with path.open("rb") as file, open_container(file, demuxer_of(path), path) as container:
            stream = camera_stream(container, path)
            unit = float(stream.time_base or 0)
            first = (stream.start_time or 0) * unit
            end = first + (stream.duration or 0) * unit
            if not stream.duration:  # Matroska and FLV state only where the whole file ends
                end = (container.duration or 0) / 1e6
            created = creation_time(container, stream) or date_in(path.stem)
            codec = stream.cctx
            size = (codec.width, codec.height) if codec.width else None  # 0 with no key frame
            return Clip(path, first, end, created, size)
    except (fc.InputError, OSError):  # reading it will tell the user
        return Clip(path)


def measured_pause(before: Clip, after: Clip) -> float | None:
    """By the files' stamps or dates. Negative when they overlap; None when they do not tell."""
    if after.continues_stamps_of(before):
        pause = after.first - before.end
        return pause if pause > _JITTER else 0.0
    is_chapter = after.name.is_chapter and after.name.series == before.name.series
    is_next = is_chapter and after.name.follows(before.name)
    if before.created is None or after.created is None:
        return 0.0 if is_next else None
    pause = after.created - before.created - (before.end - before.first)
    if pause > _ROUNDING:
        return pause
    # Some cameras give every chapter the date of the first.
    if is_next or (pause > -_ROUNDING and after.created > before.created):
        return 0.0
    return None if is_chapter else min(pause, -_JITTER)


def may_follow(before: Clip, after: Clip) -> bool:
    """Whether files that are known to be one camera's can be joined with no clock to go by."""
    return after.name.follows(before.name) and _are_alike(before, after)


def recordings(files: Sequence[Path], *, one_camera: bool) -> list[list[Path]]:
    """Each recording's chapters in order, each followed by its subtitles."""
    videos = [file for file in files if file.suffix.lower() not in _PREVIEWS] or list(files)
    beside = {
        (file.parent, file.stem.lower()): file
        for folder in {video.parent for video in videos}
        for file in folder.glob("*.[sS][rR][tT]")
        if file.is_file() and dji.is_dji_file(file)
    }
    subtitles = {
        video: [found]
        for video in videos
        if (found := beside.get((video.parent, video.stem.lower()), video)) != video
    }
    attached = {found for (found,) in subtitles.values()}
    videos = sorted((video for video in videos if video not in attached), key=name_of)
    chains: list[list[Clip]] = []
    for clip in map(probe if len(videos) > 1 else Clip, videos):
        if chains and _joins(chains[-1][-1], clip, one_camera):
            chains[-1].append(clip)
        else:
            chains.append([clip])
    chains.sort(key=lambda chain: chain[0].created or 0)
    return [[f for c in chain for f in (c.path, *subtitles.get(c.path, ()))] for chain in chains]


def _joins(before: Clip, after: Clip, one_camera: bool) -> bool:
    same_series = before.name.series == after.name.series
    # Named chapters make each recording a series, but one camera's names still look alike.
    related = same_series or (one_camera and _pattern(before) == _pattern(after))
    if not related or not _are_alike(before, after):
        return False
    if (pause := measured_pause(before, after)) is None:
        return one_camera and may_follow(before, after)
    return pause == 0 or (pause > 0 and (one_camera or after.name.is_chapter))


def _are_alike(before: Clip, after: Clip) -> bool:
    return before.size == after.size or None in (before.size, after.size)


def _pattern(clip: Clip) -> str:
    return numbered(clip.path).series
