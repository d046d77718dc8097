"""A stored source, as cues are shown it."""

from collections.abc import Callable
from functools import cache

from ..flight.manifest import Site
from ..plugin.cue import Witnessed
from ..plugin.samples import Samples, Stamped
from ..store.contents import Source, StoredChannel
from .geometry import locate_tracks


def witnessed(source: Source, read: Callable[[StoredChannel], Stamped]) -> Witnessed:
    """Nothing is read until a cue asks for it. Of a radar with a declared track, only that is."""
    is_radar = source.kind == "radar"
    track = source.settings.get("track") if is_radar else None
    channels = {
        channel.name: channel
        for stream in source.streams
        for channel in stream.channels
        if channel.samples > 1 and channel.kind != "text" and track in (None, stream.name)
    }
    fastest_first = sorted(channels.values(), key=lambda channel: channel.period)
    samples = Samples(fastest_first, cache(lambda name: read(channels[name])))
    tracks = cache(lambda: locate_tracks(samples, site_of(source)) if is_radar else {})
    return Witnessed(source.kind, samples, tracks)


def site_of(radar: Source) -> Site | None:
    site = radar.settings.get("site") or radar.metadata.get("site")
    return Site.model_validate(site) if site else None
