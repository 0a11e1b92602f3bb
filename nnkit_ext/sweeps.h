/* Sweeps over stored columns: relaxation of any number of outputs, and coordinate descent on eight
 * ridge problems at once, one in each lane. Each of those minimises the sum of cost * value^2 over
 * the units' weights and the samples' residuals. */
#ifndef LOOPS
typedef float eight __attribute__((vector_size(32), aligned(4)));
enum { TOGETHER = 64 };

#define LOOPS "sweeps.h"
#include "each_level.h"
#else

/* Relaxes `width` outputs. Arrays are rows of `outputs`, and `steps` may be part of `residual`. */
INLINE void AT(relax_some)(
    const float *values, const int32_t *rows, const ptrdiff_t *starts, ptrdiff_t units, ptrdiff_t outputs,
    const double *steps, double *weights, double *residual, const double *least, const int width
) {
    for (ptrdiff_t k = 0; k < units; k++, steps += outputs, weights += outputs) {
        double step[32];
        int moved = 0;
        for (int c = 0; c < width; c++) {
            moved |= fabs(steps[c]) > least[c];
            step[c] = fabs(steps[c]) > least[c] ? steps[c] : 0;
        }
        if (!moved) continue;
        for (int c = 0; c < width; c++) weights[c] += step[c];
        for (ptrdiff_t i = starts[k]; i < starts[k + 1]; i++) {
            double *row = residual + rows[i] * outputs, value = values[i];
            if (width < LANES)
                for (int c = 0; c < width; c++) row[c] -= step[c] * value;
            else
                for (int c = 0; c < width; c += LANES) vstore(row + c, vload(row + c) - vload(step + c) * value);
        }
    }
}

KERNEL void AT(relax)(
    const float *values, const int32_t *rows, const ptrdiff_t *starts, ptrdiff_t units, ptrdiff_t outputs,
    const double *steps, double *weights, double *residual, const double *least
) {
    ptrdiff_t c = 0;
#define RUNS(width)                          \
    for (; c + width <= outputs; c += width) \
        AT(relax_some)(values, rows, starts, units, outputs, steps + c, weights + c, residual + c, least + c, width);
    RUNS(32) RUNS(8) RUNS(4) RUNS(2) RUNS(1)
#undef RUNS
}

/* The same for TOGETHER outputs in single precision, where `steps` is part of `residual`. */
KERNEL void AT(relax_together)(
    const float *values, const int32_t *rows, const ptrdiff_t *starts, ptrdiff_t units,
    const float *steps, float *weights, float *residual, const float *least
) {
    for (ptrdiff_t k = 0; k < units; k++, steps += TOGETHER, weights += TOGETHER) {
        float step[TOGETHER];
        for (int c = 0; c < TOGETHER; c++) step[c] = fabsf(steps[c]) > least[c] ? steps[c] : 0;
        for (int c = 0; c < TOGETHER; c++) weights[c] += step[c];
        for (ptrdiff_t i = starts[k], end = starts[k + 1]; i < end; i++) {
            float *row = residual + (ptrdiff_t)rows[i] * TOGETHER, value = values[i];
            for (int c = 0; c < TOGETHER; c++) row[c] -= step[c] * value;
        }
    }
}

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
