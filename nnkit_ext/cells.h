/* Means of a cell's neighbours at its members, by distance. */
#ifndef LOOPS
#include "members.h"

/* A cell's neighbours. */
typedef struct {
    ptrdiff_t size, columns;
    int blend;      /* whether only the nearest count */
    double *points; /* (size, dims) */
    double *says;   /* (size) */
    double *values; /* (size, columns), with rows padded to a multiple of 8 */
    double *work;   /* (size + width) vectors */
} Shepard;

enum { BLENDED = 4 }; /* neighbours, as in Layout.blend_knots */

#define LOOPS "cells.h"
#include "each_level.h"
#else
#include "members.h"

/* From squared distances to weights, by the fourth power (Shepard, 1968). The square would reach
 * too far on a map. */
INLINE void AT(weigh_all)(const Shepard *s, vec *weights) {
    for (ptrdiff_t j = 0; j < s->size; j++) {
        vec square = weights[j] + 1e-40;
        weights[j] = s->says[j] / (square * square);
    }
}

/* The same for the few that score lowest, by squared distance over say. Each fades out before
 * another takes its place, so the cell's other neighbours make no difference. */
INLINE void AT(weigh_nearest)(const Shepard *s, vec *weights) {
    vec lowest[BLENDED + 1];
    for (int i = 0; i <= BLENDED; i++) lowest[i] = vsplat(1e280);
    for (ptrdiff_t j = 0; j < s->size; j++) {
        vec score = weights[j] = s->says[j] ? weights[j] * (1 / s->says[j]) : vsplat(1e280);
        _Pragma("GCC unroll 8") for (int i = 0; i <= BLENDED; i++) {
            vec higher = vmax(lowest[i], score);
            lowest[i] = vmin(lowest[i], score), score = higher;
        }
    }
    vec inverse = (1 - 1e-12) / vmax(lowest[BLENDED], vsplat(1e-280)); /* not all may vanish */
    for (ptrdiff_t j = 0; j < s->size; j++) {
        vec rest = vmax(1 - weights[j] * inverse, vsplat(0));
        weights[j] = rest * rest;
    }
}

KERNEL void AT(average)(const Shepard *s, const Members *m, ptrdiff_t dims, ptrdiff_t first,
                        ptrdiff_t stop, double *out) {
    vec *weights = (vec *)s->work, *x = weights + s->size;
    for (; first < stop; first += LANES) {
        AT(load_members)(m, first, stop, x);
        for (ptrdiff_t j = 0; j < s->size; j++) {
            vec square = {0};
            for (ptrdiff_t axis = 0; axis < dims; axis++) {
                vec gap = x[axis] - s->points[j * dims + axis];
                square += gap * gap;
            }
            weights[j] = square;
        }
        if (s->blend) AT(weigh_nearest)(s, weights);
        else AT(weigh_all)(s, weights);
        vec total = {0};
        for (ptrdiff_t j = 0; j < s->size; j++) total += weights[j];
        total = 1 / total;
        for (ptrdiff_t j = 0; j < s->size; j++) weights[j] *= total;
        AT(add_sums)(m, first, stop, weights, s->values, s->size, s->columns, out);
    }
}
#endif
