"""Sequential simulation: each row is a weighted sum of earlier rows, plus its own innovation."""


def accumulate(
    float[:, ::1] draws,
    const Py_ssize_t[::1] order,
    const Py_ssize_t[:, ::1] rows,
    const double[:, ::1] weights,
):
    """The last rows of `draws` hold innovations. In this order, each gains its weighted `rows`."""
    cdef Py_ssize_t first = draws.shape[0] - rows.shape[0], turn, target, i, column
    cdef float *own
    cdef const float *earlier
    cdef float weight
    with nogil:
        for turn in range(order.shape[0]):
            target = order[turn]
            own = &draws[first + target, 0]
            for i in range(rows.shape[1]):
                if rows[target, i] >= 0:
                    earlier, weight = &draws[rows[target, i], 0], <float>weights[target, i]
                    for column in range(draws.shape[1]):
                        own[column] += weight * earlier[column]
