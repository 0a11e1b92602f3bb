/* Searches a BoxTree for the lowest scores, with one query in each vector lane.
 *
 * A key is a score whose last bits hold a row, so that keeping the best takes only min and max.
 */
#ifndef LOOPS
#include <stddef.h>

#define ROW_BITS ((1 << 28) - 1)

/* Every `double *` but `branches` points to aligned vectors. */
typedef struct {
    const double *branches;
    const ptrdiff_t *layers;
    ptrdiff_t dims, count;
    int weighted;
    double *corners; /* (dims, 2): each query is a box */
    double *least;   /* only points with a longer reach count, */
    double *clear;   /* and with a greater squared distance */
    double *keys;    /* (1 + count): zero, then the best in order */
} Queries;

#define LOOPS "prominent.h"
#include "each_level.h"
#else

KERNEL int AT(lane_count)(void) { return LANES; }

INLINE void AT(insert)(vec *keys, ptrdiff_t count, vec key) {
    for (vec here = keys[count]; count > 0; count--) {
        vec before = keys[count - 1];
        keys[count] = vmax(before, vmin(here, key));
        here = before;
    }
}

/* Offers a branch's points to the lanes whose `ceiling` is zero; the others' is infinite. */
KERNEL void AT(visit)(const Queries *q, int layer, ptrdiff_t branch, const vec *ceiling) {
    const double *boxes = q->branches + (q->layers[layer] + branch) * 8 * (1 + 2 * q->dims);
    const vec *corners = (vec *)q->corners, never = vsplat(1e300);
    vec scores[8] = {0}, *keys = (vec *)q->keys, *worst = keys + q->count;
    for (ptrdiff_t axis = 0; axis < q->dims; axis++)
        for (int i = 0; i < 8; i++) {
            const double *sides = boxes + 8 + 16 * axis + i;
            vec gap = vmax(sides[0] - corners[2 * axis + 1], corners[2 * axis] - sides[8]);
            gap = vmax(gap, vsplat(0));
            scores[i] += gap * gap;
        }
    vec clear = layer ? vsplat(-1) : *(vec *)q->clear;
    for (int i = 0; i < 8; i++) {
        vec score = scores[i] * (q->weighted ? 1 / boxes[i] : 1) + 1e-290; /* never subnormal */
        score = vselect((boxes[i] > *(vec *)q->least) & (scores[i] > clear), score, never);
        uint64_t row = layer ? i : 8 * branch + i;
        scores[i] = (vec)(((bits)vmax(score, *ceiling) & ~(uint64_t)ROW_BITS) | row);
    }
    for (int i = 0; i < 8 && !layer; i++)
        if (vflags(scores[i] < *worst)) AT(insert)(keys, q->count, scores[i]);
    while (layer) {
        vec best = scores[0];
        for (int i = 1; i < 8; i++) best = vmin(best, scores[i]);
        unsigned waiting = vflags(best < *worst);
        if (!waiting) return;
        /* The first lane leads. A lane with no bound yet must see its own best box first. */
        int child = ((bits)best)[__builtin_ctz(waiting)] & 7;
        mask joining = (scores[child] == best) | (*worst < 1e299);
        vec below = vselect(joining & (scores[child] < *worst), vsplat(0), never);
        scores[child] = vselect(joining, never, scores[child]);
        AT(visit)(q, layer - 1, 8 * branch + child, &below);
    }
}

/* Keys of 1e299 and more stand for none. */
KERNEL void AT(search)(const Queries *q, int top) {
    vec everyone = {0};
    for (ptrdiff_t i = 1; i <= q->count; i++) ((vec *)q->keys)[i] = vsplat(1e299);
    AT(visit)(q, top, 0, &everyone);
}
#endif
