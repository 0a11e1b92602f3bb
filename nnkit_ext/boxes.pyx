"""A spatial index for balls of any radii, the row order that suits it, and farthest points."""

import numpy as np

from libc.math cimport INFINITY, sqrt

from nnkit_ext.neighbors cimport select

cdef extern from "boxes.h" nogil:
    unsigned reaching "CHOSEN(reaching)"(
        const double *, Py_ssize_t, const double *, const double *, double
    )
    unsigned touching "CHOSEN(touching)"(const double *, Py_ssize_t, const double *, const double *)
    int lowest_bit "__builtin_ctz"(unsigned)


cdef class BoxTree:
    """Boxes around each run of 8, 64, 512, ... rows. Any order is right; `arrange` makes it fast.

    Layer 0 holds the points themselves, 8 to a branch. Each box carries its points' longest reach.
    """

    def __init__(self, const double[:, :] points, const double[:] reaches):
        self.size, self.dims = points.shape[0], points.shape[1]
        counts = [max((self.size + 7) // 8, 1)]
        while counts[len(counts) - 1] > 1:
            counts.append((counts[len(counts) - 1] + 7) // 8)
        self.top = len(counts) - 1
        self.layers = np.cumsum([0, *counts], dtype=np.intp)
        empty_branch = [[-INFINITY], *[[INFINITY], [-INFINITY]] * self.dims]
        self.branches = np.full((sum(counts), 1 + 2 * self.dims, 8), empty_branch)
        cdef Py_ssize_t i, j
        cdef int layer
        with nogil:
            for i in range(self.size):
                self.branches[i >> 3, 0, i & 7] = reaches[i]
                for j in range(2 * self.dims):
                    self.branches[i >> 3, 1 + j, i & 7] = points[i, j >> 1]
            for layer in range(self.top):
                for i in range(self.layers[layer + 1] - self.layers[layer]):
                    self._enclose(layer, i)

    cdef void _enclose(self, int layer, Py_ssize_t branch) noexcept nogil:
        """Set a branch's box in the layer above."""
        cdef const double *boxes = &self.branches[self.layers[layer] + branch, 0, 0]
        cdef double *box = &self.branches[self.layers[layer + 1] + (branch >> 3), 0, branch & 7]
        cdef Py_ssize_t i, j
        for j in range(1 + 2 * self.dims):
            for i in range(8 * j, 8 * j + 8):
                box[8 * j] = min(box[8 * j], boxes[i]) if j & 1 else max(box[8 * j], boxes[i])

    cdef Py_ssize_t gather(
        self, const double *low, const double *high, double extra, Py_ssize_t *found
    ) noexcept nogil:
        """List, in order, the points nearer to a box than their reach plus `extra`."""
        return self._gather(self.top, 0, low, high, extra, found) - found

    cdef Py_ssize_t *_gather(
        self, int layer, Py_ssize_t branch,
        const double *low, const double *high, double extra, Py_ssize_t *found,
    ) noexcept nogil:
        cdef const double *boxes = &self.branches[self.layers[layer] + branch, 0, 0]
        cdef unsigned flags = reaching(boxes, self.dims, low, high, extra)
        cdef Py_ssize_t child
        while flags:
            child = 8 * branch + lowest_bit(flags)
            flags &= flags - 1
            if layer:
                found = BoxTree._gather(self, layer - 1, child, low, high, extra, found)
            else:
                found[0] = child
                found += 1
        return found

    cdef Py_ssize_t count(self, const double *low, const double *high, Py_ssize_t most) noexcept nogil:
        """How many points are in a box. It stops counting once they are more than `most`."""
        return self._count(self.top, 0, low, high, most)

    cdef Py_ssize_t _count(
        self, int layer, Py_ssize_t branch, const double *low, const double *high, Py_ssize_t most
    ) noexcept nogil:
        cdef const double *boxes = &self.branches[self.layers[layer] + branch, 0, 0]
        cdef unsigned flags = touching(boxes, self.dims, low, high)
        cdef Py_ssize_t child, found = 0
        while flags and found <= most:
            child = 8 * branch + lowest_bit(flags)
            flags &= flags - 1
            found += BoxTree._count(self, layer - 1, child, low, high, most - found) if layer else 1
        return found


cdef class Sampler(BoxTree):
    """Farthest-point sampling. A point's reach is its distance to `nearest`, the nearest taken."""

    cdef const double[:, ::1] points
    cdef Py_ssize_t[::1] nearest

    def __init__(self, const double[:, ::1] points, Py_ssize_t[::1] nearest, reaches=1e153):
        super().__init__(points, np.broadcast_to(reaches, len(points)))
        self.points, self.nearest = points, nearest

    def take(self, Py_ssize_t[::1] taken, double[::1] gaps, Py_ssize_t first=-1):
        """Fill `taken` with the next points, and `gaps` with the longest distance after each."""
        cdef Py_ssize_t i
        with nogil:
            for i in range(taken.shape[0]):
                taken[i] = first if i == 0 and first >= 0 else self._farthest()
                gaps[i] = self._shorten(self.top, 0, taken[i])

    cdef Py_ssize_t _farthest(self) noexcept nogil:
        cdef Py_ssize_t branch = 0, i, best
        cdef const double *reaches
        cdef int layer
        for layer in range(self.top, -1, -1):
            reaches, best = &self.branches[self.layers[layer] + branch, 0, 0], 0
            for i in range(1, 8):
                best = i if reaches[i] > reaches[best] else best
            branch = 8 * branch + best
        return branch

    cdef double _shorten(self, int layer, Py_ssize_t branch, Py_ssize_t new) noexcept nogil:
        """Update the distances under a branch for a newly taken point; return the longest."""
        cdef double *reaches = &self.branches[self.layers[layer] + branch, 0, 0]
        cdef const double *point = &self.points[new, 0]
        cdef unsigned flags = reaching(reaches, self.dims, point, point, 0)
        cdef Py_ssize_t i, child
        cdef double longest = -INFINITY
        if new >> 3 * layer + 3 == branch:
            flags |= 1u << (new >> 3 * layer & 7)
        while flags:
            i = lowest_bit(flags)
            flags &= flags - 1
            child = 8 * branch + i
            if layer:
                reaches[i] = self._shorten(layer - 1, child, new)
            else:
                reaches[i] = -1 if child == new else self._distance(child, point)
                self.nearest[child] = new
        for i in range(8):
            longest = max(longest, reaches[i])
        return longest

    cdef inline double _distance(self, Py_ssize_t row, const double *point) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t j
        for j in range(self.dims):
            total += (self.points[row, j] - point[j]) ** 2
        # Shortened by up to 0.01%, so that the row and not rounding settles ties on a lattice.
        return sqrt(total) * (1 - 1e-4 / 65536 * (1 + (row * 40503 & 65535)))


cdef void bound(
    const double *points, Py_ssize_t count, Py_ssize_t dims, double *low, double *high
) noexcept nogil:
    """The box around consecutive points."""
    cdef Py_ssize_t i, j
    cdef double least, most
    for j in range(dims):
        least, most = INFINITY, -INFINITY
        for i in range(count):
            least, most = min(least, points[i * dims + j]), max(most, points[i * dims + j])
        low[j], high[j] = least, most


def arrange(const double[:, ::1] points, Py_ssize_t[::1] rows, bint once):
    """Split `rows` across their longest axis, once or down to runs of 8. Returns the first cut."""
    cdef double[::1] keys = np.empty(rows.shape[0])
    cdef Py_ssize_t cut
    with nogil:
        cut = _arrange(&points[0, 0], points.shape[1], &rows[0], rows.shape[0], &keys[0], once)
    return cut


cdef Py_ssize_t _arrange(
    const double *points, Py_ssize_t dims, Py_ssize_t *rows, Py_ssize_t size, double *keys,
    bint once,
) noexcept nogil:
    if size <= 8:
        return size
    cdef Py_ssize_t i, run = 8, axis = _longest_axis(points, dims, rows, size)
    while 8 * run < size:
        run *= 8
    cdef Py_ssize_t cut = (size + run) // (2 * run) * run  # near the middle, between two runs
    for i in range(size):
        keys[i] = points[rows[i] * dims + axis]
    select(keys, rows, size, cut)
    if not once:
        _arrange(points, dims, rows, cut, keys, False)
        _arrange(points, dims, rows + cut, size - cut, keys, False)
    return cut


cdef Py_ssize_t _longest_axis(
    const double *points, Py_ssize_t dims, const Py_ssize_t *rows, Py_ssize_t size
) noexcept nogil:
    """Judged on a sample of the rows. Near-ties go to the first axis."""
    cdef Py_ssize_t i, j, axis = 0, step = (size + 63) // 64
    cdef double low, high, x, longest = 0
    for j in range(dims):
        low, high = INFINITY, -INFINITY
        for i in range(size // step):
            x = points[rows[i * step] * dims + j]
            low, high = min(low, x), max(high, x)
        if high - low > 1.0001 * longest:
            axis, longest = j, high - low
    return axis
