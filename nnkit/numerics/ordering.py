"""Orders of points: nearby ones together, or each as far as can be from those before it."""

import numpy as np

from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext.boxes import Sampler, arrange

PART = 1 << 14  # rows that one thread arranges in one go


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
    """Takes points one by one, each the farthest (to 0.01%) from those taken, from the middle on.

    X must be in spatial order. `nearest` holds, for each point, the nearest one taken so far.
    """

    def __init__(self, X: Array) -> None:
        self.nearest = np.zeros(len(X), np.intp)
        self._sampler = Sampler(X, self.nearest)
        self._taken, self._gaps = np.empty(len(X), np.intp), np.empty(len(X))
        self.count = 1
        # Slightly off centre, so that symmetry makes no ties.
        middle = [0.5123 * column.min() + 0.4877 * column.max() for column in X.T]
        offsets = X - middle
        self._sampler.take(
            self._taken[:1], self._gaps, int(np.einsum("ij,ij->i", offsets, offsets).argmin())
        )

    def first(self, count: int) -> Indices:
        """The first `count` rows, sampling further if need be."""
        count = min(count, len(self._taken))
        few_axes = self._sampler.dims <= 3
        while self.count < count:  # in steps, for Ctrl-C
            step = min(self.count, 1 << 16) if few_axes else 1 + (1 << 24) // len(self._taken)
            stop = min(count, self.count + step)
            self._sampler.take(self._taken[self.count : stop], self._gaps[self.count :])
            self.count = stop
        return self._taken[:count]

    def gaps(self, count: int) -> Array:
        """After each of the first `count`, the longest distance from a point to those taken."""
        return self._gaps[: len(self.first(count))]


def farthest_points(X: Array, count: int) -> Indices:
    """The rows of `count` well-spread points. Every prefix is well spread too."""
    rows = spatial_order(X)
    return rows[FarthestPoints(X[rows]).first(count)]
