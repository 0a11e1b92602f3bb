"""Angles whose heading, or a column beside them, says that they are west, south or radians."""

import re

import numpy as np

from nnkit.numerics.types import Array
from nnkit.tables import Table
from nnkit.tables.names import plain

#: The positive and the negative side of each axis.
SIDES = {"lon": ("e|east", "w|west"), "lat": ("n|north", "s|south")}
SIDE_COLUMN = r"{axis}[a-z]*|[a-z]*hemi[a-z]*|ns|ew"
#: Where an S is not south: a plural, a possessive, or seconds after minutes.
OTHER_S = r"(?i:degrees|['\u2019]s\b|(?<![a-z])m(in)?[\W_]+s\b)|[Dd]egs|DEGS"


def in_degrees(angles: Array, table: Table, name: str, axis: str) -> Array:
    """A column of "lon" or "lat" in degrees east or north."""
    said = _heading(table, name)
    if in_radians(table, name):
        angles = np.degrees(angles)
    positive, negative = (re.search(rf"\b(deg(rees?)?)?({side})\b", said) for side in SIDES[axis])
    # Under "Longitude (W)", -97 is already signed. -999 is a marker.
    signed = name not in table.units and ((angles < 0) & (angles >= -180)).any()
    if negative and not positive and not signed:
        return -angles
    return np.where(_on_negative_side(table, name, axis), -np.abs(angles), angles)


def in_radians(table: Table, name: str) -> bool:
    """Whether a column of angles says so."""
    return bool(re.search(r"\brad(ians?)?\b", _heading(table, name)))


def _heading(table: Table, name: str) -> str:
    heading = f"{name} {table.units.get(name, '')} {table.subheadings.get(name, '')}"
    return " ".join(re.findall("[a-z]+", re.sub(OTHER_S, " ", heading).lower()))


def _on_negative_side(table: Table, name: str, axis: str) -> np.ndarray | bool:
    for other in table.names:
        if other != name and re.fullmatch(SIDE_COLUMN.format(axis=axis), plain(other)):
            if table.frame[other].dtype.kind != "O":
                continue
            sides = table.texts(other).str.lower()
            if sides.dropna().str.fullmatch("|".join(SIDES[axis])).all():
                return sides.str.fullmatch(SIDES[axis][1]).fillna(False).to_numpy(bool)
    return False
