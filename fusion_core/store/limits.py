"""The most that a store holds. All lie above what a real flight brings."""

from collections.abc import Sequence

from ..errors import InputError
from .contents import LONGEST_DAYS, Source

_MOST_STREAMS = 20_000
_MOST_CHANNELS = 200_000
_MOST_CELLS = 5_000_000_000  # of the aligned view
_FEW_CELLS, _CELLS_A_SAMPLE = 200_000_000, 100_000  # beyond both, it is all but empty
_CHECK_CLOCKS = "Check that its files share one clock, and the unit of their time."


def check_counts(streams: int, channels: int, where: object) -> None:
    for count, most, what in (
        (streams, _MOST_STREAMS, "streams"),
        (channels, _MOST_CHANNELS, "channels"),
    ):
        if count > most:
            cause = f"it brings the flight to over {most:,} {what}, which is the limit."
            raise InputError(where, f"{cause} Keep the part that concerns this flight.")


def checked_duration(sources: Sequence[Source], rate: float) -> float:
    """A radar watches the sky for hours, but the flight lasts while anything on board records."""
    last = max(
        (s for s in sources if s.kind != "radar" or s.clock.method == "reference"),
        key=lambda source: source.end,
    )
    if not last.end <= LONGEST_DAYS * 86400:
        raise InputError(
            last.files[0].path,
            f"the source {last.name} spans {last.end / 86400:.3g} days, and the limit is "
            f"{LONGEST_DAYS}. {_CHECK_CLOCKS}",
        )
    samples = [c.samples for source in sources for c in source.channels if c.kind != "text"]
    most = min(max(_FEW_CELLS, _CELLS_A_SAMPLE * sum(samples)), _MOST_CELLS)
    if (cells := len(samples) * last.end * rate) > most:
        raise InputError(
            last.files[0].path,
            f"{len(samples):,} channels over the {last.end / 3600:.3g} hours of the source "
            f"{last.name} need a grid of {cells:,.0f} cells, and the limit for {sum(samples):,} "
            f"samples is {most:,}. {_CHECK_CLOCKS} If they are right, split the flight.",
        )
    return last.end
