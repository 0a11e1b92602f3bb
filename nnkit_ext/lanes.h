/* Cholesky's factorisation of small matrices, one in each vector lane. */

/* Takes the finished columns' products out of columns j and j + 1 of four rows. */
INLINE void AT(eliminate)(vec *rows, const vec *pivots, ptrdiff_t stride, ptrdiff_t j) {
    vec first[4] = {0}, second[4] = {0};
    for (ptrdiff_t k = 0; k < j; k++)
        for (int i = 0; i < 4; i++) {
            first[i] += rows[i * stride + k] * pivots[k];
            second[i] += rows[i * stride + k] * pivots[stride + k];
        }
    for (int i = 0; i < 4; i++) {
        rows[i * stride + j] -= first[i];
        rows[i * stride + j + 1] -= second[i];
    }
}

/* The lower factor L, with reciprocals on the diagonal, or NaN from where it breaks down. Each
 * row v below the matrix becomes L^-1 v. Rows are size + 1 apart, and three spare ones follow.
 * Given the `least` that each pivot can be, it never breaks down (after Gill and Murray, 1974). */
INLINE void AT(factorise)(vec *a, ptrdiff_t size, ptrdiff_t rows, const vec *least) {
    ptrdiff_t stride = size + 1;
    for (ptrdiff_t j = 0; j < size; j++) {
        for (ptrdiff_t i = j; j % 2 == 0 && i < rows; i += 4)
            AT(eliminate)(a + i * stride, a + j * stride, stride, j);
        vec last = j % 2 ? a[j * stride + j - 1] : vsplat(0);
        vec pivot = a[j * stride + j] - last * last;
        if (least) pivot = vmax(least[j], vmax(-pivot, pivot));
        vec inverse = a[j * stride + j] = 1 / vsqrt(pivot);
        for (ptrdiff_t i = j + 1; i < rows; i++)
            a[i * stride + j] = (a[i * stride + j] - last * a[i * stride + j - j % 2]) * inverse;
    }
}

/* Replaces the first `count` elements of x by their product with the inverse of L's transpose. */
INLINE void AT(substitute)(const vec *a, ptrdiff_t size, ptrdiff_t count, vec *x) {
    for (ptrdiff_t i = count - 1; i >= 0; i--) {
        const vec *row = a + i * (size + 1), solved = x[i] *= row[i];
        for (ptrdiff_t j = 0; j < i; j++) x[j] -= solved * row[j];
    }
}
