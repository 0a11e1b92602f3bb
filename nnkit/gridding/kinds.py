"""One record for each kind of variable. Nothing else in gridding asks for a kind by its name."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from nnkit.gridding.wind import is_speed
from nnkit.numerics.types import Array
from nnkit.tables.names import plain, words
from nnkit.tables.units import conversion

Bounds = tuple[float, float]
UNBOUNDED, NOT_NEGATIVE = (-np.inf, np.inf), (0.0, np.inf)
#: Words that make a name another quantity's, as in "soil_temperature" or "specific_humidity".
QUALIFIERS = (
    r"anom\w*|change|diff\w*|tend\w*|trend|bias|error|range|specific|absolute|vapou?r"
    r"|soil|water|sea(?! level)|ground|dew(?! ?(p|temp))\w*|depression|spread|deficit"
    r"|east\w*|north\w*|[uv]"
)
#: How SYNOP archives write rain too slight to measure, and a little or a patchy snow.
TRACE_AMOUNTS = (-0.1, -0.01, -0.02)
OFTEN_ZERO = 0.25  # with this share of zeros and nothing below, a variable is an amount
PILE = 0.05  # the share of equal reports that marks a bound
SCALE_HEIGHT = 8434.5  # metres of air as dense as at sea level, that weigh what all of it does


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
    #: Whether it thins as the air does. Then the rate and its spread are shares of the value at sea
    #: level, for each metre of `air_below`, and so hold in any unit.
    barometric: bool = False
    #: The units in which its numbers hold, unless it is barometric or has no usual rate.
    units: str | None = None

    def in_units_of(self, reports: Array, heights: Array, units: str | None) -> Self:
        """The same law, with a rate and a spread in the units of these reports."""
        if self.units and (own := conversion(self.units, units or "")):
            rate, inversion = self.usual_rate * own.factor, self.strongest_inversion * own.factor
            spread = self.spread and self.spread * own.factor
            return replace(
                self, usual_rate=rate, spread=spread, strongest_inversion=inversion, units=units
            )
        if not self.barometric:
            return self
        at_sea_level = float(np.median(reports / (1 - air_below(heights) / SCALE_HEIGHT)))
        spread = self.spread and self.spread * at_sea_level
        return replace(self, usual_rate=self.usual_rate * at_sea_level, spread=spread)


def air_below(heights: Array) -> Array:
    """The standard atmosphere up to each height, in metres of air as dense as at sea level."""
    return SCALE_HEIGHT * (1 - np.maximum(1 - heights / 44_331, 0.1) ** 5.2559)


@dataclass(frozen=True)
class Kind:
    """All that gridding knows of a kind of variable."""

    name: str
    #: The column names that imply it, in English, German, French, Spanish and Vietnamese and as
    #: services code them. A name matches whole, or by one of its words.
    names: str = ""
    #: The units that the reports leave in no doubt, if they do.
    evident_units: Callable[[Array], str | None] = lambda reports: None
    #: The (factor, offset) that would put right a report in another of its usual units.
    other_units: tuple[tuple[float, float], ...] = ()
    #: The numbers that words among the reports stand for.
    word_values: Mapping[str, float] = field(default_factory=dict)
    #: What a report can be.
    possible: Bounds = UNBOUNDED
    #: What an estimate can be, given the reports.
    bounds: Callable[[Array], Bounds] = lambda reports: UNBOUNDED
    #: None if it ignores terrain and the stations' heights altogether.
    height: HeightLaw | None = HeightLaw()
    #: The kind that it is instead, if the reports turn out to be reduced to sea level.
    at_sea_level: "Kind | None" = None
    #: Whether its square root is a Gaussian field, censored at zero.
    skewed: bool = False
    #: Whether it has an east and a north component.
    vector: bool = False
    #: Whether `T` and `TRACE_AMOUNTS` stand for too little to measure.
    traces: bool = False
    #: Whether its scale may have a top at which readings stay, as in fog.
    saturates: bool = False
    #: Whether a report is a total since the last one, so that a longer step sums them.
    accumulates: bool = False
    #: Some units, and the lowest and highest that weather reaches in them, with room to spare.
    extremes: tuple[str, float, float] | None = None
    #: Its CF standard names, by units that suit each.
    standard_names: Mapping[str, str] = field(default_factory=dict)
    #: Words that make a name a related quantity's, with that one's standard name if it has one.
    relatives: Mapping[str, str | None] = field(default_factory=dict)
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


GENERIC = Kind("generic", bounds=_where_reports_pile_up, saturates=True)
TEMPERATURE = Kind(
    "temperature",
    names=r"(air|luft|min|max|mean)?temp(erat\w+)?|tas(min|max)?|t(mean|avg|min|max)"
    r"|t2m|tmp[cf]|t[mxn]k"
    r"|nhietdo(khongkhi|trungbinh|tb|toicao|toithap|caonhat|thapnhat)?",
    evident_units=_temperature_units,
    other_units=((1 / 1.8, -32 / 1.8), (1.8, 32), (1, -273.15), (1, 273.15)),
    height=HeightLaw(usual_rate=-0.0065, spread=0.004, strongest_inversion=10.0, units="degC"),
    extremes=("degC", -100, 75),
    standard_names={"K": "air_temperature"},
    relatives={
        r"globe|wbgt|road|pavement|grass|concrete|leaf|canopy|snow|bright|radia|equiv|indoor": None,
        r"wet ?bulb": "wet_bulb_temperature",
        r"potential": "air_potential_temperature",
        r"virtual": "virtual_temperature",
        r"apparent|feel": "apparent_air_temperature",
        r"skin|surface(?! air)|\blst\b": "surface_temperature",
    },
    colours="RdYlBu_r",
)
DEW_POINT = replace(
    TEMPERATURE,
    name="dew_point",
    names=r"\w*dew(p|temp)\w*|td(2m|ew)?|d2m|dwp[cft]|taupunkt\w*|\w*de(rosee|rocio|orvalho)"
    r"|(nhietdo)?diemsuong",
    height=HeightLaw(),
    standard_names={"K": "dew_point_temperature"},
    relatives={},
)
SEA_LEVEL_PRESSURE = Kind(
    "sea_level_pressure",
    names=r"m?slp|pr?msl|pmer|qff|qnh|altimeter|\w*(sealevel|msl)\w*pres\w*"
    r"|\w*(pres|druck)\w*(sealevel|msl|qff|qnh|mer|mar)",
    evident_units=_pressure_units,
    other_units=((33.8639, 0), (1 / 33.8639, 0), (1.33322, 0)),  # inches and mm of mercury
    possible=NOT_NEGATIVE,
    height=None,
    extremes=("hPa", 800, 1150),
    standard_names={"Pa": "air_pressure_at_mean_sea_level"},
)
STATION_PRESSURE = replace(
    SEA_LEVEL_PRESSURE,
    name="station_pressure",
    names=r"(station|surface)(level|air)?pres(sure)?|pressionstation|qfe|psfc",
    # The rate follows the air's absolute temperature, which varies by about a tenth.
    height=HeightLaw(-1 / SCALE_HEIGHT, spread=0.1 / SCALE_HEIGHT, barometric=True),
    extremes=("hPa", 200, 1150),
    standard_names={"Pa": "air_pressure"},
)
PRESSURE = replace(
    STATION_PRESSURE,
    name="pressure",
    names=r"(air)?pressure|pres|(luft)?druck|press?ion|khiap|apsuat",
    at_sea_level=SEA_LEVEL_PRESSURE,
)
RAIN = Kind(
    "rain",
    names=r"rain(fall)?|precip\w*|prcp|ppt|rr\d*|rsk|niederschlag\w*|regen|pluie|lluvia"
    r"|(tong)?(luong)?mua",
    possible=NOT_NEGATIVE,
    bounds=lambda reports: NOT_NEGATIVE,
    height=HeightLaw(reach=0),
    skewed=True,
    traces=True,
    accumulates=True,
    standard_names={
        "m": "lwe_thickness_of_precipitation_amount",
        "m s-1": "lwe_precipitation_rate",
        "kg m-2": "precipitation_amount",
        "kg m-2 s-1": "precipitation_flux",
    },
    colours="YlGnBu",
)
HUMIDITY = Kind(
    "humidity",
    names=r"(relative)?humidity|rh|relh|upm|(luft)?feuchte?(igkeit)?|humidite|humedad"
    r"|umidade|doam(tuongdoi|khongkhi|trungbinh|tb)?",
    evident_units=lambda reports: "%" if np.median(reports) > 1 else "1",
    possible=(0.0, 110.0),  # sensors read a little over 100%
    bounds=lambda reports: (0, 1 if reports.max() <= 1.1 else 100),
    height=HeightLaw(reach=0),
    saturates=True,
    extremes=("%", 0, 110),
    standard_names={"1": "relative_humidity"},
    colours="BrBG",
)
SPEED = Kind(
    "speed",
    names=r"windspeed|wspd|ff|sknt|gusts?|windgeschwindigkeit",
    word_values={"calm": 0},
    possible=NOT_NEGATIVE,
    bounds=lambda reports: NOT_NEGATIVE,
    height=HeightLaw(reach=0),
    skewed=True,
    extremes=("m s-1", -115, 115),
    standard_names={"m s-1": "wind_speed"},
    relatives={r"(?<!au)gust|rafale|\bfx": "wind_speed_of_gust"},
    colours="YlOrRd",
)
WIND = replace(
    SPEED,
    name="wind",
    names="",
    possible=UNBOUNDED,
    bounds=lambda reports: UNBOUNDED,
    skewed=False,
    vector=True,
)
AMOUNT = replace(
    RAIN,
    name="amount",
    names=r"snow\w*|schnee\w*|neige|nieve|sunshine|cloud(cover|iness)?",
    accumulates=False,
    standard_names={},
)
CONCENTRATION = Kind(
    "concentration",
    names=r"pm(1|10|2|25)|no[2x]|o3|so2|nh3|ozone?|benzene|conc(entration)?|feinstaub",
    possible=NOT_NEGATIVE,
    bounds=lambda reports: NOT_NEGATIVE,
    height=HeightLaw(reach=0),
    skewed=True,
    colours="YlOrBr",
)
KINDS = {
    kind.name: kind
    for kind in (
        *(GENERIC, TEMPERATURE, DEW_POINT, PRESSURE, SEA_LEVEL_PRESSURE, STATION_PRESSURE),
        *(RAIN, HUMIDITY, WIND, SPEED, AMOUNT, CONCENTRATION),
    )
}


def implied_kind(name: str, values: Array) -> Kind:
    """The kind that a column's name states, unless its values contradict it, as anomalies do."""
    if kind := named_kind(name):
        low, high = kind.possible
        outside = np.unique(values[(values < low) | (values > high)])
        if len(outside) <= max(3, 0.05 * len(np.unique(values))):
            return kind
    amounts = values.size and np.all((values >= 0) | np.isin(values, TRACE_AMOUNTS))
    return AMOUNT if amounts and np.mean(values == 0) >= OFTEN_ZERO else GENERIC


def named_kind(name: str) -> Kind | None:
    """The kind that a column's name states, if it does."""
    if is_speed(name):
        return SPEED
    if re.search(rf"\b({QUALIFIERS})\b", " ".join(words(name))):
        return None
    for word in filter(None, (plain(name), *words(name))):
        for kind in KINDS.values():
            if re.fullmatch(kind.names, word):
                return kind
    return None
