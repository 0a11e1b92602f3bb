/* The targets that belong to one cell, a vector of them at a time. */
#ifndef MEMBERS
#define MEMBERS
#include <stddef.h>

typedef struct {
    const double *places; /* (targets, width) */
    ptrdiff_t targets, width;
    const ptrdiff_t *rows; /* of the members, cell after cell */
    const double *shares;  /* the say that its cell has in each member */
} Members;
#elif defined(LANES)

/* Puts the places of members from `first` in the lanes. Spare lanes repeat the last. */
INLINE void AT(load_members)(const Members *m, ptrdiff_t first, ptrdiff_t stop, vec *x) {
    for (int lane = 0; lane < LANES; lane++) {
        const double *place = m->places + m->rows[first + lane < stop ? first + lane : stop - 1] * m->width;
        for (ptrdiff_t axis = 0; axis < m->width; axis++) x[axis][lane] = place[axis];
    }
}

/* Adds their cell's share of these values to a row of `out`, which is (rows, targets). */
INLINE void AT(add_shares)(const Members *m, ptrdiff_t first, ptrdiff_t stop, vec values, double *out) {
    for (int lane = 0; lane < LANES && first + lane < stop; lane++)
        out[m->rows[first + lane]] += m->shares[first + lane] * values[lane];
}

/* The sum of products of vectors with every `stride`th number. `count` is a multiple of four. */
INLINE vec AT(weighted_sum)(const vec *weights, const double *values, ptrdiff_t stride, ptrdiff_t count) {
    vec sums[4] = {0};
    for (ptrdiff_t j = 0; j < count; j += 4)
        for (int p = 0; p < 4; p++) sums[p] += weights[j + p] * values[(j + p) * stride];
    return sums[0] + sums[1] + (sums[2] + sums[3]);
}
#endif
