/* Sums of Gaussian units over a tile of points or of grid cells.
 *
 * A unit is a row: its rate (the exponent of 2 per squared distance), its squared reach, beyond
 * which it counts as zero, its centre and its weights.
 */
#ifndef LOOPS
#include <stddef.h>
enum { RATE, REACH, CENTER };
enum { TILE = 16, SIDE = 48, BATCH = 32 };

typedef struct {
    const double *units;
    ptrdiff_t dims, outputs;
    ptrdiff_t *rows, count; /* the units that reach the tile */
} Selection;

#define LOOPS "gaussian.h"
#include "each_level.h"
#else

INLINE vec AT(activation)(const double *unit, vec squared) {
    return (vec)((mask)vexp2(squared * unit[RATE]) & (squared < unit[REACH]));
}

/* `points` is (dims, TILE) and `sums` (outputs, TILE), or (outputs, dims, TILE) for slopes. */
INLINE void AT(add_units)(
    const Selection *s, const double *restrict points, double *restrict sums,
    ptrdiff_t dims, ptrdiff_t outputs, int vectors, int slopes
) {
    for (ptrdiff_t k = 0; k < s->count; k++) {
        const double *unit = s->units + s->rows[k] * (CENTER + dims + outputs);
        const double *weights = unit + CENTER + dims;
        vec squared[TILE / LANES] = {0};
        for (ptrdiff_t j = 0; j < dims; j++)
            for (int v = 0; v < vectors; v++) {
                vec offset = vload(points + j * TILE + v * LANES) - unit[CENTER + j];
                squared[v] += offset * offset;
            }
#pragma GCC unroll 8
        for (int v = 0; v < vectors; v++) {
            vec value = AT(activation)(unit, squared[v]);
            for (ptrdiff_t j = 0; j < (slopes ? dims : 1); j++) {
                vec offset = vload(points + j * TILE + v * LANES) - unit[CENTER + j];
                vec term = slopes ? value * offset * (2 / LOG2_E * unit[RATE]) : value;
                for (ptrdiff_t o = 0; o < outputs; o++) {
                    double *sum = sums + (slopes ? o * dims + j : o) * TILE + v * LANES;
                    vstore(sum, vload(sum) + term * weights[o]);
                }
            }
        }
    }
}

/* The common cases get loops of known length. */
KERNEL void AT(add_at_points)(
    const Selection *s, const double *points, ptrdiff_t count, int slopes, double *sums
) {
    const int all = TILE / LANES;
    if (slopes) AT(add_units)(s, points, sums, s->dims, s->outputs, all, 1);
    else if (count <= LANES) AT(add_units)(s, points, sums, s->dims, s->outputs, 1, 0);
    else if (s->outputs == 1 && s->dims == 2) AT(add_units)(s, points, sums, 2, 1, all, 0);
    else if (s->outputs == 1 && s->dims == 3) AT(add_units)(s, points, sums, 3, 1, all, 0);
    else AT(add_units)(s, points, sums, s->dims, s->outputs, all, 0);
}

/* sums[i][j] += the sum over k of down[k][i] * across[k][j], in blocks that stay in registers. */
INLINE void AT(add_outer_products)(double down[][SIDE], double across[][SIDE], int count, double *sums) {
    for (int i = 0; i < SIDE; i += 4)
        for (int j = 0; j < SIDE; j += 3 * LANES) {
            vec block[4][3] = {0};
            for (int k = 0; k < count; k++)
                for (int a = 0; a < 4; a++)
                    for (int b = 0; b < 3; b++)
                        block[a][b] += down[k][i + a] * vload(&across[k][j + b * LANES]);
            for (int a = 0; a < 4; a++)
                for (int b = 0; b < 3; b++) {
                    double *sum = sums + (i + a) * SIDE + j + b * LANES;
                    vstore(sum, vload(sum) + block[a][b]);
                }
        }
}

/* With many outputs, SIDE points and SIDE outputs are one matrix product.
 * `points` is (dims, SIDE), and `sums` (runs of SIDE outputs, SIDE points, SIDE). */
KERNEL void AT(add_products)(const Selection *s, const double *points, double *sums) {
    double down[BATCH][SIDE], across[BATCH][SIDE] __attribute__((aligned(64))) = {0};
    const double *weights[BATCH];
    for (ptrdiff_t first = 0; first < s->count; first += BATCH) {
        int count = s->count - first < BATCH ? s->count - first : BATCH;
        for (int k = 0; k < count; k++) {
            const double *unit = s->units + s->rows[first + k] * (CENTER + s->dims + s->outputs);
            weights[k] = unit + CENTER + s->dims;
            for (int i = 0; i < SIDE; i += LANES) {
                vec squared = {0};
                for (ptrdiff_t j = 0; j < s->dims; j++) {
                    vec offset = vload(points + j * SIDE + i) - unit[CENTER + j];
                    squared += offset * offset;
                }
                vstore(&down[k][i], AT(activation)(unit, squared));
            }
        }
        for (ptrdiff_t output = 0; output < s->outputs; output += SIDE) {
            ptrdiff_t left = s->outputs - output;
            for (int k = 0; k < count; k++)
                if (left < SIDE) memcpy(across[k], weights[k] + output, left * sizeof(double));
                else for (int j = 0; j < SIDE; j += LANES) vstore(&across[k][j], vload(weights[k] + output + j));
            AT(add_outer_products)(down, across, count, sums + output * SIDE);
        }
    }
}

/* A Gaussian is a product over the axes, so a SIDE x SIDE tile needs only 2 SIDE exponentials.
 * The tile spans the last two axes, at `edges` (2, SIDE); `corner` fixes the others. */
KERNEL void AT(add_on_grid)(
    const Selection *s, const double *corner, const double *edges, ptrdiff_t output, double *sums
) {
    double down[BATCH][SIDE], across[BATCH][SIDE];
    for (ptrdiff_t first = 0; first < s->count; first += BATCH) {
        int count = s->count - first < BATCH ? s->count - first : BATCH;
        for (int k = 0; k < count; k++) {
            const double *unit = s->units + s->rows[first + k] * (CENTER + s->dims + s->outputs);
            const double *center = unit + CENTER, *plane = center + s->dims - 2;
            double above = 0, weight = center[s->dims + output];
            for (ptrdiff_t j = 0; j < s->dims - 2; j++)
                above += (corner[j] - center[j]) * (corner[j] - center[j]);
            for (int i = 0; i < SIDE; i += LANES) {
                vec x = vload(edges + i) - plane[0], y = vload(edges + SIDE + i) - plane[1];
                vstore(&down[k][i], weight * AT(activation)(unit, x * x + above));
                vstore(&across[k][i], AT(activation)(unit, y * y));
            }
        }
        AT(add_outer_products)(down, across, count, sums);
    }
}
#endif
