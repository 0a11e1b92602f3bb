"""Distinct points with an index: the widths of their units, those units' values, and subsets."""

import math
from functools import cached_property
from itertools import pairwise

import numpy as np

from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.ordering import FarthestPoints, spatial_order
from nnkit.numerics.spatial.sites import pooled
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext.boxes import BoxTree
from nnkit_ext.sweeps import Columns
from nnkit_ext.vicinity import Vicinity

ColumnBlocks = list[tuple[slice, Columns]]  # blocks of columns, each with the units that it holds

BLOCK_WORK = 1 << 18  # pairs of points, roughly, between chances for Ctrl-C
SMALLEST_LEVEL = 4
SPACING_FOLLOWED_UP_TO = 1 << 14  # nodes
ABRUPT = 1.25  # times the usual fall in spacing from one level to the next
PATCHES, PATCH = 8, 512


class NodeSet:
    """Distinct points in spatial order, with the geometry that levels on them need."""

    def __init__(self, points: Array) -> None:
        self.points = points
        self.size, self.dims = points.shape
        self._neighbors = min(self.size, 32 << min(self.dims, 30))

    def widths(self, q: float, exact: bool = False) -> Array:
        """For each node, the widest unit whose sum over the other nodes is at most q.

        This is phase 1 of Huan, Hien and Huynh (2007). Where `exact`, the bound is guaranteed and
        met to 0.02%; otherwise it holds roughly.
        """
        if self.size == 1:
            return np.ones(1)
        if exact:  # leaves room for all the nodes beyond the span
            slack, span, q = 1e-4, math.sqrt(math.log(1e4 * self.size / q)), q * (1 - 1e-4)
        else:
            slack, span, q = 0.03, math.sqrt(4 + self.dims / 2), min(q, 0.7 * (self.size - 1))
        widths, tree = np.empty(self.size), self._tree

        def search(start: int, stop: int) -> None:
            Vicinity(tree, self.points).search_widths(start, q, slack, span, widths[start:stop])

        map_blocks(search, self.size, _block(self._neighbors))
        return widths

    def columns(
        self, centers: Array, widths: Array, span: float, most: int | None = None
    ) -> ColumnBlocks:
        """The values of these units at the nodes within `span` widths: at most `most` for each."""
        tree = self._tree

        def build(start: int, stop: int) -> tuple[slice, Columns]:
            near, units = Vicinity(tree, self.points), slice(start, stop)
            return units, Columns(near, centers[units], widths[units], span, most or self.size)

        reached = min(self.size, self._neighbors * max(self.size // len(centers), 1))
        return map_blocks(build, len(centers), _block(reached))

    def level_sizes(
        self, most: int | None = None, doublings: int = 1, share: float = 0.5
    ) -> list[int]:
        """Rising sizes, `doublings` apart up to half the nodes, then all: the `most` last."""
        sizes = [self.size >> halvings for halvings in range(1, 64, doublings)]
        sizes = [self.size] + [size for size in sizes if size >= SMALLEST_LEVEL]
        sizes = sorted(sizes + self._steps_between(sizes[::-1], doublings, share))
        return sizes[-most:] if most else sizes

    def _steps_between(self, sizes: list[int], doublings: int, share: float) -> list[int]:
        """Sizes, up to a share of the nodes, that bridge abrupt falls in their spacing."""
        count = min(int(share * self.size), SPACING_FOLLOWED_UP_TO)
        if count < SMALLEST_LEVEL:
            return []
        gaps, steps = self._sampler.gaps(count), []
        usual = max(2 ** (doublings / self.dimension), 1.4)
        for size, following in pairwise(sizes):
            while (
                size < count and gaps[size - 1] > ABRUPT * usual * gaps[min(following, count) - 1]
            ):
                size = int(np.searchsorted(-gaps, -gaps[size - 1] / usual)) + 1
                steps.append(size)
        return [size for size in steps if size not in sizes]

    def count_apart(self, distance: float, most: int) -> int:
        """How many well-spread nodes, up to `most`, lie farther apart than this."""
        return int(np.count_nonzero(self._sampler.gaps(most) > distance))

    def gap(self, count: int) -> float:
        """The longest distance from a node to the nearest of so many well-spread ones."""
        return float(self._sampler.gaps(count)[-1])

    def subset(self, size: int) -> Indices:
        """The rows of `size` well-spread nodes, in their own spatial order."""
        if size == self.size:
            return np.arange(size)
        rows = np.sort(self._sampler.first(size))
        return rows[spatial_order(self.points[rows])]

    def cells(self, rows: Indices) -> Indices:
        """For each node, the place of its nearest in `rows`, which `subset` gave."""
        place = np.empty(self.size, np.intp)
        place[rows] = np.arange(len(rows))
        return place[self._sampler.nearest(len(rows))]

    def binned(self, y: Array, weights: Array, bins: int) -> tuple["NodeSet", Array, Array]:
        """The centroid, mean value and total weight of the nodes nearest to each of a subset."""
        if bins == self.size:
            return self, y, weights
        rows = self.subset(bins)
        cells, centers = self.cells(rows), self.points[rows]
        means, totals = pooled(np.column_stack([self.points - centers[cells], y]), weights, cells)
        return NodeSet(centers + means[:, :-1]), means[:, -1], totals

    def patches(self) -> Indices:
        """The rows of a few compact patches: a small sample that keeps the nodes' spacing."""
        if self.size <= PATCHES * PATCH:
            return np.arange(self.size)
        runs = (2 * np.arange(PATCHES) + 1) * (self.size // PATCH) // (2 * PATCHES)
        return (PATCH * runs[:, None] + np.arange(PATCH)).ravel()

    @cached_property
    def dimension(self) -> float:
        """The dimension of the set that the nodes lie on: 2 for a sphere, 1 for a ship's track."""
        if self.size < 30 or self.dims == 1:
            return min(self.dims, 10)
        sample = self.points[self.patches()]
        distances, _ = NeighborIndex(sample).query(sample[:: len(sample) // 256 + 1], 25)
        growth = np.median(np.log(distances[:, 24] / distances[:, 6]))
        return float(np.clip(math.log(4) / max(growth, 1e-3), 1, self.dims))

    @property
    def least_size_for_roughness(self) -> float:
        """Levels below this size are too coarse to tell smooth data from rough."""
        return 12 * 2**self.dimension

    @cached_property
    def _sampler(self) -> FarthestPoints:
        return FarthestPoints(self.points)

    @cached_property
    def _tree(self) -> BoxTree:
        return BoxTree(self.points, np.broadcast_to(0.0, self.size))


def _block(neighbors: int) -> int:
    return 8 * max(BLOCK_WORK // neighbors // 8, 1)
