"""Takes the noise out of the samples, with the help of all the others.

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


def denoised(layout: Layout, support: Array, amplitudes: Array, noise: Array) -> Array:
    """The expected field on the support, plus the part of the samples' `noise` that its table has.

    At the inducing points, the table's values are a first guess.
    """
    size, rows, values = len(support), layout.earlier, support[:, -1].copy()
    terms = Conditionals(support, support[1:], rows, amplitudes[1:], layout.dims)
    weights, variances = terms.weights()
    weights = np.column_stack([np.ones(len(rows)), -weights]) / np.sqrt(variances)[:, None]
    rows = np.column_stack([np.arange(1, size), rows])
    whitener = as_matrix(weights, rows, size)
    transposed, precisions = whitener.T, np.zeros(size)
    precisions[: layout.size] = 1 / (noise - support[: layout.size, -3])
    diagonal = np.bincount(whitener.indices, whitener.data**2, size) + precisions

    # Written out, because SciPy's solver costs more than these products do on a small network.
    solution, residual = values, -(transposed @ (whitener @ values))
    direction = residual / diagonal
    left = first = np.einsum("i,i", residual, direction)
    for _ in range(MOST_STEPS):
        if not left > TOLERANCE**2 * min(first, layout.size):
            break
        pushed = transposed @ (whitener @ direction) + precisions * direction
        stride = left / np.einsum("i,i", direction, pushed)
        solution += stride * direction
        residual -= stride * pushed
        left, before = np.einsum("i,i", residual, residual / diagonal), left
        direction = residual / diagonal + left / before * direction
    return solution
