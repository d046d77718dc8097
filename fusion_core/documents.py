"""The versioned JSON documents that head a store, a model and a result."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import InputError


@dataclass(frozen=True)
class Format:
    noun: str
    filename: str
    version: int
    keys: tuple[str, ...] = ()  # where in the file the document sits
    optional_parts: tuple[str, ...] = ()  # entries of the folder that a newer output may lack
    retired: str = ""  # what the document is renamed to once it no longer holds
    unfinished: str = ""  # a file that marks the folder while it is being made

    def seal(self, body: dict[str, Any]) -> dict[str, Any]:
        """The body with its format version and a checksum."""
        document = {"format": self.version, **body}
        return {**document, "checksum": _checksum(document)}

    def write(self, folder: Path, body: dict[str, Any]) -> None:
        text = json.dumps(self.seal(body), indent=1, ensure_ascii=False)
        write_text(folder / self.filename, text + "\n")

    def read(self, folder: Path) -> dict[str, Any]:
        """The body of the document in `folder`, checked."""
        if not folder.exists():
            raise InputError(folder, f"there is no such {self.noun}.")
        document = self._find(folder)
        if document is None:
            raise InputError(
                folder, f"is not a Flightfuse {self.noun}: {self.filename} is missing or damaged."
            )
        if document["format"] > self.version:
            raise InputError(
                folder,
                f"is a {self.noun} of format {document['format']}, and this release reads up to "
                f"{self.version}. Upgrade Flightfuse.",
            )
        if document.pop("checksum") != _checksum(document):
            raise InputError(folder / self.filename, "is damaged: its checksum does not match.")
        del document["format"]
        return document

    def is_in(self, folder: Path) -> bool:
        marks = filter(None, (self.retired, self.unfinished))
        return self._find(folder) is not None or any((folder / name).is_file() for name in marks)

    def _find(self, folder: Path) -> dict[str, Any] | None:
        try:
            document = json.loads((folder / self.filename).read_bytes())
            for key in self.keys:
                document = document[key]
            ours = isinstance(document["format"], int) and "checksum" in document
        except (OSError, ValueError, LookupError, TypeError):
            return None
        return document if ours else None


STORE = Format("store", "zarr.json", 1, ("attributes", "flightfuse"), ("native", "frames"))
MODEL = Format("model", "model.json", 1)
ESTIMATOR = Format("estimator", "estimator.json", 1)
_RETIRED, _LIVE = "earlier-verdict.json", "live.json"
RESULT = Format(
    "result", "verdict.json", 1, (), (_RETIRED, _LIVE, "test_points.csv"), _RETIRED, _LIVE
)


def write_text(path: Path, text: str) -> None:
    """As UTF-8. The text may quote a file name that is not."""
    path.write_text(text, encoding="utf-8", errors="backslashreplace")


def _checksum(document: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()
