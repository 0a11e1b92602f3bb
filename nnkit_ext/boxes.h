/* The tests at each branch of a BoxTree. */
#ifndef LOOPS
#define LOOPS "boxes.h"
#include "each_level.h"
#else

/* Flags the 8 boxes of a branch that lie nearer to [low, high] than their reach plus `extra`.
 * The branch holds 8 reaches, then for each axis 8 lower and 8 upper edges. */
KERNEL unsigned AT(reaching)(
    const double *branch, ptrdiff_t dims, const double *low, const double *high, double extra
) {
    unsigned flags = 0;
    for (int i = 0; i < 8; i += LANES) {
        vec distance = {0}, reach = vmax(vload(branch + i) + extra, (vec){0});
        for (ptrdiff_t j = 0; j < dims; j++) {
            const double *edges = branch + 8 + 16 * j + i;
            vec gap = vmax(vmax(vload(edges) - high[j], low[j] - vload(edges + 8)), (vec){0});
            distance += gap * gap;
        }
        flags |= vflags(distance < reach * reach) << i;
    }
    return flags;
}

/* Flags those that share a point with [low, high]. */
KERNEL unsigned AT(touching)(const double *branch, ptrdiff_t dims, const double *low, const double *high) {
    unsigned flags = 0;
    for (int i = 0; i < 8; i += LANES) {
        vec gap = {0};
        for (ptrdiff_t j = 0; j < dims; j++) {
            const double *edges = branch + 8 + 16 * j + i;
            gap = vmax(vmax(vload(edges) - high[j], low[j] - vload(edges + 8)), gap);
        }
        flags |= vflags(gap <= 0) << i;
    }
    return flags;
}
#endif
