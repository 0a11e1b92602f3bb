"""Multilayer perceptrons on BLAS: outputs, back-propagation and whole epochs.

The parameters are one vector: for each layer an (inputs + 1, outputs) matrix whose last row is
the bias. Each layer's activations end in a column of ones, so one product applies both.
"""

from cpython.exc cimport PyErr_CheckSignals
from cython cimport floating
from libc.math cimport exp, log, pow, sqrt
from libc.string cimport memcpy
from scipy.linalg.cython_blas cimport dgemm, dgemv, sgemm, sgemv

import numpy as np

cdef extern from * nogil:
    """
    #define LOOPS "mlp.h"
    #include "each_level.h"
    """
    int MAX_LANES
    void activate(void *, Py_ssize_t, int)
    void times_slope(void *, const void *, Py_ssize_t, int)
    void adam_step(void *, const void *, void *, void *, Py_ssize_t, double, double)
    void momentum_step(void *, const void *, void *, Py_ssize_t, double, double, double)
    unsigned flush_subnormals()
    void restore_subnormals(unsigned)

cdef Py_ssize_t TILE = 256  # rows that pass through the layers together
cdef Py_ssize_t BLOCK_TERMS = 1 << 26  # rows times parameters between looks for Ctrl-C


cdef void product(char *flip_a, char *flip_b, int m, int n, int k, floating scale,
                  const floating *a, int lda, const floating *b, int ldb, floating keep,
                  floating *c, int ldc) noexcept nogil:
    """C (m, n) = scale A B + keep C, for row-major matrices; "T" transposes one."""
    cdef floating *A = <floating *>a
    cdef floating *B = <floating *>b
    cdef bint flipped = flip_a[0] == b"T"
    cdef int step = ldb if flip_b[0] == b"N" else 1
    cdef char *flip = "N" if flipped else "T"
    if n > 1 and floating is float:
        sgemm(flip_b, flip_a, &n, &m, &k, <float *>&scale, <float *>B, &ldb, <float *>A, &lda, <float *>&keep, <float *>c, &ldc)
    elif n > 1:
        dgemm(flip_b, flip_a, &n, &m, &k, <double *>&scale, <double *>B, &ldb, <double *>A, &lda, <double *>&keep, <double *>c, &ldc)
    elif floating is float:
        sgemv(flip, &m if flipped else &k, &k if flipped else &m, &scale, A, &lda, B, &step, &keep, c, &ldc)
    else:
        dgemv(flip, &m if flipped else &k, &k if flipped else &m, &scale, A, &lda, B, &step, &keep, c, &ldc)


cdef class Workspace:
    """A network's shape, and room for the activations and deltas of one tile of rows."""

    cdef int[::1] sizes
    cdef Py_ssize_t[::1] matrix, values  # where each layer starts, in the parameters and the room
    cdef Py_ssize_t last, deltas, tile, terms
    cdef int activation
    cdef bint softmax
    cdef char[::1] room

    def __init__(self, sizes, int activation, bint softmax, Py_ssize_t rows, Py_ssize_t itemsize):
        cdef Py_ssize_t layer, count
        self.sizes = np.array(sizes, np.intc)
        self.activation, self.softmax = activation, softmax
        self.last, self.tile = len(sizes) - 1, min(rows, TILE)
        self.matrix, self.values = np.zeros((2, len(sizes) + 1), np.intp)
        for layer in range(self.last + 1):
            count = self.sizes[layer] + 1
            self.values[layer + 1] = self.values[layer] + count * self.tile + MAX_LANES
            if layer < self.last:
                self.matrix[layer + 1] = self.matrix[layer] + count * self.sizes[layer + 1]
        self.deltas = self.values[self.last + 1]
        self.room = np.zeros(2 * self.deltas * itemsize, np.int8)

    cdef inline void *at(self, Py_ssize_t index, size_t itemsize) noexcept nogil:
        return &self.room[index * itemsize]


cdef inline floating *outputs_of(Workspace net, Py_ssize_t layer, const floating *like) noexcept nogil:
    return <floating *>&net.room[0] + net.values[layer]


cdef inline floating *deltas_of(Workspace net, Py_ssize_t layer, const floating *like) noexcept nogil:
    return outputs_of(net, layer, like) + net.deltas


cdef floating *forward(Workspace net, const floating *w, const floating *X,
                       const Py_ssize_t *order, Py_ssize_t rows) noexcept nogil:
    """Pass these rows of X (the first ones, without an order) through the layers."""
    cdef Py_ssize_t layer, i, width = net.sizes[0]
    cdef floating *a = outputs_of(net, 0, w)
    cdef floating *z
    for i in range(rows):
        memcpy(a + i * (width + 1), X + (order[i] if order else i) * width, width * sizeof(floating))
    for layer in range(net.last):
        for i in range(rows):
            a[i * (width + 1) + width] = 1
        z, width = outputs_of(net, layer + 1, w), net.sizes[layer + 1]
        product[floating]("N", "N", rows, width, net.sizes[layer] + 1, 1, a, net.sizes[layer] + 1,
                          w + net.matrix[layer], width, 0, z, width + 1)
        if layer + 1 < net.last:
            activate(z, rows * (width + 1), net.activation)
        a = z
    return a


cdef void backward(Workspace net, const floating *w, Py_ssize_t layer, Py_ssize_t rows) noexcept nogil:
    """This layer's deltas, from the next one's."""
    cdef int width = net.sizes[layer], above = net.sizes[layer + 1]
    cdef floating *delta = deltas_of(net, layer, w)
    product[floating]("N", "T", rows, width, above, 1, deltas_of(net, layer + 1, w), above + 1,
                      w + net.matrix[layer], above, 0, delta, width + 1)
    if layer:
        times_slope(delta, outputs_of(net, layer, w), rows * (width + 1), net.activation)


cdef inline double squared_error(const floating *z, const floating *y, Py_ssize_t count,
                                 double weight, floating *delta) noexcept nogil:
    cdef double loss = 0
    cdef Py_ssize_t k
    for k in range(count):
        delta[k] = weight * (z[k] - y[k])
        loss += 0.5 * delta[k] * (z[k] - y[k])
    return loss


cdef inline double cross_entropy(const floating *z, const floating *y, Py_ssize_t count,
                                 double weight, floating *delta) noexcept nogil:
    cdef double top = z[0], total = 0, loss = 0
    cdef Py_ssize_t k
    for k in range(count):
        top = max(top, z[k])
    for k in range(count):
        delta[k] = exp(z[k] - top)
        total += delta[k]
    for k in range(count):
        delta[k] = weight * (delta[k] / total - y[k])
        loss += y[k] * (top - z[k])
    return weight * (loss + log(total))


cdef double accumulate(Workspace net, const floating *w, const floating *X, const floating *Y,
                       const double *weights, const Py_ssize_t *order, Py_ssize_t count,
                       floating *gradient) except? -1 nogil:
    """The summed loss of these rows. Unless `gradient` is null, it gets the mean's gradient."""
    cdef Py_ssize_t start = 0, rows, i, row, layer, width = net.sizes[net.last]
    cdef floating *delta = deltas_of(net, net.last, w)
    cdef floating *z
    cdef double loss = 0
    while start < count:
        rows = min(net.tile, count - start)
        z = forward(net, w, X, order + start, rows)
        for i in range(rows):
            row = order[start + i]
            if net.softmax:
                loss += cross_entropy(z + i * (width + 1), Y + row * width, width, weights[row], delta + i * (width + 1))
            else:
                loss += squared_error(z + i * (width + 1), Y + row * width, width, weights[row], delta + i * (width + 1))
        for layer in reversed(range(net.last if gradient else 0)):
            product[floating]("T", "N", net.sizes[layer] + 1, net.sizes[layer + 1], rows, 1.0 / count,
                              outputs_of(net, layer, w), net.sizes[layer] + 1,
                              deltas_of(net, layer + 1, w), net.sizes[layer + 1] + 1,
                              start > 0, gradient + net.matrix[layer], net.sizes[layer + 1])
            if layer:
                backward(net, w, layer, rows)
        start += rows
        net.terms += rows * net.matrix[net.last]
        if net.terms > BLOCK_TERMS:
            net.terms = 0
            with gil:
                PyErr_CheckSignals()
    return loss


def outputs(Workspace net, const floating[::1] w, const floating[:, ::1] X, double[:, ::1] out):
    cdef Py_ssize_t start = 0, rows, i, k, width = out.shape[1]
    cdef floating *z
    with nogil:
        while start < X.shape[0]:
            rows = min(net.tile, X.shape[0] - start)
            z = forward(net, &w[0], &X[start, 0], NULL, rows)
            for i in range(rows):
                for k in range(width):
                    out[start + i, k] = z[i * (width + 1) + k]
            start += rows


def slopes(Workspace net, const floating[::1] w, const floating[:, ::1] X, double[:, :, ::1] out):
    cdef Py_ssize_t start = 0, rows, i, j, k, layer, width = out.shape[1]
    cdef floating *top = deltas_of(net, net.last, &w[0])
    cdef floating *bottom = deltas_of(net, 0, &w[0])
    with nogil:
        while start < X.shape[0]:
            rows = min(net.tile, X.shape[0] - start)
            forward(net, &w[0], &X[start, 0], NULL, rows)
            for k in range(width):
                for i in range(rows * (width + 1)):
                    top[i] = i % (width + 1) == k
                for layer in reversed(range(net.last)):
                    backward(net, &w[0], layer, rows)
                for i in range(rows):
                    for j in range(X.shape[1]):
                        out[start + i, k, j] = bottom[i * (X.shape[1] + 1) + j]
            start += rows


def loss(Workspace net, const floating[::1] w, const floating[:, ::1] X, const floating[:, ::1] Y,
         const double[::1] weights, const Py_ssize_t[::1] order, floating[::1] gradient):
    cdef floating *wanted = &gradient[0] if gradient.shape[0] else NULL
    cdef double total
    with nogil:
        total = accumulate(net, &w[0], &X[0, 0], &Y[0, 0], &weights[0], &order[0], order.shape[0], wanted)
    return total


def epoch(Workspace net, floating[::1] w, const floating[:, ::1] X, const floating[:, ::1] Y,
          const double[::1] weights, const Py_ssize_t[::1] order, floating[:, ::1] memory,
          Py_ssize_t batch, double rate, double alpha, double momentum, bint adam, double steps):
    cdef floating[::1] gradient = w.copy()
    cdef Py_ssize_t start = 0, rows, layer, part, first, count
    cdef double total = 0, corrected, decay
    cdef unsigned mode = flush_subnormals()
    try:
        with nogil:
            while start < order.shape[0]:
                rows = min(batch, order.shape[0] - start)
                total += accumulate(net, &w[0], &X[0, 0], &Y[0, 0], &weights[0], &order[start], rows, &gradient[0])
                start, steps = start + rows, steps + 1
                corrected = rate * sqrt(1 - pow(0.999, steps)) / (1 - pow(0.9, steps))
                for layer in range(net.last):
                    first = net.matrix[layer]
                    for part in range(2):  # the weights, then the biases, which do not decay
                        count = <Py_ssize_t>net.sizes[layer + 1] * (1 if part else net.sizes[layer])
                        decay = 0 if part else alpha / rows
                        if adam:
                            adam_step(&w[first], &gradient[first], &memory[0, first], &memory[1, first], count, corrected, decay)
                        else:
                            momentum_step(&w[first], &gradient[first], &memory[0, first], count, rate, decay, momentum)
                        first += count
    finally:
        restore_subnormals(mode)
    return total
