"""Finds numbers that stand for a missing value, though nobody declared them."""

import numpy as np
from numpy.typing import NDArray

from nnkit.numerics.types import Array

NINES = [999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9999999]
#: 99 and 99.9 are left out: they are ordinary amounts of rain and humidity, unless they recur.
USUAL_MARKERS = np.array(
    [*NINES, *np.negative(NINES), -99, -99.9, -99.99, -888, -8888, -7777, -32768, -32767, 32767]
)
OFTEN = 3  # so many reports of the very same number are no coincidence
FILL_VALUE = 1e19  # netCDF, GRIB and GIS fill values are all larger


def looks_like_marker(values: Array) -> NDArray[np.bool_]:
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32)
    return np.isin(rounded, USUAL_MARKERS.astype(np.float32)) | (np.abs(values) > FILL_VALUE)


def undeclared_markers(values: Array) -> NDArray[np.bool_]:
    """Usual markers that lie far outside the other values. A depth of -999 m among others stays."""
    suspected = looks_like_marker(values)
    others = values[~suspected & np.isfinite(values)]
    for nines in (99.9, 99.99, 99) if np.any(others % 1) else (99.9, 99.99):
        if (found := np.isclose(values, nines, rtol=1e-7)).sum() >= OFTEN:
            suspected |= found
    others = values[~suspected & np.isfinite(values)]
    if not others.size:
        return looks_like_marker(values)
    markers, counts = np.unique(values[suspected], return_counts=True)
    gaps = np.maximum(others.min() - markers, markers - others.max())
    needed = np.ptp(others) / np.where(counts >= OFTEN, 4, 1)
    # The second bound keeps 999 hPa among pressures from 1005 to 1010.
    return np.isin(values, markers[(gaps > needed) & (gaps > np.abs(markers) / 4)])
