"""Evaluating a sum of Gaussian units, each cut off where it becomes negligible."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.spatial.ordering import spatial_order
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext.gaussian import TILE_SIDE, Units

FLOOR = 0.02  # terms below this share of the tolerance are cut off
BLOCK_WORK = 1 << 23  # terms, roughly, between chances for Ctrl-C
FEW_POINTS = 4
MANY_OUTPUTS, PRODUCT_TILE = 32, 4 * TILE_SIDE
STRIP_LENGTH = 40 * TILE_SIDE


class GaussianLevel(NamedTuple):
    """Gaussian units: centres (units, dims), widths (units,) and weights (units, outputs)."""

    centers: Array
    widths: Array
    weights: Array

    def spread_over(self, outputs: list[int], count: int) -> "GaussianLevel":
        """The level with weights for `count` outputs: its own for these, and zero for the rest."""
        if outputs == list(range(count)):
            return self
        weights = np.zeros((len(self.widths), count))
        weights[:, outputs] = self.weights
        return self._replace(weights=weights)


class MultilevelFit(NamedTuple):
    """Fitted levels, from coarse to fine, and how their training went."""

    levels: list[GaussianLevel]
    residual: Array  # at the nodes
    history: list[float]  # the loss after each iteration
    converged: bool


def stack(levels: Sequence[GaussianLevel]) -> GaussianLevel:
    """The units of several levels, as one."""
    return GaussianLevel(*(np.concatenate(parts) for parts in zip(*levels, strict=True)))


def values_at(points: Array, levels: Sequence[GaussianLevel], floor: Array) -> Array:
    """The sum of these levels at points that are in spatial order."""
    if not levels:
        return np.zeros((len(points), len(floor)))
    return GaussianSum(levels[0] if len(levels) == 1 else stack(levels), floor)(
        points, in_order=True
    )


class GaussianSum:
    """A sum of Gaussian units, without the terms that are below `floor`.

    Unit k is weights[k] exp(-(|x - centers[k]| / widths[k])^2).
    `floor` has one value for each output. It is quickest with the units in spatial order.
    """

    def __init__(self, units: GaussianLevel, floor: Array) -> None:
        centers, widths, weights = units
        self.dims, self.outputs = centers.shape[1], weights.shape[1]
        #: A few of many outputs, and the sum of the units that serve only them.
        self._apart: tuple[Indices, GaussianSum] | None = None
        if self.outputs >= MANY_OUTPUTS and (found := _serving_few(weights)):
            rows, few = found
            own = GaussianLevel(centers[rows], widths[rows], weights[rows][:, few])
            self._apart = few, GaussianSum(own, floor[few])
            centers, widths, weights = (part[~rows] for part in units)
        heights = (np.abs(weights) / floor).max(axis=1)
        reaches = np.log(np.maximum(heights, 1)) * widths**2
        table = np.column_stack([-math.log2(math.e) / widths**2, reaches, centers, weights])
        table = np.ascontiguousarray(table if reaches.all() else table[reaches > 0])
        self.size = len(table)
        self._units = Units(table, self.dims) if self.size else None
        terms = min(self.size + 1, 300 << min(self.dims, 30))
        self._block = 64 * max(min(BLOCK_WORK // terms, 1 << 14) // 64, 1)

    @classmethod
    def to_tolerance(cls, units: GaussianLevel, tolerance: Array) -> Self:
        """The sum, cut off as it was when the units were fitted to this tolerance."""
        return cls(units, FLOOR * tolerance)

    def __call__(self, X: Array, in_order: bool = False) -> Array:
        """Values, as (points, outputs). `in_order` says that X is in spatial order already."""
        return self._completed(self._sums(X, self.outputs, in_order, slopes=False), X)

    def plus(self, base: Callable[[Array], Array], X: Array) -> Array:
        """The network plus `base(X)`, which it may ask for in tiles."""
        if self.outputs < MANY_OUTPUTS or len(X) <= FEW_POINTS:
            return self(X) + base(X)
        return self._completed(self._products(X, spatial_order(X), base), X)

    def gradient(self, X: Array) -> Array:
        slopes = self._sums(X, self.outputs * self.dims, in_order=False, slopes=True)
        return self._completed(slopes.reshape(len(X), self.outputs, self.dims), X)

    def _completed(self, sums: Array, X: Array) -> Array:
        """These values or slopes, with those of the units that stand apart."""
        if self._apart:
            few, network = self._apart
            sums[:, few] += network(X) if sums.ndim == 2 else network.gradient(X)
        return sums

    def _sums(self, X: Array, columns: int, in_order: bool, slopes: bool) -> Array:
        if X.shape[1] != self.dims:
            raise ValueError(f"points have {X.shape[1]} coordinates, and units {self.dims}")
        sums, units = np.zeros((len(X), columns)), self._units
        if units is None:
            return sums
        # Points share a tile, unless they are so few that it would span many fine units.
        together = self.dims > 3 or len(X) * 200 > self.size
        if len(X) <= FEW_POINTS:
            units.add(X, sums, False, slopes)
            return sums
        if self.outputs >= MANY_OUTPUTS and not slopes:
            return self._products(X, np.arange(len(X)) if in_order else spatial_order(X))
        rows = spatial_order(X) if together and not in_order else None

        def add(start: int, stop: int) -> None:
            block = slice(start, stop) if rows is None else rows[start:stop]
            part = np.zeros((stop - start, columns))
            units.add(X[block], part, together, slopes)
            sums[block] = part

        map_blocks(add, len(X), self._block)
        return sums

    def _products(
        self, X: Array, rows: Indices, base: Callable[[Array], Array] | None = None
    ) -> Array:
        """With many outputs, a tile of points is one matrix product over the units in reach."""
        sums = np.empty((len(X), self.outputs))

        def add(start: int, stop: int) -> None:
            points = X[rows[start:stop]]
            part = base(points) if base else np.zeros((len(points), self.outputs))
            if self._units is not None:
                self._units.add_many(points, part)
            sums[rows[start:stop]] = part

        with one_blas_thread():  # set once, and not by `base` in each tile
            map_blocks(add, len(X), PRODUCT_TILE)
        return sums

    def on_grid(self, axes: list[Array], base: Callable[[list[Array]], Array]) -> Array:
        """The network plus `base(axes)`, as (*shape, outputs). It asks for `base` in strips."""
        if len(axes) != self.dims:
            raise ValueError(f"the grid has {len(axes)} axes, and units {self.dims}")
        if self.dims == 1 or self.outputs >= MANY_OUTPUTS:
            points, values = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1), base(axes)
            return values + self(points.reshape(-1, self.dims)).reshape(values.shape)
        if (units := self._units) is None:
            return base(axes)
        values = np.empty((*map(len, axes), self.outputs))
        *leading, xs, ys = axes
        strips = list(
            product(
                np.ndindex(values.shape[:-3]),
                [slice(i, i + TILE_SIDE) for i in range(0, len(xs), TILE_SIDE)],
                [slice(j, j + STRIP_LENGTH) for j in range(0, len(ys), STRIP_LENGTH)],
            )
        )

        def add(start: int, _stop: int) -> None:
            plane, down, across = strips[start]
            corner = np.array([axis[i] for axis, i in zip(leading, plane, strict=True)], float)
            strip = values[plane][down, across]
            strip[:] = base([*corner[:, None], xs[down], ys[across]]).reshape(strip.shape)
            units.add_strip(corner, xs[down], ys[across], strip)

        map_blocks(add, len(strips), 1)
        return values


def _serving_few(weights: Array) -> tuple[np.ndarray, Indices] | None:
    """Marks the units that were fitted to a few outputs alone, if many were; and those outputs."""
    used = weights != 0
    counts = np.count_nonzero(used, axis=1)
    lone = counts < MANY_OUTPUTS
    few = np.flatnonzero(4 * used[lone].sum(axis=0) > np.count_nonzero(lone))
    rows = np.count_nonzero(used[:, few], axis=1) == counts
    return (rows, few) if 0 < len(few) < MANY_OUTPUTS and rows.mean() > 0.1 else None
