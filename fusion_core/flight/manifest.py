"""flight.toml: what the user says about a flight's sources."""

from typing import Any

from pydantic import ConfigDict, Field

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
    format: str | None = None
    start: float | None = None
    site: Site | None = None
    track: str | None = None

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}


class Manifest(Settings):
    reference: str | None = None
    sources: dict[str, SourceEntry] = Field(default_factory=dict)
