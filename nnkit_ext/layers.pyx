"""Robust fits of one or two rates, and the profile of two straight layers that they make."""

import numpy as np

from libc.math cimport fabs


def huber(const double[:, :, ::1] A, const double[:, ::1] B, const double[::1] start, int rounds):
    """`nnkit.numerics.layers.robust_fits` describes the arrays."""
    cdef Py_ssize_t fits = A.shape[0], pairs = B.shape[1], fit, i
    rates, weights = np.empty((fits, A.shape[1], B.shape[0])), np.empty((fits, pairs))
    misfits, variances = np.empty(fits), np.empty(fits)
    cdef double[:, :, ::1] all_rates = rates
    cdef double[:, ::1] all_weights = weights, work = np.empty((3, pairs))
    cdef double[::1] means = misfits, squares = variances
    cdef double *sizes = &work[0, 0]
    cdef double *own
    cdef double spread = 0, total
    for fit in range(fits):
        own = &all_weights[fit, 0]
        all_weights[fit, :] = start
        for _ in range(rounds):
            solve(A[fit], B, own, all_rates[fit], sizes)
            spread = 1.48 * ranked(sizes, pairs, pairs // 2, &work[1, 0], &work[2, 0])
            for i in range(pairs):
                own[i] = min(1.5 * spread / sizes[i], 1.0)
        total = 0
        for i in range(pairs):
            total += sizes[i]
        means[fit], squares[fit] = total / pairs, spread * spread
    return rates, misfits, variances, weights


cdef void solve(
    const double[:, ::1] A, const double[:, ::1] B, const double *weights, double[:, ::1] rates,
    double *sizes,
) noexcept nogil:
    """Weighted least squares, and the size of each pair's misfit."""
    cdef Py_ssize_t pairs = B.shape[1], last = A.shape[0] - 1, c, i
    cdef const double *u = &A[0, 0]
    cdef const double *v = &A[last, 0]
    cdef const double *b
    cdef double uu, uv, vv, ub, vb, first, second
    for i in range(pairs):
        sizes[i] = 1e-100
    for c in range(B.shape[0]):
        b, uu, vv, uv, ub, vb = &B[c, 0], 0, 0, 0, 0, 0
        for i in range(pairs):
            first, second = weights[i] * u[i], weights[i] * v[i]
            uu += first * u[i]
            uv += first * v[i]
            vv += second * v[i]
            ub += first * b[i]
            vb += second * b[i]
        uu, vv = uu + 1e-9, vv + 1e-9
        second = (vb - uv / uu * ub) / max(vv - uv / uu * uv, 1e-9) if last else 0
        first = (ub - uv * second) / uu
        rates[last, c] = second
        rates[0, c] = first
        for i in range(pairs):
            sizes[i] += fabs(b[i] - first * u[i] - second * v[i])


cdef double ranked(
    const double *values, Py_ssize_t count, Py_ssize_t rank, double *below, double *above
) noexcept nogil:
    """The value of this rank, by Hoare's selection without branches."""
    cdef Py_ssize_t i, fewer, more
    cdef size_t chance = 1
    cdef double pivot, value
    while True:
        chance = chance * 1664525 + 1013904223
        pivot, fewer, more = values[(chance >> 8) % <size_t>count], 0, 0
        for i in range(count):
            value = values[i]
            below[fewer], above[more] = value, value
            fewer += value < pivot
            more += value > pivot
        if rank < fewer:
            values, count = below, fewer
        elif rank >= count - more:
            values, rank, count = above, rank - (count - more), more
        else:
            return pivot


def profile(
    const double[::1] heights,
    const double[:, :] rates,
    double knot,
    double lowest,
    double highest,
    double beyond,
    double low,
    double high,
    double mean_rate,
    double doubt,
):
    """`nnkit.numerics.layers.Layers` describes it. Gives (2, components, heights)."""
    out = np.empty((2, rates.shape[1], heights.shape[0]))
    cdef double[:, :, ::1] found = out
    cdef Py_ssize_t c, i
    cdef double height, within, below, above, end, change
    with nogil:
        for c in range(rates.shape[1]):
            below, above = rates[0, c], rates[1, c]
            for i in range(heights.shape[0]):
                height = heights[i]
                within = min(max(height, lowest), highest)
                found[0, c, i] = (
                    below * (within - knot)
                    + (above - below) * max(within - knot, 0.0)
                    + beyond * (height - within)
                )
            for i in range(heights.shape[0]):
                height, change = heights[i], 0
                if height < low or height > high:
                    within = min(max(height, lowest), highest)
                    end = low if height < low else high
                    change = fabs((below if height < low else above) * (within - end))
                    change += fabs(beyond * (height - within))
                    if not change > 0:  # where it levels off
                        change = (height - end) * mean_rate
                found[1, c, i] = (doubt * change) * (doubt * change)
    return out
