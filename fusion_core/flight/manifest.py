"""flight.toml: what the user says about a flight's sources."""

from datetime import date
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from ..settings import Settings

FILENAME = "flight.toml"


class Site(Settings):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=360)
    altitude: float = 0.0


class SourceEntry(Settings):
    """One `[sources.NAME]` table. Its other keys are the adapter's options."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    path: str | None = None
    listen: str | None = (
        None  # in place of a path, for `watch`: an address such as mavlink://:14550
    )
    format: str | None = None
    start: float | None = None
    site: Site | None = None
    track: str | None = None

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}


class ChannelEntry(Settings):
    """One `[channels.GLOB]` table: what the files do not say, or say wrongly."""

    tag: str | None = None  # "" for none
    unit: str | None = None
    limits: tuple[float, float] | None = None  # the ends of its travel or range
    invalid: tuple[float, ...] = ()
    siblings: str | None = None  # the quantity that it shares with others; "" for none

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.limits and self.limits[0] >= self.limits[1]:
            raise ValueError("limits must be [lowest, highest]")
        return self


class Manifest(Settings):
    reference: str | None = None
    sources: dict[str, SourceEntry] = Field(default_factory=dict)
    channels: dict[str, ChannelEntry] = Field(default_factory=dict)
    aircraft: dict[str, str | bool | int | float | date] = Field(default_factory=dict)
