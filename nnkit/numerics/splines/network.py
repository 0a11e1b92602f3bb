"""An exact interpolant: small splines in overlapping boxes, blended by a partition of unity.

Each spline passes through every node in its box, so the blend does too. Its other nodes are of
every scale, so that beside a gap or an edge it behaves as one spline through all of them would.
"""

import math
from functools import cached_property

import numpy as np

from nnkit.numerics.field.hierarchy import Hierarchy
from nnkit.numerics.local.boxes import MAP_DIMS, OverlappingBoxes, RowRuns
from nnkit.numerics.spatial.sites import distinct_sites
from nnkit.numerics.splines.choice import (
    NODES_PER_TERM,
    KernelChoice,
    SplinePatches,
    spread_of,
    trend_recipe,
)
from nnkit.numerics.splines.dense import DenseSpline, SplineForm
from nnkit.numerics.splines.hull import Hull
from nnkit.numerics.splines.members import spline_members
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext.splines import Blend

PATCH_SIZES = (32, 64, 128, 192, 256, 320)  # by dimension
IN_HULL = 0.75  # of those sizes, for a network that does not extend
FILL = 0.6  # of a patch's nodes, the most that may lie in its box
ONE_PATCH = 208  # nodes: so few are quicker in one patch
FAR_NODES = 4  # times a patch's
#: Between these distances from the nodes' box, in its own spacings, the far spline takes over.
NEAR, FAR = 0.3, 1.5
WIDEST_SPACING, APART = 0.12, 1e-5  # of the box's longest side
LEAST_WORK, MOST_WORK, LEAST_QUERIES, MOST_QUERIES = 1 << 23, 1 << 27, 1 << 13, 1 << 16  # a block's
MOST_VALUES = 1 << 22


class SplineNetwork:
    """Through (nodes, outputs) values, with a trend of at least this degree, which is 1 or more.

    Repeated points take their mean. Unless it `extends`, it is meant only for `within`.
    """

    def __init__(self, points: Array, values: Array, degree: int = 1, extends: bool = True) -> None:
        points, values, _, _ = distinct_sites(points, values, None)
        columns = points.T.copy()
        low, high = columns.min(axis=1), columns.max(axis=1)
        self._middle, self._extent = low / 2 + high / 2, (high - low).max() or 1.0
        self._half_sides = (high - low) / 2 / self._extent
        hierarchy, order = Hierarchy.of(self._scaled(points))
        self._points, self._values = hierarchy.points, values[order]
        self._degree, self._extends = degree, extends
        usual = PATCH_SIZES[min(len(low), len(PATCH_SIZES)) - 1]
        usual = usual if extends else int(IN_HULL * usual)
        self._size = max(usual, NODES_PER_TERM * math.comb(len(low) + degree, degree))
        self._far_spacing = min((FAR_NODES * self._size) ** (-1 / len(low)), WIDEST_SPACING)
        spread = hierarchy.in_turn[: FAR_NODES * self._size]
        self._far_rows = spread[hierarchy.gaps[spread] > APART]
        self._boxes, members = self._divide(hierarchy)
        self._spread = spread_of(self._values)
        self._patches = self._fit(members)

    def __call__(self, X: Array) -> Array:
        if not (shares := self._far_shares(Z := self._scaled(X))).any():
            return self._blend(X)
        reach, far = (
            np.add.outer([-self._extent, self._extent], self._middle),
            np.flatnonzero(shares),
        )
        out = self._blend(X.clip(*reach))
        out[far] += shares[far, None] * (self._far_spline(Z[far]) - out[far])
        return out

    def within(self, hull: Hull, X: Array, fill: Array) -> Array:
        """The values within the nodes' hull, and `fill` for each output elsewhere."""
        return self._blend(X, hull, fill)

    def _scaled(self, X: Array) -> Array:
        return np.ascontiguousarray((X - self._middle) * (1 / self._extent))

    def _divide(self, hierarchy: Hierarchy) -> tuple[OverlappingBoxes, Indices]:
        """The boxes, and the nodes of each from coarse to fine."""
        points, (count, dims) = self._points, self._points.shape
        margin = FAR * self._far_spacing * (self._extends and dims <= MAP_DIMS)
        bounds = (self._half_sides + margin) * [[-1], [1]]
        boxes = OverlappingBoxes.root(bounds)
        if count <= max(ONE_PATCH, 2 * self._size):
            return boxes, np.arange(count)[None]
        everything = RowRuns.everything(count)
        leaves = list(boxes.leaves(points, everything, int(FILL * self._size), bounds))
        return boxes, spline_members(hierarchy, boxes, leaves, self._size)

    def _fit(self, members: Indices) -> SplinePatches:
        values, size = self._values / self._spread, members.shape[1]

        (count, dims), outputs = (len(members), self._points.shape[1]), values.shape[1]
        solutions = np.empty((count, outputs, size + trend_recipe(dims, self._degree).shape[1]))

        def fit(start: int, stop: int) -> tuple[np.ndarray, ...]:
            rows, rough = members[start:stop], not self._extends
            *others, solutions[start:stop] = KernelChoice(
                self._points, values, rows, self._degree, rough
            ).patches
            return tuple(others)

        each = size**2 * (size + 6 * outputs)
        block = min(max(LEAST_WORK, each * len(members) // 8), MOST_WORK) // each + 1
        parts = zip(*map_blocks(fit, count, block), strict=True)
        return SplinePatches._make([*map(np.concatenate, parts), solutions])

    def _blend(self, X: Array, hull: Hull | None = None, fill: Array | float = 0.0) -> Array:
        X, out = np.ascontiguousarray(X), np.empty((len(X), self._values.shape[1]))
        fitted = self._patches, trend_recipe(X.shape[1], self._degree), self._values, self._spread

        def blend(start: int, stop: int) -> None:
            points, part = X[start:stop], out[start:stop]
            rows = hull.rows_within(points) if hull else np.arange(len(points))
            part.fill(0)
            Blend(self._boxes, *fitted).evaluate(points, self._middle, 1 / self._extent, rows, part)
            if len(rows) < len(points):
                outside = np.ones(len(points), bool)
                outside[rows] = False
                part[np.flatnonzero(outside)] = fill

        # Scattered queries fill a vector's lanes only if a block has several for each patch.
        block = max(LEAST_QUERIES // (1 + out.shape[1] // 32), 16 * len(self._patches.frames))
        block = min(block, MOST_QUERIES, MOST_WORK // (hull.facets.size if hull else 1) + 1)
        block = min(block, MOST_VALUES // out.shape[1] + 1)
        map_blocks(blend, len(X), ceil_div(len(X), ceil_div(len(X), block) or 1) + 8)
        return out

    def _far_shares(self, X: Array) -> Array:
        """A smooth step from 0 near the nodes' box to 1 far from it."""
        beyond = np.maximum(np.abs(X) - self._half_sides, 0) / self._far_spacing
        t = np.clip((np.sqrt(np.einsum("ij,ij->i", beyond, beyond)) - NEAR) / (FAR - NEAR), 0, 1)
        return t * t * t * (10 + t * (6 * t - 15))

    @cached_property
    def _far_spline(self) -> DenseSpline:
        """One thin-plate spline through well-spread nodes, which carries the trend outwards."""
        rows = self._far_rows
        points, form = self._points[rows], SplineForm("thin-plate", 1.0, self._degree)
        return DenseSpline(points, self._values[rows], np.zeros(len(points)), form, lenient=True)
