"""How long a watch waits for its feeds."""

from dataclasses import dataclass

TOLERANCE, PATIENCE = 0.05, 1.0  # the defaults


@dataclass(frozen=True)
class Allowances:
    """In seconds."""

    tolerance: float  # by which a feed's samples may be out of order
    patience: float  # by which one feed may be behind another
    until_silent: float | None  # of silence from all, which ends the watch
