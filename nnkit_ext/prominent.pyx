"""Nearest neighbours among points that each have a reach: a prominent point counts as nearer."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from nnkit_ext.boxes cimport BoxTree

cdef extern from "prominent.h" nogil:
    ctypedef struct Queries:
        const double *branches
        const Py_ssize_t *layers
        Py_ssize_t dims, count
        int weighted
        double *corners
        double *least
        double *clear
        double *keys

    uint64_t ROW_BITS
    int lane_count "CHOSEN(lane_count)"()
    void search_lanes "CHOSEN(search)"(const Queries *, int)

cdef union Key:
    double score
    uint64_t word


def search(
    BoxTree tree,
    const Py_ssize_t[::1] labels,
    bint weighted,
    const double[:, :] low,
    const double[:, :] high,
    const double[:] least,
    const double[:] clear,
    double[:, ::1] scores,
    Py_ssize_t[:, ::1] found,
):
    """The lowest squared distances from each box, over each point's reach if `weighted`.

    Points count that have a reach over `least` and a squared distance over `clear`. It gives their
    labels, or -1 and an infinite score where there are too few. It is quickest where consecutive
    boxes are near each other.
    """
    cdef Py_ssize_t lanes = lane_count(), dims = tree.dims, size = low.shape[0]
    cdef Py_ssize_t first = 0, lane, query, i
    cdef double[::1] memory = np.zeros(lanes * (2 * dims + found.shape[1] + 3) + 8)
    cdef double *corners = <double *>((<size_t>&memory[0] + 63) // 64 * 64)
    cdef double *limits = corners + 2 * dims * lanes
    cdef Queries q = Queries(
        &tree.branches[0, 0, 0], &tree.layers[0], dims, found.shape[1], weighted,
        corners, limits, limits + lanes, limits + 2 * lanes,
    )
    cdef Key key
    with nogil:
        while first < size:
            for lane in range(lanes):
                query = min(first + lane, size - 1)
                q.least[lane], q.clear[lane] = least[query], clear[query]
                for i in range(dims):
                    corners[2 * i * lanes + lane] = low[query, i]
                    corners[(2 * i + 1) * lanes + lane] = high[query, i]
            search_lanes(&q, tree.top)
            for query in range(first, min(first + lanes, size)):
                for i in range(q.count):
                    key.score = q.keys[(i + 1) * lanes + query - first]
                    if key.score < 1e299:
                        found[query, i] = labels[key.word & ROW_BITS]
                        key.word &= ~(<uint64_t>ROW_BITS)
                        scores[query, i] = key.score
                    else:
                        found[query, i], scores[query, i] = -1, INFINITY
            first += lanes
