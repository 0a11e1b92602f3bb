"""Positive definite systems, by Cholesky's A = L L'.

The matrices can fill the memory, so, as in LAPACK, the functions that say so overwrite them.
"""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from scipy.linalg import lapack

from nnkit.numerics.blas import blas_threads
from nnkit.numerics.threads import usable_cores
from nnkit.numerics.types import Array
from nnkit_ext import cholesky

SMALL_MATRIX = 600  # BLAS threads only slow down matrices with fewer rows


def factor_in_place(matrix: Array) -> Array:
    """L, in Fortran order, in the memory of a symmetric C-ordered A."""
    lower = matrix.T
    if not (matrix.shape == lower.shape and cholesky.factor(lower)):
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    return lower


def log_determinant(lower: Array) -> float:
    """That of A."""
    return 2 * float(np.log(lower.diagonal()).sum())


def solve_factored(lower: Array, right: Array) -> Array:
    """The solution of A x = right."""
    return lapack.dpotrs(lower, right, lower=True)[0]


def whitener_in_place(lower: Array) -> Array:
    """The inverse of L, in L's memory."""
    cholesky.invert(lower)
    return lower


def inverse_in_place(lower: Array) -> Array:
    """The inverse of A, in L's memory."""
    cholesky.square(whitener_in_place(lower))
    return lower.T


def threads_for(rows: int) -> AbstractContextManager[Any]:
    """A context that keeps BLAS to one thread if its matrices are small, else to the quota."""
    return blas_threads(1 if rows <= SMALL_MATRIX else usable_cores())
