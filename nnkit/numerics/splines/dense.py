"""Splines with a stated kernel: (K + smoothing) w + P c = y and P'w = 0 (Wahba, 1990)."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from nnkit.numerics.lsq.cholesky import solve_factored
from nnkit.numerics.lsq.kriging import orthonormal, project
from nnkit.numerics.radial import RadialKernel, RadialLayer
from nnkit.numerics.splines.conjugate import by_conjugate_gradients
from nnkit.numerics.splines.monomials import monomials
from nnkit.numerics.types import Array

CHOLESKY_FROM = 300  # nodes: on fewer, projecting out the trend costs what it saves
LEAST_PIVOT = 1e-14  # of the largest entry: below it, rounding decides the factor


class SplineForm(NamedTuple):
    """A kernel of r = epsilon x distance, and the degree of the trend."""

    kernel: str
    epsilon: float
    degree: int


class DenseSpline:
    """A unit on every node. Values are (nodes, outputs), and each node has its own smoothing.

    If `lenient`, what the nodes cannot determine of the trend is left out, and is no error.
    """

    def __init__(
        self,
        points: Array,
        values: Array,
        smoothing: Array,
        form: SplineForm,
        lenient: bool = False,
    ) -> None:
        self._form, self._frame = form, box_frame(points)
        self._centers = points * form.epsilon
        trend = trend_in(points, self._frame, form.degree)
        self._basis = orthonormal(trend)[1] if lenient else np.eye(trend.shape[1])
        trend = trend @ self._basis
        if len(points) >= CHOLESKY_FROM and (smoothing >= 0).all():
            with suppress(np.linalg.LinAlgError):
                system = form.kernel, self._centers, smoothing, trend, form.degree, values
                self._solution = by_conjugate_gradients(*system)
                return
            with suppress(np.linalg.LinAlgError):
                self._solution = _by_cholesky(self._matrix(), smoothing, trend, values)
                return
        self._solution = by_elimination(self._matrix()[None], smoothing, trend, values[None])[0]

    def __call__(self, X: Array) -> Array:
        weights, slopes = np.split(self._solution, [len(self._centers)])
        units = self._units().sum(X * self._form.epsilon, weights)
        return units + trend_in(X, self._frame, self._form.degree) @ (self._basis @ slopes)

    def _matrix(self) -> Array:
        return self._units().matrix(self._centers)

    def _units(self) -> RadialLayer:
        return RadialLayer(RadialKernel(self._form.kernel), self._centers)


def box_frame(points: Array) -> Array:
    """The middle and the half sides of the nodes' box, in which monomials are of order one."""
    low, high = points.min(axis=-2, keepdims=True), points.max(axis=-2, keepdims=True)
    return np.stack([(low + high) / 2, np.where(high > low, (high - low) / 2, 1)])


def trend_in(X: Array, frame: Array, degree: int) -> Array:
    return monomials((X - frame[0]) / frame[1], degree)


def _by_cholesky(K: Array, smoothing: Array, trend: Array, values: Array) -> Array:
    """Half the work of elimination, where the system is clearly definite. It overwrites K."""
    Q, to_basis = orthonormal(trend)
    scale = np.abs(K[0]).max() + np.median(smoothing)
    if Q.shape != trend.shape or not 0 < scale < np.inf:
        raise np.linalg.LinAlgError
    K /= scale
    factor, KQ = project(K, smoothing / scale, Q)
    if not factor.diagonal().min() ** 2 > LEAST_PIVOT:
        raise np.linalg.LinAlgError
    level = Q.T @ values
    weights = solve_factored(factor, values - Q @ level)
    weights -= Q @ (Q.T @ weights)
    return np.vstack([weights / scale, to_basis @ (level - KQ.T @ weights)])


def by_elimination(K: Array, smoothing: Array, trend: Array, values: Array) -> Array:
    """The weights and then the trend's coefficients, for each of a stack of systems."""
    count, size, total = *K.shape[:2], sum(trend.shape[-2:])
    systems, solutions = np.zeros((count, total, total)), np.zeros((count, total, values.shape[2]))
    systems[:, :size, :size], solutions[:, :size] = K, values
    del K
    systems[:, :size, size:], systems[:, size:, :size] = trend, trend.swapaxes(-1, -2)
    systems.reshape(count, -1)[:, : size * (total + 1) : total + 1] += smoothing
    for number, (system, solution) in enumerate(zip(systems, solutions, strict=True)):
        _, _, solution[:], singular = lapack.dgesv(system.T, solution, overwrite_a=True)
        if singular:
            raise np.linalg.LinAlgError(_why_singular(trend[number] if trend.ndim > 2 else trend))
    return solutions


def _why_singular(trend: Array) -> str:
    if trend.size and (rank := np.linalg.matrix_rank(trend)) < trend.shape[1]:
        return (
            "Singular matrix: the matrix of monomials at the nodes does not have full column rank "
            f"({rank}/{trend.shape[1]}). Lower `degree`, or leave `kernel` unset."
        )
    return "Singular matrix: are some nodes repeated? Add `smoothing`, or leave `kernel` unset."
