"""fusion.toml: how models are fitted and flights are judged."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from .flight.tags import TAGS, mistaken_for
from .locations import local
from .settings import Settings, read_settings, validate

FASTEST = 1000  # Hz, of the grid that flights are judged on


class PluginEntry(Settings):
    """One plugin's table. Its other keys are the plugin's options."""

    model_config = ConfigDict(extra="allow")

    enabled: bool = True


class Channels(Settings):
    include: tuple[str, ...] = ()  # judged even where the automatic choice would leave them out
    exclude: tuple[str, ...] = ()
    rename: dict[str, str] = Field(default_factory=dict)  # a flight's name: the baseline's


class FalseAlarms(Settings):
    """The share of healthy flights that may reach each level, or a worse one."""

    anomalous: float = Field(default=0.05, ge=0.001, lt=1)
    review: float = Field(default=0.20, ge=0.001, lt=1)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.review < self.anomalous:
            raise ValueError("review must be at least as large as anomalous")
        return self


class ExpertRule(Settings):
    when: dict[str, Literal["medium", "high"]] = Field(min_length=1)  # by detector, all at once
    weight: float = Field(ge=0, le=1)


class Fusion(Settings):
    form: Literal["fuzzy", "weighted"] = "fuzzy"
    learn: bool = True  # the rule weights, from labelled faults
    signal_weight: float = Field(default=3.0, gt=0)
    image_weight: float = Field(default=7.0, gt=0)
    rules: tuple[ExpertRule, ...] = ()

    @model_validator(mode="after")
    def _has_rules(self) -> Self:
        if self.rules and self.form != "fuzzy":
            raise ValueError('rules need form = "fuzzy"')
        return self


def _arithmetic(text: str) -> str:
    from .limits.expression import Expression

    Expression(text)
    return text


Arithmetic = Annotated[str, AfterValidator(_arithmetic)]


class DerivedChannel(Settings):
    expression: Arithmetic
    unit: str = ""
    tag: str | None = None

    @field_validator("tag")
    @classmethod
    def _is_spelled_right(cls, tag: str | None) -> str | None:
        if tag and tag not in TAGS and (meant := mistaken_for(tag)):
            raise ValueError(f"{tag!r} is no tag. Write {meant!r}")
        return tag

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"expression": given} if isinstance(given, str) else given


class Limit(Settings):
    channel: str = ""  # a glob or a tag. Left out: the limit's own name
    min: float | None = None
    max: float | None = None
    unit: str = ""  # left out: the channel's
    duration: float = Field(default=0.0, ge=0)  # the seconds that it must be exceeded, unbroken
    when: Arithmetic | None = None
    level: Literal["anomalous", "review", "note"] = "anomalous"
    enabled: bool = True

    @model_validator(mode="after")
    def _has_bounds(self) -> Self:
        if self.enabled and self.min is None and self.max is None:
            raise ValueError("it needs a min or a max")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min must not be above max")
        return self


class Config(Settings):
    rate: float | None = Field(default=None, gt=0, le=FASTEST)
    block_seconds: float = Field(default=400.0, gt=0, le=1e9)
    channels: Channels = Channels()
    derived: dict[str, DerivedChannel] = Field(default_factory=dict)
    limits: dict[str, Limit] = Field(default_factory=dict)
    # By state channel, such as `regime`: the name that was found for a state, and the user's.
    states: dict[str, dict[str, Annotated[str, Field(min_length=1)]]] = Field(default_factory=dict)
    false_alarms: FalseAlarms = FalseAlarms()
    decision: Fusion = Fusion()
    derivers: dict[str, PluginEntry] = Field(default_factory=dict)
    detectors: dict[str, PluginEntry] = Field(default_factory=dict)
    assessors: dict[str, PluginEntry] = Field(default_factory=dict)
    _where: str = PrivateAttr("config")

    @field_validator("derived")
    @classmethod
    def _plain_names(cls, derived: dict[str, DerivedChannel]) -> dict[str, DerivedChannel]:
        for name in (name for name in derived if re.search(r"[/*?]|^\s*$", name)):
            raise ValueError(f"{name!r} cannot name a channel. Use letters, digits and _")
        return derived

    @field_validator("limits", mode="before")
    @classmethod
    def _named_limits(cls, limits: Any) -> Any:
        if isinstance(limits, list):
            raise ValueError("give each a table of its own, as in [limits.never_exceed]")
        return limits

    @property
    def where(self) -> str:
        """What to call this configuration in an error."""
        return self._where

    @property
    def folder(self) -> Path:
        """Where the paths that it names are taken from."""
        return Path(self._where).parent

    def overlaid_with(self, later: "Config") -> "Config":
        """A model's configuration, with whatever a run's own sets."""
        table = _merged(self.model_dump(), later.model_dump(exclude_unset=True))
        # A limit is replaced whole: it must not keep a unit or a condition that is no longer given.
        merged = validate(table | {"limits": self.limits | later.limits}, Config, later.where)
        merged._where = later.where
        return merged


def _merged(table: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    return table | {
        key: _merged(table[key], value)
        if isinstance(value, dict) and isinstance(table.get(key), dict)
        else value
        for key, value in later.items()
    }


ConfigSource = Config | Mapping[str, Any] | str | PathLike[str] | None


def load_config(source: ConfigSource) -> Config:
    if isinstance(source, Config):
        return source
    if source is None or isinstance(source, Mapping):
        return validate(source or {}, Config, "config")
    config = read_settings(path := local(source), Config)
    config._where = str(path)
    return config
