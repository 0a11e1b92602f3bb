"""Samples in farthest-point order, and neighbours among them at one scale or at all."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from nnkit.numerics.spatial.ordering import FarthestPoints, spatial_order
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext.boxes import BoxTree
from nnkit_ext.prominent import Search

BLOCK = 4096  # queries


class Neighbours(NamedTuple):
    """Rows of samples and their scores, as (queries, count), lowest first; -1 and inf pad them."""

    rows: Indices
    scores: Array

    def inner(self) -> tuple[Indices, Array]:
        """All but the last, and their scores as shares of its score. Padding has a share of 1.

        Whatever vanishes at a share of 1 varies continuously with the query.
        """
        shares = np.minimum(self.scores[:, :-1] / self.scores[:, -1:].clip(1e-280, 1e280), 1)
        return np.ascontiguousarray(self.rows[:, :-1]), shares


def as_matrix(weights: Array, rows: Indices, size: int) -> csr_array:
    """The matrix that takes these weighted sums over `size` samples. Padding must weigh nothing."""
    starts = np.arange(0, weights.size + 1, weights.shape[1])
    return csr_array((weights.ravel(), np.maximum(rows, 0).ravel(), starts), (len(rows), size))


class Hierarchy:
    """Distinct points, each as far as can be from the earlier ones: those with a wider `gap`."""

    def __init__(self, points: Array, gaps: Array) -> None:
        self.points, self.gaps, self.size = points, gaps, len(points)

    @classmethod
    def of(cls, points: Array) -> tuple[Self, Indices]:
        """The hierarchy, and the rows of `points` in its order."""
        rows = spatial_order(points)
        sampler = FarthestPoints(points[rows])
        rows, after = rows[sampler.first(len(rows))], sampler.gaps(len(rows))
        gaps = np.append(2 * after[0], after[:-1]) if len(rows) > 1 else np.ones(1)
        # Gaps fall strictly, so that a gap tells a point's place in the order.
        gaps = np.minimum.accumulate(np.maximum(gaps, 1e-100)) * (1 - 1e-13 * np.arange(len(rows)))
        return cls(points[rows], gaps), rows

    def first(self, count: int) -> "Hierarchy":
        return self if count >= self.size else Hierarchy(self.points[:count], self.gaps[:count])

    def earlier(self, rows: Indices | slice, count: int) -> Neighbours:
        """For each of these samples, the nearest of those before it, by squared distance."""
        return self._search(self.points[rows], count, False, self.gaps[rows], -1.0)

    def nearest(
        self, queries: Array, count: int, beyond: Array | float | None = None
    ) -> Neighbours:
        """By squared distance. With `beyond`, only the samples that are farther than that."""
        return self._search(queries, count, False, 0.0, -1.0 if beyond is None else beyond**2)

    def around(self, queries: Array, count: int, beyond: Array | float | None = None) -> Neighbours:
        """By squared distance over gap: mostly the nearest samples, but some of every scale.

        So a point beside a ship's track or a city sees the other side of the gap too.
        """
        return self._search(queries, count, True, 0.0, -1.0 if beyond is None else beyond**2)

    def _search(
        self, queries: Array, count: int, weighted: bool, least: Array | float, clear: Array | float
    ) -> Neighbours:
        (tree, labels), size = self._tree, len(queries)
        queries = np.ascontiguousarray(queries)
        leasts, clears = np.broadcast_to(least, size), np.broadcast_to(clear, size)
        rows, scores = np.empty((size, count), np.intp), np.empty((size, count))

        def search(start: int, stop: int) -> None:
            part = slice(start, stop)
            wanted = queries[part], leasts[part], clears[part]
            Search(tree, count, weighted).run(*wanted, labels, scores[part], rows[part])

        map_blocks(search, size, BLOCK)
        return Neighbours(rows, scores)

    @cached_property
    def _tree(self) -> tuple[BoxTree, Indices]:
        """Each eightfold generation has branches of its own, in which gaps are alike."""
        edges = [8**power for power in range(2, 10) if 8**power < self.size]
        generations = np.split(np.argsort(-self.gaps, kind="stable"), edges)
        labels = np.concatenate([rows[spatial_order(self.points[rows])] for rows in generations])
        return BoxTree(self.points[labels], self.gaps[labels]), labels
