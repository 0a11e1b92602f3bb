"""Tells the numbers that stand for a missing value from readings that only look like them.

Both kinds are set apart from the other values. But a marker falls at random among ordinary
neighbours, while a reading at the end of its scale, as in fog, covers whole areas.
"""

import numpy as np
import pandas as pd

from nnkit.gridding.kinds import Kind
from nnkit.gridding.space import nearest
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array
from nnkit.tables.markers import OFTEN, undeclared_markers

REMOTE = 8.0  # interquartile ranges of empty scale, which set a repeated value apart
SCALE_END = 20.0  # ranges of the other values, beyond which no scale ends
FEWEST = 5  # fewer values show neither a spread nor a pattern
NEIGHBOURS = 3  # so few that a small patch of fog counts
BEYOND_CHANCE = 0.25  # Cohen's kappa between neighbours: 0 at random, 1 for one solid area
SAMPLED_TIMES = 200


def find_markers(values: Array, kind: Kind, rows: pd.DataFrame, positions: Array) -> np.ndarray:
    """Which values are markers. `rows` has each one's `site`, `slice` and whether it is `trusted`.

    A number that only its repetition gives away is left to a trusted station.
    """
    repeated = _remote_repeats(values, rows["site"].to_numpy())
    if kind.skewed or kind.vector:  # dry or calm, wherever it falls
        repeated = repeated[repeated != 0]
    usual = undeclared_markers(values)
    found = usual | undeclared_markers(values, repeated)
    if not found.any():
        return found
    others = np.unique(values[~found & np.isfinite(values)])
    for value in np.unique(values[found]) if others.size else ():
        same = values == value
        # Of the usual markers, only a row of nines can top a scale.
        allowed = not usual[same].any() or (kind.saturates and value > others[-1] >= others[0] >= 0)
        if allowed and _may_end_scale(value, others):
            known = same | (~found & np.isfinite(values))
            found[same] = not _covers_areas(same[known], rows[known], positions)
    return found & (usual | ~rows["trusted"].to_numpy())


def _remote_repeats(values: Array, sites: np.ndarray) -> Array:
    """The values that several sites share exactly, with no ordinary one anywhere near."""
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < FEWEST:
        return np.empty(0)
    low, high = distinct[np.round((len(distinct) - 1) * np.array([0.25, 0.75])).astype(int)]
    margin = REMOTE * (high - low)
    outer = (values < low - margin) | (values > high + margin)
    if outer.sum() < OFTEN:
        return np.empty(0)
    counts = pd.Series(sites[outer]).groupby(values[outer]).nunique()
    shared = counts.index[counts >= OFTEN].to_numpy(float)
    others = np.setdiff1d(distinct, shared)
    return np.array([value for value in shared if np.abs(others - value).min() > margin])


def _may_end_scale(value: float, others: Array) -> bool:
    span = np.ptp(others) if len(others) >= FEWEST else np.abs(others).max()
    return value == 0 or np.abs(others - value).min() <= SCALE_END * span


def _covers_areas(same: np.ndarray, rows: pd.DataFrame, positions: Array) -> bool:
    """Whether most neighbours of the `same` reports share their value, and not by chance."""
    slices, sites = rows["slice"].to_numpy(), rows["site"].to_numpy()
    rows_at, times = pd.Series(slices).groupby(slices).indices, np.unique(slices[same])
    alike = []
    for time in times[evenly(len(times), SAMPLED_TIMES)]:
        now = rows_at[time]
        shares = pd.Series(same[now]).groupby(sites[now]).mean()
        places, share = positions[shares.index], shares.to_numpy()
        around = nearest(places, places[share > 0], NEIGHBOURS + 1)[1][:, 1:]
        alike.append((share > 0)[around].ravel())
    pairs, chance = np.concatenate(alike), same.mean()
    if not pairs.size or pairs.mean() <= 0.5:
        return False
    return (~same).sum() < 2 * FEWEST or pairs.mean() - chance > BEYOND_CHANCE * (1 - chance)
