"""The points around a unit, and phase 1 of training: the search for its width."""

import numpy as np

from libc.math cimport INFINITY, log, sqrt

from nnkit_ext.boxes cimport bound

cdef extern from "vicinity.h" nogil:
    Py_ssize_t keep_within "CHOSEN(keep_within)"(
        const double *, const Py_ssize_t *, Py_ssize_t, Py_ssize_t, const double *, double,
        double *, int32_t *,
    )
    double overlap "CHOSEN(overlap)"(const double *, Py_ssize_t, double, double *)
    void activations "CHOSEN(activations)"(const double *, Py_ssize_t, double, float *)


cdef class Vicinity:
    """One thread's workspace: `gather` once for a run of nearby units, then `narrow` for each."""

    def __init__(self, BoxTree tree, const double[:, ::1] points):
        room = tree.size + 16
        self.tree, self.points = tree, points
        self.box, self.gathered = np.empty(2 * tree.dims), np.empty(room * tree.dims)
        self.gathered_rows = np.empty(room, np.intp)
        self.squared, self.rows = np.empty(room), np.empty(room, np.int32)

    cdef void gather(self, const double *centers, Py_ssize_t count, double radius) noexcept nogil:
        cdef Py_ssize_t dims = self.tree.dims, i, j, found
        bound(centers, count, dims, &self.box[0], &self.box[dims])
        found = self.tree.gather(&self.box[0], &self.box[dims], radius, &self.gathered_rows[0])
        self.stride = (found + 7) // 8 * 8
        for j in range(dims):
            for i in range(found):
                self.gathered[j * self.stride + i] = self.points[self.gathered_rows[i], j]
            for i in range(found, self.stride):
                self.gathered[j * self.stride + i] = INFINITY

    cdef void narrow(self, const double *center, double radius) noexcept nogil:
        """Set `count`, `rows` and `squared` to the gathered points within `radius`."""
        self.count = keep_within(
            &self.gathered[0], &self.gathered_rows[0], self.stride, self.tree.dims, center,
            radius * radius, &self.squared[0], &self.rows[0],
        )

    cdef double overlap(self, double rate, double *slope) noexcept nogil:
        return overlap(&self.squared[0], self.count, rate, slope)

    cdef void activations(self, double rate, float *out) noexcept nogil:
        activations(&self.squared[0], self.count, rate, out)

    def search_widths(self, Py_ssize_t start, double q, double slack, double span, double[::1] out):
        """Widths for the distinct points from `start` on, each making the sum of its unit over the
        other points, out to `span` widths, lie between q (1 - slack) and q.
        """
        cdef Py_ssize_t first = 0, count, k, dims = self.tree.dims
        cdef const double *run
        cdef double radius = 0, widest, rate, total, slope
        other = self.points[start + 1 if start + 1 < self.tree.size else start - 1]
        radius = np.linalg.norm(np.subtract(self.points[start], other))
        with nogil:
            while first < out.shape[0]:
                run, count = &self.points[start + first, 0], min(8, out.shape[0] - first)
                self.gather(run, count, radius)
                k, widest = 0, 0
                while k < count:
                    self.narrow(run + k * dims, radius)
                    rate = (span / radius) ** 2
                    total = self.overlap(rate, &slope) - 1
                    if total < q * (1 - slack):  # the unit is wider than this radius can show
                        radius *= 1.2 if total > q / 4 else 1.5
                        self.gather(run, count, radius)
                        continue
                    # log(total) is convex in the rate, so Newton's steps never overshoot.
                    while total > q:
                        rate += log(total / (q * (1 - slack))) * total / slope
                        total = self.overlap(rate, &slope) - 1
                    out[first + k] = 1 / sqrt(rate)
                    widest = max(widest, out[first + k])
                    k += 1
                radius = 1.08 * span * widest
                first += count
