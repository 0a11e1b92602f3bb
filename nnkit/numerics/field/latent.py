"""The field on a layout's support, given all the samples.

A few neighbours cannot average much noise away. So Vecchia's sparse precision matrix is built for
the field plus a small share of the noise, which keeps it well conditioned, and the rest of the
noise is removed by conjugate gradients (after Schäfer, Katzfuss and Owhadi, 2021).
"""

import numpy as np

from nnkit.numerics.field.conditionals import Conditionals
from nnkit.numerics.field.hierarchy import as_matrix
from nnkit.numerics.field.layout import Layout
from nnkit.numerics.types import Array

TOLERANCE, MOST_STEPS = 1e-3, 200


class LatentField:
    """The field plus the part of the samples' `noise` that the support's table has."""

    def __init__(self, layout: Layout, support: Array, amplitudes: Array, noise: Array) -> None:
        size, rows, self._values = len(support), layout.earlier, support[:, -1:].copy()
        terms = Conditionals(support, support[1:], rows, amplitudes[1:], layout.dims)
        weights, variances = terms.weights()
        weights = np.column_stack([np.ones(len(rows)), -weights]) / np.sqrt(variances)[:, None]
        self._whitener = as_matrix(weights, np.column_stack([np.arange(1, size), rows]), size)
        self._transposed, self._precisions = self._whitener.T, np.zeros((size, 1))
        self._precisions[: layout.size, 0] = 1 / (noise - support[: layout.size, -3])

    def mean(self) -> Array:
        """At the inducing points, the table's values are a first guess."""
        pull = self._transposed @ (self._whitener @ self._values)
        return (self._values - self._solved(pull))[:, 0]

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
