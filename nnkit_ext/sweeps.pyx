"""Phase 2 of training: sweeps over the stored columns of the Gaussian matrix."""

import numpy as np

from libc.math cimport pow
from libc.stdint cimport int32_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from nnkit_ext.vicinity cimport Vicinity

cdef extern from "sweeps.h" nogil:
    enum: TOGETHER
    ctypedef struct eight:
        pass
    void relax "CHOSEN(relax)"(
        const float *, const int32_t *, const Py_ssize_t *, Py_ssize_t, Py_ssize_t,
        const double *, double *, double *, const double *,
    )
    void relax_together "CHOSEN(relax_together)"(
        const float *, const int32_t *, const Py_ssize_t *, Py_ssize_t,
        const float *, float *, float *, const float *,
    )
    void descend "CHOSEN(descend)"(
        const float *, const int32_t *, Py_ssize_t,
        eight *, const eight *, eight *, eight *, const eight *,
    )

OUTPUTS_TOGETHER = TOGETHER


cdef class Columns:
    """For each of some units, its values at the points within `span` widths: at most `most`."""

    cdef float *values
    cdef int32_t *rows
    cdef Py_ssize_t[::1] starts
    cdef readonly Py_ssize_t entries
    cdef Py_ssize_t room

    def __init__(
        self, Vicinity near, const double[:, ::1] centers, const double[::1] widths, double span,
        Py_ssize_t most,
    ):
        cdef Py_ssize_t size = widths.shape[0], k, i, count
        cdef double radius
        self.starts = np.zeros(size + 1, np.intp)
        with nogil:
            for k in range(size):
                if k % 8 == 0:
                    count, radius = min(8, size - k), 0
                    for i in range(k, k + count):
                        radius = max(radius, span * widths[i])
                    near.gather(&centers[k, 0], count, radius)
                radius = span * widths[k]
                near.narrow(&centers[k, 0], radius)
                while near.count > most:
                    radius *= pow(0.9 * most / near.count, 1.0 / centers.shape[1])
                    near.narrow(&centers[k, 0], radius)
                if self.entries + near.count + 8 > self.room:
                    self._resize(2 * (self.entries + near.count) + 8)
                near.activations(1 / widths[k] ** 2, self.values + self.entries)
                memcpy(self.rows + self.entries, &near.rows[0], near.count * sizeof(int32_t))
                self.entries += near.count
                self.starts[k + 1] = self.entries
            self._resize(self.entries + 1)

    cdef int _resize(self, Py_ssize_t room) except -1 nogil:
        cdef void *values = realloc(self.values, room * sizeof(float))
        self.values = <float *>values if values else self.values
        cdef void *rows = realloc(self.rows, room * sizeof(int32_t))
        self.rows = <int32_t *>rows if rows else self.rows
        if not values or not rows:
            with gil:
                raise MemoryError
        self.room = room
        return 0

    def __dealloc__(self):
        free(self.values)
        free(self.rows)

    def relax(
        self, const double[:, ::1] steps, double[:, ::1] weights, double[:, ::1] residual,
        const double[::1] least,
    ):
        """Add each step above `least` to its unit's weight, and take its effect off the residual.

        Each output has a column. Steps that are a view of the residual make a Gauss-Seidel sweep;
        a copy, a Jacobi sweep.
        """
        with nogil:
            relax(
                self.values, self.rows, &self.starts[0], weights.shape[0], weights.shape[1],
                &steps[0, 0], &weights[0, 0], &residual[0, 0], &least[0],
            )

    def relax_together(
        self, const float[:, ::1] steps, float[:, ::1] weights, float[:, ::1] residual,
        const float[::1] least,
    ):
        """`relax` for exactly OUTPUTS_TOGETHER outputs, in single precision."""
        with nogil:
            relax_together(
                self.values, self.rows, &self.starts[0], weights.shape[0],
                &steps[0, 0], &weights[0, 0], &residual[0, 0], &least[0],
            )

    def descend(self, float[:, :, ::1] state, Py_ssize_t first, bint backwards):
        """One sweep of coordinate descent.

        `state` holds values, costs and curvatures, as (3, rows, 8). The samples' rows come first,
        and these units' rows start at `first`.
        """
        cdef eight *values = <eight *>&state[0, 0, 0]
        cdef eight *costs = <eight *>&state[1, 0, 0]
        cdef eight *curvatures = <eight *>&state[2, 0, 0]
        cdef Py_ssize_t size = self.starts.shape[0] - 1, i, k, start
        with nogil:
            for i in range(size):
                k = size - 1 - i if backwards else i
                start = self.starts[k]
                descend(
                    self.values + start, self.rows + start, self.starts[k + 1] - start,
                    values + first + k, costs + first + k, curvatures + first + k, values, costs,
                )
