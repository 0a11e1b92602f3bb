"""The recurrent fuzzy network: outputs along a sequence, and exact gradients."""

from libc.stddef cimport ptrdiff_t

import numpy as np

cdef extern from * nogil:
    """
    #define LOOPS "rfnn.h"
    #include "each_level.h"
    """
    ctypedef struct Rules:
        ptrdiff_t inputs, outputs, rules
        double *parameters
        double *memory
        double *traces
        double *firing

    int MAX_LANES
    double MAX_FEEDBACK
    void c_run "CHOSEN(run)"(Rules, const double *, ptrdiff_t, double *)
    double c_learn "CHOSEN(learn)"(Rules, const double *, const double *, const double *,
                                   ptrdiff_t, double, double *, double *)

PADDING = MAX_LANES
FEEDBACK_LIMIT = MAX_FEEDBACK


cdef Rules rules_of(double[:, ::1] parameters, double[:, :, ::1] memory, double[:, ::1] room):
    cdef ptrdiff_t inputs = memory.shape[1]
    return Rules(inputs, parameters.shape[0] - 3 * inputs, parameters.shape[1], &parameters[0, 0],
                 &memory[0, 0, 0], &room[1, 0], &room[0, 0])


def run(double[:, ::1] parameters, double[:, :, ::1] memory, const double[:, ::1] X,
        double[:, ::1] out):
    cdef double[:, ::1] room = np.empty_like(parameters)
    cdef Rules rules = rules_of(parameters, memory, room)
    with nogil:
        c_run(rules, &X[0, 0], X.shape[0], &out[0, 0])


def learn(double[:, ::1] parameters, double[:, :, ::1] memory, const double[:, ::1] X,
          const double[:, ::1] Y, const double[::1] weights, double rate, double[:, ::1] moved):
    cdef double[:, ::1] room = np.empty_like(parameters)
    cdef double[::1] errors = np.empty(Y.shape[1])
    cdef Rules rules = rules_of(parameters, memory, room)
    cdef double loss
    with nogil:
        loss = c_learn(rules, &X[0, 0], &Y[0, 0], &weights[0], X.shape[0], rate, &errors[0],
                       &moved[0, 0])
    return loss
