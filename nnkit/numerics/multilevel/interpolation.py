"""Interpolating on one level: a coarse one with wide units, or the last, which contracts.

This is phase 2 of Huan, Hien and Huynh (2007). They sweep by Jacobi's method; Gauss-Seidel sweeps,
which use each new weight at once, need fewer.
"""

import numpy as np

from nnkit.numerics.multilevel.network import FLOOR, GaussianLevel, MultilevelFit, values_at
from nnkit.numerics.multilevel.nodes import ColumnBlocks, NodeSet
from nnkit.numerics.types import Array

COARSE_SPAN = 3.2
SMOOTH_SWEEPS, ROUGH_SWEEPS = 20, 2
FINAL_SPAN, REFRESH = 3.6, 1e-4
STORED_ENTRIES = 40_000_000  # of one level's matrix, or this many for each unit if that is more:
STORED_PER_UNIT = 400


def coarse_level(
    nodes: NodeSet, targets: Array, tolerance: Array, dimension: float, smooth: bool
) -> GaussianLevel:
    q = min(3.2 * 2.6 ** min(dimension - 1, 9), 150) if smooth else dimension
    widths = nodes.widths(q)
    matrix, sweeps = (
        _stored_matrix(nodes, widths, COARSE_SPAN),
        SMOOTH_SWEEPS if smooth else ROUGH_SWEEPS,
    )
    weights = [
        _best_of_sweeps(matrix, z.copy(), tol, sweeps)
        for z, tol in zip(targets.T, tolerance, strict=True)
    ]
    return GaussianLevel(nodes.points, widths, np.column_stack(weights))


def last_level(
    nodes: NodeSet, widths: Array, residual: Array, tolerance: Array, max_iter: int, jacobi: bool
) -> MultilevelFit:
    """Sweep units that overlap by q < 1 until `residual`, which is updated, is within tolerance.

    The stored matrix is a rounded and trimmed copy, so now and then the residual is recomputed.
    """
    matrix, targets = _stored_matrix(nodes, widths, FINAL_SPAN), residual.copy()
    weights, history = np.zeros(residual.shape[::-1]), list[float]()
    level = GaussianLevel(nodes.points, widths, weights.T)
    while len(history) < max_iter and not within(residual, tolerance):
        left = residual.T.copy()
        goal = np.maximum(tolerance / 2, REFRESH * np.abs(left).max(axis=1))
        while len(history) < max_iter and not within(left.T, goal):
            for w, z, tol in zip(weights, left, tolerance, strict=True):
                _sweep(matrix, w, z, 0 if jacobi else tol / 4, jacobi)
            history.append(float(np.abs(left).sum()))
        residual[:] = targets - values_at(nodes.points, [level], FLOOR * tolerance)
    return MultilevelFit([level], residual, history, within(residual, tolerance))


def within(residual: Array, tolerance: Array) -> bool:
    return all(max(z.max(), -z.min()) <= tol for z, tol in zip(residual.T, tolerance, strict=True))


def _stored_matrix(nodes: NodeSet, widths: Array, span: float) -> ColumnBlocks:
    return nodes.columns(
        nodes.points, widths, span, max(STORED_ENTRIES // nodes.size, STORED_PER_UNIT)
    )


def _sweep(
    matrix: ColumnBlocks, weights: Array, residual: Array, least: float, jacobi: bool = False
) -> None:
    steps = residual.copy() if jacobi else residual
    for units, columns in matrix:
        columns.relax(steps[units], weights[units], residual, least)


def _best_of_sweeps(matrix: ColumnBlocks, residual: Array, tolerance: float, sweeps: int) -> Array:
    """The best weights that some sweeps reach. With q > 1 they need not converge."""
    weights = np.zeros(len(residual))
    best, least = weights.copy(), np.abs(residual).sum()
    for _ in range(sweeps):
        _sweep(matrix, weights, residual, tolerance / 4)
        if (norm := np.abs(residual).sum()) < least:
            best[:], least = weights, norm
        elif norm == least or norm > 10 * least:
            break
    return best
