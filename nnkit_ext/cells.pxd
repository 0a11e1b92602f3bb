cdef extern from "members.h":
    ctypedef struct Members:
        const double *places
        Py_ssize_t width
        const Py_ssize_t *rows
        const double *shares


cdef class Cells:
    cdef readonly object low, high
    cdef const double[:, ::1] places
    cdef Py_ssize_t[::1] starts, rows
    cdef double[::1] shares
    cdef Py_ssize_t dims
    cdef Members members
