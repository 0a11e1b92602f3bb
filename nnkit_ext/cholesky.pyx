"""LAPACK's Cholesky routines, in place, a panel at a time so that Ctrl-C acts between panels.

Matrices are in Fortran order, and their lower triangles count.
"""

from cpython.exc cimport PyErr_CheckSignals
from scipy.linalg.cython_blas cimport dgemm, dsyrk, dtrmm, dtrsm
from scipy.linalg.cython_lapack cimport dlauum, dpotrf, dtrtri

cdef double ONE = 1, MINUS_ONE = -1
cdef double PANEL_FLOPS = 2e10


cdef int panel_width(int n) noexcept:
    return <int> min(n, max(PANEL_FLOPS / n / n, 64))


def factor(double[::1, :] a):
    """Replace A by L, where A = L L'. Returns whether A was positive definite."""
    cdef int n = a.shape[0], done = 0, width, below, failed = 0
    while done < n and not failed:
        width = min(panel_width(n), n - done)
        below = n - done - width
        with nogil:
            dsyrk("L", "N", &width, &done, &MINUS_ONE, &a[done, 0], &n, &ONE, &a[done, done], &n)
            dpotrf("L", &width, &a[done, done], &n, &failed)
            if below and not failed:
                dgemm("N", "T", &below, &width, &done, &MINUS_ONE, &a[done + width, 0], &n,
                      &a[done, 0], &n, &ONE, &a[done + width, done], &n)
                dtrsm("R", "L", "T", "N", &below, &width, &ONE, &a[done, done], &n,
                      &a[done + width, done], &n)
        done += width
        PyErr_CheckSignals()
    return not failed


def invert(double[::1, :] a):
    """Replace L by its inverse, with zeros above the diagonal."""
    cdef int n = a.shape[0], done = 0, width, failed
    cdef Py_ssize_t row, column
    while done < n:
        width = min(panel_width(n), n - done)
        with nogil:
            dtrtri("L", "N", &width, &a[done, done], &n, &failed)
            dtrmm("R", "L", "N", "N", &width, &done, &ONE, &a[0, 0], &n, &a[done, 0], &n)
            dtrmm("L", "L", "N", "N", &width, &done, &MINUS_ONE, &a[done, done], &n,
                  &a[done, 0], &n)
            for column in range(done, done + width):
                for row in range(column):
                    a[row, column] = 0
        done += width
        PyErr_CheckSignals()


def square(double[::1, :] a):
    """Replace a small triangle T by the whole of T' T."""
    cdef int n = a.shape[0], failed
    cdef Py_ssize_t row, column
    with nogil:
        dlauum("L", &n, &a[0, 0], &n, &failed)
        for column in range(n):
            for row in range(column):
                a[row, column] = a[column, row]
