"""Interpolating on one level: a coarse one with wide units, or the last, which contracts.

This is phase 2 of Huan, Hien and Huynh (2007). They sweep by Jacobi's method; Gauss-Seidel sweeps,
which use each new weight at once, need fewer.
"""

import numpy as np

from nnkit.numerics.multilevel.network import FLOOR, GaussianLevel, MultilevelFit, values_at
from nnkit.numerics.multilevel.nodes import ColumnBlocks, NodeSet
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array

COARSE_SPAN = 3.2
SMOOTH_SWEEPS, ROUGH_SWEEPS = 20, 2
FINAL_SPAN, REFRESH = 3.6, 1e-4
STORED_ENTRIES = 40_000_000  # of one level's matrix, or this many for each unit if that is more:
STORED_PER_UNIT = 400
OUTPUTS_TOGETHER = 64  # whose residuals stay in the cache from sweep to sweep


def coarse_level(
    nodes: NodeSet, targets: Array, tolerance: Array, dimension: float, smooth: bool
) -> GaussianLevel:
    q = min(3.2 * 2.6 ** min(dimension - 1, 9), 150) if smooth else dimension
    widths = nodes.widths(q)
    matrix, sweeps = (
        _stored_matrix(nodes, widths, COARSE_SPAN),
        SMOOTH_SWEEPS if smooth else ROUGH_SWEEPS,
    )

    def fit(start: int, stop: int) -> Array:
        residual = _aligned(targets[:, start:stop])
        return _best_of_sweeps(matrix, residual, tolerance[start:stop], sweeps)

    weights = map_blocks(fit, len(tolerance), OUTPUTS_TOGETHER)
    return GaussianLevel(nodes.points, widths, np.hstack(weights))


def last_level(
    nodes: NodeSet, widths: Array, residual: Array, tolerance: Array, max_iter: int, jacobi: bool
) -> MultilevelFit:
    """Sweep units that overlap by q < 1 until `residual`, which is updated, is within tolerance.

    The stored matrix is a rounded and trimmed copy, so now and then the residual is recomputed.
    """
    matrix, targets = _stored_matrix(nodes, widths, FINAL_SPAN), residual.copy()
    weights, history = np.zeros(residual.shape), list[float]()
    level = GaussianLevel(nodes.points, widths, weights)
    while len(history) < max_iter and not within(residual, tolerance):
        left = _aligned(residual)
        goal = np.maximum(tolerance / 2, REFRESH * np.abs(left).max(axis=0))
        while len(history) < max_iter and not within(left, goal):
            _sweep(matrix, weights, left, tolerance * (0 if jacobi else 0.25), jacobi)
            history.append(float(np.abs(left).sum()))
        residual[:] = targets - values_at(nodes.points, [level], FLOOR * tolerance)
    return MultilevelFit([level], residual, history, within(residual, tolerance))


def within(residual: Array, tolerance: Array) -> bool:
    # The first output alone usually settles it.
    return bool(np.abs(residual[:, 0]).max() <= tolerance[0] and (abs(residual) <= tolerance).all())


def _aligned(table: Array) -> Array:
    """A copy that starts on a cache line, which halves the time of sweeping many outputs."""
    store = np.empty(table.size + 8)
    first = -store.ctypes.data % 64 // 8
    copy = store[first : first + table.size].reshape(table.shape)
    copy[:] = table
    return copy


def _stored_matrix(nodes: NodeSet, widths: Array, span: float) -> ColumnBlocks:
    return nodes.columns(
        nodes.points, widths, span, max(STORED_ENTRIES // nodes.size, STORED_PER_UNIT)
    )


def _sweep(
    matrix: ColumnBlocks, weights: Array, residual: Array, least: Array, jacobi: bool = False
) -> None:
    steps = residual.copy() if jacobi else residual
    for units, columns in matrix:
        columns.relax(steps[units], weights[units], residual, least)


def _best_of_sweeps(matrix: ColumnBlocks, residual: Array, tolerance: Array, sweeps: int) -> Array:
    """Each output's best weights that some sweeps reach. With q > 1 they need not converge."""
    weights, best = np.zeros((2, *residual.shape))
    least, floor = np.einsum("ij->j", np.abs(residual)), tolerance / 4
    for _ in range(sweeps):
        _sweep(matrix, weights, residual, floor)
        norm = np.einsum("ij->j", np.abs(residual))
        if (better := norm < least).all():
            best[:], least = weights, norm
            continue
        floor[(norm == least) | (norm > 10 * least)] = np.inf  # these outputs are done
        best[:, better], least[better] = weights[:, better], norm[better]
        if floor.min() == np.inf:
            break
    return best
