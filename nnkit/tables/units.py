"""Units as files spell them, understood through UDUNITS, which the CF conventions adopt."""

import math
import re
from typing import Any, NamedTuple

from nnkit.errors import InputError, require

#: Whole spellings, in lower case, that weather data mean otherwise than UDUNITS or that it lacks.
#: To it, C is the coulomb, mb the millibarn, pa the pico-are and mph the milliphot.
SPELLINGS = {
    r"(°|º|deg(rees?)?|grad)?[ ._]*(c|celsius|centigrade)": "degC",
    r"(°|º|deg(rees?)?)?[ ._]*(f|fahrenheit)": "degF",
    r"(°|º|deg(rees?)?)?[ ._]*(k|kelvin)": "K",
    r"hpa|mb|mbar": "hPa",
    **{unit.lower(): unit for unit in ("Pa", "kPa", "km", "cm", "mm")},
    r"kts?|kn|knots?": "knot",
    r"mps|m/s(ec)?|m ?s\^?-1": "m s-1",
    r"kmh|kph|km/hr?|km ?h\^?-1": "km h-1",
    r"mph": "mile h-1",
    r"mm ?hr?\^?-1": "mm h-1",
    r"l/m[2²]": "mm",
    r"gpm|masl|m|mtr?s|m[eéè]t(ern?|re|ro)?s?": "m",
    r"ft|feet|foot": "ft",
    r"us survey f(oo|ee)t|ftus|us-ft": "US_survey_foot",
    r"in|inch(es)?": "inch",
    r"in ?hg": "inHg",
    r"mm ?hg": "mmHg",
    r"deg|degrees?|°|degrees?[ _]true": "degree",
    r"pct|percent": "%",
    r"\(0 - 1\)|fraction|proportion": "1",
    r"m of water equivalent": "m",
}
#: The usual job does not wait for the library: each of these is (base, factor, offset).
COMMON = {
    **{"K": ("K", 1, 0), "degC": ("K", 1, 273.15), "degF": ("K", 5 / 9, 459.67 * 5 / 9)},
    **{"Pa": ("Pa", 1, 0), "hPa": ("Pa", 100, 0), "%": ("1", 0.01, 0), "1": ("1", 1, 0)},
    **{"m": ("m", 1, 0), "km": ("m", 1000, 0), "cm": ("m", 0.01, 0), "mm": ("m", 0.001, 0)},
    **{"ft": ("m", 0.3048, 0), "inch": ("m", 0.0254, 0), "m s-1": ("m s-1", 1, 0)},
    **{"knot": ("m s-1", 1852 / 3600, 0), "km h-1": ("m s-1", 1 / 3.6, 0)},
    **{"mile h-1": ("m s-1", 0.44704, 0), "degree": ("degree", 1, 0)},
}
#: UDUNITS would take "mm/24h" for (mm/24) h.
PER_PERIOD = re.compile(r" ?/ ?(\d+) ?(min|hr?|hours?|d|days?)$", re.I)
#: A factor before a unit, as in "0.1 mm" or "tenths of degrees C".
MULTIPLE = re.compile(
    r"(?:(0[.,]0*1|10+)|1/(10+)|(tenth|hundredth)s?(?: of(?: an?)?)?)\s*([^\d\s.*^-].*)", re.I
)
#: The level from which a height is measured, which may follow its unit or stand alone.
DATUM = (
    r"(a ?m? ?s ?l|msl|(above )?(mean )?sea ?level|(u|ü|ue|über|uber)? ?(nh?n|m)|s ?[nl] ?m|n ?m"
    r"|[oö] ?h|o ?m|n ?p ?m|ngf|nap|aod|od|ahd|(navd|ngvd|wgs|egm) ?\d*)"
)
LONGEST = 100  # characters
FOOT, GRAVITY = 0.3048, 9.80665  # metres; and m s-2, by which geopotential gives a height


class Conversion(NamedTuple):
    """From one unit to another."""

    factor: float = 1.0
    offset: float = 0.0

    def __call__(self, values: Any) -> Any:
        return values * self.factor + self.offset


def standard(units: str) -> str | None:
    """A spelling of these units that UDUNITS takes as they are meant; None if there is none."""
    text = units.strip()
    if text in COMMON or len(text) > LONGEST or not text.isprintable():
        return text if text in COMMON else None
    text = PER_PERIOD.sub(lambda found: f"/({found[1]} {found[2].lower()})", text)
    usual = (name for pattern, name in SPELLINGS.items() if re.fullmatch(pattern, text.lower()))
    return next(usual, None) or (text if _parsed(text) is not None else None)


def conversion(units: str, to: str) -> Conversion | None:
    """None if either is unknown, or if they measure different things."""
    source, target = standard(units), standard(to)
    if source is None or target is None:
        return None
    if source == target:
        return Conversion()
    if source in COMMON and target in COMMON:
        (base, factor, offset), (other, size, zero) = COMMON[source], COMMON[target]
        return Conversion(factor / size, (offset - zero) / size) if base == other else None
    old, new = _parsed(source), _parsed(target)
    if not old.is_convertible(new):
        return None
    zero, one, many = (float(old.convert(value, new)) for value in (0.0, 1.0, 1e6))
    factor = (many - zero) / 1e6
    linear = math.isclose(one - zero, factor, rel_tol=1e-6)  # decibels and reciprocals are not
    return Conversion(factor, zero) if linear else None


def multiple_of(units: str) -> tuple[float, str]:
    """ "0.1 mm" as (0.1, "mm"), and any other units with a factor of 1."""
    found = MULTIPLE.fullmatch(units.strip())
    if not found or not standard(found[4]):
        return 1.0, units
    number, divisor, word, unit = found.groups()
    divisor = divisor or {"tenth": 10, "hundredth": 100}.get(str(word).lower())
    return 1 / float(divisor) if divisor else float(number.replace(",", ".")), unit


def in_metres(units: str | None, owner: str) -> float:
    """The height that one of these units is. `owner` is what has them, for the error."""
    if not units or not units.strip():
        return 1.0
    factor, units = multiple_of(units)
    spaced = " ".join(re.sub(r"[._,]", " ", units).lower().split())
    if length := conversion(units, "m"):
        return factor * length.factor
    above = re.fullmatch(rf"(.*?) ?{DATUM}", spaced[:LONGEST])
    if above and (length := conversion(above[1] or "m", "m")):
        return factor * length.factor
    if geopotential := conversion(units, "m2 s-2"):
        return factor * geopotential.factor / GRAVITY
    raise InputError(f"{owner} is in {units!r}, which is no unit of height such as m, ft or km")


def _parsed(units: str) -> Any:
    cf_units = require("cf_units", "units")
    try:
        with cf_units.suppress_errors():
            unit = cf_units.Unit(units)
    except ValueError:
        return None
    return None if unit.is_unknown() or unit.is_no_unit() else unit
