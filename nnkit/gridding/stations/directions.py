"""A wind's direction as its table codes it: the WMO's north, calm and variable, and other ways."""

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.gridding.inputs.hemispheres import in_radians
from nnkit.gridding.space import nearest
from nnkit.gridding.wind import compass_points, components, direction_of
from nnkit.numerics.types import Array
from nnkit.tables import Table

AIMLESS_WORDS = ("vrb", "var", "vbl", "variable", "umlaufend", "calm", "c")
VARIABLE_CODE = 990  # 99 tens of degrees, in the WMO's code table 0877
FEWEST = 5  # reports, in which directions no larger than 36 are no coincidence
NEIGHBOURS = 3


def in_degrees(values: Array, table: Table, name: str, coded: str | None) -> Array:
    """A column's numbers from 0 to 360. `coded` is `direction_as`."""
    if in_radians(table, name):
        return np.where(np.abs(values) < 7, np.degrees(values) % 360, values)  # not the markers
    if coded == "tens":
        return np.where((values > 0) & (values < 100), 10 * values, values)
    given = values[(values > 0) & (values <= 360) & (values != 99)]
    may_be_tens = len(given) >= FEWEST and given.max() <= 36 and not (given % 1).any()
    if may_be_tens and (given % 10).any() and np.ptp(given) and not (coded or table.units_of(name)):
        raise InputError(
            f"{table.path}: no direction in {name!r} is over 36, so they may be tens of degrees. ",
            *("Give ", Setting("direction_as", "tens"), " or ", Setting("direction_as", "from")),
            setting="direction_as",
        )
    if len(np.unique(values[signed := (values >= -180) & (values < 0)])) > 3:
        return np.where(signed, values + 360, values)  # fewer would be markers, such as -9
    return values


def as_wmo_codes(degrees: Array, words: pd.Series) -> Array:
    """From the numbers and the words, with north as 360 and 0 for a calm or a variable wind.

    A 0 is north, unless the table has whole degrees and 360 among them.
    """
    if not (degrees == 360).any() or (degrees % 1 > 0).any():
        degrees = np.where(degrees == 0, 360, degrees)
    points = compass_points(words).replace(0, 360).to_numpy(float)
    aimless = words.str.lower().isin(AIMLESS_WORDS).to_numpy() | (degrees == VARIABLE_CODE)
    return np.where(aimless, 0, np.where(np.isnan(points), degrees, points))


def borrowed(degrees: Array, lacking: np.ndarray, slices: np.ndarray, positions: Array) -> Array:
    """For the `lacking` reports, the mean direction of the nearest at that time; or NaN."""
    known = np.flatnonzero(np.isfinite(degrees))
    if not known.size:
        return np.full(lacking.sum(), np.nan)
    # As one more axis, time keeps the reports of other times farther than any place.
    points = np.column_stack([positions, slices * 4 * (np.ptp(positions, axis=0).max() or 1)])
    around = known[nearest(points[known], points[lacking], NEIGHBOURS)[1]]
    same_time = slices[around] == slices[lacking, None]
    vectors = components(same_time.ravel().astype(float), degrees[around].ravel())
    east, north = vectors.reshape(*around.shape, 2).sum(axis=1).T
    return np.where(same_time.any(axis=1), direction_of(east, north), np.nan)
