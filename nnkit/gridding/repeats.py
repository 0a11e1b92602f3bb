"""Judges reports that share a place and a time, by what the neighbours report."""

import numpy as np
import pandas as pd

from nnkit.gridding.geometry import nearest
from nnkit.numerics.types import Array, Indices

NEIGHBOURS = 6
SAMPLED_SITES = 2000  # enough to tell how much neighbours usually differ
TOLERANCE = 6.0  # times the median difference from the neighbours: about four deviations
MISPLACED_SHARE, MISPLACED_REPORTS = 0.2, 3


def outvoted(slices: Indices, sites: Indices, values: Array, positions: Array) -> np.ndarray:
    """Which reports disagree with another at their site that suits the neighbours better."""
    wrong = np.zeros(len(sites), dtype=bool)
    keys = slices * len(positions) + sites
    if (shared := pd.Index(keys).duplicated(keep=False)).any():
        differ = pd.DataFrame(values[shared]).groupby(keys[shared]).transform("nunique") > 1
        shared[shared] = differ.any(axis=1)
        rows_at = pd.Series(slices).groupby(slices).indices
        for number in np.unique(slices[shared]):
            rows = rows_at[number]
            wrong[rows[shared[rows]]] = _judge(sites[rows], values[rows], shared[rows], positions)
    return wrong


def _judge(sites: Indices, values: Array, disputed: np.ndarray, positions: Array) -> np.ndarray:
    witnesses, first = np.unique(sites[~disputed], return_index=True)
    if len(witnesses) < 3:
        return np.zeros(disputed.sum(), dtype=bool)
    places, testimony = positions[witnesses], values[~disputed][first]
    sample = slice(None, None, -(-len(places) // SAMPLED_SITES))
    around = nearest(places, places[sample], NEIGHBOURS + 1)[1][:, 1:]
    usual = np.median(_size(testimony[sample] - np.median(testimony[around], axis=1)))

    sites, values = sites[disputed], values[disputed]
    expected = np.median(testimony[nearest(places, positions[sites], NEIGHBOURS)[1]], axis=1)
    order = np.lexsort((*values.T, _size(values - expected), sites))
    best = order[np.searchsorted(sites[order], sites)]
    # Where most neighbours agree exactly, as on a dry day, they say nothing about wet gauges.
    return _size(values - values[best]) > TOLERANCE * (usual or np.ptp(testimony) or np.inf)


def _size(differences: Array) -> Array:
    return np.linalg.norm(differences, axis=1)


def misplaced(reports: pd.DataFrame, wrong: np.ndarray) -> pd.MultiIndex:
    """(site, station) of those that are often outvoted, and far more so than a station beside."""
    tally = reports.assign(wrong=wrong).groupby(["site", "station"])["wrong"]
    losses = tally.sum()
    rivals = losses.groupby(level=0)
    habitual = (losses >= MISPLACED_REPORTS) & (tally.mean() > MISPLACED_SHARE)
    return losses.index[habitual & (losses > 10 * rivals.transform("min"))]
