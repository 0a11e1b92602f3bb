/* Scores the eight boxes of a branch, and keeps the lowest scores in order. */
#ifndef LOOPS
#define LOOPS "prominent.h"
#include "each_level.h"
#else

/* Each box's squared distance from x, over its reach if `weighted`. Flags those that score under
 * `bound`, have a reach over `least`, and a squared distance over `clear`. */
KERNEL unsigned AT(score)(const double *boxes, ptrdiff_t dims, const double *x, int weighted,
                          double least, double clear, double bound, double *scores) {
    unsigned flags = 0;
    for (int i = 0; i < 8; i += LANES) {
        vec square = {0}, reach = vload(boxes + i);
        for (ptrdiff_t axis = 0; axis < dims; axis++) {
            const double *sides = boxes + 8 + 16 * axis + i;
            vec gap = vmax(vmax(vload(sides) - x[axis], x[axis] - vload(sides + 8)), vsplat(0));
            square += gap * gap;
        }
        vec score = weighted ? square / reach : square;
        vstore(scores + i, score);
        flags |= vflags((reach > least) & (square > clear) & (score < bound)) << i;
    }
    return flags;
}

/* Puts a key among `count` sorted ones, a multiple of MAX_LANES. keys[-1] is zero. */
KERNEL void AT(insert)(double *keys, ptrdiff_t count, double key) {
    for (ptrdiff_t i = count - LANES; i >= 0; i -= LANES)
        vstore(keys + i, vmax(vload(keys + i - 1), vmin(vload(keys + i), vsplat(key))));
}
#endif
