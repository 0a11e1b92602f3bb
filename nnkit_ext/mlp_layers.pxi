# Forward and backward passes, included by mlp.pyx.
#
# The parameters are one vector: for each layer an (inputs + 1, outputs) matrix whose last row is
# the bias. Each layer's activations end in a column of ones, so one product applies both.

cdef Py_ssize_t TILE = 256  # rows that pass through the layers together
cdef Py_ssize_t WIDE = 128  # units, from which it pays to look for idle ones
cdef Py_ssize_t BLOCK_TERMS = 1 << 26  # rows times parameters between looks for Ctrl-C


cdef void product(char *flip_a, char *flip_b, int m, int n, int k, floating scale, floating *a,
                  int lda, floating *b, int ldb, floating keep, floating *c,
                  int ldc) noexcept nogil:
    """C (m, n) = scale A B + keep C, for row-major matrices. "T" transposes A or B."""
    cdef bint flipped = flip_a[0] == b"T"
    cdef char *flip = "N" if flipped else "T"
    cdef int step = ldb if flip_b[0] == b"N" else 1
    cdef int height = m if flipped else k, width = k if flipped else m
    if floating is float:
        if n == 1:
            sgemv(flip, &height, &width, &scale, a, &lda, b, &step, &keep, c, &ldc)
        else:
            sgemm(flip_b, flip_a, &n, &m, &k, &scale, b, &ldb, a, &lda, &keep, c, &ldc)
    elif n == 1:
        dgemv(flip, &height, &width, &scale, a, &lda, b, &step, &keep, c, &ldc)
    else:
        dgemm(flip_b, flip_a, &n, &m, &k, &scale, b, &ldb, a, &lda, &keep, c, &ldc)


cdef class Workspace:
    """A network's shape, and one thread's room for the activations and deltas of a tile."""

    cdef int[::1] sizes
    cdef Py_ssize_t[::1] matrix, values  # where each layer starts, in the parameters and the room
    cdef Py_ssize_t last, deltas, tile, terms
    cdef int activation
    cdef bint softmax
    cdef char[::1] room, spare  # spare holds one matrix, without its idle units
    cdef Py_ssize_t[::1] active
    cdef bint sparse
    cdef const Py_ssize_t[::1] columns, starts

    def __init__(self, sizes, int activation, bint softmax, Py_ssize_t rows, Py_ssize_t itemsize,
                 columns, starts):
        """With `columns` and `starts`, X will hold only the values of sparse rows."""
        cdef Py_ssize_t layer, count, largest = 0
        self.sparse, self.columns, self.starts = starts is not None, columns, starts
        self.sizes = np.array(sizes, np.intc)
        self.activation, self.softmax = activation, softmax
        self.last, self.tile = len(sizes) - 1, min(rows, TILE)
        self.matrix, self.values = np.zeros((2, len(sizes) + 1), np.intp)
        for layer in range(self.last + 1):
            count = self.sizes[layer] + 1
            self.values[layer + 1] = self.values[layer] + MAX_LANES
            if layer or not self.sparse:
                self.values[layer + 1] += count * self.tile
            if layer < self.last:
                self.matrix[layer + 1] = self.matrix[layer] + count * self.sizes[layer + 1]
                largest = max(largest, (count if layer else 1) * self.sizes[layer + 1])
        self.deltas = self.values[self.last + 1]
        self.room = np.zeros(2 * self.deltas * itemsize, np.int8)
        self.spare = np.empty(largest * itemsize, np.int8)
        self.active = np.empty(max(sizes), np.intp)


# In these two, `w` only selects the precision.
cdef inline floating *outputs_of(Workspace net, floating *w, Py_ssize_t layer) noexcept nogil:
    return <floating *>&net.room[0] + net.values[layer]


cdef inline floating *deltas_of(Workspace net, floating *w, Py_ssize_t layer) noexcept nogil:
    return outputs_of(net, w, layer) + net.deltas


cdef inline void add_times(floating *to, floating factor, const floating *source,
                           Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        to[k] += factor * source[k]


cdef void sparse_forward(Workspace net, floating *w, const floating *X, const Py_ssize_t *order,
                         Py_ssize_t rows) noexcept nogil:
    """The first layer's net inputs, from sparse rows."""
    cdef Py_ssize_t i, j, row, above = net.sizes[1]
    cdef floating *z = outputs_of(net, w, 1)
    for i in range(rows):
        row = order[i]
        memcpy(z, w + net.sizes[0] * above, above * sizeof(floating))
        for j in range(net.starts[row], net.starts[row + 1]):
            add_times(z, X[j], w + net.columns[j] * above, above)
        z += above + 1


cdef void sparse_gradient(Workspace net, floating *slope, const floating *X,
                          const Py_ssize_t *order, Py_ssize_t rows, floating scale,
                          bint keep) noexcept nogil:
    """The first layer's gradient, from sparse rows."""
    cdef Py_ssize_t i, j, above = net.sizes[1]
    cdef floating *delta = deltas_of(net, slope, 1)
    if not keep:
        memset(slope, 0, net.matrix[1] * sizeof(floating))
    for i in range(rows):
        add_times(slope + net.sizes[0] * above, scale, delta, above)
        for j in range(net.starts[order[i]], net.starts[order[i] + 1]):
            add_times(slope + net.columns[j] * above, scale * X[j], delta, above)
        delta += above + 1


cdef floating *forward(Workspace net, floating *w, const floating *X, const Py_ssize_t *order,
                       Py_ssize_t rows) noexcept nogil:
    """Pass these rows of X (without an order, the first ones) through the layers."""
    cdef Py_ssize_t layer, i, row, below = net.sizes[0], above
    cdef floating *a = outputs_of(net, w, 0)
    cdef floating *z
    for i in range(0 if net.sparse else rows):
        row = order[i] if order else i
        memcpy(a + i * (below + 1), X + row * below, below * sizeof(floating))
    for layer in range(net.last):
        z, above = outputs_of(net, w, layer + 1), net.sizes[layer + 1]
        if net.sparse and not layer:
            sparse_forward(net, w, X, order, rows)
        else:
            for i in range(rows):
                a[i * (below + 1) + below] = 1
            product[floating]("N", "N", rows, above, below + 1, 1, a, below + 1,
                              w + net.matrix[layer], above, 0, z, above + 1)
        if layer + 1 < net.last:
            activate(z, rows * (above + 1), net.activation)
        a, below = z, above
    return a


cdef void backward(Workspace net, floating *w, Py_ssize_t layer, Py_ssize_t rows) noexcept nogil:
    """This layer's deltas, from the next one's."""
    cdef int below = net.sizes[layer], above = net.sizes[layer + 1]
    cdef floating *delta = deltas_of(net, w, layer)
    cdef floating *upper = deltas_of(net, w, layer + 1)
    if above == 1:  # BLAS is slow at an outer product
        outer(delta, upper, w + net.matrix[layer], rows, below + 1)
    else:
        product[floating]("N", "T", rows, below, above, 1, upper, above + 1,
                          w + net.matrix[layer], above, 0, delta, below + 1)
    if layer:
        times_slope(delta, outputs_of(net, w, layer), rows * (below + 1), net.activation)


cdef Py_ssize_t find_active(Workspace net, floating *delta, Py_ssize_t rows,
                            Py_ssize_t units) noexcept nogil:
    """List the units whose delta is not zero in every row, and count them."""
    cdef floating *total = <floating *>&net.spare[0]
    cdef Py_ssize_t i, j, count = 0
    memset(total, 0, units * sizeof(floating))
    for i in range(rows):
        for j in range(units):
            total[j] += abs(delta[i * (units + 1) + j])
    for j in range(units):
        net.active[count] = j
        count += total[j] != 0
    return count


cdef bint backward_if_sparse(Workspace net, floating *w, Py_ssize_t layer, Py_ssize_t rows,
                             floating scale, bint keep, floating *slope) noexcept nogil:
    """A matrix's gradient and the deltas below it, from the active units above it alone.

    Training leaves many units of a wide ReLU layer idle. Where too few are, this does nothing.
    """
    cdef Py_ssize_t below = net.sizes[layer], above = net.sizes[layer + 1], count, i, j
    cdef floating *upper = deltas_of(net, w, layer + 1)
    cdef floating *delta = deltas_of(net, w, layer)
    cdef floating *a = outputs_of(net, w, layer)
    cdef floating *spare = <floating *>&net.spare[0]
    if not layer or min(below, above) < WIDE:
        return False
    count = find_active(net, upper, rows, above)
    if not 0 < 4 * count < 3 * above:
        return False
    gather(upper, upper, above + 1, rows, &net.active[0], count)
    product[floating]("T", "N", below + 1, count, rows, scale, a, below + 1, upper, count, 0,
                      spare, count)
    if not keep:
        memset(slope, 0, (below + 1) * above * sizeof(floating))
    for i in range(below + 1):
        for j in range(count):
            slope[i * above + net.active[j]] += spare[i * count + j]
    gather(spare, w + net.matrix[layer], above, below, &net.active[0], count)
    product[floating]("N", "T", rows, below, count, 1, upper, count, spare, count, 0, delta,
                      below + 1)
    times_slope(delta, a, rows * (below + 1), net.activation)
    return True


cdef inline void gather(floating *to, floating *source, Py_ssize_t stride, Py_ssize_t rows,
                        Py_ssize_t *columns, Py_ssize_t count) noexcept nogil:
    """Copy these rising columns into a dense matrix, which may be the source itself."""
    cdef Py_ssize_t i, j
    for i in range(rows):
        for j in range(count):
            to[i * count + j] = source[i * stride + columns[j]]


cdef inline double sample_loss(bint softmax, const floating *z, const floating *y, Py_ssize_t count,
                               double weight, floating *delta) noexcept nogil:
    """Weighted e^2 / 2 or cross-entropy. `delta` gets its derivatives in the net inputs z."""
    cdef double top = z[0], total = 0, loss = 0
    cdef Py_ssize_t k
    if not softmax:
        for k in range(count):
            delta[k] = weight * (z[k] - y[k])
            loss += delta[k] * (z[k] - y[k]) / 2
        return loss
    for k in range(count):
        top = max(top, z[k])
    for k in range(count):
        delta[k] = exp(z[k] - top)
        total += delta[k]
    for k in range(count):
        delta[k] = weight * (delta[k] / total - y[k])
        loss += y[k] * (top - z[k])
    return weight * (loss + log(total))


cdef double accumulate(Workspace net, floating *w, const floating *X, const floating *Y,
                       const double *weights, const Py_ssize_t *order, Py_ssize_t count,
                       floating scale, floating *gradient) except? -1 nogil:
    """The summed loss of these rows. Unless null, `gradient` gets its gradient times `scale`."""
    cdef Py_ssize_t start = 0, rows, i, row, layer, below, above, width = net.sizes[net.last]
    cdef floating *delta = deltas_of(net, w, net.last)
    cdef floating *z
    cdef floating *slope
    cdef double loss = 0
    while start < count:
        rows = min(net.tile, count - start)
        z = forward(net, w, X, order + start, rows)
        for i in range(rows):
            row = order[start + i]
            loss += sample_loss(net.softmax, z + i * (width + 1), Y + row * width, width,
                                weights[row], delta + i * (width + 1))
        for layer in reversed(range(net.last if gradient else 0)):
            slope = gradient + net.matrix[layer]
            if net.sparse and not layer:
                sparse_gradient(net, slope, X, order + start, rows, scale, start > 0)
                continue
            if backward_if_sparse(net, w, layer, rows, scale, start > 0, slope):
                continue
            below, above = net.sizes[layer], net.sizes[layer + 1]
            product[floating]("T", "N", below + 1, above, rows, scale, outputs_of(net, w, layer),
                              below + 1, deltas_of(net, w, layer + 1), above + 1, start > 0,
                              slope, above)
            if layer:
                backward(net, w, layer, rows)
        start += rows
        net.terms += rows * net.matrix[net.last]
        if net.terms > BLOCK_TERMS:
            net.terms = 0
            with gil:
                PyErr_CheckSignals()
    return loss
