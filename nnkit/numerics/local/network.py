"""A local RBF network: a patch for each box of a k-d tree, blended into one surface.

The blend is a partition of unity (Wendland, 2002): smooth weights that sum to one at every point.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nnkit.errors import InputError
from nnkit.numerics.local.boxes import MAP_DIMS, OverlappingBoxes, RowRuns
from nnkit.numerics.local.cliffs import only_at_cliffs
from nnkit.numerics.local.gaps import Stakes, enclosed, largest, volumes
from nnkit.numerics.local.growing import appended, put
from nnkit.numerics.local.members import choose_members
from nnkit.numerics.local.patches import (
    CLEARLY,
    OVERSHOOT,
    PAD,
    UNSMOOTHED,
    Patches,
    PatchNodes,
    candidates,
    cross_validate,
    fit_patches,
    shortlist,
)
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.sites import Sites, merge_into, spread_rows
from nnkit.numerics.statistics import column_ends
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext.blend import Surface

NamedArrays = dict[str, np.ndarray]

FILL = 0.85  # of a patch's nodes, the most that may lie in its support; the rest surround it
REACH = 0.1  # how far beyond the data the surface goes on changing, as a share of their extent
NEARLY_EXACT, ODD_PATCHES = 1e-3, 0.05  # shares of a patch's range, and of the patches
MANY_PATCHES, SLIGHT = 2000, 0.03  # with so many, a field costs seconds, and slight noise may stay
#: The settings of a patch that follows a field, which has no noise left.
FOLLOWING = np.vstack(
    [candidates("matern-3/2", "auto", 1e-8), candidates("matern-5/2", "auto", 1e-8)]
)
#: The settings of a patch that must pass through its nodes, whatever their shape.
PASSING = np.array(
    [(smoothness, 0, 0, -width) for smoothness in (0.5, 1.5, 2.5) for width in (0.3, 2)]
)
REVIEWED, COMPARED = 64, 8  # of the largest boxes, which hold the gaps
DEEP = 2.0  # of the spacing: leaving out a node says nothing of a deeper gap
VAST, VOID_SHARE = 6.0, 0.25  # of the median box, and of all: what makes a void, and too many
LOPSIDED = 0.25  # patch radii off centre; a tenth of the boxes of evenly scattered samples pass it
WIDE = 2.5  # patch radii: so wide a Gaussian has resolved its values, and is not worth a review
BLOCK_TERMS = 1 << 19


@dataclass
class LocalNetwork:
    """Small RBF networks in overlapping boxes, and the smooth surface that blends them."""

    nodes: PatchNodes
    boxes: OverlappingBoxes
    patches: Patches
    #: (patches, size): the nodes of each patch.
    members: Indices
    settings: Array
    #: (2, dims) and (2, outputs): the least and greatest coordinates and values.
    bounds: Array
    value_range: Array

    @classmethod
    def build(
        cls, sites: Sites, size: int, kernel: str, width: float | str, smoothing: float | str
    ) -> Self:
        """Fit patches of `size` nodes. Each chooses whichever of the last three are 'auto'."""
        nodes = PatchNodes(sites.points, sites.values, sites.weights)
        count, bounds, value_range = (
            len(nodes.points),
            column_ends(nodes.points),
            column_ends(nodes.values),
        )
        boxes = OverlappingBoxes.root(bounds)
        capacity = count if count <= size else int(FILL * size)
        leaves = boxes.grow(nodes.points, RowRuns.everything(count), capacity, bounds)
        leaves = leaves[np.argsort(~boxes.links[leaves])]
        members = choose_members(nodes.points, boxes.supports[leaves], bounds, min(size, count))
        settings = shortlist(nodes, members, candidates(kernel, width, smoothing))
        patches = fit_patches(nodes, members, settings, value_range)
        return cls(nodes, boxes, patches, members, settings, bounds, value_range)

    def review(self) -> None:
        """Correct the choices that clusters have made for the gaps beside them."""
        self._review(self.patches, self.members, self.boxes.patch_supports())

    def _review(self, fitted: Patches, members: Indices, supports: Array) -> None:
        """Let large boxes with lopsided, unsmoothed nodes choose again, by cross-validation."""
        if supports.shape[2] > MAP_DIMS:  # nearly all of such a box is gap
            return
        boxes = supports.clip(*self.bounds)
        rows = largest(volumes(boxes), REVIEWED)
        nodes = fitted.centers[rows, :, : members.shape[1]]
        smoothness, widths, smoothings = fitted.kernels[rows].T
        squared_radii = nodes.var(axis=2).sum(axis=1)
        offsets = np.square(nodes.mean(axis=2) - boxes[rows].mean(axis=1)).sum(axis=1)
        resolved = np.isinf(smoothness) & (widths**2 > WIDE**2 * squared_radii)
        rows = rows[(smoothings < UNSMOOTHED) & ~resolved & (offsets > LOPSIDED**2 * squared_radii)]
        if rows.size:
            shares, depths = Stakes.of(self.nodes.points[members[rows]], boxes[rows])
            if (shallow := depths < DEEP).any():
                self._validate(fitted, members, rows[shallow], shares[shallow])

    def _validate(self, fitted: Patches, members: Indices, rows: Indices, shares: Array) -> Array:
        nodes, settings = self.nodes, self.settings
        return cross_validate(fitted, rows, nodes, members, settings, self.value_range, shares)

    def has_voids(self) -> bool:
        """Whether much of a map lies among the nodes, in boxes that they can only extrapolate to.

        There the likelihood's choice is untested, however smooth the values are within a town.
        """
        if self.bounds.shape[1] != 2:
            return False
        boxes = self.boxes.patch_supports().clip(*self.bounds)
        room = volumes(boxes)
        rows = np.flatnonzero(room > VAST * np.sort(room)[len(room) // 2])
        if room[rows].sum() <= (enough := VOID_SHARE * room.sum()):
            return False
        rows = rows[largest(room[rows], REVIEWED)]
        rows = rows[Stakes.of(self.nodes.points[self.members[rows]], boxes[rows]).depths >= DEEP]
        if room[rows].sum() <= enough:
            return False
        return bool(room[rows[enclosed(boxes[rows], self.nodes.points)]].sum() > enough)

    def outdoes(self, points: Array, errors: Array) -> bool:
        """Whether, over the area, it is clearly better than another fit to exact values.

        That one has these leave-one-out errors at these points. The boxes that are compared are
        reviewed on the way.
        """
        boxes = self.boxes.patch_supports().clip(*self.bounds)
        room = volumes(boxes)
        spans = np.ptp(self.nodes.values[self.members], axis=1)
        sizes = room * (spans / (np.ptp(self.value_range, axis=0) + 1e-300)).sum(axis=1)
        rows = largest(sizes, COMPARED)
        members = self.members[rows]
        shares, depths = Stakes.of(self.nodes.points[members], boxes[rows])
        if np.average(depths, weights=room[rows]) >= DEEP:
            return False
        own = self._validate(self.patches, self.members, rows, shares)
        nearest = NeighborIndex(points).query(self.nodes.points[members.ravel()], 1)[1]
        other = np.einsum("ij,ijk->ik", shares, np.abs(errors[nearest.reshape(members.shape)]))
        other = (other / np.where(spans, spans, np.inf)[rows]).sum(axis=1)
        return bool(sizes[rows] @ own < CLEARLY * (sizes[rows] @ other))

    def sharpen(self, exact: bool) -> None:
        """Pass through all the nodes, if they are known to be exact or only cliffs were missed."""
        if not (missed := self._missed(self.patches)).any():
            return
        points, values, _ = self.nodes
        for output in np.flatnonzero(missed.any(axis=0) & (not exact)):
            misses = np.zeros(len(points))
            weights = self.patches.weights[:, output, : self.members.shape[1]]
            np.maximum.at(misses, self.members, self.patches.kernels[:, 2:] * np.abs(weights))
            if not only_at_cliffs(points, values[:, output], misses):
                return
        self._pass_through(self.patches, self.nodes, self.members)

    def _missed(self, fitted: Patches) -> np.ndarray:
        return np.asarray(fitted.misses > NEARLY_EXACT * np.ptp(self.value_range, axis=0))

    def _pass_through(self, fitted: Patches, nodes: PatchNodes, members: Indices) -> None:
        if (rows := np.flatnonzero(self._missed(fitted).any(axis=1))).size:
            passing = fit_patches(nodes, members[rows], PASSING, self.value_range)
            for whole, part in zip(fitted, passing, strict=True):
                whole[rows] = part

    def following(self, guide: PatchNodes, size: int, exact: bool) -> Self:
        """The network with boxes and patches for a guide's nodes, which may be far fewer.

        It keeps its own nodes and settings, to which a box returns when it gains a sample. If the
        guide's values are `exact`, it passes through them even at a cliff.
        """
        points, boxes = guide.points, OverlappingBoxes.root(self.bounds)
        bounds = column_ends(np.vstack([self.bounds, points]))
        leaves = boxes.grow(points, RowRuns.everything(len(points)), int(FILL * size), bounds)
        supports = boxes.supports[leaves[np.argsort(~boxes.links[leaves])]]
        size = min(size, len(guide.points))
        followed = choose_members(guide.points, supports, self.bounds, size)
        settings = shortlist(guide, followed, FOLLOWING)
        patches = fit_patches(guide, followed, settings, self.value_range)
        if exact:
            self._pass_through(patches, guide, followed)
        own = choose_members(self.nodes.points, supports, self.bounds, self.members.shape[1])
        members = own[:, np.arange(size) % own.shape[1]]
        return replace(self, boxes=boxes, patches=patches, members=members)

    @property
    def is_exact(self) -> bool:
        """Whether all but the odd patch pass through their nodes."""
        misses, levels = self.patches.misses, self.patches.levels
        share = NEARLY_EXACT if len(misses) < MANY_PATCHES else SLIGHT
        plain = (misses <= share * (levels[..., 2] - levels[..., 1])).all(axis=1)
        return bool(np.mean(plain) > 1 - ODD_PATCHES)

    @classmethod
    def from_dicts(
        cls, nodes: NamedArrays, boxes: NamedArrays, patches: NamedArrays, *others: np.ndarray
    ) -> Self:
        """The network that gave these `dicts`. `others` are its remaining fields, in order."""
        return cls(PatchNodes(**nodes), OverlappingBoxes(**boxes), Patches(**patches), *others)

    def dicts(self) -> tuple[NamedArrays, NamedArrays, NamedArrays]:
        """The nodes, boxes and patches in a form that can be saved."""
        return self.nodes._asdict(), vars(self.boxes), self.patches._asdict()

    def insert(self, sites: Sites, radius: float) -> tuple[Self, Indices]:
        """The network with these sites too, and the node that each became or was merged into.

        Only boxes that hold a site are retrained. The result takes over this network's arrays.
        """
        return self._opened(sites.points)._inserted(sites, radius)

    def _opened(self, around: Array) -> Self:
        """With the boxes around these points split, if they hold more nodes than they list.

        Those followed a guide that had pooled the nodes. Their parts keep their patch.
        """
        leaves = np.unique(np.array(self._surface.touching(around))[:, 0])
        points = self.nodes.points
        if not (crowded := leaves[self._inside(points, leaves).all(axis=1)]).size:
            return self
        boxes, size = replace(self.boxes), self.members.shape[1]
        runs = boxes.holding(points, crowded)
        parts = boxes.grow(points, runs, int(FILL * size), self.bounds)
        origins, parents = parts, boxes.parents()
        while (new := origins >= len(self.boxes.links)).any():
            origins = np.where(new, parents[origins], origins)
        kept = Patches(*(table[~self.boxes.links[origins]] for table in self.patches))
        pool = np.union1d(runs.rows, self.members[~self.boxes.links[runs.nodes]])
        members = pool[choose_members(points[pool], boxes.supports[parts], self.bounds, size)]
        return self._with_leaves(boxes, parts, kept, members)

    def _inserted(self, sites: Sites, radius: float) -> tuple[Self, Indices]:
        nodes, labels = self._with_sites(sites, radius)
        bounds = column_ends(np.vstack([self.bounds, sites.points]))
        value_range = column_ends(np.vstack([self.value_range, sites.values]))
        runs = self._touched(nodes.points, np.unique(labels))
        pool = np.union1d(self.members[~self.boxes.links[runs.nodes]], labels)
        boxes, size = replace(self.boxes), self.members.shape[1]
        leaves = boxes.grow(nodes.points, runs, int(FILL * size), bounds)
        members = pool[choose_members(nodes.points[pool], boxes.supports[leaves], bounds, size)]
        fitted = fit_patches(nodes, members, self.settings, value_range)
        grown = replace(self, nodes=nodes, bounds=bounds, value_range=value_range)
        grown._review(fitted, members, boxes.supports[leaves])
        return grown._with_leaves(boxes, leaves, fitted, members), labels

    def _with_leaves(
        self, boxes: OverlappingBoxes, leaves: Indices, fitted: Patches, members: Indices
    ) -> Self:
        slots = ~boxes.links[leaves]
        patches = Patches(*(put(*pair, slots) for pair in zip(self.patches, fitted, strict=True)))
        members = put(self.members, members, slots)
        grown = replace(self, boxes=boxes, patches=patches, members=members)
        grown._surface = grown._compile()
        return grown

    def evaluate(self, X: Array, gradients: bool = False) -> Array:
        """Values as (points, outputs, 1); with gradients, as (points, outputs, 1 + dims)."""
        surface, (_, outputs, size), dims = self._surface, self.patches.weights.shape, X.shape[1]
        if dims != self.bounds.shape[1]:
            raise InputError(f"the network has {self.bounds.shape[1]} inputs, not {dims}")
        out = np.empty((len(X), outputs, 1 + dims if gradients else 1))
        block = max(BLOCK_TERMS // (size * (1 + (dims + outputs * out.shape[2]) // 16)), 1)
        map_blocks(lambda a, b: surface.evaluate(X[a:b], out[a:b]), len(X), block)
        return out

    def overshoot(self) -> float:
        """The share of points, between nodes of the same patch, well outside the data's range."""
        members = self.members[spread_rows(len(self.members), 32)]
        between = (self.nodes.points[members] + self.nodes.points[np.roll(members, 1, axis=1)]) / 2
        values = self.evaluate(between.reshape(-1, between.shape[2]))[:, :, 0]
        low, high = self.value_range
        beyond = np.maximum(values - high, low - values) > 1.3 * OVERSHOOT * (high - low)
        return float(beyond.any(axis=1).mean())

    def _with_sites(self, sites: Sites, radius: float) -> tuple[PatchNodes, Indices]:
        """The nodes with the sites added, or merged into a node within the radius."""
        leaves = np.array(self._surface.touching(sites.points))[:, 0]
        pool = np.unique(self.members[~self.boxes.links[leaves]])
        found = NeighborIndex(self.nodes.points[pool]).query(sites.points, 1, radius)[1][:, 0]
        new = found < 0
        labels = np.where(new, len(self.nodes.points) + new.cumsum() - 1, pool[found])
        pairs = zip(self.nodes, sites[:3], strict=True)
        nodes = PatchNodes(*(appended(old, added[new]) for old, added in pairs))
        if not new.all():
            repeats = labels[~new], sites.values[~new], sites.weights[~new]
            nodes = PatchNodes(nodes.points, *merge_into(nodes.values, nodes.weights, *repeats))
        return nodes, labels

    def _touched(self, points: Array, changed: Indices) -> RowRuns:
        """The leaves whose supports hold a changed node, with every node that they hold."""
        leaves, rows = np.array(self._surface.touching(points[changed])).T
        touched = np.unique(leaves)
        members = self.members[~self.boxes.links[touched]]
        held = (touched[:, None] * len(points) + members)[self._inside(points, touched)]
        pairs = np.union1d(held, leaves * len(points) + changed[rows])
        counts = np.unique(pairs // len(points), return_counts=True)[1]
        return RowRuns.packed(touched, pairs % len(points), counts)

    def _inside(self, points: Array, leaves: Indices) -> np.ndarray:
        """Marks the members of these leaves that lie in their supports."""
        own, supports = points[self.members[~self.boxes.links[leaves]]], self.boxes.supports[leaves]
        return np.asarray(((own > supports[:, :1]) & (own < supports[:, 1:])).all(axis=2))

    @cached_property
    def _surface(self) -> Surface:
        """The compiled surface. It trusts its arrays, and these may come from a damaged file."""
        boxes, patches = self.boxes, self.patches
        count, outputs, size = patches.weights.shape
        dims, tree_size, sites = self.bounds.shape[-1], 2 * count - 1, len(self.nodes.weights)
        expected: list[tuple[np.ndarray, tuple[int, ...]]] = [
            (self.bounds, (2, dims)),
            (boxes.cells, (tree_size, 2, dims)),
            (boxes.supports, (tree_size, 2, dims)),
            (boxes.links, (tree_size,)),
            (boxes.axes, (tree_size,)),
            (patches.centers, (count, dims, size)),
            (patches.kernels, (count, 3)),
            (patches.levels, (count, outputs, 4)),
            (self.nodes.points, (sites, dims)),
            (self.nodes.values, (sites, outputs)),
            (self.settings, (max(len(self.settings), 1), 4)),
        ]
        shaped = all(array.shape == shape for array, shape in expected)
        if not shaped or size % PAD or not size or not boxes.is_tree():
            raise InputError("the network's boxes and patches do not fit together")
        return self._compile()

    def _compile(self) -> Surface:
        reach = REACH * (self.bounds[1] - self.bounds[0]) * [[-1], [1]]
        return Surface(self.bounds + reach, **vars(self.boxes), **self.patches._asdict())
