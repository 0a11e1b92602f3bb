/* An inverse-distance mean at the members of one cell (Shepard, 1968). */
#ifndef LOOPS
#include "members.h"

/* A cell's neighbours. */
typedef struct {
    ptrdiff_t size, columns;
    double floor;   /* added to squared distances */
    double *points; /* (size, dims) */
    double *says;   /* (size) */
    double *values; /* (size, columns), with rows padded to a multiple of 8 */
    double *work;   /* (size + width) vectors */
} Shepard;

#define LOOPS "cells.h"
#include "each_level.h"
#else
#include "members.h"

/* By the distance's fourth power: its square would reach too far on a map. */
KERNEL void AT(average)(const Shepard *s, const Members *m, ptrdiff_t dims, ptrdiff_t first,
                        ptrdiff_t stop, double *out) {
    vec *weights = (vec *)s->work, *x = weights + s->size;
    for (; first < stop; first += LANES) {
        AT(load_members)(m, first, stop, x);
        vec total = {0};
        for (ptrdiff_t j = 0; j < s->size; j++) {
            vec square = vsplat(s->floor);
            for (ptrdiff_t axis = 0; axis < dims; axis++) {
                vec gap = x[axis] - s->points[j * dims + axis];
                square += gap * gap;
            }
            total += weights[j] = s->says[j] / (square * square);
        }
        total = 1 / total;
        for (ptrdiff_t j = 0; j < s->size; j++) weights[j] *= total;
        AT(add_sums)(m, first, stop, weights, s->values, s->size, s->columns, out);
    }
}
#endif
