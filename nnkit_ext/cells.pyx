"""Overlapping cells that are small where samples are dense, and the targets in each."""

import numpy as np

from libc.math cimport ceil, fabs, log2, pow
from libc.string cimport memcpy

from nnkit_ext.boxes cimport BoxTree

cdef extern from "cells.h" nogil:
    ctypedef struct Shepard:
        Py_ssize_t size, columns
        bint blend
        double *points
        double *says
        double *values
        double *work

    void average "CHOSEN(average)"(
        const Shepard *, const Members *, Py_ssize_t, Py_ssize_t, Py_ssize_t, double *
    )

cdef enum:
    MOST_DIMS = 8
cdef double WIDEST = 0.125  # of the cells among the samples, which lie within 1/4 of the origin
cdef double NARROWEST = 1e-14


cdef class Halving:
    """Halves space, axis after axis, until few samples are in or beside each cell.

    The cells depend on the samples alone. Only those that hold targets are made.
    """

    cdef BoxTree samples
    cdef const double[:, ::1] axes
    cdef double margin, guard
    cdef Py_ssize_t dims, most, cells, members
    cdef double[MOST_DIMS] centre, half
    #: A box that holds the present cell's targets.
    cdef double[MOST_DIMS] lowest, highest
    #: The lists of targets on the way down, and what has been found. They grow as needed.
    cdef Py_ssize_t[::1] stack, starts, rows
    cdef double[::1] shares, totals, boxes

    def __init__(self, BoxTree samples, places, double margin, double guard, Py_ssize_t most):
        size, self.dims = len(places), samples.dims
        if self.dims > MOST_DIMS:
            raise ValueError(f"cells have at most {MOST_DIMS} axes")
        self.samples, self.margin, self.guard, self.most = samples, margin, guard, most
        self.axes = axes = np.ascontiguousarray(places[:, : self.dims].T)
        self.stack, self.rows = np.empty(4 * size + 1, np.intp), np.empty(3 * size + 1, np.intp)
        self.shares, self.totals = np.empty(3 * size + 1), np.zeros(size)
        self.starts, self.boxes = np.zeros(1024, np.intp), np.empty(1024 * 2 * self.dims)
        cdef Py_ssize_t i, count = size
        cdef double farthest = 1
        for i in range(self.dims if size else 0):
            self.lowest[i], self.highest[i] = axes[i].min(), axes[i].max()
            farthest = max(farthest, self.highest[i], -self.lowest[i])
        with nogil:
            for i in range(self.dims):
                self.centre[i], self.half[i] = 0, pow(2, ceil(log2(farthest)) + 1)
            for i in range(count):
                self.stack[i] = i
            self._descend(0, count, 0)
            for i in range(self.members):
                self.shares[i] /= self.totals[self.rows[i]]

    cdef int _descend(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t axis) except -1 nogil:
        """The cell's targets are those on the stack from `start` to `stop`."""
        if start == stop:
            return 0
        if not self._is_too_wide(axis):
            return self._keep(start, stop)
        if 2 * stop - start > self.stack.shape[0]:
            with gil:
                self.stack = _grown(self.stack, 2 * stop - start)
        cdef double middle = self.centre[axis], half = self.half[axis] / 2, sign, edge
        cdef double lowest = self.lowest[axis], highest = self.highest[axis]
        cdef const double *x = &self.axes[axis, 0]
        cdef Py_ssize_t i, row, end, side, following = (axis + 1) % self.dims
        cdef Py_ssize_t *stack
        for side in range(2):
            sign, stack, end = 2 * side - 1, &self.stack[0], stop
            edge = middle - sign * self.margin * half
            self.centre[axis], self.half[axis] = middle + sign * half, half
            self.lowest[axis] = max(lowest, edge) if side else lowest
            self.highest[axis] = highest if side else min(highest, edge)
            if self.lowest[axis] == lowest and self.highest[axis] == highest:
                self._descend(start, stop, following)
            elif self.lowest[axis] <= self.highest[axis]:
                for i in range(start, stop):
                    stack[end] = row = stack[i]
                    end += sign * x[row] > sign * edge
                if end - stop < stop - start:
                    self._descend(stop, end, following)
                else:  # or targets that coincide would be listed again at every depth
                    self._descend(start, stop, following)
        self.centre[axis], self.half[axis] = middle, 2 * half
        self.lowest[axis], self.highest[axis] = lowest, highest
        return 0

    cdef bint _is_too_wide(self, Py_ssize_t axis) noexcept nogil:
        """`axis` is its longest."""
        cdef double[MOST_DIMS] low, high
        cdef double reach, away = 0
        cdef Py_ssize_t i
        for i in range(self.dims):
            reach = (1 + self.guard) * self.half[i]
            low[i], high[i] = self.centre[i] - reach, self.centre[i] + reach
            away = max(away, fabs(self.centre[i]) - self.half[i])
        if 2 * self.half[axis] > max(away, WIDEST):
            return True
        return self.half[axis] > NARROWEST and self.samples.count(low, high, self.most) > self.most

    cdef int _keep(self, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        """A cell's say falls smoothly to nothing, from a margin inside it to one outside."""
        cdef Py_ssize_t i, axis, size = stop - start
        if self.members + size > self.rows.shape[0] or self.cells + 2 > self.starts.shape[0]:
            with gil:
                self.rows = _grown(self.rows, self.members + size)
                self.shares = _grown(self.shares, self.members + size)
                self.starts = _grown(self.starts, self.cells + 2)
                self.boxes = _grown(self.boxes, 2 * self.dims * self.starts.shape[0])
        cdef Py_ssize_t *rows = &self.rows[self.members]
        cdef double *shares = &self.shares[self.members]
        cdef double *box = &self.boxes[2 * self.dims * self.cells]
        cdef double t, reach, steepness, centre
        memcpy(rows, &self.stack[start], size * sizeof(Py_ssize_t))
        for i in range(size):
            shares[i] = 1
        for axis in range(self.dims):
            centre, reach = self.centre[axis], (1 + self.margin) * self.half[axis]
            steepness = 0.5 / (self.margin * self.half[axis])
            box[axis], box[self.dims + axis] = centre - reach, centre + reach
            for i in range(size):
                t = min(max((reach - fabs(self.axes[axis, rows[i]] - centre)) * steepness, 0), 1)
                shares[i] *= t * t * (3 - 2 * t)
        for i in range(size):
            self.totals[rows[i]] += shares[i]
        self.cells, self.members = self.cells + 1, self.members + size
        self.starts[self.cells] = self.members
        return 0


cdef _grown(array, Py_ssize_t size):
    return np.pad(array, (0, size)) if size > len(array) else array


cdef class Cells:
    """The cells that hold these places, between the corners `low` and `high`.

    Those include a margin of `margin` times a cell's half-sides. Within `guard` times its half-sides,
    it has no more than `most` of the samples.
    """

    def __init__(self, BoxTree samples, places, double margin, double guard, Py_ssize_t most):
        cdef Halving found = Halving(samples, places, margin, guard, most)
        self.places, self.dims = places, found.dims
        self.starts, self.rows, self.shares = found.starts, found.rows, found.shares
        corners = np.reshape(found.boxes[: 2 * self.dims * found.cells], (-1, 2, self.dims))
        self.low, self.high = corners[:, 0], corners[:, 1]
        self.members.width = places.shape[1]
        self.members.rows, self.members.shares = &self.rows[0], &self.shares[0]
        if found.cells:
            self.members.places = &self.places[0, 0]

    def average(
        self,
        const double[:, ::1] points,
        const double[:, ::1] values,
        const Py_ssize_t[:, ::1] rows,
        const double[:, ::1] says,
        bint blend,
        double[:, ::1] out,
    ):
        """Adds to `out`, as (places, columns), inverse-distance means of each cell's `rows`.

        With `blend`, only the four with the least squared distance over say count at each place.
        """
        cdef Py_ssize_t size = rows.shape[1], columns = values.shape[1], stride = (columns + 7) // 8 * 8
        cdef Py_ssize_t cell, j, i, row, vectors = 8 * (size + self.members.width)
        cdef double[::1] memory = np.zeros(vectors + 8 + size * (self.dims + 1 + stride))
        cdef Shepard s
        cdef bint blank
        s.size, s.columns, s.work = size, columns, <double *>((<size_t>&memory[0] + 63) // 64 * 64)
        s.points, s.says = s.work + vectors, s.work + vectors + size * self.dims
        s.values, s.blend = s.says + size, blend
        with nogil:
            for cell in range(rows.shape[0]):
                blank = True
                for j in range(size):
                    row, s.says[j] = max(rows[cell, j], 0), says[cell, j]
                    for i in range(self.dims):
                        s.points[j * self.dims + i] = points[row, i]
                    for i in range(columns):
                        s.values[j * stride + i] = values[row, i]
                        blank = blank and values[row, i] == 0
                if blank:  # as wherever no extreme is near
                    continue
                average(
                    &s, &self.members, self.dims, self.starts[cell], self.starts[cell + 1],
                    &out[0, 0],
                )
