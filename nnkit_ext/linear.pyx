"""Single-layer networks: net inputs, and passes of the perceptron and LMS rules."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport uint64_t

import numpy as np

cdef extern from *:
    """
    #define LOOPS "linear.h"
    #include "each_level.h"
    """
    ctypedef struct Stream:
        const double *X
        const double *mean
        const double *gain
        const double *weights
        const ptrdiff_t *order
        ptrdiff_t count, features
        double bias
        double *input
        const ptrdiff_t *columns
        const ptrdiff_t *starts
        ptrdiff_t first, filled

    void c_net_inputs "CHOSEN(net_inputs)"(Stream, const double *, ptrdiff_t, double *) nogil
    double c_peak_power "CHOSEN(peak_power)"(Stream) nogil
    double c_lms "CHOSEN(lms)"(
        Stream, const double *, ptrdiff_t, double, const double *, double *) nogil
    double c_perceptron "CHOSEN(perceptron)"(
        Stream, const ptrdiff_t *, ptrdiff_t, double, double *, double *) nogil
    void c_column_sums "CHOSEN(column_sums)"(Stream, double *, double *) nogil

cdef Py_ssize_t BLOCK_TERMS = 1 << 24  # multiply-adds between looks for Ctrl-C


def shuffle(ptrdiff_t[::1] rows, uint64_t state):
    """Fisher and Yates's shuffle, on the SplitMix64 generator."""
    cdef Py_ssize_t i, j
    cdef uint64_t z
    with nogil:
        for i in range(1, rows.shape[0]):
            state += 0x9E3779B97F4A7C15ULL
            z = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ULL
            z = (z ^ z >> 27) * 0x94D049BB133111EBULL
            j = (z ^ z >> 31) % <uint64_t>(i + 1)
            rows[i], rows[j] = rows[j], rows[i]


def column_sums(const double[:, ::1] X, const double[::1] weights, const ptrdiff_t[::1] rows,
                double[:, ::1] sums):
    cdef Stream stream = Stream(&X[0, 0], NULL, NULL, &weights[0], &rows[0], rows.shape[0],
                                X.shape[1], 0, NULL, NULL, NULL, 0, 0)
    with nogil:
        c_column_sums(stream, &sums[0, 0], &sums[1, 0])


cdef class Inputs:
    """Rows of X, read as (x - mean) * gain followed by the constant `bias`.

    For sparse rows, X is a column of their values, with their `columns` and each row's `starts`.
    """

    cdef const double[:, ::1] X
    cdef const double[::1] mean, gain
    cdef const ptrdiff_t[::1] columns, starts
    cdef double[::1] room
    cdef Stream stream

    def __init__(self, X, columns, starts, mean, gain, double bias):
        self.X, self.mean, self.gain = X, mean, gain
        self.room = np.empty(len(gain) + 1)
        self.stream = Stream(&self.X[0, 0], &self.mean[0], &self.gain[0], NULL, NULL,
                             self.X.shape[0], len(gain), bias, &self.room[0], NULL, NULL, 0, 0)
        if starts is not None:
            self.columns, self.starts = columns, starts
            self.stream.columns, self.stream.starts = &self.columns[0], &self.starts[0]
            self.stream.count = len(starts) - 1

    def net_inputs(self, const double[:, ::1] units, double[:, ::1] out):
        with nogil:
            c_net_inputs(self.stream, &units[0, 0], units.shape[0], &out[0, 0])

    def peak_power(self, const double[::1] weights):
        cdef Stream stream = self.stream
        stream.weights = &weights[0]
        return c_peak_power(stream)

    cdef Stream part(self, const double[::1] weights, const ptrdiff_t[::1] order,
                     Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Stream stream = self.stream
        stream.weights, stream.order = &weights[0], &order[start]
        stream.count = min(stop, order.shape[0]) - start
        return stream

    def lms(self, const double[:, ::1] Y, const double[::1] weights, const ptrdiff_t[::1] order,
            Py_ssize_t batch, double rate, double[:, ::1] units):
        cdef Py_ssize_t block = 1 + BLOCK_TERMS // units.size, start = 0, stop
        cdef double[:, ::1] moved = units if batch == 1 else units.copy()
        cdef double loss = 0, step = 2 * rate / batch
        while start < order.shape[0]:
            stop = start + block
            if batch > 1:
                stop = min(stop, start - start % batch + batch, order.shape[0])
            with nogil:
                loss += c_lms(self.part(weights, order, start, stop), &Y[0, 0], Y.shape[1], step,
                              &units[0, 0], &moved[0, 0])
            if batch > 1 and (stop % batch == 0 or stop == order.shape[0]):
                units[...] = moved
            start = stop
            PyErr_CheckSignals()
        return loss

    def perceptron(self, const ptrdiff_t[::1] labels, const double[::1] weights,
                   const ptrdiff_t[::1] order, double seen, double[:, ::1] units,
                   double[:, ::1] dated):
        cdef Py_ssize_t block = 1 + BLOCK_TERMS // units.size, start
        cdef double mistakes = 0
        for start in range(0, order.shape[0], block):
            with nogil:
                mistakes += c_perceptron(
                    self.part(weights, order, start, start + block), &labels[0],
                    units.shape[0], seen + start, &units[0, 0], &dated[0, 0])
            PyErr_CheckSignals()
        return mistakes
