/* Coordinate descent on eight ridge problems at once, one in each lane.
 * Each minimises the sum of cost * value^2 over the units' weights and the samples' residuals. */
#ifndef LOOPS
typedef float eight __attribute__((vector_size(32), aligned(4)));

#define LOOPS "sweeps.h"
#include "each_level.h"
#else

/* Moves one unit's weight to its best value, given all the others. */
KERNEL void AT(descend)(
    const float *values, const int32_t *rows, ptrdiff_t count,
    eight *weight, const eight *penalty, eight *curvature, eight *residuals, const eight *costs
) {
    if ((*curvature)[0] == 0) {
        eight total = *penalty;
        for (ptrdiff_t i = 0; i < count; i++) total += values[i] * values[i] * costs[rows[i]];
        *curvature = total;
    }
    eight pulls[4] = {-*penalty * *weight}; /* four sums hide the latency of adding */
    ptrdiff_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (int j = 0; j < 4; j++) pulls[j] += values[i + j] * costs[rows[i + j]] * residuals[rows[i + j]];
    for (; i < count; i++) pulls[0] += values[i] * costs[rows[i]] * residuals[rows[i]];
    eight step = (pulls[0] + pulls[1] + pulls[2] + pulls[3]) / *curvature;
    *weight += step;
    for (i = 0; i < count; i++) residuals[rows[i]] -= values[i] * step;
}
#endif
