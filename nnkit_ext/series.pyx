"""Applies kept weights to the fields of many times."""

import numpy as np

cdef extern from "series.h" nogil:
    enum: RUN
    ctypedef struct Says:
        const float *weights
        const int *rows
        Py_ssize_t count
    ctypedef struct Tempering:
        pass
    void estimate_run "CHOSEN(estimate_run)"(
        Says, const float *, Says, const float *, const double *, const Tempering *, double *,
        double *,
    )

cdef enum:
    GROUP = 16  # runs, whose weights stay in the cache from field to field


cdef class Weights:
    """A matrix of (targets, `rows` of a table), kept in single precision.

    Neighbouring targets draw on the same few rows, so each run of them keeps only its own.
    """

    cdef float[:, ::1] weights
    cdef int[::1] rows
    cdef Py_ssize_t[::1] starts

    def __init__(self, const double[:, ::1] matrix, const Py_ssize_t[::1] rows):
        cdef Py_ssize_t targets = matrix.shape[0], runs = (targets + RUN - 1) // RUN, run, i, j
        cdef double[:, ::1] sizes = np.zeros((runs, matrix.shape[1]))
        with nogil:
            for i in range(targets):
                for j in range(matrix.shape[1]):
                    sizes[i // RUN, j] += abs(matrix[i, j])
        owners, used = np.nonzero(sizes)
        cdef const Py_ssize_t[::1] columns = np.ascontiguousarray(used)
        self.starts = np.searchsorted(owners, np.arange(runs + 1))
        self.rows = np.append(np.asarray(rows)[used], 0).astype(np.intc)
        memory = np.zeros((len(used) + 2) * RUN, np.float32)
        aligned = memory[-memory.ctypes.data % 64 // 4 :]
        self.weights = aligned[: (len(used) + 1) * RUN].reshape(-1, RUN)
        with nogil:
            for run in range(runs):
                for j in range(self.starts[run], self.starts[run + 1]):
                    for i in range(min(RUN, targets - run * RUN)):
                        self.weights[j, i] = matrix[run * RUN + i, columns[j]]

    cdef inline Says of(self, Py_ssize_t run) noexcept nogil:
        cdef Py_ssize_t start = self.starts[run]
        return Says(&self.weights[start, 0], &self.rows[start], self.starts[run + 1] - start)


cdef class Part:
    """For some targets: the weights of the samples and of the knots, and the kriging variances."""

    cdef Weights samples, knots
    cdef double[::1] variances
    cdef readonly Py_ssize_t size

    def __init__(self, Weights samples, Weights knots, variances):
        self.samples, self.knots, self.size = samples, knots, len(variances)
        self.variances = np.pad(variances, (0, RUN))


def estimates(
    parts,
    const float[:, :, ::1] columns,
    const float[:, :, ::1] local,
    const double[:, ::1] temperings,
):
    """(fields, 2, targets): the mean and the variance of each field, part after part.

    `columns` and `local` are (fields, rows, 2). Each field has a row of `temperings`.
    """
    cdef Py_ssize_t first = 0, runs, group, field, run, at
    cdef double[:, :, ::1] out = np.empty((columns.shape[0], 2, sum(p.size for p in parts) + RUN))
    cdef Part part
    for part in parts:
        runs = part.samples.starts.shape[0] - 1
        with nogil:
            for group in range((runs + GROUP - 1) // GROUP):
                for field in range(columns.shape[0]):
                    for run in range(group * GROUP, min((group + 1) * GROUP, runs)):
                        at = first + run * RUN
                        estimate_run(
                            part.samples.of(run), &columns[field, 0, 0], part.knots.of(run),
                            &local[field, 0, 0], &part.variances[run * RUN],
                            <const Tempering *>&temperings[field, 0], &out[field, 0, at],
                            &out[field, 1, at],
                        )
        first += part.size
    return np.asarray(out)[:, :, :first]
