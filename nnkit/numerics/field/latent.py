"""The field on a layout's support, given all the samples.

A few neighbours cannot average much noise away. So Vecchia's sparse precision matrix is built for
the field plus a small share of the noise, which keeps it well conditioned, and the rest of the
noise is removed by conjugate gradients (after Schäfer, Katzfuss and Owhadi, 2021).
"""

import numpy as np

from nnkit.numerics.field.conditionals import Blended, Conditionals
from nnkit.numerics.field.hierarchy import as_matrix
from nnkit.numerics.field.layout import Layout
from nnkit.numerics.types import Array

TOLERANCE, MOST_STEPS = 1e-3, 200  # of a deviation; and a bound on the time


class LatentField:
    """The field plus the part of the samples' `noise` that the support's table has.

    The samples that are `pinned` keep their values, and cost nothing.
    """

    def __init__(
        self,
        layout: Layout,
        support: Array,
        amplitudes: Blended,
        noise: Array,
        pinned: np.ndarray | None = None,
    ) -> None:
        size, self._values = len(support), support[:, -1]
        free, involved = np.ones((2, size), bool)
        if pinned is not None and pinned.any():
            free[: layout.size] = involved[: layout.size] = ~pinned
            involved[layout.others.rows[~pinned]] = involved[layout.shores] = True
        terms = np.flatnonzero(involved[1:]) + 1  # the first point has none
        rows = layout.earlier(terms)
        given = Conditionals(support, support[terms], rows, amplitudes.take(terms), layout.dims)
        weights, variances = given.weights()
        weights = np.column_stack([np.ones(len(rows)), -weights]) / np.sqrt(variances)[:, None]
        whitener = as_matrix(weights, np.column_stack([terms, rows]), size)
        self._free, self._residuals = free, whitener @ self._values
        self._whitener = whitener if free.all() else whitener[:, free]
        self._transposed, precisions = self._whitener.T, np.zeros((size, 1))
        precisions[: layout.size, 0] = 1 / (noise - support[: layout.size, -3])
        self._precisions = precisions[free]

    def mean(self) -> Array:
        """At the inducing points, the table's values are a first guess."""
        values = self._values.copy()
        values[self._free] -= self._solved(self._transposed @ self._residuals[:, None])[:, 0]
        return values

    def errors(self, of_field: np.ndarray, of_noise: np.ndarray) -> Array:
        """Draws of the field less its mean, from two (support, draws) of standard normals."""
        return self._solved(self._transposed @ of_field[1:] + np.sqrt(self._precisions) * of_noise)

    def _solved(self, residual: Array) -> Array:
        """Written out, because SciPy's solver costs more than these products on a small network.

        The columns are solved as one system.
        """
        whitener, transposed, precisions = self._whitener, self._transposed, self._precisions
        squares = np.bincount(whitener.indices, whitener.data**2, len(residual))
        diagonal = squares[:, None] + precisions
        solution, direction = np.zeros(residual.shape), residual / diagonal
        left = first = np.einsum("ij,ij", residual, direction)
        for _ in range(MOST_STEPS):
            if not left > TOLERANCE**2 * min(first, residual.size):
                break
            pushed = transposed @ (whitener @ direction) + precisions * direction
            stride = left / np.einsum("ij,ij", direction, pushed)
            solution += stride * direction
            residual -= stride * pushed
            left, before = np.einsum("ij,ij", residual, residual / diagonal), left
            direction = residual / diagonal + left / before * direction
        return solution
