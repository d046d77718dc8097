"""The conformance suite, which every built-in plugin passes too. It does not need pytest."""

from .report import Outcome, Report
from .specimens import FAULTS, made_up_flight
from .suite import assert_conforms, check

__all__ = ["FAULTS", "Outcome", "Report", "assert_conforms", "check", "made_up_flight"]
