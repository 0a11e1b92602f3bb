"""Takes the noise out of the samples, with the help of all the others.

A few neighbours cannot average much noise away. So Vecchia's sparse precision matrix is built for
the field plus a small share of the noise, which keeps it well conditioned, and the rest of the
noise is removed by conjugate gradients (after Schäfer, Katzfuss and Owhadi, 2021).
"""

import numpy as np

from nnkit.numerics.field.conditionals import Conditionals, table
from nnkit.numerics.field.hierarchy import as_matrix
from nnkit.numerics.field.layout import Layout
from nnkit.numerics.types import Array

KEPT_NOISE = 0.1
TOLERANCE, MOST_STEPS = 1e-3, 200


def denoised(
    layout: Layout, places: Array, values: Array, amplitudes: Array, noise: Array
) -> Array:
    """The expected field at the samples, plus KEPT_NOISE of their noise."""
    samples, rows = table(places, KEPT_NOISE * noise), layout.earlier
    weights, variances = Conditionals(
        samples, samples[1:], rows, amplitudes[1:], layout.dims
    ).weights()
    weights = np.column_stack([np.ones(len(rows)), -weights]) / np.sqrt(variances)[:, None]
    rows = np.column_stack([np.arange(1, layout.size), rows])
    whitener, precisions = as_matrix(weights, rows, layout.size), 1 / ((1 - KEPT_NOISE) * noise)
    transposed = whitener.T
    diagonal = np.bincount(whitener.indices, whitener.data**2, layout.size) + precisions

    # Written out, because SciPy's solver costs more than these products do on a small network.
    solution, residual = values.copy(), -(transposed @ (whitener @ values))
    direction = residual / diagonal
    size = first = np.einsum("i,i", residual, direction)
    for _ in range(MOST_STEPS):
        if not size > TOLERANCE**2 * min(first, layout.size):
            break
        pushed = transposed @ (whitener @ direction) + precisions * direction
        stride = size / np.einsum("i,i", direction, pushed)
        solution += stride * direction
        residual -= stride * pushed
        size, before = np.einsum("i,i", residual, residual / diagonal), size
        direction = residual / diagonal + size / before * direction
    return solution
