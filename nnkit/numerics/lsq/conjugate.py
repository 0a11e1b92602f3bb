"""Kriging on more sites than a matrix could hold, by conjugate gradients.

The kernel's products are summed afresh at each step. The preconditioner is Vecchia's (1988) sparse
inverse: each site given its nearest earlier ones, in farthest-point order. In many dimensions that
misses the broadest shapes, so the covariance that a few sites explain is added to it.
"""

from collections.abc import Callable
from typing import Self

import numpy as np

from nnkit.numerics.field.hierarchy import Hierarchy, as_matrix
from nnkit.numerics.lsq.cholesky import factor_in_place, solve_factored
from nnkit.numerics.lsq.design import Design, tiles
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array, Indices
from nnkit.progress import track

NEIGHBORS, BROAD = 30, 500
TOLERANCE, MOST_STEPS = 0.1, 100  # the tolerance is a share of a site's error given its neighbours
JITTER = 1e-10


class IterativeKriging:
    """Stands in for `Kriging`, with a Matern kernel and values whose mean has been taken off."""

    def __init__(self, design: Design, noise: Array) -> None:
        self.noise, self._design = noise + JITTER, design
        self._hierarchy, self._order = Hierarchy.of(design.units.centers)
        rows = self._hierarchy.earlier(slice(None), NEIGHBORS).rows
        weights, variances = self._conditionals(self._hierarchy.points, rows)
        weights = np.column_stack([np.ones(len(rows)), -weights])
        variances += self.noise[self._order]
        weights /= np.sqrt(variances)[:, None]
        self._usual_variance = np.median(variances)
        columns = np.column_stack([self._order, self._order[rows]])
        self._whitener = as_matrix(weights, columns, len(rows))

    @classmethod
    def with_jitter(cls, design: Design, noise: Array) -> Self:
        return cls(design, noise)

    def solve(self, Y: Array) -> tuple[Array, Array]:
        """The units' weights followed by the trend's, and each output's amplitude."""
        units, weights, residual = self._design.units, np.zeros_like(Y), Y.copy()
        preconditioned = self._preconditioner()
        direction = preconditioned(residual)
        size, allowed = _columnwise(residual, direction), TOLERANCE**2 * self._usual_variance
        for _ in track(range(MOST_STEPS), "Solving", MOST_STEPS):
            if (_columnwise(residual, residual) <= allowed * _columnwise(Y, weights)).all():
                break
            pushed = units.sum(units.centers, direction) + self.noise[:, None] * direction
            stride = size / (_columnwise(direction, pushed) + 1e-300)
            weights += stride * direction
            residual -= stride * pushed
            guess, before = preconditioned(residual), size
            size = _columnwise(residual, guess)
            direction = guess + size / (before + 1e-300) * direction
        return np.vstack([weights, np.zeros(Y.shape[1])]), np.abs(_columnwise(Y, weights)) / len(Y)

    def precisions(self) -> Array:
        """Roughly, 1 / variance of each site's prediction from the others."""
        return np.asarray(self._whitener.power(2).sum(axis=0))

    def variance(self, Z: Array) -> Array:
        """The variance of the error of the surface at each point, given its nearest sites."""
        return self._conditionals(Z, self._hierarchy.nearest(Z, NEIGHBORS).rows)[1]

    def covariance(self, Z: Array) -> Array:
        """That of the same errors between these points."""
        rows = self._hierarchy.nearest(Z, NEIGHBORS).rows
        used, places = np.unique(rows, return_inverse=True)
        weights = np.column_stack([np.ones(len(Z)), -self._conditionals(Z, rows)[0]])
        columns = np.column_stack([np.arange(len(Z)), len(Z) + places.reshape(rows.shape)])
        points = np.vstack([Z, self._hierarchy.points[used]])
        errors = as_matrix(weights, columns, len(points)).tocsc()
        noise = np.append(np.zeros(len(Z)), self.noise[self._order[used]])
        covariance = (errors.multiply(noise) @ errors.T).toarray()
        for part in tiles(len(points), len(points)):
            pulls = errors @ self._design.kernel_between(points, points[part])
            covariance += errors[:, part] @ pulls.T
        return covariance

    def _preconditioner(self) -> Callable[[Array], Array]:
        """The inverse of the sum of both covariances, by Woodbury's identity."""
        design, W = self._design, self._whitener
        sites = design.units.centers
        few = sites[evenly(len(sites), BROAD)]
        broad = W @ design.kernel_between(sites, few)
        inner = design.kernel_between(few, few) + broad.T @ broad
        inner[np.diag_indices(len(few))] *= 1 + JITTER
        lower = factor_in_place(inner)

        def preconditioned(residual: Array) -> Array:
            white = W @ residual
            white -= broad @ solve_factored(lower, broad.T @ white)
            return np.ascontiguousarray(W.T @ white)

        return preconditioned

    def _conditionals(self, Z: Array, rows: Indices) -> tuple[Array, Array]:
        """Each point's weights on these rows of the hierarchy, and its variance about their sum."""
        weights, variances = np.empty(rows.shape), np.empty(len(Z))
        noise, width = self.noise[self._order], self._design.length
        for part in tiles(len(Z), NEIGHBORS**2):
            offsets = (self._hierarchy.points[rows[part]] - Z[part, None]).clip(-1e50, 1e50) / width
            squares, present = np.square(offsets).sum(axis=2), rows[part] >= 0
            between = squares[:, None] + squares[..., None] - 2 * offsets @ offsets.swapaxes(1, 2)
            matrix = self._correlation(between) * (present[:, None] & present[..., None])
            matrix[:, range(NEIGHBORS), range(NEIGHBORS)] = 1 + noise[rows[part]]
            right = self._correlation(squares) * present
            weights[part] = np.linalg.solve(matrix, right[..., None])[..., 0]
            variances[part] = 1 - (weights[part] * right).sum(axis=1)
        return weights, np.maximum(variances, 0)

    def _correlation(self, squares: Array) -> Array:
        r, (a, b, c) = np.sqrt(np.maximum(squares, 0)), self._design.units.kernel.polynomial
        return (a + r * (b + r * c)) * np.exp(-r)


def _columnwise(a: Array, b: Array) -> Array:
    return np.einsum("ij,ij->j", a, b)
