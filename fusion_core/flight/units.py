"""Units as aviation spells them."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    import pint

# pint reads g as gram, C as coulomb and nm as nanometre, and rejects KNOTS and fpm.
_SPELLINGS = {
    "degree": "deg degs degree degrees °",
    "radian": "rad radian radians",
    "turn / 6400": "mil mils",
    "knot": "kt kts kn knot knots kias kcas ktas",
    "foot": "ft feet foot ftmsl ftagl ftbaro ftwgs",
    "meter": "m mt meter meters metre metres",
    "nautical_mile": "nm nmi",
    "100 foot": "fl",
    "foot / minute": "fpm",
    "foot / second": "fps",
    "mile / hour": "mph",
    "kilometer / hour": "kph kmh",
    "degree / second": "dps",
    "turn / minute": "rpm",
    "turn / second": "hz",
    "standard_gravity": "g gs",
    "degC": "c °c degc celsius",
    "degF": "f °f degf fahrenheit",
    "millibar": "mb mbar",
    "inHg": "inhg",
    "psi": "psi psia psig",
    "pound": "lb lbs",
    "pound / hour": "pph",
    "gallon": "gal gals",
    "gallon / hour": "gph",
    "volt": "v volt volts",
    "ampere": "a amp amps",
    "second": "s sec secs second seconds",
    "1e-4 tesla": "gauss ga",
}
_CANONICAL = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
_FULL_TURN = {"degree": 360.0, "radian": 6.283185307179586, "turn / 6400": 6400.0}


def canonical(unit: str) -> str:
    """The unit as pint spells it. Unknown units stay as they are."""
    if unit == "Nm":  # torque, not nautical miles
        return "newton * meter"
    top, *below = unit.split("/")
    names = [_CANONICAL.get(p.replace(" ", "").lower(), p.strip()) for p in (top, *below)]
    return " / ".join(f"({name})" if below and " " in name else name for name in names)


def full_turn(unit: str) -> float | None:
    """Where an angle in this unit wraps, or None when the unit is not an angle."""
    return _FULL_TURN.get(canonical(unit))


def convert(values: NDArray[Any], unit: str, to: str) -> NDArray[Any]:
    """The values in another unit. Raises ValueError when the two cannot be converted."""
    scale, offset = conversion(unit, to)
    return values if (scale, offset) == (1.0, 0.0) else values * scale + offset


@cache
def conversion(unit: str, to: str) -> tuple[float, float]:
    """The scale and offset that turn one unit into another."""
    if canonical(unit) == canonical(to):
        return 1.0, 0.0
    try:
        (size, source), (target_size, target) = _parse(unit), _parse(to)
        zero, one = (_registry().convert(x * size, source, target) / target_size for x in (0, 1))
    except Exception as error:  # pint's parser fails in many ways on free text
        raise ValueError(f"cannot convert {unit!r} to {to!r}") from error
    return float(one - zero), float(zero)


def _parse(unit: str) -> tuple[float, pint.Unit]:
    # pint evaluates powers, so a header such as "9^9^9" would keep it busy for ever.
    if not unit or re.search(r"\d\W*(\^|\*\*)", unit):
        raise ValueError(unit)
    quantity = _registry().Quantity(_registry().parse_expression(canonical(unit)))
    return float(quantity.magnitude), quantity.units


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
