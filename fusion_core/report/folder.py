"""One flight's folder in the results."""

from __future__ import annotations

import json
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..documents import RESULT, STORE, write_text
from ..errors import InputError
from ..flight.folders import BESIDE_RESULTS
from ..live.places import check_unwatched
from ..locations import is_remote, remove_files
from ..outputs import new_file, new_folder
from ..review.decisions import Marks
from ..review.standing import Review
from ..scratch import locked
from .figures import FILENAME, figures
from .index import INDEX, check_output, forget_failure
from .pages import failure_page, report_page
from .parts import checksums, read_verdict, saved_figures
from .received import journals_of, keep_received
from .scores import write_scores

if TYPE_CHECKING:
    from ..engine.result import Result

REPORT = "report.html"
_NO_NAMES = {"", ".", "..", "labels.csv", INDEX, *BESIDE_RESULTS}


def write_result(
    result: Result, out: Path, made_from: str | None = None, *, was_replayed: bool = False
) -> Path:
    """`made_from` is a checksum of the inputs, the model and the settings.

    If the flight `was_replayed`, the journal in its folder only repeats it, and is not kept.
    """
    check_output(out)
    folder, earlier = _folder_of(out, result.name), None
    check_unwatched(folder)
    with suppress(InputError):
        earlier = read_verdict(folder)
    verdict = json.loads(json.dumps(result.to_dict()))  # as it will be read back
    verdict["made_from"] = made_from
    store = folder / f"{result.name}.zarr"
    is_only_copy = not was_replayed and bool(journals_of(store))
    with ExitStack() as turn:
        with new_folder(folder, RESULT, flushed=is_only_copy) as draft:
            drawn = _write_data(result, verdict, draft)
            turn.enter_context(locked(out))  # a review waits only while the flight is swapped in
            check_unwatched(folder)  # again, as one may have begun meanwhile
            if not was_replayed:
                keep_received(store, result.flight, draft)
            # Before the swap, after which nothing would tell what rows typed by hand had meant.
            with suppress(InputError):  # the pages say what is wrong with these files
                for marks in (Marks.labels, Marks.notes):
                    marks(out).follow(verdict, earlier)
            write_text(draft / REPORT, report_page(verdict, drawn, Review(out).of(verdict)))
        forget_failure(out, result.name)
    return folder / REPORT


def current_verdict(out: Path, name: str, made_from: str) -> dict[str, Any] | None:
    """The flight's verdict, if its result is whole and was made from just this."""
    with suppress(InputError):
        verdict = read_verdict(folder := _folder_of(out, name))
        if verdict.get("made_from") == made_from and (folder / REPORT).exists():
            STORE.read(folder / f"{name}.zarr")
            if verdict.get("parts") == checksums(folder, verdict):
                if (out / "labels.csv").exists():  # rows may have been typed by hand since
                    refresh_report(folder)
                return verdict
    return None


def retire(out: Path, name: str, error: InputError) -> None:
    """After a failure, the flight's earlier verdict must not pass for a current one."""
    folder = out / name
    if name in _NO_NAMES or not RESULT.is_in(folder):
        return
    with locked(out):
        with suppress(FileNotFoundError):
            if is_remote(folder):
                copy = (folder / RESULT.filename).read_bytes()
                (folder / RESULT.retired).write_bytes(copy)
                remove_files(folder, [RESULT.filename])
            else:
                (folder / RESULT.filename).replace(folder / RESULT.retired)
        with new_file(folder / REPORT) as draft:
            write_text(draft, failure_page(name, str(error)))


def refresh_report(folder: Path) -> None:
    """Put the review's latest decisions into the report that is mailed."""
    with locked(folder.parent):
        verdict = read_verdict(folder)
        if drawn := saved_figures(folder, verdict):
            with new_file(folder / REPORT) as draft:
                write_text(draft, report_page(verdict, drawn, Review(folder.parent).of(verdict)))


def _folder_of(out: Path, name: str) -> Path:
    if Path(name).name != name or name.lower() in _NO_NAMES:
        raise InputError(repr(name), "cannot name a flight's folder in the results. Rename it.")
    return out / name


def _write_data(result: Result, verdict: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Everything but the page. Returns the figures."""
    result.flight.copy_store(folder / f"{result.name}.zarr")
    write_scores(result, folder)
    if verdict["test_points"]:
        from ..summary.table import write_test_points

        write_test_points(verdict["test_points"], folder / "test_points.csv")
    drawn = figures(result.flight, verdict, folder, result.traces) | {"purposes": result.purposes}
    write_text(folder / FILENAME, json.dumps(drawn, separators=(",", ":")))
    verdict["parts"] = checksums(folder, verdict)
    RESULT.write(folder, verdict)
    return drawn
