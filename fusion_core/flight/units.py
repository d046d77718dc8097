"""Units as aviation spells them."""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    import pint

# pint reads g as gram, C as coulomb and nm as nanometre, and rejects KNOTS and fpm.
_SPELLINGS = {
    "degree": "deg degs degree degrees °",
    "radian": "rad radian radians",
    "turn / 6400": "mil mils",
    "knot": "kt kts kn knot knots kias kcas ktas keas",
    "foot": "ft feet foot ftmsl ftagl ftbaro ftwgs",
    "meter": "m mt meter meters metre metres",
    "kilometer": "km",
    "inch": "in inch inches",
    "nautical_mile": "nm nmi",
    "100 foot": "fl",
    "foot / minute": "fpm",
    "foot / second": "fps",
    "mile / hour": "mph",
    "kilometer / hour": "kph kmh",
    "degree / second": "dps",
    "meter / second": "mps",
    "turn / minute": "rpm",
    "turn / second": "hz rps",
    "1e3 turn / second": "khz",
    "turn": "rev revs",
    "standard_gravity": "g gs g's gee",
    "degC": "c °c oc degc degreec degreesc celsius",
    "degF": "f °f degf degreef degreesf fahrenheit",
    "kelvin": "k degk kelvin",
    "percent": "% pct percent %rpm %n1 %n2 %mac",
    "millibar": "mb mbar millibar millibars hpa",
    "pascal": "pa",
    "kilopascal": "kpa",
    "bar": "bar",
    "inHg": 'inhg inchhg incheshg "hg',
    "psi": "psi psia psig psid",
    "pound": "lb lbs lbm pounds",
    "kilogram": "kg kgs",
    "foot * force_pound": "ftlb ftlbs ftlbf lbft",
    "pound / hour": "pph",
    "gallon": "gal gals gallons usg",
    "quart": "qt qts",
    "liter": "l liters litres",
    "liter / hour": "lph",
    "gallon / hour": "gph",
    "volt": "v volt volts vdc vac",
    "ampere": "a amp amps",
    "second": "s sec secs second seconds",
    "millisecond": "msec msecs",
    "microsecond": "usec usecs",
    "minute": "min mins minute minutes",
    "hour": "h hr hrs hour hours",
    "1e-4 tesla": "gauss ga",
}
_CANONICAL = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
# Here the case matters: Nm is torque, not nautical miles, and kN is force, not knots.
_EXACT = {"Nm": "newton * meter", "kN": "kilonewton"}
_EXACT |= {"MHz": "1e6 turn / second", "GHz": "1e9 turn / second"}
_FULL_TURN = {"degree": 360.0, "radian": 6.283185307179586, "turn / 6400": 6400.0}


@lru_cache(maxsize=4096)
def canonical(unit: str) -> str:
    """The unit as pint spells it. Unknown units stay as they are."""
    names = [_spelled(part.strip()) for part in unicodedata.normalize("NFKC", unit).split("/")]
    return " / ".join(f"({name})" if len(names) > 1 and " " in name else name for name in names)


def _spelled(part: str) -> str:
    word = re.sub(r"[\s_.-]", "", part).lower()
    if known := _EXACT.get(part) or _CANONICAL.get(word):
        return known
    power = re.fullmatch(r"([a-z]+)(?:\^|\*\*)?([23])", re.sub(r"\s", "", part).lower())
    return f"({_CANONICAL[power[1]]})**{power[2]}" if power and power[1] in _CANONICAL else part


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
    # To pint, angles, counts and percentages are all plain numbers.
    roots = {str(_registry().get_root_units(it)[1]) for it in (source, target)}
    if source.dimensionless and len(roots) > 1:
        raise ValueError(f"cannot convert {unit!r} to {to!r}")
    return float(one - zero), float(zero)


def _parse(unit: str) -> tuple[float, pint.Unit]:
    # pint evaluates powers, so a header such as "9^9^9" would keep it busy for ever.
    if not unit or re.search(r"\d\W*(\^|\*\*)", unicodedata.normalize("NFKC", unit)):
        raise ValueError(unit)
    quantity = _registry().Quantity(_registry().parse_expression(canonical(unit)))
    return float(quantity.magnitude), quantity.units


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
