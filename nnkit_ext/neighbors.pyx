"""A balanced k-d tree, and a search that hands each query's neighbours to a sink."""

import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

cdef extern from "neighbors.h" nogil:
    ctypedef struct TreeView:
        const double *points
        const double *boxes
        const Py_ssize_t *starts
        Py_ssize_t dims
        int depth
        uint64_t position_bits

    int lane_count "CHOSEN(lane_count)"()
    Py_ssize_t search "CHOSEN(search)"(
        const TreeView *, const double *, const double *, double, double *, Py_ssize_t
    )
    void sweep "CHOSEN(sweep)"(
        const TreeView *, const double *, Py_ssize_t, double, double *, Py_ssize_t
    )

cdef double SLACK = 0.01  # of a cell: how far an even axis may be from exactly so
cdef Py_ssize_t SWEPT_VECTORS = 32
cdef Py_ssize_t[::1] ONLY_QUERY = np.zeros(1, np.intp)


cdef class Sink:
    """Receives the k neighbours of each query, nearest first."""

    cdef void take(
        self, Py_ssize_t query, const double *distances, const Py_ssize_t *rows
    ) noexcept nogil:
        pass


cdef class Table(Sink):
    """Writes neighbours into (queries, k) arrays."""

    cdef double[:, ::1] distances
    cdef Py_ssize_t[:, ::1] rows

    def __init__(self, double[:, ::1] distances, Py_ssize_t[:, ::1] rows):
        self.distances, self.rows, self.k = distances, rows, rows.shape[1]

    cdef void take(
        self, Py_ssize_t query, const double *distances, const Py_ssize_t *rows
    ) noexcept nogil:
        memcpy(&self.distances[query, 0], distances, self.k * sizeof(double))
        memcpy(&self.rows[query, 0], rows, self.k * sizeof(Py_ssize_t))


cdef class Tree:
    """Node 1 is the root, and node i has children 2i and 2i + 1. `split` builds it."""

    cdef const double[:, ::1] source
    cdef double[:, ::1] points
    cdef double[:, :, ::1] boxes
    cdef double[::1] cuts
    cdef Py_ssize_t[::1] rows, starts, axes
    cdef TreeView view

    def __init__(self, const double[:, ::1] source, int depth):
        size, dims, leaves = source.shape[0], source.shape[1], 2 ** <object>depth
        self.source = source
        self.points = np.zeros((size + 8, dims))
        self.boxes = np.empty((2 * leaves, 2, dims))
        self.cuts = np.empty(leaves)
        self.axes = np.empty(leaves, np.intp)
        self.rows = np.arange(size, dtype=np.intp)
        self.starts = np.arange(leaves + 1, dtype=np.intp) * size // leaves
        self.view = TreeView(
            &self.points[0, 0], &self.boxes[0, 0, 0], &self.starts[0], dims, depth,
            2 ** (<object>size + 8).bit_length() - 1,
        )

    def split(self, Py_ssize_t node, int level, int last_level):
        """Build a node and its descendants down to `last_level`. Its parent must be built."""
        cdef double[::1] keys = np.empty((self.rows.shape[0] >> level) + 1)
        with nogil:
            self._split(node, level, last_level, &keys[0])

    cdef void _split(self, Py_ssize_t node, int level, int last_level, double *keys) noexcept nogil:
        cdef Py_ssize_t leaves = (<Py_ssize_t>1) << (self.view.depth - level)
        cdef Py_ssize_t leaf = node * leaves - self.cuts.shape[0], i
        cdef Py_ssize_t start = self.starts[leaf], stop = self.starts[leaf + leaves]
        cdef Py_ssize_t axis = self._measure(node, start, stop)
        if leaves == 1:
            for i in range(start, stop):
                memcpy(&self.points[i, 0], &self.source[self.rows[i], 0], 8 * self.view.dims)
            return
        for i in range(start, stop):
            keys[i - start] = self.source[self.rows[i], axis]
        cdef Py_ssize_t middle = self.starts[leaf + leaves // 2] - start
        select(keys, &self.rows[start], stop - start, middle)
        self.axes[node], self.cuts[node] = axis, keys[middle]
        if level < last_level:
            self._split(2 * node, level + 1, last_level, keys)
            self._split(2 * node + 1, level + 1, last_level, keys)

    cdef Py_ssize_t _measure(self, Py_ssize_t node, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Record the node's bounding box, and return its longest axis."""
        cdef Py_ssize_t i, j, axis = 0
        cdef double low, high, x, longest = 0
        for j in range(self.view.dims):
            low, high = INFINITY, -INFINITY
            for i in range(start, stop):
                x = self.source[self.rows[i], j]
                low, high = min(low, x), max(high, x)
            self.boxes[node, 0, j], self.boxes[node, 1, j] = low, high
            if high - low > longest:
                axis, longest = j, high - low
        return axis

    def search(
        self, const double[:, ::1] lower, const double[:, ::1] upper, double radius, Sink sink
    ):
        """Find the points nearest to each box, or to each row of `lower` if `upper` is None."""
        cdef Py_ssize_t count = lower.shape[0], dims = self.view.dims, k = sink.k
        cdef Py_ssize_t lanes = lane_count(), done = 0, size, i, query
        cdef Py_ssize_t most = lanes * min(SWEPT_VECTORS, (count + lanes - 1) // lanes)
        cdef Py_ssize_t[::1] order = self._nearby_order(lower) if count > 1 else ONLY_QUERY
        cdef double[::1] work = np.empty((2 * dims + k) * most + 2 * k)
        cdef double *low = &work[0]
        cdef double *high = low if upper is None else low + dims * most
        cdef double *best = low + 2 * dims * most
        cdef double *distances = best + k * most
        cdef Py_ssize_t *rows = <Py_ssize_t *>(distances + k)
        cdef double limit = radius * radius
        cdef bint futile = False  # whether the last search read most of a large tree
        if upper is None:
            upper = lower
        with nogil:
            while done < count:
                size = min(most if futile else lanes, count - done)
                pack(lower, &order[done], size, lanes, low)
                if high != low:
                    pack(upper, &order[done], size, lanes, high)
                if futile:
                    sweep(&self.view, low, (size + lanes - 1) // lanes, limit, best, k)
                    futile = False
                else:
                    i = search(&self.view, low, high, limit, best, k)
                    futile = high == low and i > 32 + self.cuts.shape[0] // 2
                for i in range(size):
                    query = order[done + i]
                    self._decode(
                        best + i // lanes * k * lanes + i % lanes, lanes, k, limit,
                        &lower[query, 0], &upper[query, 0], distances, rows,
                    )
                    sink.take(query, distances, rows)
                done += size

    cdef void _decode(
        self, const double *keys, Py_ssize_t stride, Py_ssize_t k, double limit,
        const double *lower, const double *upper, double *distances, Py_ssize_t *rows,
    ) noexcept nogil:
        """Turn keys into rows and exact, sorted distances."""
        cdef Py_ssize_t i, j, place, position
        cdef uint64_t key
        cdef double distance, gap, x
        for i in range(k):
            if not keys[i * stride] < limit:
                distances[i], rows[i] = INFINITY, -1
                continue
            memcpy(&key, keys + i * stride, 8)
            position, distance = key & self.view.position_bits, 0
            for j in range(self.view.dims):
                x = self.points[position, j]
                gap = x - min(max(x, lower[j]), upper[j])
                distance += gap * gap
            distance, place = sqrt(distance), i
            while place and distances[place - 1] > distance:
                distances[place], rows[place] = distances[place - 1], rows[place - 1]
                place -= 1
            distances[place], rows[place] = distance, self.rows[position]

    cdef Py_ssize_t[::1] _nearby_order(self, const double[:, ::1] queries):
        """A counting sort by tree node, so that the queries in one vector share their leaves."""
        cdef Py_ssize_t count = queries.shape[0], i, group, node
        cdef int level, levels = min(self.view.depth, (<object>count).bit_length())
        cdef Py_ssize_t[::1] nodes = np.ones(count, np.intp), order = np.empty(count, np.intp)
        cdef Py_ssize_t[::1] places = np.zeros((2 << levels) + 1, np.intp)
        with nogil:
            for group in range((count + 63) // 64):  # independent descents overlap in the CPU
                for level in range(levels):
                    for i in range(64 * group, min(64 * group + 64, count)):
                        node = nodes[i]
                        nodes[i] = 2 * node + (queries[i, self.axes[node]] >= self.cuts[node])
            for i in range(count):
                places[nodes[i] + 1] += 1
            for node in range(1, places.shape[0]):
                places[node] += places[node - 1]
            for i in range(count):
                order[places[nodes[i]]] = i
                places[nodes[i]] += 1
        return order


def claim_cells(
    const double[:, ::1] points, const double[::1] x, const double[::1] y, double radius,
    double[:, ::1] distances, Py_ssize_t[:, ::1] rows,
):
    """Each point claims the (y, x) cells within `radius` that no other is nearer to.

    The axes rise in even steps. Cells that stay unclaimed get row -1.
    """
    cdef Py_ssize_t point, i, j, left, right, width = x.shape[0], height = y.shape[0]
    cdef double across = (width - 1) / (x[width - 1] - x[0])
    cdef double down = (height - 1) / (y[height - 1] - y[0]) if height > 1 else 1 / radius
    cdef double u, v, rise, square, limit = radius * radius
    cdef bint nearer
    with nogil:
        for i in range(height):
            for j in range(width):
                distances[i, j], rows[i, j] = limit, -1
        for point in range(points.shape[0]):
            u, v = points[point, 0], points[point, 1]
            if v < y[0] - radius or v > y[height - 1] + radius:
                continue
            left = cells_before((u - radius - x[0]) * across - SLACK, width)
            right = cells_before((u + radius - x[0]) * across + SLACK, width)
            for i in range(
                cells_before((v - radius - y[0]) * down - SLACK, height),
                cells_before((v + radius - y[0]) * down + SLACK, height),
            ):
                rise = (y[i] - v) * (y[i] - v)
                for j in range(left, right):
                    square = (x[j] - u) * (x[j] - u) + rise
                    nearer = square < distances[i, j]
                    rows[i, j] += (point - rows[i, j]) & -<Py_ssize_t>nearer
                    distances[i, j] = min(square, distances[i, j])
        for i in range(height):
            for j in range(width):
                distances[i, j] = sqrt(distances[i, j])


cdef inline Py_ssize_t cells_before(double position, Py_ssize_t count) noexcept nogil:
    return <Py_ssize_t>min(max(position + 1, 0.0), <double>count)


cdef inline void pack(
    const double[:, ::1] queries, const Py_ssize_t *rows, Py_ssize_t size, Py_ssize_t lanes,
    double *vectors,
) noexcept nogil:
    """Lay rows out as (vectors, dims, lanes). Spare lanes repeat the last row."""
    cdef Py_ssize_t vector, j, lane
    for vector in range((size + lanes - 1) // lanes):
        for j in range(queries.shape[1]):
            for lane in range(lanes):
                vectors[lane] = queries[rows[min(vector * lanes + lane, size - 1)], j]
            vectors += lanes


cdef void select(double *keys, Py_ssize_t *rows, Py_ssize_t size, Py_ssize_t nth) noexcept nogil:
    """Quickselect: reorder both arrays so that no key before the nth exceeds any from it on."""
    cdef Py_ssize_t start = 0, stop = size, below, through
    cdef uint64_t state = size
    cdef double a, b, c, pivot
    while stop - start > 1:
        state = state * 6364136223846793005ULL + 1442695040888963407ULL
        a, b, c = keys[start], keys[start + (state >> 24) % (stop - start)], keys[stop - 1]
        pivot = max(min(a, b), min(max(a, b), c)) if state >> 62 else b
        below = partition(keys, rows, start, stop, pivot, False)
        if nth < below:
            stop = below
        elif below > start:
            start = below
        else:  # the pivot is the least key: step over its copies
            through = partition(keys, rows, start, stop, pivot, True)
            if nth < through or through == start:
                return
            start = through


cdef inline Py_ssize_t partition(
    double *keys, Py_ssize_t *rows, Py_ssize_t start, Py_ssize_t stop, double pivot, bint equal
) noexcept nogil:
    """Move the keys below the pivot (or equal to it) to the front, without branching on them."""
    cdef Py_ssize_t i, front = start
    cdef double key
    for i in range(start, stop):
        key = keys[i]
        keys[i], keys[front] = keys[front], key
        rows[i], rows[front] = rows[front], rows[i]
        front += key <= pivot if equal else key < pivot
    return front
