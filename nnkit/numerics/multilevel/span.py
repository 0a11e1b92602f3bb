"""Finds a few outputs that make all the others: an interpolative decomposition."""

from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.types import Array

MANY = 32  # outputs: fewer are quick enough one by one
PRECISION = 1e-5  # of each output's spread


class OutputSpan(NamedTuple):
    """Y is nearly `Y[:, basis] @ mixing + offset`. One with noise of its own is in the basis."""

    basis: list[int]
    mixing: Array
    offset: Array

    @classmethod
    def of(cls, Y: Array) -> Self | None:
        """None unless there are many outputs, and half of them or of the rows would do."""
        if Y.shape[1] < MANY:
            return None
        from scipy.linalg import qr, solve_triangular

        middle, spread = Y.mean(axis=0), np.ptp(Y, axis=0)
        spread[spread == 0] = 1
        with one_blas_thread():
            triangle, order = qr((Y - middle) / spread, mode="r", pivoting=True)
        rank = np.count_nonzero(np.abs(np.diag(triangle)) > PRECISION * np.sqrt(len(Y)))
        if not 0 < rank <= min(Y.shape) / 2:
            return None
        basis = order[:rank]
        with one_blas_thread():
            mixing = solve_triangular(triangle[:rank, :rank], triangle[:rank])
        mixing = mixing[:, np.argsort(order)] / spread[basis, None] * spread
        return cls(basis.tolist(), mixing, middle - middle[basis] @ mixing)

    def __call__(self, values: Array) -> Array:
        """Every output, from those of the basis."""
        return values @ self.mixing + self.offset
