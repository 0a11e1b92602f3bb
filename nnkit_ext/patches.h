/* Small RBF networks, called patches: fitting one in each vector lane, and evaluating one. */
#ifndef LOOPS
#include <stddef.h>

/* Scratch space for LANES patches of `size` nodes. Every element is a vector. */
typedef struct {
    ptrdiff_t size, dims, outputs;
    double *points;  /* (size, dims) */
    double *values;  /* (outputs, size), of order one */
    double *noise;   /* (size): each node's share of the smoothing */
    double *squares; /* squared distances: the lower triangle, row after row */
    double *matrix;  /* (size + outputs + 5, size + 1): kernel, ones, values, and slack */
    double *solved;  /* (outputs, size + 1): weights, then the constant term */
    double *scores;  /* one vector: the negative log likelihood */
} Batch;

#define JITTER 1e-13 /* on the diagonal, so that rounding cannot break the factorisation */
#define LOOPS "patches.h"
#include "each_level.h"
#else
#include "radial.h"

KERNEL int AT(lane_count)(void) { return LANES; }

/* The Matern kernel of smoothness 1/2, 3/2 or 5/2; any higher smoothness means the Gaussian. */
INLINE vec AT(unit)(double smoothness, vec q, int slope) {
    const double p[3] = {1, smoothness > 1, smoothness > 2 ? 1.0 / 3 : 0};
    if (smoothness > 3) return slope ? AT(slope)(GAUSSIAN, p, q) : AT(value)(GAUSSIAN, p, q);
    return slope ? AT(slope)(MATERN, p, q) : AT(value)(MATERN, p, q);
}

KERNEL void AT(measure)(const Batch *b) {
    const vec *points = (vec *)b->points;
    vec *square = (vec *)b->squares;
    for (ptrdiff_t i = 0; i < b->size; i++)
        for (ptrdiff_t j = 0; j < i; j++) {
            vec sum = {0};
            for (ptrdiff_t axis = 0; axis < b->dims; axis++) {
                vec gap = points[i * b->dims + axis] - points[j * b->dims + axis];
                sum += gap * gap;
            }
            *square++ = sum;
        }
}

INLINE void AT(fill)(const Batch *b, double smoothness, vec sharpness, double smoothing) {
    ptrdiff_t size = b->size, stride = size + 1;
    const vec *square = (vec *)b->squares;
    vec *row = (vec *)b->matrix;
    for (ptrdiff_t i = 0; i < size; square += i++, row += stride) {
#pragma GCC unroll 4
        for (ptrdiff_t j = 0; j < i; j++) row[j] = AT(unit)(smoothness, square[j] * sharpness, 0);
        row[i] = (1 + JITTER) + smoothing * ((vec *)b->noise)[i];
    }
    for (ptrdiff_t j = 0; j < size; j++) row[j] = vsplat(1);
    for (ptrdiff_t k = 0; k < b->outputs; k++)
        memcpy(row + (k + 1) * stride, b->values + k * size * LANES, size * sizeof(vec));
}

/* Takes the finished columns' products out of columns j and j + 1 of four rows. */
INLINE void AT(eliminate)(vec *rows, const vec *pivots, ptrdiff_t stride, ptrdiff_t j) {
    vec first[4] = {0}, second[4] = {0};
    for (ptrdiff_t k = 0; k < j; k++)
        for (int i = 0; i < 4; i++) {
            first[i] += rows[i * stride + k] * pivots[k];
            second[i] += rows[i * stride + k] * pivots[stride + k];
        }
    for (int i = 0; i < 4; i++) {
        rows[i * stride + j] -= first[i];
        rows[i * stride + j + 1] -= second[i];
    }
}

/* Cholesky's factorisation L, with reciprocals on the diagonal. Each row v below the kernel
 * becomes L^-1 v. Returns the log determinant, which is NaN if the factorisation broke down. */
INLINE vec AT(factorise)(const Batch *b) {
    ptrdiff_t size = b->size, stride = size + 1, rows = size + 1 + b->outputs;
    vec *a = (vec *)b->matrix, log_determinant = {0};
    for (ptrdiff_t j = 0; j < size; j++) {
        for (ptrdiff_t i = j; j % 2 == 0 && i < rows; i += 4)
            AT(eliminate)(a + i * stride, a + j * stride, stride, j);
        vec pivot = a[j * stride + j], last = j % 2 ? a[j * stride + j - 1] : vsplat(0);
        pivot -= last * last;
        vec inverse = a[j * stride + j] = 1 / vsqrt(pivot);
        for (ptrdiff_t i = j + 1; i < rows; i++)
            a[i * stride + j] = (a[i * stride + j] - last * a[i * stride + j - j % 2]) * inverse;
        log_determinant += vselect(pivot > 0, AT(logarithm)(pivot), vsplat(NAN));
    }
    return log_determinant;
}

INLINE vec AT(inner)(const vec *a, const vec *b, ptrdiff_t size) {
    vec sum = {0};
    for (ptrdiff_t i = 0; i < size; i++) sum += a[i] * b[i];
    return sum;
}

/* Scores one setting by the restricted likelihood, with each output's variance profiled out. */
KERNEL void AT(score)(const Batch *b, double smoothness, const double *sharpness, double smoothing) {
    ptrdiff_t size = b->size, stride = size + 1;
    if (smoothness > 3) AT(fill)(b, INFINITY, vload(sharpness), smoothing);
    else AT(fill)(b, smoothness, vload(sharpness), smoothing);
    vec volume = AT(factorise)(b), *ones = (vec *)b->matrix + size * stride, score = {0};
    vec mass = AT(inner)(ones, ones, size);
    volume += AT(logarithm)(mass);
    for (ptrdiff_t k = 0; k < b->outputs; k++) {
        vec *residual = ones + (k + 1) * stride;
        vec mean = residual[size] = AT(inner)(ones, residual, size) / mass;
        for (ptrdiff_t i = 0; i < size; i++) residual[i] -= mean * ones[i];
        vec energy = AT(inner)(residual, residual, size);
        vec cost = volume + (double)(size - 1) * AT(logarithm)(energy);
        score += vselect(energy > 0, 0.5 * cost, 0 * volume); /* a constant output has no say */
    }
    vstore(b->scores, score);
}

/* Solves for the weights of the setting just scored. */
KERNEL void AT(solve)(const Batch *b) {
    ptrdiff_t size = b->size, stride = size + 1;
    const vec *a = (vec *)b->matrix;
    memcpy(b->solved, a + (size + 1) * stride, b->outputs * stride * sizeof(vec));
    for (ptrdiff_t k = 0; k < b->outputs; k++) {
        vec *weights = (vec *)b->solved + k * stride;
        for (ptrdiff_t i = size - 1; i >= 0; i--) {
            vec weight = weights[i] *= a[i * stride + i];
            for (ptrdiff_t j = 0; j < i; j++) weights[j] -= weight * a[i * stride + j];
        }
    }
}

/* One patch's units at x, or their derivatives by r^2. `size` is a multiple of MAX_LANES. */
KERNEL void AT(activate)(const double *x, const double *centers, ptrdiff_t dims, ptrdiff_t size,
                         double smoothness, double width, int slopes, double *restrict units) {
    double sharpness = 1 / (width * width);
    for (ptrdiff_t j = 0; j < size; j += LANES) {
        vec squared = {0};
        for (ptrdiff_t axis = 0; axis < dims; axis++) {
            vec gap = x[axis] - vload(centers + axis * size + j);
            squared += gap * gap;
        }
        vstore(units + j, vmin(squared * sharpness, vsplat(1e12)));
    }
    for (ptrdiff_t j = 0; !slopes && j < size; j += LANES)
        vstore(units + j, AT(unit)(smoothness, vload(units + j), 0));
    for (ptrdiff_t j = 0; slopes && j < size; j += LANES)
        vstore(units + j, AT(unit)(smoothness, vload(units + j), 1) * sharpness);
}

KERNEL double AT(weigh)(const double *units, const double *weights, ptrdiff_t size) {
    vec sum = {0};
    for (ptrdiff_t j = 0; j < size; j += LANES) sum += vload(units + j) * vload(weights + j);
    return vsum(sum);
}
#endif
