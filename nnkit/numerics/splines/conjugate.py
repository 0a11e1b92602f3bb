"""A polyharmonic spline through many nodes, by conjugate gradients.

In farthest-point order, each node's error of prediction from its nearest earlier ones is nearly
independent of the others' (Vecchia, 1988). Those errors ignore polynomials, and they precondition
the system so well that the steps hardly grow with the nodes.
"""

import math
from functools import partial

import numpy as np
from scipy.linalg import blas
from scipy.sparse import csr_array

from nnkit.numerics.field.hierarchy import Hierarchy, as_matrix
from nnkit.numerics.lsq.kriging import orthonormal
from nnkit.numerics.radial import SHAPES, RadialKernel, RadialLayer
from nnkit.numerics.splines.choice import KERNELS, NODES_PER_TERM, POWERS, framed
from nnkit.numerics.splines.monomials import monomial_recipe
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array
from nnkit_ext import splines

#: By dimension. On a line, some nodes lie so close that rounding stalls the steps.
PATCH_SIZES = {2: 32, 3: 48, 4: 64, 5: 64, 6: 64, 7: 64}
STEPS_PER_AXIS = 15  # as a rule, with the work of setting up
NODES_PER_STEP = 35  # a direct solution takes as long as a step for each so many nodes
STORED_FROM, STORED_UP_TO = 4, 12_000  # dimensions, whose many steps repay a matrix; and nodes
TOLERANCE, WORST = 1e-11, 1e-5  # of the values' range; rounding may raise the first to the second
LAG = 1000  # a residual so many times behind a steady fall to the tolerance will not reach it
BLOCK = 512  # patches


def by_conjugate_gradients(
    kernel: str, centers: Array, smoothing: Array, trend: Array, degree: int, values: Array
) -> Array:
    """The weights and then the trend's coefficients.

    Raises `LinAlgError` where a direct solution would be quicker, or proves to be needed.
    """
    dims, steps = centers.shape[1], len(centers) // NODES_PER_STEP // values.shape[1]
    if kernel not in POWERS or degree < POWERS[kernel] // 2 or not np.isfinite(values).all():
        raise np.linalg.LinAlgError
    if dims not in PATCH_SIZES or steps < STEPS_PER_AXIS * dims:
        raise np.linalg.LinAlgError
    Q, to_basis = orthonormal(trend)
    if Q.shape[1] != math.comb(dims + degree, dims) or NODES_PER_TERM * Q.shape[1] > steps * 4:
        raise np.linalg.LinAlgError
    with np.errstate(all="ignore"):  # a breakdown shows in the last residual
        system = _SplineSystem(kernel, centers, smoothing, Q, degree)
        weights, levels = zip(*(system.solve(y, steps) for y in values.T), strict=True)
    return np.vstack([np.transpose(weights), to_basis @ np.transpose(levels)])


class _SplineSystem:
    """The equations for weights that are orthogonal to the trend's basis Q."""

    def __init__(
        self, kernel: str, centers: Array, smoothing: Array, Q: Array, degree: int
    ) -> None:
        self._smoothing, self._Q, (count, dims) = smoothing, Q, centers.shape
        size = max(PATCH_SIZES[dims], NODES_PER_TERM * Q.shape[1])
        self._errors, self._first = _errors(kernel, centers, smoothing, degree, size)
        # The coarsest nodes have too few before them, and are solved together.
        coarse = centers[self._first]
        matrix = RadialLayer(RadialKernel(kernel), coarse).matrix(coarse)
        self._rounding = np.finfo(float).eps * np.abs(matrix).max() / 10
        matrix += np.diag(smoothing[self._first])
        free = np.linalg.svd(Q[self._first])[0][:, Q.shape[1] :]
        self._inverse = free @ np.linalg.solve(free.T @ matrix @ free, free.T)
        units = RadialLayer(RadialKernel(kernel), centers)
        stored = dims >= STORED_FROM and count <= STORED_UP_TO
        self._product = (
            partial(blas.dsymv, 1.0, units.matrix(centers).T) if stored else units.at_centers
        )

    def solve(self, y: Array, steps: int) -> tuple[Array, Array]:
        """The weights, and the coefficients of Q."""
        weights, direction, before = np.zeros(len(y)), np.zeros(len(y)), 1.0
        size = np.ptp(y) or 1.0
        residual = self._detrended(scaled := (y - y[0]) / size)
        for step in range(steps):
            allowed = TOLERANCE + self._rounding * math.sqrt(_dot(weights, weights))
            if not allowed < np.abs(residual).max() < LAG * TOLERANCE ** (step / steps):
                break
            guess = self._preconditioned(residual)
            now = _dot(residual, guess)
            direction, before = guess + now / before * direction, now
            pushed = self._detrended(self._times(direction))
            stride = now / _dot(direction, pushed)
            weights += stride * direction
            residual -= stride * pushed
        left = scaled - self._times(weights)
        if (
            not max(np.abs(residual).max(), np.abs(self._detrended(left)).max() / 100)
            <= allowed
            < WORST
        ):
            raise np.linalg.LinAlgError
        return size * weights, (size * left + y[0]) @ self._Q

    def _times(self, weights: Array) -> Array:
        return self._product(weights) + self._smoothing * weights

    def _detrended(self, values: Array) -> Array:
        return values - np.einsum("ij,j", self._Q, np.einsum("ij,i", self._Q, values))

    def _preconditioned(self, residual: Array) -> Array:
        guess = self._errors.T @ (self._errors @ residual)
        guess[self._first] += self._inverse @ residual[self._first]
        return self._detrended(guess)


def _errors(
    kernel: str, points: Array, smoothing: Array, degree: int, size: int
) -> tuple[csr_array, np.ndarray]:
    """Rows of unit variance, each a node's error from `size` - 1 earlier ones; and those first."""
    (nodes, order), dims = Hierarchy.of(points), points.shape[1]
    own = np.arange(size - 1, nodes.size)
    members = order[np.column_stack([np.sort(nodes.earlier(own, size - 1).rows), own])]
    recipe, last = monomial_recipe(dims, degree), np.eye(size)[:, -1:].copy()
    form = SHAPES.index(kernel), math.comb(dims + degree, dims), KERNELS[kernel][1]

    def fit(start: int, stop: int) -> Array:
        """From the weights of the spline that is 1 at the last node and 0 at the others."""
        (frames, centers), count = framed(points, rows := members[start:stop]), stop - start
        gains, places = frames[:, -1:] ** POWERS[kernel], np.tile(np.arange(size), (count, 1))
        found, scores = np.empty((count, 1, size + recipe.shape[1])), np.empty((count, 1, 4))
        splines.fit(centers, places, last, recipe, *form, 0, found, scores, smoothing[rows] * gains)
        if not (found[:, 0, size - 1] > 0).all():
            raise np.linalg.LinAlgError
        return found[:, 0, :size] * np.sqrt(gains / found[:, :, size - 1])

    rows = np.vstack(map_blocks(fit, len(own), BLOCK))
    return as_matrix(rows, members, nodes.size), order[: size - 1]


def _dot(a: Array, b: Array) -> float:
    return np.einsum("i,i", a, b)
