"""Angles as station lists write them, such as 3.5W or 45°07'30"N."""

import numpy as np
import pandas as pd

from nnkit.numerics.types import Array
from nnkit.tables.names import recognise

SIXTIETHS = r"[0-5]?\d(?:\.\d+)?|60(?:\.0+)?"  # rounding gives 46°60'
ANGLE = (
    r"^(?P<sign>[-+])?(?P<degrees>\d{1,3}(?:\.\d+)?)(?P<mark>\s*°)?"
    rf"(?:(?:(?<=°)|[ :-])\s*(?P<minutes>{SIXTIETHS})"
    rf"(?:\s?['\u2032 :-]\s*(?P<seconds>{SIXTIETHS}))?)?"
    r"['\"\u2032\u2033]*\s*(?P<side>[NSEW])?$"
)
LOOKALIKES = str.maketrans(",\u00ba\u02da\u2019\u00b4\u201d\u2212", ".°°''\"-")


def parse_angles(texts: pd.Series) -> Array:
    """Degrees east or north; NaN for a text that is no angle, or is a plain number."""
    texts = texts.astype(object).str.translate(LOOKALIKES)
    parts = texts.str.replace(r"^([NSEW]) ?(\d.*)", r"\2\1", regex=True).str.extract(ANGLE)
    angles = parts[["minutes", "side", "mark"]].notna().any(axis=1).to_numpy()
    size = parts[["degrees", "minutes", "seconds"]].astype(float).fillna(0) @ [1, 1 / 60, 1 / 3600]
    negative = (parts["sign"] == "-") | parts["side"].isin(["S", "W"])
    return np.where(angles, np.where(negative, -size, size), np.nan)


def is_degrees(name: str) -> bool:
    """Whether a column of this name holds longitudes or latitudes."""
    return bool(recognise([name], "lon") or recognise([name], "lat"))


def impossible_longitude(degrees: Array) -> np.ndarray:
    """Whether each is more than a turn from Greenwich. A missing one is not."""
    return np.abs(degrees) > 360


def impossible_latitude(degrees: Array) -> np.ndarray:
    """Whether each is beyond a pole. A missing one is not."""
    return np.abs(degrees) > 90
