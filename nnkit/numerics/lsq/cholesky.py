"""Positive definite systems, solved in the memory of their matrix."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from scipy.linalg import lapack

from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.types import Array
from nnkit_ext import cholesky

SMALL = 600  # BLAS threads only slow down matrices with fewer rows


class Cholesky:
    """A = L L', for a symmetric C-ordered A, which it overwrites."""

    def __init__(self, matrix: Array) -> None:
        self._lower = matrix.T
        if not (matrix.shape == self._lower.shape and cholesky.factor(self._lower)):
            raise np.linalg.LinAlgError("the matrix is not positive definite")

    def log_determinant(self) -> float:
        return 2 * float(np.log(self._lower.diagonal()).sum())

    def solve(self, right: Array) -> Array:
        return lapack.dpotrs(self._lower, right, lower=True)[0]

    def into_whitener(self) -> Array:
        """The inverse of L. It takes L's place, so nothing can be solved afterwards."""
        inverse = vars(self).pop("_lower")
        cholesky.invert(inverse)
        return inverse

    def into_inverse(self) -> Array:
        """The inverse of A, likewise."""
        inverse = self.into_whitener()
        cholesky.square(inverse)
        return inverse.T


def threads_for(rows: int) -> AbstractContextManager[Any]:
    """A context that keeps BLAS to one thread if its matrices are small."""
    return one_blas_thread() if rows <= SMALL else nullcontext()
