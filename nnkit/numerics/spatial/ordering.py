"""Orders of points: nearby ones together, or each as far as can be from those before it."""

import numpy as np

from nnkit.numerics.statistics import column_ends
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext.boxes import Sampler, arrange

PART = 1 << 14  # rows that one thread arranges in one go
SHARED = 32  # one point in so many is taken in view of all the others


def spatial_order(X: Array) -> Indices:
    """Rows in k-d tree order, so that each run of 8, 64, 512, ... is compact."""
    X, rows = np.ascontiguousarray(X), np.arange(len(X))

    def split(start: int, _stop: int) -> list[Indices]:
        part = parts[start]
        large = len(part) > PART
        cut = arrange(X, part, large)
        return [part[:cut], part[cut:]] if large else []

    parts = [rows] if len(X) else []
    while parts:
        parts = [half for halves in map_blocks(split, len(parts), 1) for half in halves]
    return rows


class FarthestPoints:
    """Farthest-point sampling (Gonzalez, 1985), from the middle of X, which is in spatial order.

    Each point is the farthest, to 0.01%, from those before it. They are found as they are needed,
    and no answer depends on what was asked before.
    """

    def __init__(self, X: Array) -> None:
        self._X = X
        self._restart()

    def _restart(self) -> None:
        X = self._X
        self._nearest = np.zeros(len(X), np.intp)
        self._sampler = Sampler(X, self._nearest)
        self._taken, self._gaps = np.empty(len(X), np.intp), np.empty(len(X))
        self._count = 1
        low, high = column_ends(X)
        # Slightly off centre, so that symmetry makes no ties.
        middle = 0.5123 * low + 0.4877 * high
        offsets = X - middle
        self._sampler.take(
            self._taken[:1], self._gaps, int(np.einsum("ij,ij->i", offsets, offsets).argmin())
        )

    def first(self, count: int) -> Indices:
        """The first `count` rows, sampling further if need be."""
        count = min(count, len(self._taken))
        few_axes = self._sampler.dims <= 3
        while self._count < count:  # in steps, for Ctrl-C
            step = min(self._count, 1 << 16) if few_axes else 1 + (1 << 24) // len(self._taken)
            stop = min(count, self._count + step)
            self._sampler.take(self._taken[self._count : stop], self._gaps[self._count :])
            self._count = stop
        return self._taken[:count]

    def nearest(self, count: int) -> Indices:
        """For each point, the row of its nearest among the first `count`."""
        if self._count > count:  # the sampler knows the nearest only among all that it has taken
            self._restart()
        self.first(count)
        return self._nearest.copy()

    def gaps(self, count: int) -> Array:
        """After each of the first `count`, the longest distance from a point to those taken."""
        return self._gaps[: len(self.first(count))]


def farthest_order(X: Array) -> tuple[Indices, Array]:
    """All the rows of X, which is in spatial order, and each one's distance from those before it.

    Once the first few are taken, each part of a large X is ordered by itself.
    """
    sampler = FarthestPoints(X)
    count = len(X) if len(X) <= 2 * PART else len(X) // SHARED
    taken, after = sampler.first(count), sampler.gaps(count)
    gaps = np.empty(len(X))
    gaps[taken] = np.append(2 * after[0], after[:-1])
    if count == len(X):
        return taken, gaps[taken]
    nearest = sampler.nearest(count)

    def finish(start: int, stop: int) -> None:
        offsets = X[start:stop] - X[nearest[start:stop]]
        reaches = np.sqrt(np.einsum("ij,ij->i", offsets, offsets)).clip(max=after[-1])
        reaches[nearest[start:stop] == np.arange(start, stop)] = -1
        rows, left = np.empty(np.sum(reaches >= 0), np.intp), np.empty(stop - start + 1)
        Sampler(X[start:stop], np.empty(stop - start, np.intp), reaches).take(rows, left[1:])
        left[0] = reaches.max()
        gaps[start + rows] = left[: len(rows)]

    map_blocks(finish, len(X), 2 * PART)
    rows = np.argsort(-gaps)
    return rows, gaps[rows]


def farthest_points(X: Array, count: int) -> Indices:
    """The rows of `count` points, by farthest-point sampling. Every prefix is well spread too."""
    rows = spatial_order(X)
    return rows[FarthestPoints(X[rows]).first(count)]
