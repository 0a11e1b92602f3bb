"""Multilayer perceptrons on BLAS: outputs, gradients and whole epochs."""

from cpython.exc cimport PyErr_CheckSignals
from cython cimport floating
from libc.math cimport exp, log, pow, sqrt
from libc.string cimport memcpy, memset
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
    void outer(void *, const void *, const void *, Py_ssize_t, Py_ssize_t)
    void add_to(void *, const void *, Py_ssize_t)
    void adam_step(void *, const void *, void *, void *, Py_ssize_t, double, double)
    void momentum_step(void *, const void *, void *, Py_ssize_t, double, double, double)
    unsigned flush_subnormals()
    void restore_subnormals(unsigned)

cdef extern from "tasks.h" nogil:
    ctypedef struct Tasks:
        Py_ssize_t count, group
    Py_ssize_t take_task(Tasks *)
    void finish_task(Tasks *)
    void abandon_tasks(Tasks *)

include "mlp_layers.pxi"


def outputs(Workspace net, const floating[::1] w, const floating[:, ::1] X, double[:, ::1] out):
    cdef Py_ssize_t start = 0, rows, i, k, width = out.shape[1]
    cdef const Py_ssize_t[::1] order = np.arange(out.shape[0])
    cdef floating *z
    with nogil:
        while start < out.shape[0]:
            rows = min(net.tile, out.shape[0] - start)
            z = forward(net, <floating *>&w[0], &X[0, 0], &order[start], rows)
            for i in range(rows):
                for k in range(width):
                    out[start + i, k] = z[i * (width + 1) + k]
            start += rows


def slopes(Workspace net, const floating[::1] parameters, const floating[:, ::1] X,
           double[:, :, ::1] out):
    cdef Py_ssize_t start = 0, rows, i, j, k, layer, width = out.shape[1]
    cdef floating *w = <floating *>&parameters[0]
    cdef floating *top = deltas_of(net, w, net.last)
    cdef floating *bottom = deltas_of(net, w, 0)
    with nogil:
        while start < X.shape[0]:
            rows = min(net.tile, X.shape[0] - start)
            forward(net, w, &X[start, 0], NULL, rows)
            for k in range(width):
                for i in range(rows * (width + 1)):
                    top[i] = i % (width + 1) == k
                for layer in reversed(range(net.last)):
                    backward(net, w, layer, rows)
                for i in range(rows):
                    for j in range(X.shape[1]):
                        out[start + i, k, j] = bottom[i * (X.shape[1] + 1) + j]
            start += rows


def loss(Workspace net, const floating[::1] w, const floating[:, ::1] X, const floating[:, ::1] Y,
         const double[::1] weights, const Py_ssize_t[::1] rows, floating[::1] gradient):
    """The summed loss of these rows, and its gradient unless that array is empty."""
    cdef floating *wanted = &gradient[0] if gradient.shape[0] else NULL
    cdef double total
    with nogil:
        total = accumulate(net, <floating *>&w[0], &X[0, 0], &Y[0, 0], &weights[0], &rows[0],
                           rows.shape[0], 1, wanted)
    return total


cdef class Epoch:
    """One epoch, as tasks that any number of threads share with the same result.

    Each batch is two groups of `shards` tasks: the gradient of a share of its rows, then the
    update of a share of the parameters.
    """

    cdef Tasks tasks
    cdef const Py_ssize_t[::1] order
    cdef double[::1] losses
    cdef Py_ssize_t batch, shards
    cdef double rate, penalty, momentum, steps
    cdef bint adam

    def __init__(self, order, losses, batch, rate, penalty, momentum, adam, steps):
        self.order, self.losses, self.batch, self.shards = order, losses, batch, len(losses)
        self.rate, self.penalty, self.momentum = rate, penalty, momentum
        self.adam, self.steps = adam, steps
        self.tasks.group = self.shards
        self.tasks.count = 2 * self.shards * ((len(order) + batch - 1) // batch)


cdef void update(Epoch epoch, Workspace net, floating *w, floating *gradients, floating *memory,
                 Py_ssize_t shard, Py_ssize_t rows, double step) noexcept nogil:
    """Move this shard's share of each layer."""
    cdef Py_ssize_t size = net.matrix[net.last], layer, biases, start, count, at, other
    cdef double corrected = epoch.rate * sqrt(1 - pow(0.999, step)) / (1 - pow(0.9, step)), decay
    for layer in range(net.last):
        start = net.matrix[layer]
        for biases in range(2):
            count = <Py_ssize_t>net.sizes[layer + 1] * (1 if biases else net.sizes[layer])
            at, start = start + count * shard // epoch.shards, start + count
            count = count * (shard + 1) // epoch.shards - count * shard // epoch.shards
            decay = 0 if biases else epoch.penalty / rows
            for other in range(1, epoch.shards):
                add_to(gradients + at, gradients + other * size + at, count)
            if epoch.adam:
                adam_step(w + at, gradients + at, memory + at, memory + size + at, count,
                          corrected, decay)
            else:
                momentum_step(w + at, gradients + at, memory + at, count, epoch.rate, decay,
                              epoch.momentum)


def work(Epoch epoch, Workspace net, floating[::1] w, const floating[:, ::1] X,
         const floating[:, ::1] Y, const double[::1] weights, floating[:, ::1] gradients,
         floating[:, ::1] memory):
    """Do the epoch's tasks until none is left."""
    cdef Py_ssize_t shards = epoch.shards, task, batch, shard, rows, start, stop
    cdef unsigned mode = flush_subnormals()
    try:
        with nogil:
            while (task := take_task(&epoch.tasks)) >= 0:
                batch, shard = task // (2 * shards), task % shards
                rows = min(epoch.batch, epoch.order.shape[0] - batch * epoch.batch)
                start, stop = rows * shard // shards, rows * (shard + 1) // shards
                if task // shards % 2:
                    update(epoch, net, &w[0], &gradients[0, 0], &memory[0, 0], shard, rows,
                           epoch.steps + batch + 1)
                elif start == stop:
                    memset(&gradients[shard, 0], 0, w.shape[0] * sizeof(floating))
                else:
                    epoch.losses[shard] += accumulate(
                        net, &w[0], &X[0, 0], &Y[0, 0], &weights[0],
                        &epoch.order[batch * epoch.batch + start], stop - start, 1.0 / rows,
                        &gradients[shard, 0])
                finish_task(&epoch.tasks)
    except BaseException:
        abandon_tasks(&epoch.tasks)
        raise
    finally:
        restore_subnormals(mode)
