"""Small polyharmonic splines in overlapping boxes. `nnkit.numerics.splines` describes the arrays."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdlib cimport free, malloc

cdef extern from "splines.h" nogil:
    enum:
        BAND, MAX_LANES

    ctypedef struct Form:
        Py_ssize_t size, dims, outputs, terms
        const Py_ssize_t *parents
        const Py_ssize_t *axes

    ctypedef struct Work:
        Py_ssize_t padded, stride
        double *centers
        double *monomials
        double *rows
        double *trend
        double *slopes
        double *pivots
        double *variances
        const double *smoothing
        const double *bars

    int lane_count "CHOSEN(lane_count)"()
    void fit_spline "CHOSEN(fit_spline)"(
        const Form *, const Work *, int, Py_ssize_t, double, Py_ssize_t, double *, double *
    )
    unsigned spline_values "CHOSEN(spline_values)"(
        const Form *, const double *, const signed char *, const double *, const double *,
        double *, double *,
    )
    void gather "CHOSEN(gather)"(const double *, const Py_ssize_t *, double *)
    void reframe "CHOSEN(reframe)"(double *, Py_ssize_t, const double *, double)
    void box_weight "CHOSEN(box_weight)"(
        const double *, const double *, Py_ssize_t, const double *, double *
    )
    unsigned beyond "CHOSEN(beyond)"(const double *, Py_ssize_t, Py_ssize_t, const double *)


def fit(
    const double[:, :, ::1] centers,
    const Py_ssize_t[:, ::1] members,
    const double[:, ::1] values,
    const Py_ssize_t[:, ::1] recipe,
    int shape,
    Py_ssize_t terms,
    double lift,
    Py_ssize_t judged,
    double[:, :, ::1] solutions,
    double[:, :, ::1] scores,
    const double[:, ::1] smoothing=None,
    const double[:, :, ::1] bars=None,
):
    """Fit a spline to each patch, as `fit_spline` describes. Its centres lie in the unit ball."""
    cdef Form form = Form(
        centers.shape[1], centers.shape[2], values.shape[1], recipe.shape[1],
        &recipe[0, 0], &recipe[1, 0],
    )
    cdef Work work
    cdef Py_ssize_t patch, k
    memory = allocate(&form, &work)  # it owns what the work points to
    with nogil:
        for patch in range(centers.shape[0]):
            load(&form, &work, terms, &centers[patch, 0, 0], &members[patch, 0], &values[0, 0])
            if smoothing is not None:
                work.smoothing = &smoothing[patch, 0]
            if bars is not None:
                work.bars = &bars[patch, 0, 0]
            fit_spline(
                &form, &work, shape, terms, lift, judged,
                &solutions[patch, 0, 0], &scores[patch, 0, 0],
            )
            for k in range(form.outputs):
                if scores[patch, k, 2] != INFINITY:
                    solutions[patch, k, form.size] += values[members[patch, 0], k]


cdef object allocate(const Form *form, Work *work):
    cdef Py_ssize_t padded = (form.size + BAND - 1) // BAND * BAND
    # An odd number of cache lines keeps a column's entries from evicting each other.
    cdef Py_ssize_t width = (form.terms + form.outputs + BAND - 1) // BAND * BAND + MAX_LANES
    cdef double[::1] memory = np.zeros(
        padded * (form.dims + form.terms + 2 + padded + width)
        + form.terms * (width + MAX_LANES) + MAX_LANES
    )
    work.padded, work.stride, work.smoothing, work.bars = padded, padded + width, NULL, NULL
    work.centers = aligned(&memory[0])
    work.monomials = work.centers + form.dims * padded
    work.pivots = work.monomials + form.terms * padded
    work.variances = work.pivots + padded
    work.rows = work.variances + padded
    work.trend = work.rows + padded * work.stride
    work.slopes = work.trend + form.terms * width
    return memory


cdef inline double *aligned(double *memory) noexcept nogil:
    return <double *>((<size_t>memory + 63) // 64 * 64)


cdef void load(
    const Form *form, const Work *work, Py_ssize_t terms, const double *centers,
    const Py_ssize_t *members, const double *values,
) noexcept nogil:
    """Set out a patch's centres, their monomials, and their values less the first one's."""
    cdef Py_ssize_t i, j, outputs = form.outputs
    cdef double *side
    cdef const double *own
    cdef const double *first = values + members[0] * outputs
    for i in range(form.size):
        side, own = work.rows + i * work.stride + work.padded, values + members[i] * outputs
        for j in range(form.dims):
            work.centers[j * work.padded + i] = centers[i * form.dims + j]
        for j in range(terms):
            side[j] = side[form.parents[j]] * centers[i * form.dims + form.axes[j]] if j else 1
            work.monomials[j * work.padded + i] = side[j]
        for j in range(outputs):
            side[terms + j] = own[j] - first[j]


def evaluate(
    const double[:, ::1] frames,
    const double[:, :, ::1] centers,
    const Py_ssize_t[:, ::1] recipe,
    int shape,
    const double[:, :, ::1] solutions,
    const double[:, ::1] points,
    const Py_ssize_t[::1] own,
    double[:, ::1] out,
):
    """Set `out` to each point's own spline. It is quickest where they come patch by patch."""
    cdef Form form = Form(
        centers.shape[1], centers.shape[2], solutions.shape[1], recipe.shape[1],
        &recipe[0, 0], &recipe[1, 0],
    )
    cdef Py_ssize_t lanes = lane_count(), dims = form.dims, start = 0, used, patch, j, lane
    cdef signed char[::1] shapes = np.full(form.outputs, shape, np.int8)
    cdef double[::1] memory = scratch_for(&form)
    cdef double *x = aligned(&memory[0])
    cdef double *sums = x + dims * lanes
    with nogil:
        while start < points.shape[0]:
            patch, used = own[start], 1
            while used < lanes and start + used < own.shape[0] and own[start + used] == patch:
                used += 1
            for j in range(dims):
                for lane in range(lanes):
                    x[j * lanes + lane] = points[start + min(lane, used - 1), j]
            reframe(x, dims, &frames[patch, 0], frames[patch, dims])
            spline_values(
                &form, &centers[patch, 0, 0], &shapes[0], &solutions[patch, 0, 0],
                x, sums + form.outputs * lanes, sums,
            )
            for lane in range(used):
                for j in range(form.outputs):
                    out[start + lane, j] = sums[j * lanes + lane]
            start += used


cdef object scratch_for(const Form *form):
    """Room for a point in each lane, its values, and what `spline_values` needs."""
    cdef Py_ssize_t vectors = form.dims + form.outputs + form.terms + 2 * form.size
    return np.empty(MAX_LANES * (vectors + 1))


cdef class Blend:
    """The blend of all patches at some points, which go down the tree together."""

    cdef const double[:, ::1] frames, values
    cdef const double[:, :, ::1] cells, supports, centers, solutions
    cdef const Py_ssize_t[::1] links, axes
    cdef const Py_ssize_t[:, ::1] members, recipe
    cdef const signed char[:, ::1] shapes
    cdef double[:, ::1] queries, out
    cdef const double[::1] spread
    cdef double[::1] totals, memory
    cdef Py_ssize_t[::1] hits
    cdef Form form

    def __init__(self, boxes, patches, recipe, values, spread):
        """The patches were fitted to the nodes' `values` over `spread`."""
        self.cells, self.supports = boxes.cells, boxes.supports
        self.links, self.axes, self.recipe = boxes.links, boxes.axes, recipe
        self.members, self.frames, self.centers, self.shapes, self.solutions = patches
        self.values, self.spread = values, spread
        self.form = Form(
            self.centers.shape[1], self.centers.shape[2], self.shapes.shape[1],
            self.recipe.shape[1], &self.recipe[0, 0], &self.recipe[1, 0],
        )
        self.memory = scratch_for(&self.form)

    def evaluate(
        self, const double[:, ::1] points, const double[::1] middle, double scale,
        const Py_ssize_t[::1] rows, double[:, ::1] out,
    ):
        """Add to these rows of `out`, which are zero, the blend at (points - middle) * scale."""
        cdef Py_ssize_t i, j, row, count = points.shape[0], outputs = self.form.outputs
        cdef double[:, ::1] queries = np.empty((self.form.dims, count))
        cdef double[::1] totals = np.zeros(count)
        cdef Py_ssize_t[::1] hits = np.full(count, -1, np.intp)
        cdef const double[::1] spread = self.spread
        cdef double share
        self.queries, self.out, self.totals, self.hits = queries, out, totals, hits
        with nogil:
            for j in range(queries.shape[0]):
                for i in range(count):
                    queries[j, i] = (points[i, j] - middle[j]) * scale
            if rows.shape[0]:
                self._descend(0, &rows[0], rows.shape[0])
            for i in range(rows.shape[0]):
                row = rows[i]
                share = 1 / totals[row]
                out[row, 0] *= share * spread[0]
                for j in range(1, outputs):
                    out[row, j] *= share * spread[j]
                if hits[row] >= 0:
                    for j in range(outputs):
                        out[row, j] = self.values[hits[row], j]

    cdef int _descend(
        self, Py_ssize_t node, const Py_ssize_t *rows, Py_ssize_t count
    ) except -1 nogil:
        cdef Py_ssize_t i, row, lanes = lane_count(), child = self.links[node]
        if child < 0 or not count:
            for i in range((count + lanes - 1) // lanes):
                self._add_patch(node, rows + i * lanes, min(lanes, count - i * lanes), lanes)
            return 0
        cdef Py_ssize_t axis = self.axes[node], lower = 0, upper = 0
        cdef const double *column = &self.queries[axis, 0]
        cdef double x, a = self.supports[child, 0, axis], b = self.supports[child, 1, axis]
        cdef double c = self.supports[child + 1, 0, axis], d = self.supports[child + 1, 1, axis]
        cdef Py_ssize_t *held = <Py_ssize_t *>malloc(2 * count * sizeof(Py_ssize_t))
        if not held:
            with gil:
                raise MemoryError
        for i in range(count):
            row = rows[i]
            x = column[row]
            held[lower] = held[count + upper] = row
            lower += (x > a) & (x < b)
            upper += (x > c) & (x < d)
        try:
            self._descend(child, held, lower)
            self._descend(child + 1, held + count, upper)
        finally:
            free(held)
        return 0

    cdef void _add_patch(
        self, Py_ssize_t node, const Py_ssize_t *rows, Py_ssize_t used, Py_ssize_t lanes
    ) noexcept nogil:
        cdef Py_ssize_t patch = ~self.links[node], dims = self.form.dims, j, k, lane
        cdef Py_ssize_t outputs = self.form.outputs
        cdef double *x = aligned(&self.memory[0])
        cdef double *sums = x + dims * lanes
        cdef double *out = &self.out[0, 0]
        cdef double *totals = &self.totals[0]
        cdef double weights[MAX_LANES]
        cdef Py_ssize_t own[MAX_LANES]
        for lane in range(MAX_LANES):  # the last point fills the spare lanes
            own[lane] = rows[min(lane, used - 1)]
        for j in range(dims):
            gather(&self.queries[j, 0], own, x + j * lanes)
        box_weight(&self.cells[node, 0, 0], &self.supports[node, 0, 0], dims, x, weights)
        reframe(x, dims, &self.frames[patch, 0], self.frames[patch, dims])
        cdef unsigned on_node = spline_values(
            &self.form, &self.centers[patch, 0, 0], &self.shapes[patch, 0],
            &self.solutions[patch, 0, 0], x, sums + outputs * lanes, sums,
        )
        for lane in range(used):
            totals[own[lane]] += weights[lane]
            out[own[lane] * outputs] += weights[lane] * sums[lane]
        for lane in range(used if outputs > 1 else 0):
            for k in range(1, outputs):
                out[own[lane] * outputs + k] += weights[lane] * sums[k * lanes + lane]
        for lane in range(used if on_node else 0):
            for j in range(self.form.size if on_node >> lane & 1 else 0):
                if coincide(&self.centers[patch, j, 0], x + lane, dims, lanes):
                    self.hits[rows[lane]] = self.members[patch, j]


cdef inline bint coincide(
    const double *center, const double *x, Py_ssize_t dims, Py_ssize_t lanes
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(dims):
        if center[j] != x[j * lanes]:
            return False
    return True


def within(const double[:, ::1] facets, const double[:, ::1] frame, const double[:, ::1] points):
    """The rows of (points - frame[0]) * frame[1] that `beyond` does not flag."""
    cdef Py_ssize_t count = points.shape[0], dims = points.shape[1], lanes = lane_count()
    cdef Py_ssize_t group, j, lane, used, found = 0
    cdef Py_ssize_t own[MAX_LANES]
    cdef Py_ssize_t[::1] rows = np.empty(count, np.intp)
    cdef double[::1] x = np.empty(dims * lanes)
    cdef unsigned flags
    with nogil:
        for group in range((count + lanes - 1) // lanes):
            used = min(lanes, count - group * lanes)
            for lane in range(MAX_LANES):
                own[lane] = min(lane, used - 1) * dims
            for j in range(dims):
                gather(&points[group * lanes, j], own, &x[j * lanes])
                reframe(&x[j * lanes], 1, &frame[0, j], frame[1, j])
            flags = beyond(&facets[0, 0], facets.shape[0], dims, &x[0])
            for lane in range(used):
                rows[found] = group * lanes + lane
                found += not flags >> lane & 1
    return np.asarray(rows[:found])
