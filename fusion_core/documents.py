"""The versioned JSON documents that head a store, a model and a result."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .digests import json_digest
from .errors import InputError


@dataclass(frozen=True)
class Format:
    noun: str
    filename: str
    version: int
    keys: tuple[str, ...] = ()  # where in the file the document sits
    optional_parts: tuple[str, ...] = ()  # entries of the folder that a newer output may lack
    retired: str = ""  # what the document is renamed to once it no longer holds
    marks: tuple[str, ...] = ()  # entries that only such a folder has; {} is the folder's name

    def seal(self, body: dict[str, Any]) -> dict[str, Any]:
        """The body with its format version and a checksum."""
        document = {"format": self.version, **body}
        return {**document, "checksum": json_digest(document)}

    def write(self, folder: Path, body: dict[str, Any]) -> None:
        text = json.dumps(self.seal(body), indent=1, ensure_ascii=False)
        write_text(folder / self.filename, text + "\n")

    def read(self, folder: Path) -> dict[str, Any]:
        """The body of the document in `folder`, checked."""
        if not folder.exists():
            raise InputError(folder, f"there is no such {self.noun}.")
        document = self._find(folder / self.filename)
        if document is None:
            raise InputError(
                folder, f"is not a Flightfuse {self.noun}: {self.filename} is missing or damaged."
            )
        check_version(folder, self.noun, document["format"], self.version)
        if document.pop("checksum") != json_digest(document):
            raise InputError(folder / self.filename, "is damaged: its checksum does not match.")
        del document["format"]
        return document

    def is_in(self, folder: Path) -> bool:
        """Whether Flightfuse wrote one there, even if it has since lost its document."""
        heads = (folder / name for name in (self.filename, self.retired) if name)
        marks = (folder / mark.format(folder.name) for mark in self.marks)
        return any(map(self._find, heads)) or any(mark.exists() for mark in marks)

    def _find(self, file: Path) -> dict[str, Any] | None:
        try:
            document = json.loads(file.read_bytes() if file.is_file() else b"")
            for key in self.keys:
                document = document[key]
            ours = isinstance(document["format"], int) and "checksum" in document
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            return None
        return document if ours else None


STORE = Format(
    "store",
    "zarr.json",
    1,
    keys=("attributes", "flightfuse"),
    optional_parts=("native", "frames", "derived"),
)
MODEL = Format("model", "model.json", 1)
ESTIMATOR = Format("estimator", "estimator.json", 1)
RESULT = Format(
    "result",
    "verdict.json",
    1,
    optional_parts=("earlier-verdict.json", "live.json", ".live.json", "test_points.csv"),
    retired="earlier-verdict.json",
    marks=("{}.scores.zarr", "{}.zarr/journal"),
)


def check_version(where: object, noun: str, found: int, newest: int) -> None:
    if found > newest:
        raise InputError(
            where,
            f"is a {noun} of format {found}, and this release reads up to {newest}. "
            "Upgrade Flightfuse.",
        )


@contextmanager
def well_formed(file: Path) -> Iterator[None]:
    """While taking a file apart. Anyone can work out a checksum, so it vouches for no layout."""
    try:
        yield
    except (InputError, OSError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".partition("\n")[0][:200]
        raise InputError(file, f"is not laid out as Flightfuse writes it ({cause}).") from error


def write_text(path: Path, text: str) -> None:
    """As UTF-8. The text may quote a file name that is not."""
    path.write_text(text, encoding="utf-8", errors="backslashreplace")
