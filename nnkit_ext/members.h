/* The targets that belong to one cell, a vector of them at a time. */
#ifndef MEMBERS
#define MEMBERS
#include <stddef.h>

typedef struct {
    const double *places; /* (targets, width) */
    ptrdiff_t width;
    const ptrdiff_t *rows; /* of the members, cell after cell */
    const double *shares;  /* the say that its cell has in each member */
} Members;

#define EACH_LANE(lane) _Pragma("GCC unroll 8") for (int lane = 0; lane < LANES; lane++)
#elif defined(LANES)

/* Puts the places of members from `first` in the lanes. Spare lanes repeat the last. */
INLINE void AT(load_members)(const Members *m, ptrdiff_t first, ptrdiff_t stop, vec *x) {
    for (int lane = 0; lane < LANES; lane++) {
        const double *place = m->places + m->rows[first + lane < stop ? first + lane : stop - 1] * m->width;
        for (ptrdiff_t axis = 0; axis < m->width; axis++) x[axis][lane] = place[axis];
    }
}

/* Adds their cell's share of weighted sums of `values` to their rows of `out`. The share goes into
 * the `weights`, so that each sum rounds alike however many columns there are.
 * `values` is (size, columns) with each row padded to a multiple of 8; `out` is (targets, columns). */
INLINE void AT(add_sums)(const Members *m, ptrdiff_t first, ptrdiff_t stop, vec *weights,
                         const double *values, ptrdiff_t size, ptrdiff_t columns, double *out) {
    ptrdiff_t stride = (columns + 7) / 8 * 8;
    vec shares = {0};
    for (int lane = 0; lane < LANES && first + lane < stop; lane++) shares[lane] = m->shares[first + lane];
    if (columns == 1 || columns == 2) { /* then members fill the lanes better than columns do */
        vec sums[2] = {0};
        for (ptrdiff_t j = 0; j < size; j++)
            for (int c = 0; c < 2; c++) sums[c] += weights[j] * shares * values[j * stride + c];
        for (int c = 0; c < columns; c++)
            for (int lane = 0; lane < LANES && first + lane < stop; lane++)
                out[m->rows[first + lane] * columns + c] += sums[c][lane];
        return;
    }
    for (ptrdiff_t j = 0; j < size; j++) weights[j] *= shares;
    for (ptrdiff_t c = 0; c < columns; c += LANES) {
        vec sums[LANES] = {0};
        for (ptrdiff_t j = 0; j < size; j++) {
            vec row = vload(values + j * stride + c);
            EACH_LANE(lane) sums[lane] += ((const double *)(weights + j))[lane] * row;
        }
        for (int lane = 0; lane < LANES && first + lane < stop; lane++) {
            double *own = out + m->rows[first + lane] * columns + c;
            if (c + LANES <= columns) vstore(own, vload(own) + sums[lane]);
            else EACH_LANE(i) if (c + i < columns) own[i] += sums[lane][i];
        }
    }
}
#endif
