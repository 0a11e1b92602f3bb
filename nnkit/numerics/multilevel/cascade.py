"""The coarse levels of an interpolant: each fits what those before it left."""

import numpy as np

from nnkit.numerics.multilevel.interpolation import FLOOR, coarse_level, within
from nnkit.numerics.multilevel.network import Level, values_at
from nnkit.numerics.multilevel.nodes import Nodes
from nnkit.numerics.sites import pooled
from nnkit.numerics.types import Array, Indices
from nnkit.progress import track

SMOOTH_ORDER = 1.5  # an error that falls like spacing^order, or faster, marks smooth data
CROWDED = 8  # times the median count of nodes around a centre
MISSED = 0.01  # of the largest residual


class Cascade:
    """Fits subsets of these sizes in turn, subtracting each from `residual`.

    Wide units are far more accurate on smooth data, and overshoot on rough data. Which it is shows
    in how fast the error falls at the nodes that no level has used yet.
    """

    def __init__(self, nodes: Nodes, residual: Array, tolerance: Array, sizes: list[int]) -> None:
        self.levels: list[Level] = []
        #: For each level and output, the power of the node spacing by which the error fell.
        self.orders: list[Array] = []
        self._nodes, self._residual, self._tolerance = nodes, residual, tolerance
        self._unused, self._postponed = np.ones(nodes.size, bool), False
        for size in track(sizes, "Levels", len(sizes)):
            smooth = self._looks_smooth()
            if within(residual, tolerance) or (smooth and size == nodes.size):
                break
            self._add_level(nodes.subset(size), smooth)

    def _add_level(self, rows: Indices, smooth: bool) -> None:
        nodes, residual = self._nodes, self._residual
        targets = residual[rows]
        if not smooth and len(rows) < nodes.size:  # means keep fine detail out of coarse levels
            targets, _ = pooled(residual, None, nodes.cells(rows))
        level, values = self._fit(rows, targets, smooth)
        self._postponed = smooth and bool((later := self._unresolved_clusters(rows, values)).any())
        if self._postponed:
            level, values = self._fit(rows[~later], targets[~later], smooth)
        self._unused[rows] = False
        before = _squares(residual, self._unused)
        residual -= values
        fall = np.log(before) - np.log(_squares(residual, self._unused))
        growth = len(rows) / len(self.levels[-1].widths) if self.levels else 2
        self.orders.append(nodes.dimension / 2 * fall / np.log(max(growth, 1.2)))
        self.levels.append(level)

    def _fit(self, rows: Indices, targets: Array, smooth: bool) -> tuple[Level, Array]:
        """A level on these nodes, and its values at all."""
        points, tolerance = self._nodes.points, self._tolerance
        level = coarse_level(Nodes(points[rows]), targets, tolerance, self._nodes.dimension, smooth)
        return level, values_at(points, [level], FLOOR * tolerance)

    def _unresolved_clusters(self, rows: Indices, values: Array) -> np.ndarray:
        """Marks the centres amid many nodes that a level misses. Fitting them now would send
        ripples out among the sparse nodes, where no finer level could remove them.
        """
        cells = self._nodes.cells(rows)
        counts = np.bincount(cells)
        crowded = counts >= CROWDED * np.median(counts)
        if crowded.any():
            missed = np.abs(self._residual - values) > MISSED * np.abs(self._residual).max(axis=0)
            crowded &= np.bincount(cells, missed.any(axis=1)) > 0
        return crowded

    def _looks_smooth(self) -> bool:
        """So it counts until there are nodes enough to tell, and just after postponing some."""
        if not self.levels or len(self.levels[-1].widths) < self._nodes.telling_size:
            return True
        return self._postponed or bool(np.mean(self.orders[-2:], axis=0).max() > SMOOTH_ORDER)


def _squares(residual: Array, rows: np.ndarray) -> Array:
    return np.einsum("ij,ij,i->j", residual, residual, rows) + 1e-300
