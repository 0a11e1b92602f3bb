cdef class BoxTree:
    cdef double[:, :, ::1] branches
    cdef Py_ssize_t[::1] layers
    cdef readonly Py_ssize_t size, dims
    cdef int top

    cdef Py_ssize_t gather(
        self, const double *low, const double *high, double extra, Py_ssize_t *found
    ) noexcept nogil
    cdef Py_ssize_t *_gather(
        self, int layer, Py_ssize_t branch,
        const double *low, const double *high, double extra, Py_ssize_t *found,
    ) noexcept nogil
    cdef Py_ssize_t count(self, const double *low, const double *high, Py_ssize_t most) noexcept nogil
    cdef Py_ssize_t _count(
        self, int layer, Py_ssize_t branch, const double *low, const double *high, Py_ssize_t most
    ) noexcept nogil
    cdef void _enclose(self, int layer, Py_ssize_t branch) noexcept nogil


cdef void bound(
    const double *points, Py_ssize_t count, Py_ssize_t dims, double *low, double *high
) noexcept nogil
