"""Cuts polygons by square lattices, with the exact area and centroid of every piece.

By Green's theorem, these are sums over the edges, once each edge is split where it leaves a cell.
So time and memory go with the pieces and the vertices, however scattered a polygon's parts are.
"""

from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.types import Array, Indices

SLIVER = 1e-9  # of a cell: rounding


class Edges(NamedTuple):
    """Straight edges with the inside on their left, and the polygon that each belongs to."""

    start: Array
    end: Array
    owner: Indices

    @classmethod
    def of(cls, polygons: list[list[Array]]) -> Self:
        rings = [ring for polygon in polygons for ring in polygon]
        counts = [sum(len(ring) - 1 for ring in polygon) for polygon in polygons]
        start, end = (np.concatenate([r[part] for r in rings]) for part in (np.s_[:-1], np.s_[1:]))
        return cls(start, end, np.repeat(np.arange(len(polygons)), counts))

    def corners(self) -> tuple[Array, Array]:
        """The lowest and the highest coordinates of each polygon."""
        first = np.flatnonzero(np.diff(self.owner, prepend=-1))
        return np.minimum.reduceat(self.start, first), np.maximum.reduceat(self.start, first)


class Pieces(NamedTuple):
    """In the order of their polygons."""

    centroid: Array
    size: Array
    owner: Indices


def cut(edges: Edges, steps: Array) -> Pieces:
    """`steps` is (polygons, 2): the most that each one's cells may measure along x and y."""
    low, high = edges.corners()
    steps = (high - low) / np.ceil((high - low) / steps)  # so that a rectangle has whole cells
    start, end = ((ends - low[edges.owner]) / steps[edges.owner] for ends in edges[:2])
    cells, sums = _boundary_cells(_split(_split(Edges(start, end, edges.owner), 0), 1))
    inner = _inner_cells(cells, sums[:, 3])
    cells = np.concatenate([cells, inner])
    sums = np.concatenate([sums[:, :3], np.tile([1, 0.5, 0.5], (len(inner), 1))])
    kept = np.flatnonzero(sums[:, 0] > SLIVER)
    kept = kept[np.lexsort(cells[kept].T[::-1])]
    owner, size = cells[kept, 0], sums[kept, 0]
    centroid = cells[kept, :0:-1] + (sums[kept, 1:] / size[:, None]).clip(0, 1)
    return Pieces(low[owner] + centroid * steps[owner], size * steps.prod(axis=1)[owner], owner)


def _split(edges: Edges, axis: int) -> Edges:
    """At every whole number of this coordinate."""
    a, b = edges.start[:, axis], edges.end[:, axis]
    first = np.floor(np.minimum(a, b))
    edge, nth = _runs(np.maximum(np.ceil(np.maximum(a, b)) - first, 1).astype(np.intp))
    start, along = edges.start[edge], (edges.end - edges.start)[edge]
    lines = (first[edge] + nth)[:, None] + [0, 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = np.sort((lines - start[:, [axis]]) / along[:, [axis]], axis=1).clip(0, 1)
    shares[along[:, axis] == 0] = 0, 1
    return Edges(start + shares[:, :1] * along, start + shares[:, 1:] * along, edges.owner[edge])


def _boundary_cells(edges: Edges) -> tuple[Indices, Array]:
    """The (polygon, row, column) of each cell with an edge in it, in order.

    With each go its piece's area and two first moments, and the share of its west side inside.
    """
    corner = np.floor((edges.start + edges.end) / 2)
    (x0, y0), (x1, y1) = (edges.start - corner).T, (edges.end - corner).T
    x, y, dx, dy = (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0
    terms = np.column_stack([x, (x * x + dx * dx / 12) / 2, x * y + dx * dy / 12, 0 * x + 1, y])
    cells = np.column_stack([edges.owner, corner[:, ::-1].astype(np.intp)])
    order = np.lexsort(cells.T[::-1])
    first = np.flatnonzero(np.diff(cells[order], axis=0, prepend=-2).any(axis=1))
    cells, sums = cells[order[first]], np.add.reduceat((terms * dy[:, None])[order], first)
    # An edge also counts, at full width, for every cell to the west of it in its row.
    new_row = np.diff(cells[:, :2], axis=0, prepend=-2).any(axis=1)
    running, last = np.cumsum(sums[:, 3:], axis=0), np.flatnonzero(np.roll(new_row, -1))
    height, moment = (running[last[np.cumsum(new_row) - 1]] - running).T
    return cells, sums[:, :4] + np.column_stack([height, height / 2, moment, height])


def _inner_cells(cells: Indices, west_side: Array) -> Indices:
    """Those wholly inside, which lie in runs to the west of boundary cells."""
    gaps = np.diff(cells[:, 2], prepend=0) - 1
    east, nth = _runs(np.where(west_side > 0.5, gaps, 0))
    return cells[east] - np.outer(nth + 1, [0, 0, 1])


def _runs(counts: Indices) -> tuple[Indices, Indices]:
    """For runs of these lengths laid end to end: each item's run, and its place in it."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]
