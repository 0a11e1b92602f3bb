"""Each target's distribution given its neighbours, under a sum over scales."""

import numpy as np

from nnkit_ext.cells cimport Cells, Members

cdef extern from "conditionals.h" nogil:
    ctypedef struct Systems:
        Py_ssize_t size, dims, covariates, levels, pairs
        double *points
        double *values
        double *noise
        double *known
        double *fading
        double *amplitudes
        double *folded
        double *squares
        double *variogram
        double *products
        double *matrix
        double *weights
        double *results

    ctypedef struct Patch:
        Py_ssize_t size, columns
        const double *transform
        double *factor
        double *points
        double *values
        double *work

    int RUN, ORDER
    int lane_count "CHOSEN(lane_count)"()
    void measure "CHOSEN(measure)"(const Systems *)
    void condition "CHOSEN(condition)"(const Systems *, double)
    void weigh "CHOSEN(weigh)"(const Systems *)
    void differentiate "CHOSEN(differentiate)"(const Systems *, const Py_ssize_t *, Py_ssize_t)
    void spread "CHOSEN(spread)"(
        const Systems *, int, const Patch *, const Members *, Py_ssize_t, Py_ssize_t, Py_ssize_t,
        double, double *, double *,
    )

cdef double ABSENT = 1e100  # the noise of a place that no neighbour fills


cdef class Conditionals:
    """Targets, each with a row of neighbours among the samples; -1 pads a row after its first.

    Samples and targets are rows of coordinates, covariates, two noise variances and a value.
    `amplitudes` has one row for each target, or one for all. One thread may use an instance.
    """

    cdef const double[:, ::1] samples, targets, amplitudes
    cdef const Py_ssize_t[:, ::1] rows
    cdef Systems s
    cdef Py_ssize_t lanes
    cdef double[::1] memory

    def __init__(
        self,
        const double[:, ::1] samples,
        const double[:, ::1] targets,
        const Py_ssize_t[:, ::1] rows,
        const double[:, ::1] amplitudes,
        Py_ssize_t dims,
    ):
        self.samples, self.targets, self.rows, self.amplitudes = samples, targets, rows, amplitudes
        self.lanes = lane_count()
        self.s.size, self.s.dims = rows.shape[1], dims
        self.s.covariates = samples.shape[1] - 3 - dims
        self.s.levels = amplitudes.shape[1] - self.s.covariates
        self.s.pairs = (self.s.size * (self.s.size + 1) // 2 + RUN - 1) // RUN * RUN
        self._allocate()

    cdef _allocate(self):
        """Point the systems into one zeroed array, aligned for the widest vectors."""
        cdef Py_ssize_t places = self.s.size + 1, terms = self.amplitudes.shape[1], i
        cdef double **parts[13]
        parts[:] = [
            &self.s.points, &self.s.values, &self.s.noise, &self.s.known, &self.s.fading,
            &self.s.amplitudes, &self.s.folded, &self.s.squares, &self.s.variogram, &self.s.products,
            &self.s.matrix, &self.s.weights, &self.s.results,
        ]
        sizes = [
            places * self.samples.shape[1], places, places, places, places, terms,
            (ORDER + 1) * (terms + 1),
            self.s.pairs, self.s.pairs, 2 * self.s.pairs, (places + 4) * places,
            2 * places, 2 * (2 + terms + self.s.dims * self.s.dims),
        ]
        self.memory = np.zeros(self.lanes * sum(sizes) + 8)
        cdef double *free = <double *>((<size_t>&self.memory[0] + 63) // 64 * 64)
        for i in range(13):
            parts[i][0] = free
            free += self.lanes * <Py_ssize_t>sizes[i]

    def ladder(self, const double[::1] loudness, double[:, :, ::1] out):
        """Residuals and variances, as (targets, multiples of the noise, 2)."""
        cdef Py_ssize_t first = 0, step
        with nogil:
            while first < self.rows.shape[0]:
                self._load(first)
                for step in range(loudness.shape[0]):
                    condition(&self.s, loudness[step])
                    self._unload(self.s.results, 2, first, &out[0, step, 0], 2 * out.shape[1])
                first += self.lanes

    def derivatives(self, const Py_ssize_t[:, ::1] axes, double[:, :, ::1] out):
        """Residuals and variances, then their derivatives, as (targets, 1 + variables, 2).

        The variables are the logarithms of the amplitudes and of the noise, then the coefficient
        that each pair of `axes` has in the squared distance.
        """
        cdef Py_ssize_t first = 0, count = 2 * out.shape[1]
        with nogil:
            while first < self.rows.shape[0]:
                self._load(first)
                condition(&self.s, 1)
                weigh(&self.s)
                differentiate(&self.s, &axes[0, 0] if axes.shape[0] else NULL, axes.shape[0])
                self._unload(self.s.results, count, first, &out[0, 0, 0], count)
                first += self.lanes

    def weights(
        self, const double[:, ::1] fading, double roughness, double[:, ::1] out, double[::1] variances
    ):
        """Minus each neighbour's weight, and the target's variance.

        A neighbour gains `fading` times its noise plus `roughness` times its variogram.
        """
        cdef Py_ssize_t first = 0, lane, i, size = self.s.size
        cdef double share
        with nogil:
            while first < self.rows.shape[0]:
                self._load(first)
                for lane in range(self.lanes if fading is not None else 0):
                    for i in range(size):
                        share = fading[min(first + lane, self.rows.shape[0] - 1), i]
                        self.s.noise[i * self.lanes + lane] *= 1 + share
                        self.s.fading[i * self.lanes + lane] = roughness * share
                condition(&self.s, 1)
                weigh(&self.s)
                self._unload(self.s.weights, size, first, &out[0, 0], size)
                self._unload(self.s.results + self.lanes, 1, first, &variances[0], 1)
                first += self.lanes

    def spread(
        self,
        Cells cells,
        const Py_ssize_t[::1] which,
        const double[:, ::1] transform,
        const double[:, ::1] values,
        const double[::1] scales,
        double[:, ::1] out,
        double[::1] variances,
    ):
        """The targets are `which` cells. Kriges the samples' columns of `values` at their members.

        It adds to `out`, as (members, columns), and to `variances`, times `scales`.
        """
        cdef Py_ssize_t count = values.shape[1], width = transform.shape[0], first = 0, cell, i, c
        cdef Patch patch
        patch.size, patch.columns = (self.s.size + RUN - 1) // RUN * RUN, (count + 7) // 8 * 8
        vectors = 8 * (patch.size + 2 * width + self.amplitudes.shape[1])
        cdef double[::1] memory = np.zeros(
            vectors + 8 + patch.size * (patch.size + width + patch.columns)
        )
        patch.transform, patch.work = &transform[0, 0], <double *>((<size_t>&memory[0] + 63) // 64 * 64)
        patch.factor = patch.work + <Py_ssize_t>vectors
        patch.points = patch.factor + patch.size * patch.size
        patch.values = patch.points + patch.size * width
        with nogil:
            while first < self.rows.shape[0]:
                self._load(first)
                condition(&self.s, 1)
                for cell in range(first, min(first + self.lanes, self.rows.shape[0])):
                    for i in range(self.s.size):
                        for c in range(count):
                            patch.values[i * patch.columns + c] = values[max(self.rows[cell, i], 0), c]
                    spread(
                        &self.s, cell - first, &patch, &cells.members, cells.starts[which[cell]],
                        cells.starts[which[cell] + 1], count, scales[cell],
                        &out[0, 0] if count else NULL, &variances[0],
                    )
                first += self.lanes

    cdef void _load(self, Py_ssize_t first) noexcept nogil:
        """Put consecutive targets in the lanes, and measure their variograms."""
        cdef Py_ssize_t lane, i, target, row, spare, lanes = self.lanes
        cdef const double *amplitudes
        for lane in range(lanes):
            target = min(first + lane, self.rows.shape[0] - 1)
            for i in range(self.s.size):
                row = self.rows[target, i]
                spare = max(self.rows[target, 0], 0)
                self._place(&self.samples[row if row >= 0 else spare, 0], i, lane)
                if row < 0:
                    self.s.known[i * lanes + lane] = ABSENT
            self._place(&self.targets[target, 0], self.s.size, lane)
            amplitudes = &self.amplitudes[min(target, self.amplitudes.shape[0] - 1), 0]
            for i in range(self.amplitudes.shape[1]):
                self.s.amplitudes[i * lanes + lane] = amplitudes[i]
        measure(&self.s)

    cdef inline void _place(self, const double *row, Py_ssize_t i, Py_ssize_t lane) noexcept nogil:
        cdef Py_ssize_t j, columns = self.s.dims + self.s.covariates
        for j in range(columns):
            self.s.points[(i * columns + j) * self.lanes + lane] = row[j]
        self.s.noise[i * self.lanes + lane] = row[columns]
        self.s.known[i * self.lanes + lane] = row[columns + 1]
        self.s.values[i * self.lanes + lane] = row[columns + 2]

    cdef inline void _unload(
        self, const double *vectors, Py_ssize_t count, Py_ssize_t first, double *out,
        Py_ssize_t stride,
    ) noexcept nogil:
        cdef Py_ssize_t lane, i
        for lane in range(min(self.lanes, self.rows.shape[0] - first)):
            for i in range(count):
                out[(first + lane) * stride + i] = vectors[i * self.lanes + lane]
