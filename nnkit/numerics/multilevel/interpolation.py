"""Interpolating on one level: a coarse one with wide units, or the last, which contracts.

This is phase 2 of Huan, Hien and Huynh (2007). They sweep by Jacobi's method; Gauss-Seidel sweeps,
which use each new weight at once, need fewer.
"""

import math

import numpy as np

from nnkit.numerics.multilevel.network import (
    FLOOR,
    MANY_OUTPUTS,
    GaussianLevel,
    MultilevelFit,
    values_at,
)
from nnkit.numerics.multilevel.nodes import ColumnBlocks, NodeSet
from nnkit.numerics.threads import check_stop, map_blocks
from nnkit.numerics.types import Array
from nnkit_ext.sweeps import OUTPUTS_TOGETHER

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

    weights = np.empty(targets.shape)

    def fit(start: int, stop: int) -> None:
        batch = _Batch(targets[:, start:stop], tolerance[start:stop])
        best = _best_of_sweeps(matrix, batch.residual, batch.tolerance, sweeps)
        weights[:, start:stop] = batch.restored(best)

    map_blocks(fit, len(tolerance), OUTPUTS_TOGETHER)
    return GaussianLevel(nodes.points, widths, weights)


def last_level(
    nodes: NodeSet, widths: Array, residual: Array, tolerance: Array, max_iter: int, jacobi: bool
) -> MultilevelFit:
    """Sweep units that overlap by q < 1 until `residual`, which is updated, is within tolerance.

    The stored matrix is a rounded and trimmed copy, so now and then the residual is recomputed.
    """
    matrix, targets = _stored_matrix(nodes, widths, FINAL_SPAN), residual.copy()
    weights, history = np.zeros(residual.shape), list[float]()
    level = GaussianLevel(nodes.points, widths, weights)

    def sweep(start: int, stop: int) -> list[float]:
        batch, losses = _Batch(residual[:, start:stop], tolerance[start:stop]), list[float]()
        left, allowed = batch.residual, batch.tolerance
        goal = np.maximum(allowed / 2, REFRESH * np.abs(left).max(axis=0))
        steps, least = np.zeros_like(left), allowed * (0 if jacobi else 0.25)
        while len(history) + len(losses) < max_iter and not within(left, goal):
            check_stop()
            _sweep(matrix, steps, left, least, jacobi)
            losses.append(float(batch.restored(_sizes(left)).sum()))
        weights[:, start:stop] += batch.restored(steps)
        return losses

    while len(history) < max_iter and not within(residual, tolerance):
        parts = map_blocks(sweep, len(tolerance), OUTPUTS_TOGETHER)
        steps = range(max(map(len, parts)))
        history += [sum(part[min(i, len(part) - 1)] for part in parts if part) for i in steps]
        residual[:] = targets - values_at(nodes.points, [level], FLOOR * tolerance)
    return MultilevelFit([level], residual, history, within(residual, tolerance))


def within(residual: Array, tolerance: Array) -> bool:
    # The first output alone usually settles it.
    return bool(np.abs(residual[:, 0]).max() <= tolerance[0] and (abs(residual) <= tolerance).all())


class _Batch:
    """A copy of some outputs' residuals, which stays in the cache from sweep to sweep.

    Many are scaled, padded and swept in single precision, which is that of the stored matrix.
    """

    def __init__(self, table: Array, tolerance: Array) -> None:
        self._count, self.tolerance = len(tolerance), tolerance
        if self._count < MANY_OUTPUTS:
            self._scales, self.residual = np.ones(self._count), _aligned(table.shape, np.float64)
            self.residual[:] = table
        else:
            self._scales = np.maximum(np.abs(table).max(axis=0), tolerance)
            self.residual = _aligned((len(table), OUTPUTS_TOGETHER), np.float32)
            self.residual[:, : self._count] = table / self._scales
            self.tolerance = np.ones(OUTPUTS_TOGETHER, np.float32)
            self.tolerance[: self._count] = tolerance / self._scales

    def restored(self, table: Array) -> Array:
        return table[..., : self._count] * self._scales


def _aligned(shape: tuple[int, ...], kind: type) -> Array:
    """Zeros that start on a cache line, which halves the time of sweeping many outputs."""
    store: Array = np.zeros(math.prod(shape) + 16, kind)
    first = -store.ctypes.data % 64 // store.itemsize
    return store[first : first + math.prod(shape)].reshape(shape)


def _sizes(residual: Array) -> Array:
    return np.einsum("ij->j", np.abs(residual))


def _stored_matrix(nodes: NodeSet, widths: Array, span: float) -> ColumnBlocks:
    return nodes.columns(
        nodes.points, widths, span, max(STORED_ENTRIES // nodes.size, STORED_PER_UNIT)
    )


def _sweep(
    matrix: ColumnBlocks, weights: Array, residual: Array, least: Array, jacobi: bool = False
) -> None:
    steps = residual.copy() if jacobi else residual
    for units, columns in matrix:
        relax = columns.relax if residual.dtype == np.float64 else columns.relax_together
        relax(steps[units], weights[units], residual, least)


def _best_of_sweeps(matrix: ColumnBlocks, residual: Array, tolerance: Array, sweeps: int) -> Array:
    """Each output's best weights that some sweeps reach. With q > 1 they need not converge."""
    weights, best = np.zeros((2, *residual.shape), residual.dtype)
    least, floor = _sizes(residual), tolerance / 4
    for _ in range(sweeps):
        _sweep(matrix, weights, residual, floor)
        norm = _sizes(residual)
        if (better := norm < least).all():
            best[:], least = weights, norm
            continue
        floor[(norm == least) | (norm > 10 * least)] = np.inf  # these outputs are done
        np.copyto(best, weights, where=better)
        least[better] = norm[better]
        if floor.min() == np.inf:
            break
    return best
