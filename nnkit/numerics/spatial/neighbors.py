"""Nearest-neighbour search in any dimension, with a k-d tree (Bentley, 1975)."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from nnkit.errors import InputError
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext.neighbors import Sink, Table, Tree, claim_cells

SUBTREE_POINTS = 1 << 15  # one thread builds a subtree of this size in one go
BLOCK_WORK = 1 << 29  # roughly, arithmetic operations between chances for Ctrl-C
LARGEST_BLOCK = 1 << 16
CLAIMED_GAPS = 1.2  # of the mean gap between points: 99% of cells have a random point so near
CLAIMED_CELLS = 1 << 19  # in a block


class NeighborIndex:
    """A k-d tree over (points, dimensions) finite coordinates, for Euclidean distance.

    Where distances agree to about nine digits, which point counts as the nearer is arbitrary, but
    fixed by `points` alone: it depends on neither the other queries nor the thread count.
    """

    def __init__(self, points: Array) -> None:
        points = np.ascontiguousarray(points, dtype=np.float64)
        if points.ndim != 2 or not points.size or not np.isfinite(points).all():
            raise InputError("a neighbour search needs a non-empty table of finite coordinates")
        self.size, self.dims = points.shape
        depth = _halvings(self.size, 16 if self.dims <= 4 else 32 if self.dims <= 12 else 128)
        self._points, self._tree = points, Tree(points, depth)
        top = min(_halvings(self.size, SUBTREE_POINTS), depth)
        for level in range(top + 1):
            map_blocks(partial(self._split, level, depth if level == top else level), 2**level, 1)

    def query(self, queries: Array, k: int, radius: float = math.inf) -> tuple[Array, Indices]:
        """The distances and rows of the k nearest points, as (queries, k), nearest first.

        Places that no point within `radius` can fill hold distance inf and row -1.
        """
        return tabulate(partial(self.stream, queries, k, radius=radius), len(queries), k)

    def nearest_to_cells(self, x: Array, y: Array) -> tuple[Array, Indices]:
        """The distance and row of the nearest point, as (y, x), for a grid on the plane.

        Points claim the cells around them, which is quicker. Only the rest are searched for.
        """
        x, y = np.ascontiguousarray(x, np.float64), np.ascontiguousarray(y, np.float64)
        distances, rows = np.empty((len(y), len(x))), np.empty((len(y), len(x)), np.intp)
        even = _rises_evenly(x) and _rises_evenly(y)
        radius = CLAIMED_GAPS * math.sqrt(np.ptp(x) / self.size) * math.sqrt(np.ptp(y))

        def claim(start: int, stop: int) -> None:
            block = slice(start, stop)
            claim_cells(self._points, x, y[block], radius, distances[block], rows[block])

        if even:
            map_blocks(claim, len(y), ceil_div(CLAIMED_CELLS, len(x)))
        else:
            rows[:] = -1
        i, j = np.divmod(np.flatnonzero(rows < 0), len(x))
        found = self.query(np.column_stack([x[j], y[i]]), 1)
        distances[i, j], rows[i, j] = (part[:, 0] for part in found)
        return distances, rows

    def query_boxes(self, lower: Array, upper: Array, k: int) -> tuple[Array, Indices]:
        """Like `query`, for boxes with these corners. A point inside is at distance 0."""
        return tabulate(partial(self.stream, lower, k, upper=upper), len(lower), k)

    def stream(
        self,
        queries: Array,
        k: int,
        sink: Callable[[slice], Sink],
        work: int = 0,
        upper: Array | None = None,
        radius: float = math.inf,
    ) -> None:
        """Pass the neighbours of each block of queries to the compiled `sink(block)`.

        `work` is roughly how many operations the sink spends on a query.
        """
        queries = self._checked(queries)
        if upper is not None and (upper := self._checked(upper)).shape != queries.shape:
            raise InputError("boxes need as many upper corners as lower ones")

        def search(start: int, stop: int) -> None:
            block = slice(start, stop)
            corners = None if upper is None else upper[block]
            self._tree.search(queries[block], corners, radius, sink(block))

        map_blocks(search, len(queries), self._block_size(len(queries), k, work))

    def _checked(self, queries: Array) -> Array:
        queries = np.ascontiguousarray(queries, dtype=np.float64)
        if queries.ndim != 2 or queries.shape[1] != self.dims:
            raise InputError(f"queries must have {self.dims} columns, not shape {queries.shape}")
        return queries

    def _block_size(self, queries: int, k: int, work: int) -> int:
        """Large blocks put nearby queries together; several let threads share the work."""
        visited = min(self.size, (k + 8) << min(self.dims, 40))
        work += visited * self.dims + 4 * k * k
        longest = min(max(BLOCK_WORK // work, 8), LARGEST_BLOCK)
        return min(longest, max(ceil_div(queries, 8), longest // 32, 32))

    def _split(self, level: int, last_level: int, start: int, _stop: int) -> None:
        self._tree.split(2**level + start, level, last_level)


def tabulate(
    stream: Callable[[Callable[[slice], Sink]], None], count: int, k: int
) -> tuple[Array, Indices]:
    """The distances and rows, as (count, k), that a search streams."""
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}")
    distances, rows = np.empty((count, k)), np.empty((count, k), np.intp)
    stream(lambda block: Table(distances[block], rows[block]))
    return distances, rows


def _rises_evenly(axis: Array) -> bool:
    even, step = np.linspace(axis[0], axis[-1], len(axis), retstep=True)
    return bool(np.abs(axis - even).max() < step / 1000)


def _halvings(size: int, most: int) -> int:
    """How often to halve `size` to reach `most` or less."""
    return ((size - 1) // most).bit_length()
