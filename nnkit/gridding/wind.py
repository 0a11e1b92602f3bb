"""Wind as tables name and write it: speed and direction, or east and north components."""

import re

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.numerics.types import Array
from nnkit.tables.names import plain, words

DIRECTION = (
    r"(wind(from|to)?)?(dir|direction|richtung)|wdir|wd|dd|drct|direc[ct]ion(du|del)(vent|viento)"
    r"|huonggio"
)
SPEED = (
    r"(wind)?(speed|spd|geschwindigkeit)|wspd|ws|ff|sknt|vitesseduvent|velocidaddelviento|tocdogio"
)
HEIGHT = r"(\d+m?)?"  # as in "wind_speed_10m"
TOWARDS = re.compile(r"(?<![a-z])to(wards)?(?![a-z])", re.I)
COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW"
BEARINGS = {point: 22.5 * step for step, point in enumerate(COMPASS.split())}


def is_direction(name: str) -> bool:
    return bool(re.fullmatch(f"({DIRECTION}){HEIGHT}", plain(name)))


def is_towards(name: str) -> bool:
    """Whether a direction of this name is where the wind goes, as CF's "wind_to_direction" is."""
    return bool(TOWARDS.search(name))


def is_speed(name: str) -> bool:
    return bool(re.fullmatch(f"({SPEED}){HEIGHT}", plain(name)))


def is_along_x(name: str) -> bool:
    """Whether a component of this name follows a grid's x axis, as CF's "x_wind" does."""
    return bool(re.fullmatch(f"(xwind|windx|grideastwardwind){HEIGHT}", plain(name)))


def turned(along_x: Array, along_y: Array, bearing: Array) -> tuple[Array, Array]:
    """East and north, where the y axis points `bearing` radians clockwise from north."""
    cos, sin = np.cos(bearing), np.sin(bearing)
    return along_x * cos + along_y * sin, along_y * cos - along_x * sin


def are_components(names: tuple[str, ...]) -> bool:
    """Whether these are a wind's east and north components, in that order."""
    if len(names) != 2:
        return False
    east, north = (" ".join(words(name)) for name in names)
    other = re.sub(r"\bu(?=\b|wind|\d)", "v", east).replace("east", "north")
    return re.sub(r"\bx(?=\b|wind)", "y", other) == north != east and bool(
        re.search(r"wind|^u\d*$", east)
    )


def compass_points(texts: pd.Series) -> pd.Series:
    """Compass points as degrees. O is east (Ost) beside a W, and west (ouest) beside an E."""
    points = texts.dropna().str.upper()
    distinct = {*points.unique()}
    either = {text for text in distinct if text.replace("O", "W") in BEARINGS}
    letters = "".join(either | distinct & {*BEARINGS})
    if "O" in letters and ("W" in letters) == ("E" in letters):
        raise InputError(
            f"the O in the directions of {texts.name!r} may be east (Ost) or west (ouest, oeste). "
            "Write it as E or W"
        )
    points = points.str.replace("O", "E" if "W" in letters else "W")
    return points.map(BEARINGS).astype(float).reindex(texts.index)


def components(speed: Array, direction: Array) -> Array:
    """East and north, as (reports, 2), from the direction that the wind comes from."""
    angle = np.radians(np.where(speed == 0, 0, direction))  # a calm needs no direction
    return np.column_stack([-speed * np.sin(angle), -speed * np.cos(angle)])


def direction_of(east: Array, north: Array, speed: Array | float = 1) -> Array:
    """Where the wind comes from, in degrees. As the WMO has it, north is 360 and a calm 0."""
    bearing = np.round(np.degrees(np.arctan2(-east, -north)), 4) % 360
    return np.where(speed == 0, 0, np.where(bearing == 0, 360, bearing))
