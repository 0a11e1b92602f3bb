"""Fits small RBF networks, each with the likeliest of several settings."""

import numpy as np

from libc.math cimport INFINITY, log

cdef extern from "patches.h" nogil:
    ctypedef struct Batch:
        Py_ssize_t size, dims, outputs
        double *points
        double *values
        double *noise
        double *stakes
        double *squares
        double *matrix
        double *solved
        double *scores

    int lane_count "CHOSEN(lane_count)"()
    void measure "CHOSEN(measure)"(const Batch *)
    void score "CHOSEN(score)"(const Batch *, double, const double *, double)
    void validate "CHOSEN(validate)"(const Batch *)
    void solve "CHOSEN(solve)"(const Batch *)


def fit(
    const double[:, :, ::1] points,
    const double[:, :, ::1] values,
    const double[:, ::1] noise,
    const double[:, ::1] settings,
    const double[:, ::1] widths,
    double[:, ::1] scores,
    double[:, :, ::1] solutions,
    const double[:, ::1] stakes=None,
):
    """Score every setting on every patch, and keep the solution of each patch's first best.

    Points are (patches, size, dims) and values (patches, outputs, size). A setting is a
    smoothness, a smoothing and a handicap for its score; widths and scores are (patches, settings).
    Solutions are (patches, outputs, size + 1): the weights, then the constant term. A setting that
    cannot beat an earlier one may score inf. Each output must range from 0 to 1, or be all 0.

    Given stakes, as (patches, size), a score is instead the sum of those times the nodes' absolute
    leave-one-out errors, with no handicap.
    """
    cdef Py_ssize_t count = points.shape[0], lanes = lane_count(), group, lane, first, used, s
    cdef Batch batch
    cdef double sharpness[8]
    cdef double best[8]
    cdef double handicap
    cdef bint hopeful[8]
    cdef bint worthwhile, solved, likelihood = stakes is None
    batch.size, batch.dims, batch.outputs = points.shape[1], points.shape[2], values.shape[1]
    memory = allocate(&batch, lanes)  # it owns what the batch points to
    with nogil:
        for group in range((count + lanes - 1) // lanes):
            first = group * lanes
            used = min(lanes, count - first)
            for lane in range(lanes):
                s = first + lane % used
                copy(&points[s, 0, 0], 1, batch.points + lane, lanes, batch.size * batch.dims)
                copy(&values[s, 0, 0], 1, batch.values + lane, lanes, batch.size * batch.outputs)
                copy(&noise[s, 0], 1, batch.noise + lane, lanes, batch.size)
                if not likelihood:
                    copy(&stakes[s, 0], 1, batch.stakes + lane, lanes, batch.size)
                best[lane] = INFINITY
            measure(&batch)
            for s in range(settings.shape[0]):
                worthwhile, handicap = False, settings[s, 2] if likelihood else 0
                for lane in range(lanes):
                    sharpness[lane] = widths[first + lane % used, s] ** -2
                for lane in range(used):
                    scores[first + lane, s] = INFINITY
                    hopeful[lane] = handicap < INFINITY and (
                        not likelihood
                        or lowest_score(&batch, lane, lanes, settings[s, 1]) < best[lane]
                    )
                    worthwhile |= hopeful[lane]
                if not worthwhile:
                    continue
                score(&batch, settings[s, 0], sharpness, settings[s, 1])
                if not likelihood:
                    validate(&batch)
                solved = False
                for lane in range(used):
                    if hopeful[lane]:
                        scores[first + lane, s] = batch.scores[lane] + handicap
                    if not scores[first + lane, s] < best[lane]:
                        continue
                    if not solved:
                        solve(&batch)
                    best[lane], solved = scores[first + lane, s], True
                    copy(
                        batch.solved + lane, lanes, &solutions[first + lane, 0, 0], 1,
                        batch.outputs * (batch.size + 1),
                    )


cdef inline double lowest_score(
    const Batch *batch, Py_ssize_t lane, Py_ssize_t lanes, double smoothing
) noexcept nogil:
    """A bound: no pivot is under the least noise, and two of the values differ by one."""
    cdef double least = INFINITY, most = 0
    cdef Py_ssize_t i
    for i in range(batch.size):
        least = min(least, smoothing * batch.noise[i * lanes + lane])
        most = max(most, smoothing * batch.noise[i * lanes + lane])
    return batch.outputs * batch.size / 2.0 * log(least / (2 + 2 * most))


cdef object allocate(Batch *batch, Py_ssize_t lanes):
    """Point the batch into one zeroed array, aligned for the widest vectors."""
    cdef Py_ssize_t size = batch.size, outputs = batch.outputs
    cdef Py_ssize_t square = (size + outputs + 5) * (size + 1)
    cdef double[::1] memory = np.zeros(lanes * (size * (batch.dims + 2) + 3 * square) + 8)
    batch.scores = <double *>((<size_t>&memory[0] + 63) // 64 * 64)
    batch.points = batch.scores + lanes
    batch.values = batch.points + lanes * size * batch.dims
    batch.noise = batch.values + lanes * size * outputs
    batch.stakes = batch.noise + lanes * size
    batch.solved = batch.stakes + lanes * size
    batch.matrix = batch.solved + lanes * (size + 1) * outputs
    batch.squares = batch.matrix + lanes * square
    return memory


cdef inline void copy(
    const double *source, Py_ssize_t step, double *target, Py_ssize_t stride, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        target[i * stride] = source[i * step]
