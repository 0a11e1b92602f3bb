"""Walks a tree of overlapping boxes, and blends the patches in its leaves."""

import numpy as np

from libc.math cimport INFINITY

cdef extern from "patches.h" nogil:
    void activate "CHOSEN(activate)"(
        const double *, const double *, Py_ssize_t, Py_ssize_t, double, double, int, double *
    )
    double weigh "CHOSEN(weigh)"(const double *, const double *, Py_ssize_t)


def divide(
    const double[:, ::1] points,
    const Py_ssize_t[::1] rows,
    const Py_ssize_t[::1] starts,
    const Py_ssize_t[::1] counts,
    const Py_ssize_t[::1] axes,
    const double[:, ::1] spans,
):
    """From each run of rows, keep those strictly within its span on its axis.

    Returns the runs that remain, end to end, and their lengths.
    """
    cdef Py_ssize_t[::1] kept = np.empty(np.sum(counts) + 1, np.intp)
    cdef Py_ssize_t[::1] lengths = np.empty(starts.shape[0], np.intp)
    cdef Py_ssize_t run, i, before, total = 0
    cdef double x
    with nogil:
        for run in range(starts.shape[0]):
            before = total
            for i in range(starts[run], starts[run] + counts[run]):
                x = points[rows[i], axes[run]]
                kept[total] = rows[i]
                total += (x > spans[run, 0]) & (x < spans[run, 1])
            lengths[run] = total - before
    return np.asarray(kept[:total]), np.asarray(lengths)


cdef class Surface:
    """The blend of all patches. `nnkit.numerics.local` describes the arrays."""

    cdef const double[:, ::1] bounds, kernels
    cdef const double[:, :, ::1] cells, supports, centers, weights, levels
    cdef const Py_ssize_t[::1] links, axes
    cdef Py_ssize_t dims, outputs, size

    def __init__(self, bounds, cells, supports, links, axes, centers, weights, kernels, levels):
        self.bounds, self.cells, self.supports = bounds, cells, supports
        self.links, self.axes = links, axes
        self.centers, self.weights, self.kernels, self.levels = centers, weights, kernels, levels
        self.dims, self.outputs, self.size = centers.shape[1], weights.shape[1], weights.shape[2]

    def evaluate(self, const double[:, ::1] queries, double[:, :, ::1] out):
        """Fill `out` (queries, outputs, 1) with values, or (..., 1 + dims) with gradients too."""
        cdef double[::1] work = np.empty(3 * self.size + 3 * self.dims + 2)
        cdef Py_ssize_t[::1] stack = np.empty(self.links.shape[0] + 1, np.intp)
        cdef Py_ssize_t i
        with nogil:
            for i in range(queries.shape[0]):
                self._blend(&queries[i, 0], &out[i, 0, 0], out.shape[2], &work[0], &stack[0])

    def touching(self, const double[:, ::1] points):
        """A (leaf node, row) pair for each support that holds each point."""
        cdef Py_ssize_t[::1] stack = np.empty(self.links.shape[0] + 1, np.intp)
        cdef Py_ssize_t row, node, top
        pairs = []
        for row in range(points.shape[0]):
            stack[0], top = 0, 1
            while (node := self._next_leaf(&points[row, 0], &stack[0], &top)) >= 0:
                pairs.append((node, row))
        return pairs

    cdef inline Py_ssize_t _next_leaf(
        self, const double *x, Py_ssize_t *stack, Py_ssize_t *top
    ) noexcept nogil:
        """Go on with a walk to the leaves whose supports hold x. It ends with -1."""
        cdef Py_ssize_t node, child, axis
        while top[0]:
            top[0] -= 1
            node = stack[top[0]]
            if self.links[node] < 0:
                return node
            axis = self.axes[node]
            for child in range(self.links[node], self.links[node] + 2):
                stack[top[0]] = child
                top[0] += (
                    (x[axis] > self.supports[child, 0, axis])
                    & (x[axis] < self.supports[child, 1, axis])
                )
        return -1

    cdef void _blend(
        self, const double *query, double *out, Py_ssize_t terms, double *work, Py_ssize_t *stack
    ) noexcept nogil:
        cdef double *x = work
        cdef double *total = x + self.dims  # the sum of the boxes' weights, and its gradient
        cdef double *weight = total + self.dims + 1
        cdef Py_ssize_t j, k, node, top = 1
        for j in range(self.dims):
            x[j] = min(max(query[j], self.bounds[0, j]), self.bounds[1, j])
        for j in range(terms):
            total[j] = 0
        for j in range(self.outputs * terms):
            out[j] = 0
        stack[0] = 0
        while (node := self._next_leaf(x, stack, &top)) >= 0:
            self._box_weight(node, x, weight, terms)
            self._add_patch(~self.links[node], x, weight, out, terms, weight + self.dims + 1)
            for j in range(terms):
                total[j] += weight[j]
        for k in range(self.outputs):
            out[0] /= total[0]
            for j in range(1, terms):
                out[j] = (out[j] - out[0] * total[j]) / total[0] * (x[j - 1] == query[j - 1])
            out += terms

    cdef inline void _box_weight(
        self, Py_ssize_t node, const double *x, double *weight, Py_ssize_t terms
    ) noexcept nogil:
        """A product of smooth steps, each rising from a face of the support through the cell's."""
        cdef Py_ssize_t j, side
        cdef double face, ramp, t, step, log_slope
        weight[0] = 1
        for j in range(self.dims):
            log_slope = 0
            for side in range(2):
                face = self.supports[node, side, j]
                if abs(face) == INFINITY:
                    continue
                ramp = 0.5 / (self.cells[node, side, j] - face)
                t = min((x[j] - face) * ramp, 1)
                step = 10 + t * (6 * t - 15)
                weight[0] *= t * t * t * step
                if terms > 1:
                    log_slope += 30 * (1 - t) * (1 - t) * ramp / (t * step)
            if terms > 1:
                weight[1 + j] = log_slope
        for j in range(1, terms):
            weight[j] *= weight[0]

    cdef inline void _add_patch(
        self, Py_ssize_t patch, const double *x, const double *weight, double *out,
        Py_ssize_t terms, double *units,
    ) noexcept nogil:
        """Add the patch's outputs times the box's weight, and the gradient of that product."""
        cdef Py_ssize_t i, j, k, size = self.size
        cdef const double *centers = &self.centers[patch, 0, 0]
        cdef double smoothness = self.kernels[patch, 0], width = self.kernels[patch, 1]
        cdef double value, gain, slope
        cdef double *slopes = units + size
        cdef double *along = slopes + size
        activate(x, centers, self.dims, size, smoothness, width, False, units)
        if terms > 1:
            activate(x, centers, self.dims, size, smoothness, width, True, slopes)
        for k in range(self.outputs):
            value = self.levels[patch, k, 0] + weigh(units, &self.weights[patch, k, 0], size)
            value = saturate(value, &self.levels[patch, k, 1], &gain)
            out[k * terms] += weight[0] * value
            for j in range(1, terms):
                for i in range(size):
                    along[i] = 2 * (x[j - 1] - centers[(j - 1) * size + i]) * slopes[i]
                slope = gain * weigh(along, &self.weights[patch, k, 0], size)
                out[k * terms + j] += weight[j] * value + weight[0] * slope


cdef inline double saturate(double value, const double *limits, double *gain) noexcept nogil:
    """Pass values from limits[0] to limits[1]; bend others smoothly to within limits[2] of them."""
    cdef double held = min(max(value, limits[0]), limits[1]), bend
    gain[0] = 1
    if held == value:
        return value
    bend = limits[2] / (limits[2] + abs(value - held))
    gain[0] = bend * bend
    return held + (value - held) * bend
