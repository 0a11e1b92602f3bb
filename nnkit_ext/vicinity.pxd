from libc.stdint cimport int32_t

from nnkit_ext.boxes cimport BoxTree


cdef class Vicinity:
    cdef BoxTree tree
    cdef const double[:, ::1] points
    cdef double[::1] box, gathered, squared
    cdef Py_ssize_t[::1] gathered_rows
    cdef int32_t[::1] rows
    cdef Py_ssize_t stride, count

    cdef void gather(self, const double *centers, Py_ssize_t count, double radius) noexcept nogil
    cdef void narrow(self, const double *center, double radius) noexcept nogil
    cdef double overlap(self, double rate, double *slope) noexcept nogil
    cdef void activations(self, double rate, float *out) noexcept nogil
