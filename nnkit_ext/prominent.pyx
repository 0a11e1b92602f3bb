"""Nearest neighbours among points that each have a reach: a prominent point counts as nearer."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from nnkit_ext.boxes cimport BoxTree

cdef extern from "prominent.h" nogil:
    unsigned score "CHOSEN(score)"(
        const double *, Py_ssize_t, const double *, int, double, double, double, double *
    )
    void insert "CHOSEN(insert)"(double *, Py_ssize_t, double)
    int lowest_bit "__builtin_ctz"(unsigned)

# A key is a score whose last bits hold the row, so that one sort carries both.
cdef union Key:
    double score
    uint64_t word

cdef uint64_t ROW_BITS = (1 << 28) - 1


cdef class Search:
    """Finds the `count` lowest squared distances, over each point's reach if `weighted`."""

    cdef BoxTree tree
    cdef double[::1] memory
    cdef double *keys
    cdef const double *x
    cdef Py_ssize_t count, padded
    cdef bint weighted
    cdef double least, clear

    def __init__(self, BoxTree tree, Py_ssize_t count, bint weighted):
        self.tree, self.count, self.weighted = tree, count, weighted
        self.padded = (count + 7) // 8 * 8
        self.memory = np.zeros(self.padded + 1)
        self.keys = &self.memory[1]

    def run(
        self,
        const double[:, ::1] queries,
        const double[:] least,
        const double[:] clear,
        const Py_ssize_t[::1] labels,
        double[:, ::1] scores,
        Py_ssize_t[:, ::1] found,
    ):
        """Among points with a reach over `least` and a squared distance over `clear`.

        It gives the points' labels, or -1 and an infinite score where there are too few.
        """
        cdef Py_ssize_t query, i
        cdef Key key
        with nogil:
            for query in range(queries.shape[0]):
                self.x, self.least, self.clear = &queries[query, 0], least[query], clear[query]
                for i in range(self.padded):
                    self.keys[i] = INFINITY
                self._visit(self.tree.top, 0)
                for i in range(self.count):
                    key.score = self.keys[i]
                    found[query, i] = labels[key.word & ROW_BITS] if key.score < INFINITY else -1
                    key.word &= ~ROW_BITS
                    scores[query, i] = key.score

    cdef void _visit(self, int layer, Py_ssize_t branch) noexcept nogil:
        cdef double scores[8]
        cdef double *bound = &self.keys[self.count - 1]
        cdef unsigned rest, flags = score(
            &self.tree.branches[self.tree.layers[layer] + branch, 0, 0], self.tree.dims, self.x,
            self.weighted, self.least, -1 if layer else self.clear, bound[0], scores,
        )
        cdef int best
        cdef Key key
        while flags and not layer:
            best = lowest_bit(flags)
            flags &= flags - 1
            key.score = scores[best] + 1e-290  # never subnormal
            key.word = key.word & ~ROW_BITS | <uint64_t>(8 * branch + best)
            insert(self.keys, self.padded, key.score)
        while flags:
            best, rest = lowest_bit(flags), flags
            while rest:
                best = lowest_bit(rest) if scores[lowest_bit(rest)] < scores[best] else best
                rest &= rest - 1
            if scores[best] >= bound[0]:
                return
            flags &= ~(1u << best)
            Search._visit(self, layer - 1, 8 * branch + best)
