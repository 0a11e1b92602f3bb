"""Turns each query's neighbours into a prediction, as the search finds them."""

import numpy as np

from libc.math cimport sqrt

from nnkit_ext.neighbors cimport Sink

cdef double TIE = 1e-7  # relative differences in distance below this are rounding
cdef double RIDGE = 1e-12
cdef double SAME_DIRECTION = 1e-7  # between unit vectors


cdef class Rule:
    """The sites, and how to weigh them. `points` is None for an average, and given for a plane."""

    cdef const double[:, ::1] points, values
    cdef const double[::1] weights
    cdef readonly Py_ssize_t k
    cdef readonly Py_ssize_t work  # roughly, operations a query
    cdef bint inverse, taper, cosine
    cdef double leverage

    def __init__(self, points, values, weights, k, inverse, taper, cosine, leverage):
        self.points, self.values, self.weights, self.k = points, values, weights, k
        self.inverse, self.taper, self.cosine, self.leverage = inverse, taper, cosine, leverage
        self.work = 4 * k * (values.shape[1] + (0 if points is None else points.shape[1] ** 2))


cdef class Estimate(Sink):
    """Predicts the queries from `first` on by `width` neighbours; flags those with more ties."""

    cdef Rule rule
    cdef const double[:, ::1] queries
    cdef double[:, ::1] out
    cdef unsigned char[::1] unfinished
    cdef double[::1] work
    cdef Py_ssize_t dims

    def __init__(self, Rule rule, Py_ssize_t width, queries, first, out, unfinished):
        self.rule, self.k, self.out, self.unfinished = rule, width, out, unfinished
        if rule.points is not None:
            self.queries, self.dims = queries[first:], rule.points.shape[1]
        self.work = np.empty(width + self.dims * (self.dims + 3))

    def feed(self, const double[:, ::1] distances, const Py_ssize_t[:, ::1] rows):
        """Take neighbours that were found beforehand."""
        cdef Py_ssize_t query
        with nogil:
            for query in range(rows.shape[0]):
                self.take(query, &distances[query, 0], &rows[query, 0])

    cdef void take(
        self, Py_ssize_t query, const double *distances, const Py_ssize_t *rows
    ) noexcept nogil:
        cdef double *shares = &self.work[0]
        cdef Py_ssize_t i, j, count = self._admit(distances, shares)
        cdef double total = 0, value
        self.unfinished[query] = count == self.k
        if self.rule.inverse:
            divide_by_distance(shares, distances, count, self.rule.cosine)
        for i in range(count):
            shares[i] *= self.rule.weights[rows[i]]
            total += shares[i]
        total = 1 / total
        for i in range(count):
            shares[i] *= total
        if self.dims:
            self._tilt(&self.queries[query, 0], rows, shares, count)
        for j in range(self.out.shape[1]):
            value = 0
            for i in range(count):
                value += shares[i] * self.rule.values[rows[i], j]
            self.out[query, j] = value

    cdef inline Py_ssize_t _admit(self, const double *distances, double *shares) noexcept nogil:
        """Give each neighbour its share of a place among the k, and count those that have one."""
        cdef Py_ssize_t i, k = min(self.rule.k, self.k), first = k - 1, stop = k
        cdef double fade
        if self.rule.taper and k < self.k and distances[0] < distances[k] * (1 - TIE):
            for i in range(k):
                fade = distances[i] / distances[k]
                fade = 1 - fade * fade
                shares[i] = fade * fade
            return k
        while first and distances[first - 1] >= distances[k - 1] * (1 - TIE):
            first -= 1
        while stop < self.k and distances[stop] <= distances[k - 1] * (1 + TIE):
            stop += 1
        fade = <double>(k - first) / (stop - first)
        for i in range(stop):
            shares[i] = 1 if i < first else fade
        return stop

    cdef void _tilt(
        self, const double *x, const Py_ssize_t *rows, double *shares, Py_ssize_t count
    ) noexcept nogil:
        """Change the shares of a weighted mean into those of a weighted least-squares plane."""
        cdef Py_ssize_t i, j, m, dims = self.dims
        cdef double *mean = shares + self.k
        cdef double *offset = mean + dims
        cdef double *pull = offset + dims
        cdef double *covariance = pull + dims
        cdef double leverage = 0, tilt
        for j in range(dims * (dims + 3)):
            mean[j] = 0
        for i in range(count):
            for j in range(dims):
                mean[j] += shares[i] * (self.rule.points[rows[i], j] - x[j])
        for i in range(count):
            for j in range(dims):
                offset[j] = self.rule.points[rows[i], j] - x[j] - mean[j]
                for m in range(j + 1):
                    covariance[j * dims + m] += shares[i] * offset[j] * offset[m]
        if not solve(covariance, mean, pull, dims):
            return
        for j in range(dims):
            leverage += mean[j] * pull[j]
        if not leverage < 1e300:
            return
        # Far from the neighbours, or across a line of them, the plane gives way to the mean.
        cdef double trust = self.rule.leverage / max(leverage, self.rule.leverage)
        for i in range(count):
            tilt = 0
            for j in range(dims):
                tilt += (self.rule.points[rows[i], j] - x[j] - mean[j]) * pull[j]
            shares[i] *= 1 - trust * tilt


cdef inline void divide_by_distance(
    double *shares, const double *distances, Py_ssize_t count, bint cosine
) noexcept nogil:
    """Weigh by 1 / distance. Cosine distance is half the squared distance of unit vectors."""
    cdef Py_ssize_t i
    cdef double zero = SAME_DIRECTION if cosine else 0, ratio
    for i in range(count):
        ratio = distances[0] / distances[i] if distances[0] > zero else distances[i] <= zero
        shares[i] *= ratio * ratio if cosine else ratio


cdef bint solve(double *a, const double *b, double *x, Py_ssize_t size) noexcept nogil:
    """Solve a x = b by Cholesky's method, given a's lower triangle. False if a is singular."""
    cdef Py_ssize_t i, j, m
    cdef double trace = 0
    for i in range(size):
        trace += a[i * size + i]
    for i in range(size):
        a[i * size + i] += RIDGE * trace
        x[i] = b[i]
        for j in range(i + 1):
            for m in range(j):
                a[i * size + j] -= a[i * size + m] * a[j * size + m]
            if j < i:
                a[i * size + j] /= a[j * size + j]
                x[i] -= a[i * size + j] * x[j]
        if not a[i * size + i] > 0:
            return False
        a[i * size + i] = sqrt(a[i * size + i])
        x[i] /= a[i * size + i]
    for i in reversed(range(size)):
        x[i] /= a[i * size + i]
        for j in range(i):
            x[j] -= a[i * size + j] * x[i]
    return True
