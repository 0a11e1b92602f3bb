"""A k-d tree of overlapping boxes.

The leaves' cells tile space. A cell's support is the cell plus a margin, and has no outer limit
where the cell lies on the edge of the data.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.types import Array, Indices
from nnkit_ext.blend import divide

MAP_DIMS = 3  # up to here cells are halved, so they stay fat and blend gently across gaps
FINEST = 1e-12  # the shortest side that may be cut, relative to the coordinates


class RowRuns(NamedTuple):
    """For each of some nodes, the rows that its support holds: `rows[start : start + count]`."""

    nodes: Indices
    starts: Indices
    counts: Indices
    rows: Indices

    @classmethod
    def packed(cls, nodes: Indices, rows: Indices, counts: Indices) -> Self:
        return cls(nodes, counts.cumsum() - counts, counts, rows)

    @classmethod
    def everything(cls, count: int) -> Self:
        """The root, which holds all the rows."""
        return cls.packed(np.array([0]), np.arange(count), np.array([count]))

    def select(self, which: np.ndarray) -> "RowRuns":
        return RowRuns(self.nodes[which], self.starts[which], self.counts[which], self.rows)


@dataclass
class OverlappingBoxes:
    """Node 0 is the root."""

    #: (nodes, 2, dims): lower and upper corners.
    cells: Array
    supports: Array
    #: The first of a node's two children; for a leaf, ~patch.
    links: Indices
    #: The axis across which a node is cut.
    axes: Indices

    @classmethod
    def root(cls, bounds: Array) -> Self:
        everywhere = np.full_like(bounds, np.inf) * [[-1], [1]]
        return cls(bounds[None].copy(), everywhere[None], np.array([-1]), np.array([0]))

    def is_tree(self) -> bool:
        """Whether every node has one parent and every leaf its own patch, so walks are safe."""
        children, patches = self.links[self.links >= 0], ~self.links[self.links < 0]
        return (
            np.array_equal(np.sort(children), np.arange(1, len(self.links), 2))
            and len(patches) == len(children) + 1
            and np.array_equal(np.sort(patches), np.arange(len(patches)))
            and 0 <= self.axes.min() <= self.axes.max() < self.cells.shape[2]
        )

    def parents(self) -> Indices:
        """Each node's. The root is its own."""
        parents, inner = np.zeros(len(self.links), np.intp), np.flatnonzero(self.links >= 0)
        parents[self.links[inner]] = parents[self.links[inner] + 1] = inner
        return parents

    def patch_supports(self) -> Array:
        """The leaves' supports, in the order of their patches."""
        leaves = np.flatnonzero(self.links < 0)
        return self.supports[leaves[np.argsort(~self.links[leaves])]]

    def holding(self, points: Array, leaves: Indices) -> RowRuns:
        """These leaves, in any order, with the rows that their supports hold."""
        parents, wanted = self.parents(), np.zeros(len(self.links), bool)
        while not wanted[leaves].all():
            wanted[leaves], leaves = True, parents[leaves]
        runs, found = RowRuns.everything(len(points)), []
        while runs.nodes.size:
            inner = self.links[runs.nodes] >= 0
            ends = zip(*runs.select(~inner)[:3], strict=True)
            found += [(node, runs.rows[start : start + count]) for node, start, count in ends]
            runs = runs.select(inner)
            children = self.links[runs.nodes, None] + np.arange(2)
            runs = runs.select(np.nonzero(wanted[children])[0])
            children, axes = children[wanted[children]], self.axes[runs.nodes]
            spans = self.supports[children, :, axes]
            runs = _within(points, runs, axes, spans)._replace(nodes=children)
        nodes, rows = zip(*found, strict=True)
        return RowRuns.packed(np.array(nodes), np.concatenate(rows), np.array([*map(len, rows)]))

    def grow(self, points: Array, runs: RowRuns, capacity: int, bounds: Array) -> Indices:
        """Split these leaves until no support holds over `capacity` points. Returns the leaves.

        Arrays are replaced, never written to. Cells on the edge first stretch to `bounds`.
        """
        return np.concatenate([part.nodes for part in self.leaves(points, runs, capacity, bounds)])

    def leaves(
        self, points: Array, runs: RowRuns, capacity: int, bounds: Array
    ) -> Iterator[RowRuns]:
        """Like `grow`, but it yields the leaves of each depth with the rows that they hold."""
        while runs.nodes.size:
            cells = np.where(np.isinf(self.supports[runs.nodes]), bounds, self.cells[runs.nodes])
            sides = cells[:, 1] - cells[:, 0]
            sides[sides <= FINEST * np.abs(bounds).max(axis=0)] = 0
            full = (runs.counts > capacity) & sides.any(axis=1)
            yield runs.select(~full)
            runs = runs.select(full)
            if runs.nodes.size:
                choose = _halving if points.shape[1] <= MAP_DIMS else _balancing
                cuts = choose(points, runs, cells[full], sides[full])
                runs = self._split(points, runs, cells[full], *cuts)

    def _split(
        self, points: Array, runs: RowRuns, cells: Array, axes: Indices, cuts: Array, margins: Array
    ) -> RowRuns:
        """Give each node two children. The first keeps its parent's patch number."""
        count, nodes = len(axes), len(self.links)
        child, across = np.arange(2 * count), axes.repeat(2)
        cells, supports = cells.repeat(2, axis=0), self.supports[runs.nodes].repeat(2, axis=0)
        cells[child, 1 - child % 2, across] = cuts.repeat(2)
        spans = cells[child, :, across] + margins.repeat(2)[:, None] * [-1, 1]
        outer = supports[child, :, across]
        on_edge = np.isinf(outer) & (child[:, None] % 2 == [0, 1])
        spans = np.where(on_edge, outer, np.clip(spans, outer[:, :1], outer[:, 1:]))
        supports[child, :, across] = spans
        patches = np.column_stack([self.links[runs.nodes], ~(nodes // 2 + 1 + np.arange(count))])
        self.cells = np.concatenate([self.cells, cells])
        self.supports = np.concatenate([self.supports, supports])
        self.links = np.concatenate([self.links, patches.ravel()])
        self.axes = np.concatenate([self.axes, across])
        self.links[runs.nodes], self.axes[runs.nodes] = nodes + child[::2], axes
        return _within(points, runs.select(child // 2), across, spans)._replace(nodes=nodes + child)


def _within(points: Array, runs: RowRuns, axes: Indices, spans: Array) -> RowRuns:
    rows, counts = divide(points, runs.rows, runs.starts, runs.counts, axes, spans)
    return RowRuns.packed(runs.nodes, rows, counts)


def _overlap(dims: int) -> float:
    """The margin as a share of the side, such that a few supports cover a typical point."""
    return min(0.25, (3 ** (1 / dims) - 1) / 2)


def _halving(
    points: Array, runs: RowRuns, cells: Array, sides: Array
) -> tuple[Indices, Array, Array]:
    """The axes, cuts and margins that halve the longest sides."""
    dims, node = points.shape[1], np.arange(len(cells))
    axes = (sides * 0.999 ** np.arange(dims)).argmax(axis=1)  # rounding must not break a tie
    half = sides[node, axes] / 2
    return axes, cells[node, 0, axes] + half, half * _overlap(dims)


def _balancing(
    points: Array, runs: RowRuns, cells: Array, sides: Array
) -> tuple[Indices, Array, Array]:
    """Cuts near the mean of the most varied axis. In many dimensions, most halves are empty."""
    node = np.arange(len(cells))
    picks = (np.linspace(0, 1, 64, endpoint=False) * runs.counts[:, None]).astype(np.intp)
    sample = np.clip(points[runs.rows[runs.starts[:, None] + picks]], cells[:, :1], cells[:, 1:])
    spreads = np.where(sides, np.maximum(sample.std(axis=1), 1e-3 * sides), 0)
    axes = spreads.argmax(axis=1)
    column, spread, low = sample[node, :, axes], spreads[node, axes], cells[node, 0, axes]
    side = sides[node, axes]
    margins = np.minimum(3**0.5 * spread, side / 2) * _overlap(points.shape[1])
    # Of three cuts, take the most even: a crowd at the mean would go to both children.
    options = column.mean(axis=1) + np.array([[0], [-0.4], [0.4]]) * spread
    options = np.clip(options, low + 2e-3 * side, low + (1 - 2e-3) * side)
    offsets = (column - options[..., None]) / margins[:, None]
    burden = (offsets < 1).sum(axis=2) ** 2 + (offsets > -1).sum(axis=2) ** 2
    return axes, options[burden.argmin(axis=0), node], margins
