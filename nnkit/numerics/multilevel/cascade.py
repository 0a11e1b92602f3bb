"""Multilevel interpolation (Floater and Iske, 1996): each level fits what those before it left.

The levels are nested subsets of the nodes, from farthest-point sampling.
"""

import numpy as np

from nnkit.numerics.multilevel.interpolation import coarse_level, last_level, within
from nnkit.numerics.multilevel.lattice import lattice_steps, lattice_width
from nnkit.numerics.multilevel.network import FLOOR, GaussianLevel, MultilevelFit, values_at
from nnkit.numerics.multilevel.nodes import NodeSet
from nnkit.numerics.spatial.sites import pooled
from nnkit.numerics.types import Array, Indices
from nnkit.progress import track

SMOOTH_ORDER = 1.5  # an error that falls like spacing^order, or faster, marks smooth data
CROWDED = 8  # times the median count of nodes around a centre
MISSED = 0.01  # of the largest residual


def interpolate(
    nodes: NodeSet, Y: Array, tolerance: Array, most_levels: int | None, q: float, max_iter: int
) -> MultilevelFit:
    """Levels that pass through the values Y, which it overwrites with the residual.

    A unit of the last level sums to at most q < 1 over the other nodes, so its sweeps converge.
    With one level, this is the two-phase algorithm of Huan, Hien and Huynh (2007).
    """
    single = most_levels == 1
    sizes = nodes.level_sizes(most_levels, 1 if nodes.dimension < 2.5 else 2, share=0.8)
    if len(sizes) == most_levels:  # no room for a second level on all the nodes
        sizes.pop()
    coarse = Cascade(nodes, Y, tolerance, sizes).levels
    if single and (steps := lattice_steps(nodes.points)) is not None:
        widths = np.full(nodes.size, steps.min() * lattice_width(q, nodes.dims))
    else:
        widths = nodes.widths(q, exact=True)
    last = last_level(nodes, widths, Y, tolerance, max_iter, jacobi=single)
    return last._replace(levels=coarse + last.levels)


class Cascade:
    """Fits subsets of these sizes in turn, subtracting each from `residual`.

    Wide units are far more accurate on smooth data, and overshoot on rough data. Which it is shows
    in how fast the error falls at the nodes that no level has used yet.
    """

    def __init__(self, nodes: NodeSet, residual: Array, tolerance: Array, sizes: list[int]) -> None:
        self.levels: list[GaussianLevel] = []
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

    def _fit(self, rows: Indices, targets: Array, smooth: bool) -> tuple[GaussianLevel, Array]:
        """A level on these nodes, and its values at all."""
        points, tolerance = self._nodes.points, self._tolerance
        level = coarse_level(
            NodeSet(points[rows]), targets, tolerance, self._nodes.dimension, smooth
        )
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
        """Data count as smooth until there are nodes enough to tell, and just after postponing."""
        if not self.levels or len(self.levels[-1].widths) < self._nodes.least_size_for_roughness:
            return True
        return self._postponed or bool(np.mean(self.orders[-2:], axis=0).max() > SMOOTH_ORDER)


def _squares(residual: Array, rows: np.ndarray) -> Array:
    return np.einsum("ij,ij,i->j", residual, residual, rows) + 1e-300
