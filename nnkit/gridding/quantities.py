"""Tells what a column measures, from its name and its values."""

import re

import numpy as np

from nnkit.gridding.columns import plain, words
from nnkit.gridding.settings import Kind
from nnkit.numerics.types import Array

#: Each kind's names, in English, German, French and Spanish and as weather services code them.
#: A name implies a kind if it matches, or if one of its words does.
NAMES: dict[Kind, str] = {
    "temperature": r"(air|luft|min|max|mean)?temp(erat\w+)?|tas(min|max)?|t(mean|avg|min|max)"
    r"|t2m|tmp[cf]|t[mxn]k",
    "pressure": r"(air|sealevel)?pressure|pres|m?slp|pmsl|pmer|qff|qnh|(luft)?druck|press?ion",
    "rain": r"rain(fall)?|precip\w*|prcp|ppt|rr\d*|rsk|niederschlag\w*|regen|pluie|lluvia",
    "humidity": r"(relative)?humidity|rh|relh|upm|(luft)?feuchte?(igkeit)?|humidite|humedad",
    "amount": r"snow\w*|schnee\w*|neige|nieve|sunshine|cloud(cover|iness)?",
    "speed": r"windspeed|wspd|ff|sknt|gusts?|windgeschwindigkeit",
}
#: Words that make it another quantity, as in "soil_temperature" or "specific_humidity".
QUALIFIERS = (
    r"anom\w*|change|diff\w*|tend\w*|trend|bias|error|range|specific|absolute|vapou?r"
    r"|soil|water|sea(?! level)|ground|dew\w*|east\w*|north\w*|[uv]"
)
DIRECTION = (
    r"(wind(from)?)?(dir|direction|richtung)|wdir|wd|dd|drct|direc[ct]ion(du|del)(vent|viento)"
)
SPEED = r"(wind)?(speed|spd|geschwindigkeit)|wspd|ws|ff|sknt|vitesseduvent|velocidaddelviento"
HEIGHT = r"(\d+m?)?"  # as in "wind_speed_10m"

#: What a report can be. Humidity sensors read a little over 100%.
BOUNDS = dict.fromkeys(["rain", "amount", "speed", "pressure"], (0.0, np.inf))
BOUNDS["humidity"] = (0.0, 110.0)
ANY = (-np.inf, np.inf)
TRACE_AMOUNT = -0.1  # how SYNOP archives write rain too slight to measure
OFTEN_ZERO = 0.25  # with this share of zeros and nothing below, a variable is an amount


def is_direction(name: str) -> bool:
    return bool(re.fullmatch(f"({DIRECTION}){HEIGHT}", plain(name)))


def is_speed(name: str) -> bool:
    return bool(re.fullmatch(f"({SPEED}){HEIGHT}", plain(name)))


def are_components(names: tuple[str, ...]) -> bool:
    """Whether these are a wind's east and north components, in that order."""
    if len(names) != 2:
        return False
    east, north = (" ".join(words(name)) for name in names)
    turned = re.sub(r"\bu(?=\b|wind|\d)", "v", east).replace("east", "north")
    return turned == north != east and bool(re.search(r"wind|^u\d*$", east))


def implied_kind(name: str, values: Array) -> Kind:
    """The kind that the name states, unless the values contradict it, as anomalies do."""
    kind = _named_kind(name)
    low, high = BOUNDS.get(kind, ANY)
    outside = np.unique(values[(values < low) | (values > high)])
    if kind != "generic" and len(outside) <= max(3, 0.05 * len(np.unique(values))):
        return kind
    amounts = values.size and np.all((values >= 0) | (values == TRACE_AMOUNT))
    return "amount" if amounts and np.mean(values == 0) >= OFTEN_ZERO else "generic"


def _named_kind(name: str) -> Kind:
    if is_speed(name):
        return "speed"
    if re.search(rf"\b({QUALIFIERS})\b", " ".join(words(name))):
        return "generic"
    for word in (plain(name), *words(name)):
        for kind, pattern in NAMES.items():
            if re.fullmatch(pattern, word):
                return kind
    return "generic"


def evident_units(kind: Kind, values: Array) -> str | None:
    """Units that the values leave in no doubt. Nothing tells °C from °F, or mm from inches."""
    if not values.size:
        return None
    typical = np.median(values)
    if kind == "temperature" and 180 < typical < 340 and np.any(values % 1):  # not tenths of °C
        return "K"
    if kind == "pressure":
        return "hPa" if 850 < typical < 1100 else "Pa" if 3e4 < typical < 1.1e5 else None
    if kind == "humidity":
        return "%" if typical > 1 else "1"
    return None
