"""Small polyharmonic splines in overlapping boxes. `nnkit.numerics.splines` describes the arrays."""

import numpy as np

cdef extern from "splines.h" nogil:
    enum:
        BAND, MAX_LANES, QUINTIC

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
        double *pivots

    int lane_count "CHOSEN(lane_count)"()
    void fit_spline "CHOSEN(fit_spline)"(
        const Form *, const Work *, int, Py_ssize_t, double, Py_ssize_t, double *, double *
    )
    unsigned measure "CHOSEN(measure)"(const Form *, const double *, const double *, double *)
    void activate "CHOSEN(activate)"(const Form *, int, const double *, double *)
    void weigh "CHOSEN(weigh)"(const double *, const double *, Py_ssize_t, double *)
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
            fit_spline(
                &form, &work, shape, terms, lift, judged,
                &solutions[patch, 0, 0], &scores[patch, 0, 0],
            )
            for k in range(form.outputs):
                solutions[patch, k, form.size] += values[members[patch, 0], k]


cdef object allocate(const Form *form, Work *work):
    cdef Py_ssize_t padded = (form.size + BAND - 1) // BAND * BAND
    # An odd number of cache lines keeps a column's entries from evicting each other.
    cdef Py_ssize_t width = (form.terms + form.outputs + BAND - 1) // BAND * BAND + MAX_LANES
    cdef double[::1] memory = np.zeros(
        padded * (form.dims + form.terms + 1 + padded + width) + form.terms * width + MAX_LANES
    )
    work.padded, work.stride = padded, padded + width
    work.centers = aligned(&memory[0])
    work.monomials = work.centers + form.dims * padded
    work.pivots = work.monomials + form.terms * padded
    work.rows = work.pivots + padded
    work.trend = work.rows + padded * work.stride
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
    for i in range(form.size):
        side = work.rows + i * work.stride + work.padded
        for j in range(form.dims):
            work.centers[j * work.padded + i] = centers[i * form.dims + j]
        for j in range(terms):
            side[j] = side[form.parents[j]] * centers[i * form.dims + form.axes[j]] if j else 1
            work.monomials[j * work.padded + i] = side[j]
        for j in range(outputs):
            side[terms + j] = values[members[i] * outputs + j] - values[members[0] * outputs + j]


cdef class Blend:
    """The blend of all patches at some points. They go down the tree together, in place."""

    cdef const double[:, ::1] queries, frames
    cdef const double[:, :, ::1] cells, supports, centers, solutions
    cdef const Py_ssize_t[::1] links, axes
    cdef const Py_ssize_t[:, ::1] members, recipe
    cdef const signed char[:, ::1] shapes
    cdef double[:, ::1] out
    cdef double[::1] totals, memory
    cdef Py_ssize_t[::1] hits
    cdef Form form

    def __init__(self, boxes, patches, recipe):
        self.cells, self.supports = boxes.cells, boxes.supports
        self.links, self.axes, self.recipe = boxes.links, boxes.axes, recipe
        self.members, self.frames, self.centers, self.shapes, self.solutions = patches
        self.form = Form(
            self.centers.shape[1], self.centers.shape[2], self.shapes.shape[1],
            self.recipe.shape[1], &self.recipe[0, 0], &self.recipe[1, 0],
        )
        cdef Py_ssize_t vectors = (QUINTIC + 2) * self.solutions.shape[2] + self.form.dims + 1
        self.memory = np.empty(MAX_LANES * vectors)

    def evaluate(self, const double[:, ::1] queries, double[:, ::1] out):
        """Add the blend to `out`, which is zero. Returns the node that each query is on, or -1."""
        cdef Py_ssize_t i, k, count = queries.shape[0]
        cdef Py_ssize_t[::1] rows = np.arange(count, dtype=np.intp)
        hits = np.full(count, -1, np.intp)
        self.queries, self.out, self.totals, self.hits = queries, out, np.zeros(count), hits
        with nogil:
            self._descend(0, &rows[0], count)
            for i in range(count):
                for k in range(out.shape[1]):
                    out[i, k] /= self.totals[i]
        return hits

    cdef void _descend(self, Py_ssize_t node, Py_ssize_t *rows, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i, child, held, axis = self.axes[node], lanes = lane_count()
        cdef double x, low, high
        if self.links[node] < 0:
            for i in range((count + lanes - 1) // lanes):
                self._add_patch(node, rows + i * lanes, min(lanes, count - i * lanes), lanes)
            return
        for child in range(self.links[node], self.links[node] + 2):
            held, low, high = 0, self.supports[child, 0, axis], self.supports[child, 1, axis]
            for i in range(count):
                x = self.queries[rows[i], axis]
                rows[held], rows[i] = rows[i], rows[held]
                held += (x > low) & (x < high)
            if held:
                self._descend(child, rows, held)

    cdef void _add_patch(
        self, Py_ssize_t node, const Py_ssize_t *rows, Py_ssize_t used, Py_ssize_t lanes
    ) noexcept nogil:
        cdef Py_ssize_t patch = ~self.links[node], dims = self.form.dims, j, k, lane
        cdef Py_ssize_t count = self.solutions.shape[2]
        cdef double *x = aligned(&self.memory[0])
        cdef double *measured = x + dims * lanes
        cdef double *units
        cdef double weights[MAX_LANES]
        cdef double sums[MAX_LANES]
        cdef unsigned on_node, ready = 0
        cdef int shape
        gather(&self.queries[0, 0], dims, rows, used, lanes, x)
        box_weight(&self.cells[node, 0, 0], &self.supports[node, 0, 0], dims, x, weights)
        for j in range(dims):
            for lane in range(j * lanes, (j + 1) * lanes):
                x[lane] = (x[lane] - self.frames[patch, j]) * self.frames[patch, dims]
        on_node = measure(&self.form, &self.centers[patch, 0, 0], x, measured)
        for lane in range(used):
            self.totals[rows[lane]] += weights[lane]
            for j in range(self.form.size if on_node >> lane & 1 else 0):
                if measured[j * lanes + lane] == 0:
                    self.hits[rows[lane]] = self.members[patch, j]
        for k in range(self.form.outputs):
            shape = self.shapes[patch, k]
            units = measured + (shape + 1) * count * lanes
            if not ready >> shape & 1:
                activate(&self.form, shape, measured, units)
                ready |= 1 << shape
            weigh(units, &self.solutions[patch, k, 0], count, sums)
            for lane in range(used):
                self.out[rows[lane], k] += weights[lane] * sums[lane]


cdef inline void gather(
    const double *points, Py_ssize_t dims, const Py_ssize_t *rows, Py_ssize_t used,
    Py_ssize_t lanes, double *x,
) noexcept nogil:
    """A point in each lane. The last one fills those that are spare."""
    cdef Py_ssize_t j, lane
    for lane in range(lanes):
        for j in range(dims):
            x[j * lanes + lane] = points[rows[min(lane, used - 1)] * dims + j]


def within(const double[:, ::1] facets, const double[:, ::1] points):
    """Marks the points that are beyond no facet: a unit normal and a distance, nearest first."""
    cdef Py_ssize_t count = points.shape[0], dims = points.shape[1], lanes = lane_count()
    cdef Py_ssize_t group, lane, used
    cdef Py_ssize_t[::1] rows = np.arange(lanes, dtype=np.intp)
    cdef double[::1] x = np.empty(dims * lanes)
    cdef unsigned char[::1] marks = np.empty(count, np.uint8)
    cdef unsigned flags
    with nogil:
        for group in range((count + lanes - 1) // lanes):
            used = min(lanes, count - group * lanes)
            gather(&points[group * lanes, 0], dims, &rows[0], used, lanes, &x[0])
            flags = beyond(&facets[0, 0], facets.shape[0], dims, &x[0])
            for lane in range(used):
                marks[group * lanes + lane] = not flags >> lane & 1
    return np.asarray(marks).view(bool)
