"""The requests that change a review. Each answers with the parts of the page that it changed."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, BackgroundTasks
from pydantic import BaseModel, FiniteFloat, NonNegativeInt, StringConstraints

from ..labels import name_key
from ..plugin.block import NOMINAL
from ..report.folder import refresh_report
from ..report.index import write_index
from ..report.pages import review_parts
from ..scratch import locked
from .corrections import Corrections
from .decisions import Conflict, Json, Marks
from .results import Missing, Opened, Results
from .signatures import Signatures
from .standing import Review

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class Change(BaseModel):
    result: str  # the checksum of the verdict that the page shows
    by: Text = ""


class Decision(Change):
    event: NonNegativeInt
    label: Words
    replaces: str | None = None


class OnSpan(Change):
    start: FiniteFloat = 0.0
    end: FiniteFloat = 0.0
    source: str = ""


class Miss(OnSpan):
    label: Words


class Note(OnSpan):
    text: Words
    event: NonNegativeInt | None = None


class Withdrawal(Change):
    id: str


class Clock(Change):
    source: str
    start: FiniteFloat | None


class SignOff(Change):
    by: Words
    decision: Literal["accepted", "rejected"]
    remark: Text = ""
    review: str  # the hash of the decisions that the page shows


def standing_of(opened: Opened) -> dict[str, Any]:
    standing = Review(opened.folder.parent).of(opened.verdict)
    return review_parts(opened.verdict, standing) | {"result": opened.result}


def changes(results: Results) -> APIRouter:
    router, out = APIRouter(prefix="/{flight}/api"), results.out

    def route(kind: type[Change]) -> Callable[[Callable[[Json, Any], None]], None]:
        def register(apply: Callable[[Json, Any], None]) -> None:
            def answer(flight: str, change: kind, later: BackgroundTasks) -> dict[str, Any]:  # type: ignore[valid-type]
                with locked(out):
                    opened = results.flight(flight)
                    if change.result != opened.result:  # type: ignore[attr-defined]
                        raise Conflict(flight, "has been judged again. Reload the page.")
                    apply(opened.verdict, change)
                later.add_task(refresh_report, opened.folder)
                later.add_task(write_index, out)
                return standing_of(opened)

            router.post(f"/{apply.__name__}")(answer)

        return register

    @route(Decision)
    def decide(verdict: Json, change: Decision) -> None:
        _event(verdict, change.event)
        decision = "dismissed" if _is_healthy(change.label) else "confirmed"
        cells = {"label": change.label, "decision": decision, "by": change.by}
        Marks.labels(out).decide(verdict, change.event, change.replaces, **cells)

    @route(Miss)
    def mark(verdict: Json, change: Miss) -> None:
        decision = "" if _is_healthy(change.label) else "missed"
        cells = {"label": change.label, "decision": decision, "by": change.by}
        Marks.labels(out).add(verdict, change.start, change.end, change.source, **cells)

    @route(Note)
    def note(verdict: Json, change: Note) -> None:
        notes, cells = Marks.notes(out), {"note": change.text, "by": change.by}
        if change.event is None:
            notes.add(verdict, change.start, change.end, change.source, **cells)
        else:
            notes.add_to_event(verdict, _event(verdict, change.event), **cells)

    @route(Withdrawal)
    def withdraw(verdict: Json, change: Withdrawal) -> None:
        if not any(marks(out).remove(change.id) for marks in (Marks.labels, Marks.notes)):
            raise Conflict("Nothing to withdraw", "it is undecided, or was changed in another tab.")

    @route(Clock)
    def clock(verdict: Json, change: Clock) -> None:
        Corrections(out).save(verdict, change.source, change.start, change.by)

    @route(SignOff)
    def sign(verdict: Json, change: SignOff) -> None:
        standing = Review(out).of(verdict)
        if standing.hashes.get("review") != change.review:
            raise Conflict(verdict["flight"], "has decisions that this page did not show.")
        if standing.pending:
            raise Conflict(verdict["flight"], "has a corrected clock. Run it again, and then sign.")
        cells = {"name": change.by, "decision": change.decision, "remark": change.remark}
        Signatures(out).sign(verdict, standing.hashes, **cells)

    return router


def _event(verdict: Json, index: int) -> Json:
    if index >= len(verdict["events"]):
        raise Missing(verdict["flight"], f"has no event {index + 1}.")
    return dict(verdict["events"][index])


def _is_healthy(label: str) -> bool:
    return name_key(label).rstrip(".") == NOMINAL
