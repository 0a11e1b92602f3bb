"""Delaunay's triangles in the plane, by insertion and flips (Lawson, 1977).

Triangle t has the half-edges 4t, 4t + 1 and 4t + 2, anticlockwise. Beyond each edge of the hull
lies a triangle with a corner at infinity, which is never its first. Arithmetic is inexact, so the
result is checked at the end.
"""

import numpy as np

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint64_t

cdef enum:
    FAR = -1  # the corner at infinity
    MOST_TIES = 32  # nodes with more are on a lattice, and the check would fail

cdef double SLACK = 2.2e-14  # of a triangle's height: SciPy counts such a point as within it

ctypedef struct Point:
    double x, y


cdef inline double area(Point a, Point b, Point c) noexcept nogil:
    """Twice the area, and positive if anticlockwise."""
    return (a.x - c.x) * (b.y - c.y) - (a.y - c.y) * (b.x - c.x)


cdef inline double in_circle(Point a, Point b, Point c, Point p) noexcept nogil:
    """`area` times the squared radius of its circle less p's squared distance from the centre."""
    cdef double ax = a.x - p.x, ay = a.y - p.y, bx = b.x - p.x, by = b.y - p.y
    cdef double cx = c.x - p.x, cy = c.y - p.y
    return (
        (ax * ax + ay * ay) * (bx * cy - by * cx)
        + (bx * bx + by * by) * (cx * ay - cy * ax)
        + (cx * cx + cy * cy) * (ax * by - ay * bx)
    )


cdef inline int32_t after(int32_t edge) noexcept nogil:
    return edge + 1 - 3 * (edge >> 1 & 1)


cdef inline uint64_t spaced(uint64_t v) noexcept nogil:
    """With a zero between its bits."""
    v = (v | v << 16) & 0x0000FFFF0000FFFFULL
    v = (v | v << 8) & 0x00FF00FF00FF00FFULL
    v = (v | v << 4) & 0x0F0F0F0F0F0F0F0FULL
    v = (v | v << 2) & 0x3333333333333333ULL
    return (v | v << 1) & 0x5555555555555555ULL


def insertion_keys(const double[:, ::1] points, double left, double bottom, double scale):
    """Random rounds, each 8 times the last, along Morton's curve (Amenta, Choi and Rote, 2003).

    The points less that corner, times `scale`, lie in the unit square.
    """
    cdef uint64_t[::1] keys = np.empty(points.shape[0], np.uint64)
    cdef uint64_t chance, turn, x, y
    cdef Py_ssize_t i
    for i in range(points.shape[0]):
        chance, turn = (i + 1) * 0x9E3779B97F4A7C15ULL, 15
        chance = (chance ^ chance >> 29) * 0xBF58476D1CE4E5B9ULL
        while turn and not chance >> 61:
            chance, turn = chance << 3, turn - 1
        x = <uint64_t>((points[i, 0] - left) * scale * 1e9)
        y = <uint64_t>((points[i, 1] - bottom) * scale * 1e9)
        keys[i] = turn << 60 | spaced(x) << 1 | spaced(y)
    return np.asarray(keys)


@cython.final
cdef class Triangles:
    """The triangles of three or more points, which are inserted in their order."""

    cdef const Point *points
    cdef int32_t *corners  # where each half-edge starts
    cdef int32_t *twins
    cdef int32_t[::1] seeds, waiting
    cdef int32_t count, end, ties, side
    cdef Point low, scale
    cdef object memory

    def __init__(self, const double[:, ::1] points, low, high):
        self.count, self.side = points.shape[0], <int32_t>sqrt(3.0 * points.shape[0])
        cdef int32_t[:, ::1] edges = np.empty((2, 8 * self.count), np.int32)
        self.memory, self.points = (points, edges), <const Point *>&points[0, 0]
        self.corners, self.twins = &edges[0, 0], &edges[1, 0]
        self.seeds = np.full(self.side**2, -1, np.int32)
        self.waiting = np.empty(2 * self.count, np.int32)
        self.low = Point(low[0], low[1])
        self.scale = Point(self.side / (high[0] - low[0]), self.side / (high[1] - low[1]))

    def build(self, double margin, double least):
        """Returns whether the triangles are the only ones, though squared radii err by `margin`.

        None may have an `area` under `least`.
        """
        cdef int32_t node, found = 0
        with nogil:
            self._set(0, 0, 1, FAR)
            self._set(4, 1, 0, FAR)
            self._link(0, 4)
            self._link(1, 6)
            self._link(2, 5)
            self.end = 8
            found = 0 if area(self.points[0], self.points[1], self.points[2]) > 0 else 4
            for node in range(2, self.count):
                if node > 2:
                    found = self._walk(self._finite(found), self.points[node], 0, NULL)
                if found < 0 or not self._insert(found, node):
                    found = -1
                    break
            if found >= 0 and not self._is_sound(margin, least):
                found = -1
            if found >= 0:
                self._sow()
        return found >= 0

    def interpolate(
        self, const double[:, ::1] values, const double[:, ::1] queries, const double[::1] fill,
        double[:, ::1] out,
    ):
        """Linear within each triangle, and `fill` elsewhere. Returns False if a search was lost."""
        cdef Py_ssize_t i, k, outputs = out.shape[1]
        cdef int32_t found = 0, start = 0, cell, last = -1
        cdef const int32_t *own
        cdef double[3] shares = [0, 0, 0]
        cdef Point p
        with nogil:
            for i in range(queries.shape[0]):
                p = Point(queries[i, 0], queries[i, 1])
                if (cell := self._cell(p)) >= 0:
                    start = start if cell == last else self.seeds[cell]
                    if (found := self._walk(start, p, SLACK, shares)) < 0:
                        break
                    start, last = self._finite(found), cell
                if cell < 0 or start != found:
                    for k in range(outputs):
                        out[i, k] = fill[k]
                    continue
                own = self.corners + found
                for k in range(outputs):
                    out[i, k] = (
                        shares[0] * values[own[0], k] + shares[1] * values[own[1], k]
                        + shares[2] * values[own[2], k]
                    )
        return found >= 0

    cdef inline int32_t _cell(self, Point p) noexcept nogil:
        """Its place among the seeds, or -1 if it is well outside them or not finite."""
        cdef double x = (p.x - self.low.x) * self.scale.x, y = (p.y - self.low.y) * self.scale.y
        if not (-0.5 < x < self.side + 0.5 and -0.5 < y < self.side + 0.5):
            return -1
        return min(<int32_t>y, self.side - 1) * self.side + min(<int32_t>x, self.side - 1)

    cdef void _sow(self) noexcept nogil:
        """Give each cell of a grid a triangle in it or near it, from which searches start."""
        cdef int32_t t, cell, last = self._finite(0)
        cdef Point a, b, c
        for t in range(0, self.end, 4):
            if (self.corners[t + 1] | self.corners[t + 2]) >= 0:
                a, b = self.points[self.corners[t]], self.points[self.corners[t + 1]]
                c = self.points[self.corners[t + 2]]
                cell = self._cell(Point((a.x + b.x + c.x) / 3, (a.y + b.y + c.y) / 3))
                self.seeds[max(cell, 0)] = t
        for cell in range(self.side * self.side):
            last = self.seeds[cell] = last if self.seeds[cell] < 0 else self.seeds[cell]

    cdef inline int32_t _finite(self, int32_t t) noexcept nogil:
        """This triangle or, if it has a corner at infinity, its neighbour in the hull."""
        if self.corners[t + 1] == FAR:
            return self.twins[t + 2] & ~3
        return self.twins[t] & ~3 if self.corners[t + 2] == FAR else t

    cdef inline int32_t _walk(self, int32_t t, Point p, double slack, double *shares) noexcept nogil:
        """From a finite triangle to that which holds p, with p's shares of its corners; or -1."""
        cdef const int32_t *own
        cdef double a, b, c, least
        for _ in range(self.end):
            own = self.corners + t
            if (own[1] | own[2]) < 0:
                return t
            a = area(self.points[own[1]], self.points[own[2]], p)
            b = area(self.points[own[2]], self.points[own[0]], p)
            c = area(self.points[own[0]], self.points[own[1]], p)
            least = min(a, b, c)
            if least >= -slack * (a + b + c):
                if shares:
                    least = 1 / (a + b + c)
                    shares[0], shares[1], shares[2] = a * least, b * least, c * least
                return t
            t = self.twins[t + (least != c) * (1 + (least != a))] & ~3
        return -1

    cdef bint _insert(self, int32_t t, int32_t node) noexcept nogil:
        """Split the triangle in three, and flip the edges around the node until none conflicts."""
        cdef int32_t a = self.corners[t], b = self.corners[t + 1], c = self.corners[t + 2]
        cdef int32_t u = self.end, v = self.end + 4, d, facing, count = 3, flips = 0
        cdef int32_t first = self.twins[t], second = self.twins[t + 1], third = self.twins[t + 2]
        cdef int32_t *waiting = &self.waiting[0]
        cdef Point p = self.points[node]
        cdef double conflict
        self.end += 8
        self._set(t, node, a, b)
        self._set(u, node, b, c)
        self._set(v, node, c, a)
        self._link(t + 1, first)
        self._link(u + 1, second)
        self._link(v + 1, third)
        self._link(t + 2, u)
        self._link(u + 2, v)
        self._link(v + 2, t)
        waiting[0], waiting[1], waiting[2] = t, u, v
        while count:
            count -= 1
            t = waiting[count]
            facing = self.twins[t + 1]
            first = after(facing)
            second = after(first)
            a, b, d = self.corners[t + 1], self.corners[t + 2], self.corners[second]
            if (a | b | d) >= 0:
                conflict = in_circle(self.points[b], self.points[a], self.points[d], p)
            elif d == FAR:
                continue
            elif a == FAR:
                conflict = area(self.points[d], self.points[b], p)
            else:
                conflict = area(self.points[a], self.points[d], p)
            self.ties += conflict == 0
            if conflict > 0:
                if d == node or (flips := flips + 1) > node:  # rounding has tangled the mesh
                    return False
                u, first, second = facing & ~3, self.twins[first], self.twins[second]
                self._link(u + 2, self.twins[t + 2])
                self._link(t + 1, first)
                self._link(u + 1, second)
                self._link(t + 2, u)
                self._set(u, node, d, b)
                self.corners[t + 2], waiting[count + 1] = d, u
                count += 2
        return self.ties <= MOST_TIES

    cdef bint _is_sound(self, double margin, double least) noexcept nogil:
        """Whether no triangle is flat, no circle holds a node, and the hull is convex."""
        cdef int32_t t, edge, far
        cdef Point a, b, c
        cdef double size
        for t in range(0, self.end, 4):
            if (self.corners[t + 1] | self.corners[t + 2]) < 0:
                edge = t + 2 * (self.corners[t + 1] == FAR)
                far = self.corners[after(after(self.twins[after(edge)]))]
                a, b = self.points[self.corners[edge]], self.points[self.corners[after(edge)]]
                if far == FAR or not area(a, b, self.points[far]) < -least:
                    return False
                continue
            a, b = self.points[self.corners[t]], self.points[self.corners[t + 1]]
            c = self.points[self.corners[t + 2]]
            if not (size := area(a, b, c)) > least:
                return False
            for edge in range(t, t + 3):
                far = self.corners[after(after(self.twins[edge]))]
                if far != FAR and not in_circle(a, b, c, self.points[far]) < -margin * size:
                    return False
        return True

    cdef inline void _set(self, int32_t t, int32_t a, int32_t b, int32_t c) noexcept nogil:
        self.corners[t], self.corners[t + 1], self.corners[t + 2] = a, b, c

    cdef inline void _link(self, int32_t one, int32_t other) noexcept nogil:
        self.twins[one], self.twins[other] = other, one
