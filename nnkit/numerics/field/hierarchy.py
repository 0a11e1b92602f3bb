"""Samples in farthest-point order, and neighbours among them at one scale or at all."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from nnkit.numerics.spatial.ordering import farthest_order, spatial_order
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext.boxes import BoxTree
from nnkit_ext.prominent import search

BLOCK = 4096  # queries
IN_TURN = 64  # samples, at least, whose rows are in the order of their gaps


class Neighbours(NamedTuple):
    """Rows of samples and their scores, as (queries, count), lowest first; -1 and inf pad them."""

    rows: Indices
    scores: Array

    def take(self, queries: Indices) -> "Neighbours":
        return Neighbours(self.rows[queries], self.scores[queries])

    def inner(self) -> tuple[Indices, Array]:
        """All but the last, and their scores as shares of its score. Padding has a share of 1.

        Whatever vanishes at a share of 1 varies continuously with the query.
        """
        shares = np.minimum(self.scores[:, :-1] / self.scores[:, -1:].clip(1e-280, 1e280), 1)
        return np.ascontiguousarray(self.rows[:, :-1]), shares


def as_matrix(weights: Array, rows: Indices, size: int) -> csr_array:
    """The matrix that takes these weighted sums over `size` samples. Padding must weigh nothing."""
    index = np.int32 if weights.size < 2**31 else np.intp
    starts = np.arange(0, weights.size + 1, weights.shape[1], dtype=index)
    columns = np.maximum(rows, 0, dtype=index, casting="unsafe")
    return csr_array((weights.ravel(), columns.ravel(), starts), (len(rows), size))


class Hierarchy:
    """Distinct points, each as far as can be from the earlier ones: those with a wider `gap`.

    The first half of the rows are the earlier half, and so on. Within such a part, rows are in
    spatial order, so that neighbours share their searches and the cache.
    """

    def __init__(self, points: Array, gaps: Array) -> None:
        self.points, self.gaps, self.size = points, gaps, len(points)

    @classmethod
    def of(cls, points: Array) -> tuple[Self, Indices]:
        """The hierarchy, and the rows of `points` in its order."""
        nearby = spatial_order(points)
        rows, gaps = farthest_order(points[nearby])
        # Gaps fall strictly, so that a gap tells a point's place in the order.
        gaps = np.maximum(gaps, 1e-100) if len(rows) > 1 else np.ones(1)
        gaps = np.minimum.accumulate(gaps) * (1 - 1e-13 * np.arange(len(rows)))
        stop = len(rows)
        while (start := stop // 2) >= IN_TURN:
            by_place = np.argsort(rows[start:stop])
            for part in rows[start:stop], gaps[start:stop]:
                part[:] = part[by_place]
            stop = start
        return cls(points[nearby[rows]], gaps), nearby[rows]

    @property
    def in_turn(self) -> Indices:
        """The rows, from the earliest."""
        return np.argsort(-self.gaps)

    def first(self, count: int) -> "Hierarchy":
        """They are the earliest if `count` is under IN_TURN, or the size halved so many times."""
        return self if count >= self.size else Hierarchy(self.points[:count], self.gaps[:count])

    def earlier(self, rows: Indices | slice, count: int) -> Neighbours:
        """For each of these samples, the nearest of those before it, by squared distance."""
        points = self.points[rows]
        return self._search(points, points, count, False, self.gaps[rows], -1.0)

    def nearest(
        self, queries: Array, count: int, beyond: Array | float | None = None
    ) -> Neighbours:
        """By squared distance. With `beyond`, only the samples that are farther than that."""
        return self._search(queries, queries, count, False, 0.0, _clearance(beyond))

    def around(self, queries: Array, count: int, beyond: Array | float | None = None) -> Neighbours:
        """By squared distance over gap: mostly the nearest samples, but some of every scale.

        So a point beside a ship's track or a city sees the other side of the gap too.
        """
        return self._search(queries, queries, count, True, 0.0, _clearance(beyond))

    def around_boxes(self, low: Array, high: Array, count: int) -> Neighbours:
        """The same, from the nearest point of each box."""
        return self._search(low, high, count, True, 0.0, -1.0)

    def _search(
        self,
        low: Array,
        high: Array,
        count: int,
        weighted: bool,
        least: Array | float,
        clear: Array | float,
    ) -> Neighbours:
        (tree, labels), size = self.tree, len(low)
        leasts, clears = np.broadcast_to(least, size), np.broadcast_to(clear, size)
        rows, scores = np.empty((size, count), np.intp), np.empty((size, count))

        def block(start: int, stop: int) -> None:
            part = slice(start, stop)
            wanted = low[part], high[part], leasts[part], clears[part]
            search(tree, labels, weighted, *wanted, scores[part], rows[part])

        map_blocks(block, size, BLOCK)
        return Neighbours(rows, scores)

    @cached_property
    def tree(self) -> tuple[BoxTree, Indices]:
        """And its points' rows. Each eightfold generation has branches of its own."""
        edges = [8**power for power in range(2, 10) if 8**power < self.size]
        generations = np.split(self.in_turn, edges)
        labels = np.concatenate([rows[spatial_order(self.points[rows])] for rows in generations])
        return BoxTree(self.points[labels], self.gaps[labels]), labels


def _clearance(beyond: Array | float | None) -> Array | float:
    return -1.0 if beyond is None else beyond**2
