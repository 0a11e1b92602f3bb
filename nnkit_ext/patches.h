/* Small RBF networks, called patches: fitting one in each vector lane, and evaluating one. */
#ifndef LOOPS
#include <stddef.h>

/* Scratch space for LANES patches of `size` nodes. Every element is a vector. */
typedef struct {
    ptrdiff_t size, dims, outputs;
    double *points;  /* (size, dims) */
    double *values;  /* (outputs, size), of order one */
    double *noise;   /* (size): each node's share of the smoothing */
    double *stakes;  /* (size): what each node's leave-one-out error counts for */
    double *squares; /* squared distances: the lower triangle, row after row */
    double *matrix;  /* (size + outputs + 5, size + 1): kernel, ones, values, and slack */
    double *solved;  /* (outputs, size + 1): weights, then the constant term */
    double *scores;  /* one vector: the negative log likelihood */
} Batch;

#define JITTER 1e-13 /* on the diagonal, so that rounding cannot break the factorisation */
#define LOOPS "patches.h"
#include "each_level.h"
#else
#include "lanes.h"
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

/* Factorises the kernel matrix, and returns its log determinant: NaN if that broke down. */
INLINE vec AT(volume)(const Batch *b) {
    vec *a = (vec *)b->matrix, log_determinant = {0};
    AT(factorise)(a, b->size, b->size + 1 + b->outputs, NULL);
    for (ptrdiff_t j = 0; j < b->size; j++) {
        vec inverse = a[j * (b->size + 2)];
        log_determinant -= vselect(inverse < INFINITY, 2 * AT(logarithm)(inverse), vsplat(NAN));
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
    vec volume = AT(volume)(b), *ones = (vec *)b->matrix + size * stride, score = {0};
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

/* Scores the setting just scored again, by its absolute leave-one-out errors (Dubrule, 1983).
 * They come from the columns of the factor's inverse, four at a time in the matrix's slack. */
KERNEL void AT(validate)(const Batch *b) {
    ptrdiff_t size = b->size, stride = size + 1;
    const vec *a = (vec *)b->matrix, *ones = a + size * stride;
    vec(*columns)[4] = (void *)((vec *)b->matrix + (size + 1 + b->outputs) * stride);
    vec mass = AT(inner)(ones, ones, size), score = {0};
    for (ptrdiff_t first = 0; first < size; first += 4) {
        vec squares[4] = {0}, shares[4] = {0};
        for (ptrdiff_t i = first; i < size; i++) {
            const vec *row = a + i * stride;
            vec sums[4];
            for (int c = 0; c < 4; c++) sums[c] = vsplat(i == first + c);
            for (ptrdiff_t j = first; j < i; j++)
                for (int c = 0; c < 4; c++) sums[c] -= row[j] * columns[j][c];
            for (int c = 0; c < 4; c++) {
                vec entry = columns[i][c] = sums[c] * row[i];
                squares[c] += entry * entry, shares[c] += entry * ones[i];
            }
        }
        for (ptrdiff_t k = 0; k < b->outputs; k++)
            for (int c = 0; c < 4 && first + c < size; c++) {
                vec weight = {0}, precision = squares[c] - shares[c] * shares[c] / mass;
                for (ptrdiff_t i = first; i < size; i++)
                    weight += columns[i][c] * ones[(k + 1) * stride + i];
                vec error = weight / precision;
                score += ((vec *)b->stakes)[first + c] * vselect(error < 0, -error, error);
            }
    }
    vstore(b->scores, score);
}

/* Solves for the weights of the setting just scored. */
KERNEL void AT(solve)(const Batch *b) {
    ptrdiff_t size = b->size, stride = size + 1;
    const vec *a = (vec *)b->matrix;
    memcpy(b->solved, a + (size + 1) * stride, b->outputs * stride * sizeof(vec));
    for (ptrdiff_t k = 0; k < b->outputs; k++)
        AT(substitute)(a, size, size, (vec *)b->solved + k * stride);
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
