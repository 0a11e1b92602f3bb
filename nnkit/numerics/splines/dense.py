"""Splines with a stated kernel: (K + smoothing) w + P c = y and P'w = 0 (Wahba, 1990)."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.spatial import KDTree

from nnkit.numerics.lsq.cholesky import solve_factored
from nnkit.numerics.lsq.kriging import orthonormal, project
from nnkit.numerics.radial import RadialKernel, RadialLayer, radial_matrices
from nnkit.numerics.splines.monomials import monomials
from nnkit.numerics.types import Array, Indices

CHOLESKY_FROM = 300  # nodes: on fewer, projecting out the trend costs what it saves
LEAST_PIVOT = 1e-14  # of the largest entry: below it, rounding decides the factor
BATCH_VALUES = 1 << 17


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
        self._form, self._frame = form, _frame(points)
        self._centers = points * form.epsilon
        trend = _trend(points, self._frame, form.degree)
        self._basis = orthonormal(trend)[1] if lenient else np.eye(trend.shape[1])
        trend = trend @ self._basis
        if len(points) >= CHOLESKY_FROM and (smoothing >= 0).all():
            with suppress(np.linalg.LinAlgError):
                self._solution = _by_cholesky(self._matrix(), smoothing, trend, values)
                return
        self._solution = _by_elimination(self._matrix()[None], smoothing, trend, values[None])[0]

    def __call__(self, X: Array) -> Array:
        weights, slopes = np.split(self._solution, [len(self._centers)])
        units = self._units().sum(X * self._form.epsilon, weights)
        return units + _trend(X, self._frame, self._form.degree) @ (self._basis @ slopes)

    def _matrix(self) -> Array:
        return self._units().matrix(self._centers)

    def _units(self) -> RadialLayer:
        return RadialLayer(RadialKernel(self._form.kernel), self._centers)


class NearestSpline:
    """At each query, the dense spline through its nearest nodes."""

    def __init__(
        self, points: Array, values: Array, smoothing: Array, form: SplineForm, neighbors: int
    ) -> None:
        self._points, self._values, self._smoothing = points, values, smoothing
        self._form, self._neighbors = form, neighbors
        self._tree = KDTree(points)  # it breaks ties between neighbours as SciPy's spline does

    def __call__(self, X: Array) -> Array:
        size, outputs = self._neighbors, self._values.shape[1]
        rows = np.sort(self._tree.query(X, size)[1].reshape(len(X), size))
        keys = rows.view(f"V{rows.itemsize * size}")[:, 0]
        _, first, labels = np.unique(keys, return_index=True, return_inverse=True)
        order, step = labels.argsort(), max(BATCH_VALUES // (size * (size + outputs)), 1)
        starts = np.arange(0, len(first), step)
        batches = np.split(order, np.searchsorted(labels[order], starts[1:]))
        out = np.empty((len(X), outputs))
        for start, batch in zip(starts, batches, strict=True):
            members = rows[first[start : start + step]]
            out[batch] = self._batch(members, X[batch], labels[batch] - start)
        return out

    def _batch(self, members: Indices, X: Array, own: Indices) -> Array:
        """Solve these neighbourhoods, and give each query the value of its own."""
        (kernel, epsilon, degree), points = self._form, self._points[members]
        frames, centers = _frame(points), points * epsilon
        solutions = _by_elimination(
            radial_matrices(kernel, centers, centers),
            self._smoothing[members],
            _trend(points, frames, degree),
            self._values[members],
        )
        units = radial_matrices(kernel, centers[own], X[:, None] * epsilon)
        columns = np.concatenate([units, _trend(X[:, None], frames[:, own], degree)], axis=2)
        return (columns @ solutions[own])[:, 0]


def _frame(points: Array) -> Array:
    """The middle and the half sides of the nodes' box, in which monomials are of order one."""
    low, high = points.min(axis=-2, keepdims=True), points.max(axis=-2, keepdims=True)
    return np.stack([(low + high) / 2, np.where(high > low, (high - low) / 2, 1)])


def _trend(X: Array, frame: Array, degree: int) -> Array:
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


def _by_elimination(K: Array, smoothing: Array, trend: Array, values: Array) -> Array:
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
