"""What lists the flights in a folder of results: index.html, the exports and failures.csv."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..documents import RESULT, write_text
from ..errors import InputError
from ..labels import name_key
from ..locations import located
from ..outputs import new_file
from ..review.ledger import Ledger
from ..review.standing import Review
from ..scratch import locked
from .exports import write_events, write_junit
from .pages import INDEX_MARK, index_page
from .parts import read_verdict

INDEX, EVENTS, JUNIT = "index.html", "events.csv", "junit.xml"


def write_index(out: Path) -> Path:
    """List every flight in the folder, and bring the exports up to date."""
    check_output(out)
    with locked(out):
        verdicts, failures = read_results(out)
        review = Review(out)
        flights = {name: (verdict, review.of(verdict)) for name, verdict in verdicts.items()}
        write_events(out / EVENTS, [*flights.values()])
        write_junit(out / JUNIT, [*flights.values()], failures)
        with new_file(out / INDEX) as draft:
            write_text(draft, index_page(flights, failures))
    return out / INDEX


def write_failures(out: Path, failures: Mapping[str, InputError]) -> None:
    """Each stays listed until its flight has a verdict, or its file is gone and a run ends."""
    with _failures(out).editing() as rows:
        earlier = [
            row
            for row in rows
            if row["flight"] not in failures
            and (located(row["file"]).exists() or RESULT.is_in(out / row["flight"]))
        ]
        latest = [
            {"flight": name, "error": str(error), "file": str(located(str(error.where)).absolute())}
            for name, error in failures.items()
        ]
        # Another run may have succeeded since.
        rows[:] = [row for row in earlier + latest if not _has_verdict(out / row["flight"])]


def forget_failure(out: Path, name: str) -> None:
    with _failures(out).editing() as rows:
        rows[:] = [row for row in rows if name_key(row["flight"]) != name_key(name)]


def read_results(out: Path) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
    """The current verdicts by folder, and why each other flight has none."""
    verdicts, failures = {}, {row["flight"]: row["error"] for row in _failures(out).read()}
    for folder in result_folders(out):
        try:
            verdicts[folder.name] = read_verdict(folder)
        except InputError as error:
            why = f"{folder}: its latest run failed." if is_retired(folder) else str(error)
            failures.setdefault(folder.name, why)
    return verdicts, {name: why for name, why in failures.items() if name not in verdicts}


def result_folders(out: Path) -> list[Path]:
    """With those that have lost their verdict, which must not drop out of sight."""
    # Not a glob, which on an object store would list every chunk of every flight.
    return sorted(
        folder
        for folder in (out.iterdir() if out.is_dir() else ())
        if (folder / RESULT.filename).exists() or (folder / f"{folder.name}.scores.zarr").exists()
    )


def is_retired(folder: Path) -> bool:
    return not (folder / RESULT.filename).exists() and (folder / RESULT.retired).exists()


def check_output(out: Path) -> None:
    if out.is_file():
        raise InputError(out, "is a file. Name a folder for the results.")
    marks = {INDEX: INDEX_MARK.encode(), EVENTS: b"flight,verdict,event,", JUNIT: b'"flightfuse"'}
    for name, mark in marks.items():
        if (file := out / name).exists() and mark not in _head(file):
            raise InputError(file, "was not written by Flightfuse. Choose another folder.")
    _failures(out).read()


def _head(file: Path) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as opened:
        return opened.read(1000).replace(b";", b",")  # as a spreadsheet may have saved it


def _has_verdict(folder: Path) -> bool:
    return (folder / RESULT.filename).exists() and RESULT.is_in(folder)


def _failures(out: Path) -> Ledger:
    return Ledger(out / "failures.csv", ("flight", "error", "file"), 3)
