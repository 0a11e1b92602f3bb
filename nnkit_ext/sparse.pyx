"""Nearest neighbours among sparse rows, through an index of the rows that use each column."""

import numpy as np

from libc.math cimport INFINITY, sqrt

from nnkit_ext.neighbors cimport Sink


cdef class Compressed:
    """The three arrays of a SciPy CSR array."""

    cdef const double[::1] data
    cdef const Py_ssize_t[::1] indices, starts

    def __init__(self, array):
        self.data = np.ascontiguousarray(array.data, np.float64)
        self.indices = np.ascontiguousarray(array.indices, np.intp)
        self.starts = np.ascontiguousarray(array.indptr, np.intp)


def search(
    Compressed columns, const double[::1] squares, Compressed queries,
    Py_ssize_t start, Py_ssize_t stop, Sink sink,
):
    """Pass on the neighbours of these queries, given the rows' transpose and squared lengths."""
    cdef double[::1] partial = np.empty(squares.shape[0]), best = np.empty(sink.k)
    cdef Py_ssize_t[::1] rows = np.empty(sink.k, np.intp)
    cdef Py_ssize_t query, entry, column, i
    cdef double x, length
    with nogil:
        for query in range(start, stop):
            partial[:], length = squares, 0
            for entry in range(queries.starts[query], queries.starts[query + 1]):
                x, column = queries.data[entry], queries.indices[entry]
                length += x * x
                for i in range(columns.starts[column], columns.starts[column + 1]):
                    partial[columns.indices[i]] -= 2 * x * columns.data[i]
            keep_least(partial, best, rows)
            for i in range(sink.k):
                x = best[i] + length
                best[i] = sqrt(x) if x > 1e-14 * length else 0  # what cancellation leaves of zero
            sink.take(query - start, &best[0], &rows[0])


cdef void keep_least(const double[::1] values, double[::1] best, Py_ssize_t[::1] rows) noexcept nogil:
    """Fill `best` with the least values, in order, and `rows` with their places."""
    cdef Py_ssize_t row, place, last = best.shape[0] - 1
    cdef double worst = INFINITY
    best[:], rows[:] = INFINITY, 0
    for row in range(values.shape[0]):
        if values[row] < worst:
            place = last
            while place and best[place - 1] > values[row]:
                best[place], rows[place] = best[place - 1], rows[place - 1]
                place -= 1
            best[place], rows[place] = values[row], row
            worst = best[last]
