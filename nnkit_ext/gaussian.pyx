"""Fused sums of cut-off Gaussian units, at scattered points and on grids."""

import numpy as np

from libc.stdlib cimport free, malloc
from libc.string cimport memset

from nnkit_ext.boxes cimport BoxTree, bound

cdef extern from "gaussian.h" nogil:
    enum: REACH, CENTER, TILE, SIDE

    ctypedef struct Selection:
        const double *units
        Py_ssize_t dims, outputs
        Py_ssize_t *rows
        Py_ssize_t count

    void add_at_points "CHOSEN(add_at_points)"(
        const Selection *, const double *, Py_ssize_t, int, double *
    )
    void add_products "CHOSEN(add_products)"(const Selection *, const double *, double *)
    void add_on_grid "CHOSEN(add_on_grid)"(
        const Selection *, const double *, const double *, Py_ssize_t, double *
    )

TILE_SIDE = SIDE


cdef class Scratch:
    """Uninitialised 8-byte words. An array would cost a one-point query a tenth of its time."""

    cdef void *words

    def __cinit__(self, Py_ssize_t count):
        self.words = malloc(8 * count)
        if not self.words:
            raise MemoryError

    def __dealloc__(self):
        free(self.words)


cdef class Units:
    """A table of units, laid out as gaussian.h describes, and an index of what they reach."""

    cdef const double[:, ::1] table
    cdef BoxTree tree
    cdef Py_ssize_t dims, outputs

    def __init__(self, table, Py_ssize_t dims):
        self.table, self.dims, self.outputs = table, dims, table.shape[1] - CENTER - dims
        self.tree = BoxTree(table[:, CENTER : CENTER + dims], np.sqrt(table[:, REACH]))

    cdef Selection _selection(self, void *rows):
        return Selection(&self.table[0, 0], self.dims, self.outputs, <Py_ssize_t *>rows, 0)

    def add(self, const double[:, ::1] points, double[:, ::1] out, bint together, bint slopes):
        """Add sums or their slopes to `out`. `together` says that consecutive points are close."""
        cdef Py_ssize_t dims = self.dims, columns = out.shape[1], step = TILE if together else 1
        cdef Py_ssize_t numbers = 2 * dims + (dims + columns) * TILE
        cdef Scratch scratch = Scratch(numbers + self.tree.size)
        cdef double *low = <double *>memset(scratch.words, 0, numbers * sizeof(double))
        cdef double *high = low + dims
        cdef double *tile = high + dims
        cdef double *sums = tile + dims * TILE
        cdef Selection near = self._selection(low + numbers)
        cdef Py_ssize_t start = 0, count, i, j
        with nogil:
            while start < points.shape[0]:
                count = min(step, points.shape[0] - start)
                bound(&points[start, 0], count, dims, low, high)
                near.count = self.tree.gather(low, high, 0, near.rows)
                for i in range(count):
                    for j in range(dims):
                        tile[j * TILE + i] = points[start + i, j]
                memset(sums, 0, columns * TILE * sizeof(double))
                add_at_points(&near, tile, count, slopes, sums)
                for i in range(count):
                    for j in range(columns):
                        out[start + i, j] += sums[j * TILE + i]
                start += count

    def add_many(self, const double[:, ::1] points, double[:, ::1] out):
        """Add sums to `out`, where outputs are many and consecutive points are close."""
        cdef Py_ssize_t dims = self.dims, runs = (self.outputs + SIDE - 1) // SIDE
        cdef Py_ssize_t start = 0, count, run, i, j
        cdef Scratch rows = Scratch(self.tree.size), memory = Scratch(runs * SIDE * SIDE + 8)
        cdef double *sums = <double *>((<size_t>memory.words + 63) // 64 * 64)
        cdef double *row
        cdef double[:, ::1] tile = np.zeros((dims, SIDE)), box = np.empty((2, dims))
        cdef Selection near = self._selection(rows.words)
        with nogil:
            while start < points.shape[0]:
                count = min(SIDE, points.shape[0] - start)
                bound(&points[start, 0], count, dims, &box[0, 0], &box[1, 0])
                near.count = self.tree.gather(&box[0, 0], &box[1, 0], 0, near.rows)
                for i in range(count):
                    for j in range(dims):
                        tile[j, i] = points[start + i, j]
                memset(sums, 0, runs * SIDE * SIDE * sizeof(double))
                add_products(&near, &tile[0, 0], sums)
                for i in range(count):
                    for run in range(runs):
                        row = &out[start + i, run * SIDE]
                        for j in range(min(SIDE, self.outputs - run * SIDE)):
                            row[j] += sums[(run * SIDE + i) * SIDE + j]
                start += count

    def add_strip(
        self, const double[::1] corner, const double[::1] xs, const double[::1] ys,
        double[:, :, :] out,
    ):
        """Add sums on up to TILE_SIDE rows of a grid in the last two axes; `corner` fixes the rest."""
        cdef Py_ssize_t dims = self.dims, start = 0, count, i, j, output
        cdef Scratch scratch = Scratch(self.tree.size)
        cdef double[::1] low = np.r_[corner, 0, 0], high = low.copy()
        cdef double[:, ::1] edges = np.zeros((2, SIDE)), sums = np.empty((SIDE, SIDE))
        cdef Selection near = self._selection(scratch.words)
        edges[0, : xs.shape[0]] = xs
        with nogil:
            bound(&xs[0], xs.shape[0], 1, &low[dims - 2], &high[dims - 2])
            while start < ys.shape[0]:
                count = min(SIDE, ys.shape[0] - start)
                for j in range(count):
                    edges[1, j] = ys[start + j]
                bound(&ys[start], count, 1, &low[dims - 1], &high[dims - 1])
                near.count = self.tree.gather(&low[0], &high[0], 0, near.rows)
                for output in range(self.outputs):
                    memset(&sums[0, 0], 0, SIDE * SIDE * sizeof(double))
                    add_on_grid(&near, &low[0], &edges[0, 0], output, &sums[0, 0])
                    for i in range(xs.shape[0]):
                        for j in range(count):
                            out[i, start + j, output] += sums[i, j]
                start += count
