"""What the checks found, and how to mend it."""

from __future__ import annotations

import textwrap
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

_LIBRARIES = ("site-packages", "fusion_core", "lib")


class Flaw(Exception):
    """Raised by a check, with what is wrong and then how to mend it."""


@dataclass(frozen=True)
class Outcome:
    check: str
    problem: str = ""  # empty if it passed
    fix: str = ""
    note: str = ""  # worth knowing, but no failure


@dataclass
class Report:
    plugin: str
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.problem]

    @property
    def passed(self) -> bool:
        return bool(self.outcomes) and not self.failures

    def __str__(self) -> str:
        lines = [f"{self.plugin}: {'passed' if self.passed else 'FAILED'}"]
        for outcome in self.outcomes:
            lines.append(f"  {'FAIL' if outcome.problem else 'ok':4}  {outcome.check}")
            for text in (outcome.problem, outcome.fix and f"Fix: {outcome.fix}", outcome.note):
                lines += [f"{'':8}{line}" for line in _wrapped(text)]
        return "\n".join(lines)

    __repr__ = __str__

    def attempt(self, check: str, action: Callable[[], str | None], if_it_raises: str) -> bool:
        """Record one check, which may return a note. Tells whether it passed."""
        try:
            outcome = Outcome(check, note=action() or "")
        except Flaw as flaw:
            outcome = Outcome(check, *flaw.args)
        except Exception as error:
            is_shared = "read-only" in str(error)
            fix = "Plugins share a block's arrays. Change a copy." if is_shared else if_it_raises
            outcome = Outcome(check, f"It raised {described(error)}.", fix)
        self.outcomes.append(outcome)
        return not outcome.problem


def described(error: BaseException) -> str:
    """With the last line of the plugin's own code that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if set(Path(frame.filename).parts).isdisjoint(_LIBRARIES)]
    place = "".join(f", at {Path(it.filename).name}:{it.lineno}" for it in (own or frames)[-1:])
    return f"{type(error).__name__}: {str(error).rstrip('.')}{place}"


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 92, break_long_words=False, break_on_hyphens=False)
