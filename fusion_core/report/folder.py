"""The output folder: one folder a flight, an index of them, and exports."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..documents import RESULT, write_text
from ..errors import InputError
from ..labels import name_key
from ..live.places import check_unwatched
from ..locations import is_remote, located, remove_files
from ..outputs import new_file, new_folder
from ..review.decisions import Marks
from ..review.ledger import Ledger, locked
from ..review.standing import Review
from .exports import write_events, write_junit
from .figures import FILENAME, figures, read_figures
from .pages import INDEX_MARK, failure_page, index_page, report_page
from .scores import write_scores

if TYPE_CHECKING:
    from ..engine.result import Result

REPORT, INDEX, EVENTS, JUNIT = "report.html", "index.html", "events.csv", "junit.xml"


def write_result(result: Result, out: Path, made_from: str | None = None) -> Path:
    """`made_from` is a checksum of the inputs, the model and the settings."""
    check_output(out)
    folder, earlier = out / result.name, None
    check_unwatched(folder)
    with suppress(InputError):
        earlier = RESULT.read(folder)
    verdict = json.loads(json.dumps(result.to_dict()))  # as it will be read back
    verdict["made_from"] = made_from
    with ExitStack() as turn:
        with new_folder(folder, RESULT) as draft:
            drawn = _write_data(result, verdict, draft)
            turn.enter_context(locked(out))  # a review waits only while the flight is swapped in
            write_text(draft / REPORT, report_page(verdict, drawn, Review(out).of(verdict)))
        with suppress(InputError):  # the pages say what is wrong with these files
            for marks in (Marks.labels, Marks.notes):
                marks(out).follow(verdict, earlier)
        with _failures(out).editing() as rows:
            rows[:] = [row for row in rows if name_key(row["flight"]) != name_key(result.name)]
        if earlier and (out / "labels.csv").exists():  # rows that were typed by hand may have moved
            refresh_report(folder)
    return folder / REPORT


def current_verdict(out: Path, name: str, made_from: str) -> dict[str, Any] | None:
    """The flight's verdict, if its result is whole and was made from just this."""
    folder = out / name
    parts = REPORT, FILENAME, f"{name}.zarr/zarr.json", f"{name}.scores.zarr/zarr.json"
    with suppress(InputError):
        verdict = RESULT.read(folder)
        if verdict.get("made_from") == made_from and all((folder / p).exists() for p in parts):
            if (out / "labels.csv").exists():  # rows may have been typed by hand since
                refresh_report(folder)
            return verdict
    return None


def _write_data(result: Result, verdict: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Everything but the page. Returns the figures."""
    result.flight.copy_store(folder / f"{result.name}.zarr")
    write_scores(result, folder)
    if verdict["test_points"]:
        from ..summary.table import write_test_points

        write_test_points(verdict["test_points"], folder / "test_points.csv")
    drawn = figures(result.flight, verdict, folder, result.traces) | {"purposes": result.purposes}
    write_text(folder / FILENAME, json.dumps(drawn, separators=(",", ":")))
    RESULT.write(folder, verdict)
    return drawn


def write_failures(
    out: Path, failures: Mapping[str, InputError], tried: Collection[str] = ()
) -> None:
    """Each stays listed until its flight is tried again, or its file is gone and a run ends."""
    with _failures(out).editing() as rows:
        rows[:] = [
            row
            for row in rows
            if row["flight"] not in failures
            and row["flight"] not in tried
            and (located(row["file"]).exists() or RESULT.is_in(out / row["flight"]))
        ]
        for name, error in failures.items():
            file = located(str(error.where)).absolute()
            rows.append({"flight": name, "error": str(error), "file": str(file)})


def retire(out: Path, name: str, error: InputError) -> None:
    """After a failure, the flight's earlier verdict must not pass for a current one."""
    folder = out / name
    if RESULT.is_in(folder):
        with suppress(FileNotFoundError):
            if is_remote(folder):
                (folder / RESULT.retired).write_bytes((folder / RESULT.filename).read_bytes())
                remove_files(folder, [RESULT.filename])
            else:
                (folder / RESULT.filename).replace(folder / RESULT.retired)
        with new_file(folder / REPORT) as draft:
            write_text(draft, failure_page(name, str(error)))


def write_index(out: Path) -> Path:
    """List every flight in the folder, and bring the exports up to date."""
    with locked(out):
        verdicts, failures = read_results(out)
        review = Review(out)
        flights = {name: (verdict, review.of(verdict)) for name, verdict in verdicts.items()}
        write_events(out / EVENTS, [*flights.values()])
        write_junit(out / JUNIT, [*flights.values()], failures)
        with new_file(out / INDEX) as draft:
            write_text(draft, index_page(flights, failures))
    return out / INDEX


def refresh_report(folder: Path) -> None:
    """Put the review's latest decisions into the report that is mailed."""
    with locked(folder.parent):
        verdict = RESULT.read(folder)
        if drawn := read_figures(folder):
            with new_file(folder / REPORT) as draft:
                write_text(draft, report_page(verdict, drawn, Review(folder.parent).of(verdict)))


def read_results(out: Path) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
    """The current verdicts by folder, and why each other flight has none."""
    verdicts, failures = {}, {row["flight"]: row["error"] for row in _failures(out).read()}
    for folder in (folder for folder in result_folders(out) if folder.name not in failures):
        try:
            verdicts[folder.name] = RESULT.read(folder)
        except InputError as error:
            failures[folder.name] = str(error)
    return verdicts, failures


def result_folders(out: Path) -> list[Path]:
    # Not a glob, which on an object store would list every chunk of every flight.
    folders = out.iterdir() if out.is_dir() else ()
    return sorted(folder for folder in folders if (folder / RESULT.filename).exists())


def check_output(out: Path) -> None:
    index = out / INDEX
    if out.is_file():
        raise InputError(out, "is a file. Name a folder for the results.")
    if index.exists() and INDEX_MARK.encode() not in index.read_bytes():
        raise InputError(index, "was not written by Flightfuse. Choose another folder.")
    for name, mark in ((EVENTS, b"flight,verdict,event,"), (JUNIT, b'name="flightfuse"')):
        if (out / name).is_file() and mark not in (out / name).read_bytes()[:200].replace(
            b";", b","
        ):
            raise InputError(out / name, "was not written by Flightfuse. Choose another folder.")


def _failures(out: Path) -> Ledger:
    return Ledger(out / "failures.csv", ("flight", "error", "file"), 3)
