cdef class Sink:
    cdef readonly Py_ssize_t k
    cdef void take(
        self, Py_ssize_t query, const double *distances, const Py_ssize_t *rows
    ) noexcept nogil

cdef void select(double *keys, Py_ssize_t *rows, Py_ssize_t size, Py_ssize_t nth) noexcept nogil
