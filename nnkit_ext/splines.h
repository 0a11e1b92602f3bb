/* One small polyharmonic spline: fitting it, and evaluating it at a point in each vector lane. */
#ifndef LOOPS
#include <stddef.h>

/* Monomial t is monomial parents[t] times coordinate axes[t], and monomial 0 is 1. */
typedef struct {
    ptrdiff_t size, dims, outputs, terms;
    const ptrdiff_t *parents, *axes;
} Form;

/* Scratch space. `padded` is the size, and `stride` a row's length, in multiples of BAND. */
typedef struct {
    ptrdiff_t padded, stride;
    double *centers;   /* (dims, padded) */
    double *monomials; /* (terms, padded) */
    double *rows;      /* (padded, stride): the kernel's matrix, then monomials, then values */
    double *trend;     /* (terms, stride - padded) */
    double *slopes;    /* (terms) vectors: the trend's coefficients */
    double *pivots;    /* (padded): the reciprocals of the factor's diagonal */
    double *variances; /* (padded): the squares of that diagonal */
    const double *smoothing; /* (size), for the diagonal; or NULL */
    const double *bars;      /* (outputs, 2), for the first two scores; or NULL */
} Work;

enum { BAND = 16, ROWS = 4, SCORES = 4 };
#define JITTER 2e-15 /* of the diagonal, so that rounding cannot break the factorisation */
#define LOOPS "splines.h"
#include "each_level.h"
#else
#include "radial.h"

KERNEL int AT(lane_count)(void) { return LANES; }

/* Replaces squared distances by the kernel's values. A loop for each shape keeps the choice out. */
INLINE void AT(shaped)(int shape, const double *squares, double *out, ptrdiff_t count) {
#define CASE(shape)                                                       \
    case shape:                                                           \
        _Pragma("GCC unroll 4") for (ptrdiff_t j = 0; j < count; j += LANES) \
            vstore(out + j, AT(value)(shape, NULL, vload(squares + j)));  \
        break;
    switch (shape) { CASE(LINEAR) CASE(THIN_PLATE) CASE(CUBIC) CASE(QUINTIC) }
#undef CASE
}

/* The kernel's matrix, from the band that holds the diagonal on. Padding stands apart. */
INLINE void AT(fill)(const Form *f, const Work *w, int shape) {
    for (ptrdiff_t i = 0; i < w->padded; i++) {
        double *row = w->rows + i * w->stride;
        ptrdiff_t first = i / LANES * LANES;
        for (ptrdiff_t j = first; j < w->padded; j += LANES) {
            vec square = {0};
            for (ptrdiff_t axis = 0; axis < f->dims; axis++) {
                vec gap = w->centers[axis * w->padded + i] - vload(w->centers + axis * w->padded + j);
                square += gap * gap;
            }
            vstore(row + j, square);
        }
        AT(shaped)(shape, row + first, row + first, w->padded - first);
        ptrdiff_t end = i < f->size ? w->padded : w->stride; /* a breakdown may have left NaN there */
        for (ptrdiff_t j = i < f->size ? f->size : first; j < end; j++) row[j] = i == j;
        if (w->smoothing && i < f->size) row[i] += w->smoothing[i];
    }
}

/* sums[r][v] += the sum over `count` rows of row[i + r] times the v-th vector from row[j] on. */
INLINE void AT(products)(const double *row, ptrdiff_t stride, ptrdiff_t count, ptrdiff_t i, ptrdiff_t j,
                         int vectors, vec sums[ROWS][2]) {
    for (ptrdiff_t k = 0; k < count; k++, row += stride)
        for (int r = 0; r < ROWS; r++)
            for (int v = 0; v < vectors; v++) sums[r][v] += row[i + r] * vload(row + j + v * LANES);
}

/* Adds the monomials' products to ROWS rows from i on, and takes out those of the rows above. */
INLINE void AT(update)(const Work *w, ptrdiff_t terms, double lift, ptrdiff_t i, ptrdiff_t j, int vectors) {
    vec sums[ROWS][2] = {0};
    if (j < w->padded) AT(products)(w->monomials, w->padded, terms, i, j, vectors, sums);
    for (int r = 0; r < ROWS; r++)
        for (int v = 0; v < vectors; v++)
            sums[r][v] = -lift * sums[r][v] - vload(w->rows + (i + r) * w->stride + j + v * LANES);
    AT(products)(w->rows, w->stride, i, i, j, vectors, sums);
    for (int r = 0; r < ROWS; r++)
        for (int v = 0; v < vectors; v++) vstore(w->rows + (i + r) * w->stride + j + v * LANES, -sums[r][v]);
}

/* Cholesky's U'U of the matrix plus lift P P', which is positive definite and has the same spline.
 * The columns beside it are multiplied by the inverse of U'. A breakdown gives NaN. */
INLINE void AT(factor)(const Work *w, ptrdiff_t terms, double lift, ptrdiff_t columns) {
    ptrdiff_t end = w->padded + columns;
    for (ptrdiff_t i = 0; i < w->padded; i += ROWS) {
        ptrdiff_t first = i / LANES * LANES, j = first;
        if (j % (2 * LANES)) AT(update)(w, terms, lift, i, j, 1), j += LANES;
        for (; j + LANES < end; j += 2 * LANES) AT(update)(w, terms, lift, i, j, 2);
        if (j < end) AT(update)(w, terms, lift, i, j, 1);
        double *top = w->rows + i * w->stride, u[ROWS][ROWS];
        for (int r = 0; r < ROWS; r++)
            for (int s = r; s < ROWS; s++) {
                double left = top[r * w->stride + i + s] + (s == r) * JITTER * lift;
                for (int k = 0; k < r; k++) left -= u[k][r] * u[k][s];
                u[r][s] = s == r ? (w->pivots[i + r] = 1 / sqrt(left)) : left * u[r][r];
            }
        for (j = first; j < end; j += LANES) {
            vec done[ROWS];
            for (int r = 0; r < ROWS; r++) {
                done[r] = vload(top + r * w->stride + j);
                for (int k = 0; k < r; k++) done[r] -= u[k][r] * done[k];
                vstore(top + r * w->stride + j, done[r] *= u[r][r]);
            }
        }
    }
}

/* The products of column t with the vector of columns from j on, in four sums that overlap. */
INLINE vec AT(overlaps)(const double *side, ptrdiff_t stride, ptrdiff_t count, ptrdiff_t t, ptrdiff_t j) {
    vec sums[ROWS] = {0};
    for (ptrdiff_t i = 0; i < count; i += ROWS) /* the padding's rows are zero */
        for (int r = 0; r < ROWS; r++, side += stride) sums[r] += side[t] * vload(side + j);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Gram-Schmidt: takes each whitened monomial out of the columns after it, and records how much.
 * One that depends on those before it is left out. Returns the least squared length that one kept. */
INLINE double AT(detrend)(const Form *f, const Work *w, ptrdiff_t terms, ptrdiff_t columns) {
    ptrdiff_t width = w->stride - w->padded;
    double *side = w->rows + w->padded, least = INFINITY;
    for (ptrdiff_t t = 0; t < terms; t++) {
        ptrdiff_t first = t / LANES * LANES;
        vec own = AT(overlaps)(side, w->stride, f->size, t, first);
        double left = own[t - first], taken = 0;
        for (ptrdiff_t s = 0; s < t; s++)
            taken += w->trend[s * width + t] * w->trend[s * width + t] * w->trend[s * width + s];
        int independent = left > 1e-16 * taken && left > 1e-24;
        least = left < least ? left : least;
        for (ptrdiff_t j = (columns - 1) / LANES * LANES; j >= first; j -= LANES) {
            vec share = j > first ? AT(overlaps)(side, w->stride, f->size, t, j) : own;
            vstore(w->trend + t * width + j, share = independent ? share * (1 / left) : vsplat(0));
            for (double *row = side; row < side + f->size * w->stride; row += w->stride)
                vstore(row + j, vload(row + j) - row[t] * share);
        }
        w->trend[t * width + t] = left;
    }
    return least;
}

/* Back substitution in so many vectors of the side's columns, which start at these places.
 * Four sums are in flight: one for each of four vectors, or all for one. */
INLINE void AT(unwind)(const Work *w, ptrdiff_t count, const ptrdiff_t *places, const int vectors) {
    double *side = w->rows + w->padded;
    for (ptrdiff_t i = count - 1, stride = w->stride; i >= 0; i--) {
        const double *row = w->rows + i * stride;
        vec sums[4] = {0};
        ptrdiff_t k = count - 1;
        for (; k > i + 3 * (vectors == 1); k -= 4 / vectors)
            for (int s = 0; s < 4; s++)
                sums[s] += row[k - s / vectors] * vload(side + (k - s / vectors) * stride + places[s % vectors]);
        if (vectors == 1) sums[0] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        for (; k > i; k--) sums[0] += row[k] * vload(side + k * stride + *places);
        for (int v = 0; v < vectors; v++) {
            double *own = side + i * stride + places[v];
            vstore(own, (vload(own) - sums[v]) * w->pivots[i]);
        }
    }
}

/* Copies out the solutions in the unwound vector of columns from j on, and scores their misses. */
INLINE void AT(collect)(const Form *f, const Work *w, ptrdiff_t terms, double lift, ptrdiff_t j,
                        double *solution, double *scores) {
    ptrdiff_t width = w->stride - w->padded;
    const double *side = w->rows + w->padded;
    vec heaviest = {0};
    for (ptrdiff_t t = terms - 1; t >= 0; t--) {
        vec slope = vload(w->trend + t * width + j);
        for (ptrdiff_t s = t + 1; s < terms; s++) slope -= w->trend[t * width + s] * vload(w->slopes + s * LANES);
        vstore(w->slopes + t * LANES, slope);
    }
    for (ptrdiff_t i = 0; i < f->size; i++) {
        vec weight = vload(side + i * w->stride + j);
        heaviest = vmax(heaviest, weight * weight);
    }
    for (ptrdiff_t k = j < terms ? terms : j; k < j + LANES && k < terms + f->outputs; k++) {
        double *out = solution + (k - terms) * (f->size + f->terms);
        /* NaN if it broke down */
        scores[SCORES * (k - terms) + 2] = JITTER * lift * sqrt(heaviest[k - j]) + 0 * side[k];
        for (ptrdiff_t i = 0; i < f->size; i++) out[i] = side[i * w->stride + k];
        for (ptrdiff_t t = 0; t < f->terms; t++) out[f->size + t] = t < terms ? w->slopes[t * LANES + k - j] : 0;
    }
}

/* Fits the values that `rows` holds, with the first `terms` monomials.
 *
 * `solution` is (outputs, size + f->terms). `scores` is (outputs, SCORES): over the nodes from `judged`
 * on, each predicted from those before it, the logarithm of the mean squared error and minus twice
 * the mean log likelihood; how far the jitter keeps the spline from its nodes; and how well the
 * nodes determine the trend, from 0 to 1. An output whose scores are over both its bars may be left
 * unsolved, with an infinite miss. */
KERNEL void AT(fit_spline)(const Form *f, const Work *w, int shape, ptrdiff_t terms, double lift,
                           ptrdiff_t judged, double *solution, double *scores) {
    ptrdiff_t columns = terms + f->outputs, count = f->size - judged;
    double *side = w->rows + w->padded, volume = 0;
    AT(fill)(f, w, shape);
    AT(factor)(w, terms, lift, columns);
    double determined = lift * AT(detrend)(f, w, terms, columns);
    for (ptrdiff_t i = judged; i < f->size;) {
        double product = 1;
        for (int s = 0; s < 16 && i < f->size; s++) product *= w->pivots[i++];
        volume -= 2 * log(product) / count;
    }
    for (ptrdiff_t i = judged; i < f->size; i++) w->variances[i] = 1 / (w->pivots[i] * w->pivots[i]);
    ptrdiff_t places[4], waiting = 0;
    for (ptrdiff_t j = terms / LANES * LANES; j < columns; j += LANES) {
        vec errors = vsplat(1e-300), energy = errors;
        for (ptrdiff_t i = judged; i < f->size; i++) {
            vec z = vload(side + i * w->stride + j);
            energy += z * z;
            errors += z * z * w->variances[i];
        }
        errors = AT(logarithm)(errors), energy = AT(logarithm)(energy) + volume;
        int wanted = !w->bars;
        for (ptrdiff_t k = j < terms ? terms : j; k < j + LANES && k < columns; k++) {
            double *score = scores + SCORES * (k - terms);
            score[0] = errors[k - j], score[1] = energy[k - j], score[2] = INFINITY, score[3] = determined;
            wanted = wanted || !(score[0] > w->bars[2 * (k - terms)] && score[1] > w->bars[2 * (k - terms) + 1]);
        }
        places[waiting] = j;
        if ((waiting += wanted) < 4) continue;
        AT(unwind)(w, f->size, places, 4);
        while (waiting) AT(collect)(f, w, terms, lift, places[--waiting], solution, scores);
    }
    while (waiting--) {
        AT(unwind)(w, f->size, places + waiting, 1);
        AT(collect)(f, w, terms, lift, places[waiting], solution, scores);
    }
}

/* The squared distances from a centre to x, which is (dims) vectors. */
INLINE vec AT(squared)(const double *center, const double *x, ptrdiff_t dims) {
    vec square = {0};
    for (ptrdiff_t axis = 0; axis < dims; axis++) {
        vec gap = vload(x + axis * LANES) - center[axis];
        square += gap * gap;
    }
    return square;
}

INLINE void AT(monomials)(const Form *f, const double *x, double *restrict out) {
    vstore(out, vsplat(1));
    for (ptrdiff_t t = 1; t < f->terms; t++)
        vstore(out + t * LANES, vload(out + f->parents[t] * LANES) * vload(x + f->axes[t] * LANES));
}

INLINE vec AT(weigh)(const double *units, const double *weights, ptrdiff_t count) {
    vec sums[4] = {0};
    ptrdiff_t j = 0;
    for (; j + 4 <= count; j += 4)
        for (int s = 0; s < 4; s++) sums[s] += weights[j + s] * vload(units + (j + s) * LANES);
    for (; j < count; j++) sums[0] += weights[j] * vload(units + j * LANES);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* The same for GROUP outputs at once, which share each load. Adds to their sums. */
INLINE void AT(weigh_group)(const double *units, const double *weights[GROUP], ptrdiff_t first, ptrdiff_t count,
                            vec sums[GROUP]) {
    for (ptrdiff_t j = 0; j < count; j++) EACH(g) sums[g] += weights[g][first + j] * vload(units + j * LANES);
}

/* Sets those outputs that have this shape, from its units and the monomials. */
INLINE void AT(weigh_outputs)(const Form *f, int shape, const signed char *shapes, const double *solutions,
                              const double *units, const double *monomials, double *restrict out) {
    ptrdiff_t size = f->size, waiting[GROUP], count = 0;
    const double *weights[GROUP];
    for (ptrdiff_t k = 0; k < f->outputs; k++) {
        waiting[count] = k, weights[count] = solutions + k * (size + f->terms);
        if ((count += shapes[k] == shape) < GROUP) continue;
        vec sums[GROUP] = {0};
        AT(weigh_group)(units, weights, 0, size, sums);
        AT(weigh_group)(monomials, weights, size, f->terms, sums);
        EACH(g) vstore(out + waiting[g] * LANES, sums[g]);
        count = 0;
    }
    while (count--)
        vstore(out + waiting[count] * LANES,
               AT(weigh)(units, weights[count], size) + AT(weigh)(monomials, weights[count] + size, f->terms));
}

/* The kernel's value without the divider, whose square roots bound the sums, where there is a way. */
INLINE vec AT(value_by_products)(int shape, vec q) {
#if LANES == 8
    if (shape != THIN_PLATE) { /* a reciprocal root of 14 bits, and the series for what it misses */
        vec guess = _mm512_rsqrt14_pd(q + 1e-300), r = q * guess, miss = 1 - r * guess;
        r += r * miss * (0.5 + miss * (0.375 + miss * 0.3125));
        return shape == LINEAR ? -r : shape == CUBIC ? q * r : -q * q * r;
    }
#endif
    return AT(value)(shape, NULL, q);
}

/* One output's units, summed in a single pass. `least` takes the least squared distance. */
INLINE vec AT(fused)(int shape, ptrdiff_t dims, ptrdiff_t size, const double *centers, const double *weights,
                     const double *x, vec *least) {
    vec sums[2] = {0};
    ptrdiff_t j = 0;
    for (; j + 1 < size; j += 2) {
        vec one = AT(squared)(centers + j * dims, x, dims), other = AT(squared)(centers + (j + 1) * dims, x, dims);
        *least = vmin(*least, vmin(one, other));
        sums[0] += weights[j] * AT(value)(shape, NULL, one);
        sums[1] += weights[j + 1] * AT(value_by_products)(shape, other);
    }
    if (j < size) {
        vec last = AT(squared)(centers + j * dims, x, dims);
        *least = vmin(*least, last);
        sums[0] += weights[j] * AT(value)(shape, NULL, last);
    }
    return sums[0] + sums[1];
}

/* Each output's spline at x, as (outputs) vectors. Flags the lanes that lie on a centre.
 * `scratch` holds f->terms vectors, and then f->size for the distances and as many for the units. */
KERNEL unsigned AT(spline_values)(const Form *f, const double *centers, const signed char *shapes,
                                  const double *solutions, const double *x, double *restrict scratch,
                                  double *restrict out) {
    ptrdiff_t size = f->size;
    double *squares = scratch + f->terms * LANES;
    vec least = vsplat(1), sum = {0};
    AT(monomials)(f, x, scratch);
    if (f->outputs == 1) {
#define CASE(shape)                                                                       \
    case shape:                                                                           \
        sum = f->dims == 2   ? AT(fused)(shape, 2, size, centers, solutions, x, &least)   \
              : f->dims == 3 ? AT(fused)(shape, 3, size, centers, solutions, x, &least)   \
                             : AT(fused)(shape, f->dims, size, centers, solutions, x, &least); \
        break;
        switch (*shapes) { CASE(LINEAR) CASE(THIN_PLATE) CASE(CUBIC) CASE(QUINTIC) }
#undef CASE
        vstore(out, sum + AT(weigh)(scratch, solutions + size, f->terms));
        return vflags(least == 0);
    }
    for (ptrdiff_t j = 0; j < size; j++) {
        vec square = AT(squared)(centers + j * f->dims, x, f->dims);
        vstore(squares + j * LANES, square);
        least = vmin(least, square);
    }
    unsigned used = 0;
    for (ptrdiff_t k = 0; k < f->outputs; k++) used |= 1u << shapes[k];
    for (int shape = 0; used >> shape; shape++) {
        if (!(used >> shape & 1)) continue;
        AT(shaped)(shape, squares, squares + size * LANES, size * LANES);
        AT(weigh_outputs)(f, shape, shapes, solutions, squares + size * LANES, scratch, out);
    }
    return vflags(least == 0);
}

/* One vector from these places, stored whole so that loading it does not stall. */
KERNEL void AT(gather)(const double *from, const ptrdiff_t *places, double *out) {
    vec v = {0};
    for (int lane = 0; lane < LANES; lane++) v[lane] = from[places[lane]];
    vstore(out, v);
}

KERNEL void AT(reframe)(double *x, ptrdiff_t dims, const double *origin, double scale) {
    for (ptrdiff_t j = 0; j < dims; j++) vstore(x + j * LANES, (vload(x + j * LANES) - origin[j]) * scale);
}

/* A box's weight: a product of smooth steps, each from a face of its support through its cell's. */
KERNEL void AT(box_weight)(const double *cell, const double *support, ptrdiff_t dims, const double *x,
                           double *out) {
    vec weight = vsplat(1);
    for (ptrdiff_t face = 0; face < 2 * dims; face++) {
        if (isinf(support[face])) continue;
        vec t = (vload(x + face % dims * LANES) - support[face]) * (0.5 / (cell[face] - support[face]));
        t = vmin(t, vsplat(1));
        weight *= t * t * t * (10 + t * (6 * t - 15));
    }
    vstore(out, weight);
}

/* Flags the lanes of x that are not finite, or beyond a facet: a unit normal and then its distance, nearest first. */
KERNEL unsigned AT(beyond)(const double *facets, ptrdiff_t count, ptrdiff_t dims, const double *x) {
    vec square = {0};
    for (ptrdiff_t axis = 0; axis < dims; axis++) square += vload(x + axis * LANES) * vload(x + axis * LANES);
    vec radius = vsqrt(square);
    unsigned out = ~vflags(radius < INFINITY);
    for (; count-- && vflags(radius > facets[dims]) & ~out; facets += dims + 1) {
        vec height = {0};
        for (ptrdiff_t axis = 0; axis < dims; axis++) height += facets[axis] * vload(x + axis * LANES);
        out |= vflags(height > facets[dims]);
    }
    return out;
}
#endif
