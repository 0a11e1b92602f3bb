"""Dense radial units. The loops are in radial.h."""

cdef extern from *:
    """
    #define LOOPS "radial.h"
    #include "each_level.h"
    """
    enum:
        PADDING

    ctypedef struct Units:
        int shape
        double matern[3]
        Py_ssize_t count, padded, dimensions
        const double *centers
        const double *sharpness

    void radial_matrix "CHOSEN(radial_matrix)"(
        const Units *, const double *, Py_ssize_t, int, double *) noexcept nogil
    void radial_sum "CHOSEN(radial_sum)"(
        const Units *, const double *, Py_ssize_t, const double *, Py_ssize_t, double *
    ) noexcept nogil
    void radial_square "CHOSEN(radial_square)"(
        const Units *, const double *, const double *, Py_ssize_t, Py_ssize_t, double *
    ) noexcept nogil
    void radial_gradient "CHOSEN(radial_gradient)"(
        const Units *, const double *, Py_ssize_t, const double *, Py_ssize_t, double *
    ) noexcept nogil

PAD = PADDING


cdef class Layer:
    """Units packed as rows: one for each axis of the centres, then 1 / width^2."""

    cdef Units units
    cdef const double[:, ::1] packed

    def __init__(self, int shape, matern, const double[:, ::1] packed, Py_ssize_t count):
        self.packed = packed
        self.units.shape = shape
        self.units.matern = matern
        self.units.count = count
        self.units.padded = packed.shape[1]
        self.units.dimensions = packed.shape[0] - 1
        self.units.centers = &packed[0, 0]
        self.units.sharpness = &packed[packed.shape[0] - 1, 0]

    def matrix(self, const double[:, ::1] points, bint slopes, double[:, ::1] out):
        with nogil:
            radial_matrix(&self.units, &points[0, 0], points.shape[0], slopes, &out[0, 0])

    def sum(self, const double[:, ::1] weights, const double[:, ::1] points, double[:, ::1] out):
        with nogil:
            radial_sum(
                &self.units, &weights[0, 0], weights.shape[0],
                &points[0, 0], points.shape[0], &out[0, 0],
            )

    def square(
        self, const double[::1] weights, const double[:, ::1] centers, Py_ssize_t start,
        Py_ssize_t stop, double[::1] out,
    ):
        with nogil:
            radial_square(&self.units, &weights[0], &centers[0, 0], start, stop, &out[0])

    def gradient(
        self, const double[:, ::1] weights, const double[:, ::1] points, double[:, :, ::1] out
    ):
        with nogil:
            radial_gradient(
                &self.units, &weights[0, 0], weights.shape[0],
                &points[0, 0], points.shape[0], &out[0, 0, 0],
            )


def matrices(
    int shape, const double[:, :, ::1] packed, const double[:, :, ::1] points, double[:, :, ::1] out
):
    """For each of many layers, packed alike, its `matrix` at its own points. None is a Matern."""
    cdef Units units
    cdef Py_ssize_t i
    units.matern = [0, 0, 0]
    units.shape, units.count = shape, out.shape[2]
    units.dimensions, units.padded = packed.shape[1] - 1, packed.shape[2]
    with nogil:
        for i in range(packed.shape[0]):
            units.centers, units.sharpness = &packed[i, 0, 0], &packed[i, units.dimensions, 0]
            radial_matrix(&units, &points[i, 0, 0], points.shape[1], False, &out[i, 0, 0])
