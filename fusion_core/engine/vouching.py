"""Why a model's silence about a flight would mean little."""

import re
from collections.abc import Iterator

from ..decision.verdict import Omission, listed
from ..flight.flight import Flight
from ..summary.configuration import configuration
from .customs import lost_data
from .standard import Standard
from .view import View

_FEWEST_RECORDINGS, _FEWEST_STEPS = 5, 200
# The keys of an identity that say which aircraft it is, and not how it was loaded or who flew it.
_WHICH_AIRCRAFT = re.compile(
    r"(?i)(.*/)?(aircraft|airframe|vehicle|hardware|autopilot|tail|serial|registration|reg|msn"
    r"|make|model|type|variant|test_item)([ _-]?(id|name|number|no|type|model|serial))?"
)


def reservations(view: View, standard: Standard) -> Iterator[Omission]:
    flight, customs = view.flight, standard.customs
    originals = {name for name, it in standard.flights.items() if it == flight.fingerprint}
    if originals := originals or (customs.excerpts.found_in(view) if customs else set()):
        why = f"it is itself in the model's baseline, as {listed(sorted(originals))}"
        yield Omission("this flight", why, True)
    yield from _other_aircraft(flight, standard)
    if flight.duration < standard.short_flight / 2:
        lengths = f"{flight.duration:.1f} s against {standard.short_flight:.1f} s or more"
        yield Omission("this flight", f"it is far shorter than the baseline's, {lengths}", True)
    yield from _small_baseline(standard, view.schema.rate)
    yield from lost_data(view, customs.losses if customs else ())
    if customs:
        yield from customs.doubts(view)
    else:
        why = "the model is too old to tell a part of a flight from a whole one. Fit it again"
        yield Omission("the start and end of this flight", why, False)


def _small_baseline(standard: Standard, rate: float) -> Iterator[Omission]:
    seconds, least = standard.recordings * standard.healthy_seconds, _FEWEST_STEPS / rate
    if standard.recordings < _FEWEST_RECORDINGS:
        needed, found = f"{_FEWEST_RECORDINGS} baseline recordings", f"{standard.recordings}"
    elif seconds < least:
        needed, found = f"{least:.0f} s of baseline", f"about {seconds:.0f} s"
    else:
        return
    why = f"it takes {needed} to know what is normal, and the model has {found}"
    yield Omission("this flight", why, True)


def _other_aircraft(flight: Flight, standard: Standard) -> Iterator[Omission]:
    """What flight.toml declares also counts where every baseline flight declared one value."""
    setup = configuration(flight, standard.setups)
    for name, value in ((it["name"], it["value"]) for it in setup["differences"]):
        usual = [str(each) for each in standard.setups.get(name, ())]
        names_it = name in setup["identity"] and _WHICH_AIRCRAFT.fullmatch(name)
        is_declared = name in flight.contents.aircraft and len(usual) == 1
        if usual and (names_it or is_declared) and _plain(value) not in map(_plain, usual):
            why = f"its {name} is {value}, and the model was fitted on {listed(usual)}"
            yield Omission("this aircraft", why, True)


def _plain(value: object) -> str:
    return re.sub(r"[\s_-]", "", str(value)).casefold()
