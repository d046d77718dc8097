"""Message definitions, read from MAVLink's XML, and the wire layout that follows from them."""

import re
from binascii import crc_hqx
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

import fusion_core as fc

BUILT_IN = Path(__file__).with_name("messages.xml")
# MAVLink's checksum is the standard library's CRC-CCITT with every byte's bits mirrored.
MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))

_TYPES = {"char": "S1", "float": "<f4", "double": "<f8"} | {
    f"{sign}int{8 * size}_t": f"<{sign or 'i'}{size}" for sign in ("", "u") for size in (1, 2, 4, 8)
}
_LIMITS = {
    f"{name}_{end}".upper(): getattr(np.iinfo(name), end)
    for name in ("int8", "int16", "int32", "uint8", "uint16", "uint32")
    for end in ("min", "max")
}
_SPELLINGS = {"m/s/s": "m/s^2", "g": "gram", "bytes": "byte", "pix": "pixel"}


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    count: int  # 0 unless it is an array
    unit: str
    invalid: tuple[float, ...]
    is_instance: bool
    is_extension: bool

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.type == "char":
            return np.dtype(f"S{self.count or 1}")
        return np.dtype((_TYPES[self.type], (self.count,) if self.count else ()))


@dataclass(frozen=True)
class Definition:
    name: str
    fields: tuple[Field, ...]

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        extensions = [field for field in self.fields if field.is_extension]
        return np.dtype([(field.name, field.dtype) for field in (*self._core, *extensions)])

    @cached_property
    def crc_extra(self) -> bytes:
        """A digest of the layout that every checksum includes, mirrored."""
        text = f"{self.name} ".encode() + b"".join(
            f"{field.type} {field.name} ".encode() + bytes([field.count] if field.count else [])
            for field in self._core
        )
        crc = crc_hqx(text.translate(MIRRORED), 0xFFFF)
        return bytes([(crc & 0xFF) ^ (crc >> 8)])

    @property
    def _core(self) -> list[Field]:
        """The widest types are sent first."""
        core = (field for field in self.fields if not field.is_extension)
        return sorted(core, key=lambda field: -np.dtype(_TYPES[field.type]).itemsize)


def definitions(dialect: Path | None) -> dict[int, Definition]:
    """The built-in messages by number, with those of a dialect and of the files it includes."""
    found: dict[int, Definition] = {}
    waiting, done = [dialect] if dialect else [], set()
    while waiting:
        done.add((path := waiting.pop()).resolve())
        own, included = _parse(path)
        found = own | found
        waiting += [file for file in included if file.is_file() and file.resolve() not in done]
    # A dialect may reuse a number, but its copy of a built-in message may lack newer extensions.
    names = {definition.name for definition in _built_in().values()}
    return _built_in() | {number: own for number, own in found.items() if own.name not in names}


@cache
def _built_in() -> dict[int, Definition]:
    return _parse(BUILT_IN)[0]


def _parse(path: Path) -> tuple[dict[int, Definition], list[Path]]:
    try:
        root = ElementTree.parse(path).getroot()
        messages = {int(m.attrib["id"]): _definition(m) for m in root.iter("message")}
    except KeyError as error:
        raise fc.InputError(path, f"a message or field in it has no {error} attribute.") from error
    except (OSError, ElementTree.ParseError, LookupError, ValueError, TypeError) as error:
        raise fc.InputError(path, f"cannot be read as a MAVLink dialect: {error}") from error
    return messages, [path.parent / (each.text or "").strip() for each in root.iter("include")]


def _definition(message: ElementTree.Element) -> Definition:
    fields, extended = [], False
    for element in message:
        extended |= element.tag == "extensions"
        if element.tag == "field":
            kind, _, count = element.attrib["type"].removesuffix("_mavlink_version").partition("[")
            if kind not in _TYPES:
                raise ValueError(f"unknown type {kind!r}")
            unit = element.get("units", "")
            field = Field(
                element.attrib["name"],
                kind,
                int(count.rstrip("]") or 0),
                _SPELLINGS.get(unit, unit),
                _invalid_codes(element.get("invalid", "").strip("[]")),
                element.get("instance") == "true",
                extended,
            )
            fields.append(field)
    definition = Definition(message.attrib["name"], tuple(fields))
    if not 0 < definition.dtype.itemsize < 256 or not all(field.name for field in fields):
        raise ValueError(f"the fields of {definition.name} do not make a payload of 1 to 255 bytes")
    return definition


def _invalid_codes(text: str) -> tuple[float, ...]:
    if text in _LIMITS:
        return (_LIMITS[text],)
    if text.startswith("0x"):
        return (int(text, 16),)
    return (float(text),) if re.fullmatch(r"-?\d+(\.\d+)?", text) else ()
