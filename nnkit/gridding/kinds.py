"""One record for each kind of variable. Nothing else in gridding asks for a kind by its name."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from nnkit.gridding.wind import is_speed
from nnkit.numerics.spatial.sites import pooled
from nnkit.numerics.types import Array, Indices
from nnkit.tables.names import plain, words

Bounds = tuple[float, float]
UNBOUNDED, NOT_NEGATIVE = (-np.inf, np.inf), (0.0, np.inf)
#: Words that make a name another quantity's, as in "soil_temperature" or "specific_humidity".
QUALIFIERS = (
    r"anom\w*|change|diff\w*|tend\w*|trend|bias|error|range|specific|absolute|vapou?r"
    r"|soil|water|sea(?! level)|ground|dew\w*|east\w*|north\w*|[uv]"
)
TRACE_AMOUNT = -0.1  # how SYNOP archives write rain too slight to measure
OFTEN_ZERO = 0.25  # with this share of zeros and nothing below, a variable is an amount
PILE = 0.05  # the share of equal reports that marks a bound


@dataclass(frozen=True)
class HeightLaw:
    """How a kind changes with height, where the stations do not show it."""

    #: The change for each metre that the atmosphere usually has, and how much that varies. Without
    #: a spread there is no usual rate, and only the stations speak.
    usual_rate: float = 0.0
    spread: float | None = None
    #: How far the stations' rate holds beyond them, in multiples of their range of heights.
    reach: float = 20.0
    #: The most that a rise with height may add beyond them.
    strongest_inversion: float = np.inf


def mean_of_each(values: Array, groups: Indices) -> Array:
    return pooled(values, None, groups)[0]


@dataclass(frozen=True)
class Kind:
    """All that gridding knows of a kind of variable."""

    name: str
    #: The column names that imply it, in English, German, French and Spanish and as weather
    #: services code them. A name matches whole, or by one of its words.
    names: str = ""
    #: The units that the reports leave in no doubt, if they do.
    evident_units: Callable[[Array], str | None] = lambda reports: None
    #: The numbers that words among the reports stand for.
    word_values: Mapping[str, float] = field(default_factory=dict)
    #: What a report can be.
    possible: Bounds = UNBOUNDED
    #: What an estimate can be, given the reports.
    bounds: Callable[[Array], Bounds] = lambda reports: UNBOUNDED
    #: How far any weather can take a report from its neighbours, given the reports.
    widest_departure: Callable[[Array], float] | None = None
    height: HeightLaw = HeightLaw()
    #: Its transform: zero over whole areas and showery elsewhere; or a vector of two components.
    intermittent: bool = False
    vector: bool = False
    #: Combines each group of reports from one place and time step.
    aggregate: Callable[[Array, Indices], Array] = mean_of_each
    #: Its CF standard name, and the units in which that holds if it does not in all.
    standard_name: str | None = None
    standard_units: tuple[str, ...] = ()
    #: A Matplotlib colour map.
    colours: str = "Spectral_r"

    def __str__(self) -> str:
        return self.name


def _where_reports_pile_up(reports: Array) -> Bounds:
    """Reports that pile up at 0 with none below, like cloud cover, stop there. So at 100."""
    if reports.min() < 0:
        return UNBOUNDED
    enough = max(PILE * reports.size, 3)
    floor = np.count_nonzero(reports == 0) >= enough
    ceiling = reports.max() == 100 and np.count_nonzero(reports == 100) >= enough
    return 0 if floor or ceiling else -np.inf, 100 if ceiling else np.inf


def _temperature_units(reports: Array) -> str | None:
    """Nothing tells °C from °F, and whole numbers may be tenths of either."""
    return "K" if 180 < np.median(reports) < 340 and np.any(reports % 1) else None


def _pressure_units(reports: Array) -> str | None:
    typical = np.median(reports)
    return "hPa" if 850 < typical < 1100 else "Pa" if 3e4 < typical < 1.1e5 else None


GENERIC = Kind("generic", bounds=_where_reports_pile_up)
TEMPERATURE = Kind(
    "temperature",
    names=r"(air|luft|min|max|mean)?temp(erat\w+)?|tas(min|max)?|t(mean|avg|min|max)"
    r"|t2m|tmp[cf]|t[mxn]k",
    evident_units=_temperature_units,
    widest_departure=lambda reports: 20.0,  # degrees: the sharpest front
    height=HeightLaw(usual_rate=-0.0065, spread=0.004, strongest_inversion=10.0),
    standard_name="air_temperature",
    colours="RdYlBu_r",
)
PRESSURE = Kind(
    "pressure",
    names=r"(air|sealevel)?pressure|pres|m?slp|pmsl|pmer|qff|qnh|(luft)?druck|press?ion",
    evident_units=_pressure_units,
    possible=NOT_NEGATIVE,
    widest_departure=lambda reports: 0.6 * float(abs(np.median(reports))),  # the thinnest air
    standard_name="air_pressure",
)
RAIN = Kind(
    "rain",
    names=r"rain(fall)?|precip\w*|prcp|ppt|rr\d*|rsk|niederschlag\w*|regen|pluie|lluvia",
    possible=NOT_NEGATIVE,
    height=HeightLaw(reach=0),
    intermittent=True,
    standard_name="lwe_thickness_of_precipitation_amount",
    standard_units=("mm", "cm", "m", "inch"),  # a rate has another standard name
    colours="YlGnBu",
)
HUMIDITY = Kind(
    "humidity",
    names=r"(relative)?humidity|rh|relh|upm|(luft)?feuchte?(igkeit)?|humidite|humedad",
    evident_units=lambda reports: "%" if np.median(reports) > 1 else "1",
    possible=(0.0, 110.0),  # sensors read a little over 100%
    bounds=lambda reports: (0, 1 if reports.max() <= 1.1 else 100),
    height=HeightLaw(reach=0),
    standard_name="relative_humidity",
    colours="BrBG",
)
SPEED = Kind(
    "speed",
    names=r"windspeed|wspd|ff|sknt|gusts?|windgeschwindigkeit",
    word_values={"calm": 0},
    possible=NOT_NEGATIVE,
    bounds=lambda reports: NOT_NEGATIVE,
    height=HeightLaw(reach=0),
    standard_name="wind_speed",
    colours="YlOrRd",
)
WIND = replace(
    SPEED, name="wind", names="", possible=UNBOUNDED, bounds=lambda reports: UNBOUNDED, vector=True
)
AMOUNT = replace(
    RAIN,
    name="amount",
    names=r"snow\w*|schnee\w*|neige|nieve|sunshine|cloud(cover|iness)?",
    standard_name=None,
)
KINDS = {
    kind.name: kind
    for kind in (GENERIC, TEMPERATURE, PRESSURE, RAIN, HUMIDITY, WIND, SPEED, AMOUNT)
}


def implied_kind(name: str, values: Array) -> Kind:
    """The kind that a column's name states, unless its values contradict it, as anomalies do."""
    if kind := _named_kind(name):
        low, high = kind.possible
        outside = np.unique(values[(values < low) | (values > high)])
        if len(outside) <= max(3, 0.05 * len(np.unique(values))):
            return kind
    amounts = values.size and np.all((values >= 0) | (values == TRACE_AMOUNT))
    return AMOUNT if amounts and np.mean(values == 0) >= OFTEN_ZERO else GENERIC


def _named_kind(name: str) -> Kind | None:
    if is_speed(name):
        return SPEED
    if re.search(rf"\b({QUALIFIERS})\b", " ".join(words(name))):
        return None
    for word in filter(None, (plain(name), *words(name))):
        for kind in KINDS.values():
            if re.fullmatch(kind.names, word):
                return kind
    return None
