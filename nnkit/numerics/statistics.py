"""Small statistics that several parts of nnkit share."""

from math import isqrt
from typing import Any

import numpy as np

from nnkit.numerics.types import Array, Indices

__all__ = ["ceil_div", "column_ends", "deal", "evenly", "r_squared", "random_folds"]


def r_squared(observed: Array, predicted: Array, weights: Any = None) -> Array:
    """The coefficient of determination of each column; NaN for one that is constant."""
    error = np.average((observed - predicted) ** 2, 0, weights)
    spread = np.average((observed - np.average(observed, 0, weights)) ** 2, 0, weights)
    varies = (np.ptp(observed, axis=0) > 0) & (spread > 0)
    return 1 - error / np.where(varies, spread, np.nan)


def column_ends(table: Array) -> Array:
    """(2, columns): each column's least value, and its greatest."""
    # NumPy reduces short rows slowly, so many are first joined into one.
    joined, columns = isqrt(len(table)), table.shape[1]
    wide = table[: joined**2].reshape(joined, joined * columns)
    ends = np.reshape([wide.min(axis=0), wide.max(axis=0)], (2 * joined, columns))
    rest = np.vstack([ends, table[joined**2 :]])
    return np.array([rest.min(axis=0), rest.max(axis=0)])


def deal(order: Indices, folds: int) -> Indices:
    """Each row's fold, when the rows are dealt out in this order like cards."""
    return np.argsort(order) % folds


def random_folds(rows: int, folds: int, seed: int = 0) -> Indices:
    """Each row's fold, at random. The folds' sizes differ by one at most."""
    return np.random.default_rng(seed).permutation(rows) % folds


def ceil_div(count: int, parts: int) -> int:
    """The quotient, rounded up."""
    return (count + parts - 1) // parts


def evenly(rows: int, most: int) -> slice:
    """Every nth of the rows, so that at most `most` remain."""
    return slice(None, None, max(ceil_div(rows, most), 1))
