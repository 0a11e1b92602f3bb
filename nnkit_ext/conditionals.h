/* Ordinary kriging of one target from its neighbours in each vector lane, under a sum over scales.
 *
 * The variogram is the sum over levels l of amplitude[l] (1 - exp(-4^l r^2)), plus, for each
 * covariate, its amplitude times its squared difference. Working with differences from the first
 * neighbour removes the unknown mean, and keeps the digits that coarse levels would swamp.
 */
#ifndef LOOPS
#include <stdint.h>
#include <string.h>
#include "members.h"

/* Scratch space. Every element is a vector. The target comes after its `size` neighbours. */
typedef struct {
    ptrdiff_t size, dims, covariates, levels, pairs; /* `pairs` is padded to a multiple of RUN */
    double *points;     /* (size + 1, dims + covariates) */
    double *values;     /* (size + 1) */
    double *noise;      /* (size + 1): the part that is learnt */
    double *known;      /* (size + 1): the part that is given */
    double *fading;     /* (size): noise to add, as a multiple of the variogram to the target */
    double *amplitudes; /* (levels + covariates) */
    double *folded;     /* (levels + 1, ORDER + 1) */
    double *squares;    /* (pairs): the lower triangle, row after row */
    double *variogram;  /* (pairs) */
    double *products;   /* (2, pairs) */
    double *matrix;     /* (size + 5, size + 1) */
    double *weights;    /* (2, size + 1): the residual's, then the values' dual weights */
    double *results;    /* the residual and its variance, then the derivatives of both */
} Systems;

/* One lane's system, applied to all the members of a cell. `size` is padded to a multiple of RUN. */
typedef struct {
    ptrdiff_t size, columns; /* `columns` is padded to a multiple of 8 */
    const double *transform; /* (width, width): from the members' places to the systems' */
    double *factor;          /* (size, size): transposed, and with an empty first row */
    double *points;          /* (width, size) */
    double *values;          /* (size, columns), less the first row from the second on */
    double *work;            /* (size + 2 width + levels) vectors */
} Patch;

enum { RUN = 8 }; /* pairs in flight, to hide latency */
#define EACH_PAIR(p) _Pragma("GCC unroll 8") for (int p = 0; p < RUN; p++)
/* Added to the diagonal, so that rounding cannot break the factorisation. */
#define JITTER 2e-11   /* of the variogram */
#define LEAST 1e-20    /* for neighbours that coincide */
#define ROUNDING 3e-14 /* of the first neighbour's noise, which may be vast */
#define NEGLIGIBLE 1e-4 /* of the least variance in a factorisation */

/* Below 1, 1 - exp(-t) is t times this Chebyshev series, to a relative 1e-13. From FULL, it is 1. */
enum { ORDER = 10 };
static const double SERIES[ORDER] = {
    0.999999999999969, -0.4999999999937673, 0.1666666664598674, -0.0416666640015301,
    0.008333315856896855, -0.0013888228707309958, 0.00019826015264318568,
    -2.4581602015072888e-05, 2.560804860842266e-06, -1.759776658430219e-07,
};
static const double FULL = 32;

static inline ptrdiff_t exponent_of(double x) {
    int64_t word;
    memcpy(&word, &x, sizeof word);
    return word >> 52 & 2047;
}

/* How often a square must be multiplied by four to reach a bound, but no more than `most`. */
static inline ptrdiff_t levels_until(double square, double bound, ptrdiff_t most) {
    ptrdiff_t count = (exponent_of(bound) - exponent_of(square) + 1) / 2;
    return count < 0 ? 0 : count < most ? count : most;
}

/* The levels that take a step. Those before are a series, and those after have wholly risen. */
typedef struct {
    ptrdiff_t first, last;
    double sharpness; /* of the series' last level */
} Span;

#define LOOPS "conditionals.h"
#include "each_level.h"
#else
#include "lanes.h"
#include "members.h"

KERNEL int AT(lane_count)(void) { return LANES; }

/* From 1 - exp(-t) to 1 - exp(-4t). Relative errors do not grow. */
INLINE vec AT(finer)(vec rise) {
    rise *= 2 - rise;
    return rise * (2 - rise);
}

/* 1 - exp(-t) for RUN values, to nearly full relative precision. */
INLINE void AT(rises)(const vec *t, int all_small, vec *rise) {
    EACH_PAIR(p) rise[p] = vsplat(SERIES[ORDER - 1]);
    for (int k = ORDER - 2; k >= 0; k--) EACH_PAIR(p) rise[p] = rise[p] * t[p] + SERIES[k];
    EACH_PAIR(p) rise[p] *= t[p];
    if (!all_small) EACH_PAIR(p) rise[p] = vselect(t[p] < 1, rise[p], 1 - vexp2(t[p] * -LOG2_E));
}

/* Fills (levels + 1, ORDER + 1) sums. Row l has the variogram of the levels before l, as a series in
 * the last one's t, and then the amplitude of all the others. */
INLINE void AT(fold)(const vec *amplitudes, ptrdiff_t levels, vec (*sums)[ORDER + 1]) {
    memset(sums, 0, sizeof *sums);
    sums[levels][ORDER] = vsplat(0);
    for (ptrdiff_t level = 0, back = levels - 1; level < levels; level++, back--) {
        for (int k = 0; k < ORDER; k++)
            sums[level + 1][k] = sums[level][k] * (0.25 / (1 << 2 * k)) + amplitudes[level] * SERIES[k];
        sums[back][ORDER] = sums[back + 1][ORDER] + amplitudes[back];
    }
}

/* For RUN squared distances: the levels of about that width. */
INLINE Span AT(span)(const vec *squares, ptrdiff_t levels) {
    vec most = squares[0], least = most;
    EACH_PAIR(p) if (p) most = vmax(most, squares[p]), least = vmin(least, squares[p]);
    ptrdiff_t first = levels_until(vlargest(most), 1, levels);
    ptrdiff_t last = levels_until(-vlargest(-least), FULL, levels);
    return (Span){first, last, first ? (int64_t)1 << 2 * (first - 1) : 1};
}

/* The variogram at RUN squared distances. */
INLINE void AT(sum_span)(const vec *amplitudes, Span span, const vec *folded, const vec *squares,
                         vec *out) {
    ptrdiff_t first = span.first, last = span.last;
    const vec *series = folded + first * (ORDER + 1), finest = folded[last * (ORDER + 1) + ORDER];
    vec t[RUN], rise[RUN], sum[RUN];
    EACH_PAIR(p) t[p] = squares[p] * span.sharpness, sum[p] = series[ORDER - 1];
    for (int k = ORDER - 2; k >= 0; k--) EACH_PAIR(p) sum[p] = sum[p] * t[p] + series[k];
    EACH_PAIR(p) sum[p] = sum[p] * t[p] + finest;
    if (first < last) AT(rises)(t, first > 0, rise);
    if (first < last && !first) EACH_PAIR(p) sum[p] += amplitudes[0] * rise[p];
    for (ptrdiff_t level = first + !first; level < last; level++)
        EACH_PAIR(p) sum[p] += amplitudes[level] * (rise[p] = AT(finer)(rise[p]));
    EACH_PAIR(p) out[p] = sum[p];
}

/* The variogram at `count` squared distances. Levels from `levels` on count as wholly risen. Each
 * span is found a run ahead, which hides its latency. */
INLINE void AT(sum_levels)(const vec *amplitudes, ptrdiff_t levels, const vec *folded,
                           const vec *squares, ptrdiff_t count, vec *out) {
    Span next = AT(span)(squares, levels);
    for (ptrdiff_t first = 0; first < count; first += RUN) {
        Span span = next;
        if (first + RUN < count) next = AT(span)(squares + first + RUN, levels);
        AT(sum_span)(amplitudes, span, folded, squares + first, out + first);
    }
}

/* Adds `factor` times the square of each pair's difference along an axis. */
INLINE void AT(add_gaps)(const Systems *s, ptrdiff_t axis, vec factor, vec *out) {
    ptrdiff_t stride = s->dims + s->covariates;
    const vec *x = (vec *)s->points + axis;
    for (ptrdiff_t i = 1; i <= s->size; out += i++)
        for (ptrdiff_t j = 0; j < i; j++) {
            vec gap = x[i * stride] - x[j * stride];
            out[j] += factor * gap * gap;
        }
}

KERNEL void AT(measure)(const Systems *s) {
    const vec *amplitudes = (vec *)s->amplitudes;
    vec *squares = (vec *)s->squares, *variogram = (vec *)s->variogram;
    memset(squares, 0, s->pairs * sizeof(vec));
    for (ptrdiff_t axis = 0; axis < s->dims; axis++) AT(add_gaps)(s, axis, vsplat(1), squares);
    AT(fold)(amplitudes, s->levels, (void *)s->folded);
    AT(sum_levels)(amplitudes, s->levels, (vec *)s->folded, squares, s->pairs, variogram);
    for (ptrdiff_t c = 0; c < s->covariates; c++)
        AT(add_gaps)(s, s->dims + c, amplitudes[s->levels + c], variogram);
}

/* The target's residual and its variance, with the noise multiplied by `loudness`. */
KERNEL void AT(condition)(const Systems *s, double loudness) {
    ptrdiff_t size = s->size, stride = size + 1;
    const vec *variogram = (vec *)s->variogram, *noise = (vec *)s->noise, *y = (vec *)s->values;
    const vec *to_target = variogram + size * (size - 1) / 2, *fading = (vec *)s->fading;
    const vec *known = (vec *)s->known;
    vec *a = (vec *)s->matrix, *to_first = (vec *)s->weights, *least = to_first + stride;
    vec shared = loudness * noise[0] + known[0] + fading[0] * to_target[0];
    for (ptrdiff_t i = 1; i <= size; i++) {
        const vec *gaps = variogram + i * (i - 1) / 2;
        vec *row = a + (i - 1) * stride, own = (to_first[i] = gaps[0]) + shared;
        for (ptrdiff_t j = 1; j < i; j++) row[j - 1] = own + to_first[j] - gaps[j];
        least[i - 1] = JITTER * gaps[0] + ROUNDING * shared + LEAST + loudness * noise[i] + known[i];
        row[i - 1] = 2 * gaps[0] + shared + least[i - 1];
        if (i < size) row[i - 1] += fading[i] * to_target[i];
        a[size * stride + i - 1] = y[i] - y[0];
    }
    AT(factorise)(a, size, size + 1, least);
    vec deviation = 1 / a[(size - 1) * (stride + 1)], *results = (vec *)s->results;
    results[0] = a[size * stride + size - 1] * deviation;
    results[1] = deviation * deviation;
}

/* Solves for the weights that go with a row of the factor. They sum to zero with the target's. */
INLINE void AT(unwind)(const Systems *s, ptrdiff_t row, double sign, double target, vec *weights) {
    const vec *a = (vec *)s->matrix;
    for (ptrdiff_t i = 1; i < s->size; i++) weights[i] = sign * a[row * (s->size + 1) + i - 1];
    AT(substitute)(a, s->size, s->size - 1, weights + 1);
    weights[0] = -(weights[s->size] = vsplat(target));
    for (ptrdiff_t i = 1; i < s->size; i++) weights[0] -= weights[i];
}

KERNEL void AT(weigh)(const Systems *s) { AT(unwind)(s, s->size - 1, -1, 1, (vec *)s->weights); }

/* Sums each pair's two products, times its differences along two axes. */
INLINE void AT(sum_gaps)(const Systems *s, ptrdiff_t one, ptrdiff_t other, vec *out) {
    ptrdiff_t stride = s->dims + s->covariates;
    const vec *x = (vec *)s->points, *products = (vec *)s->products;
    vec first = {0}, second = {0};
    for (ptrdiff_t i = 1; i <= s->size; products += i++)
        for (ptrdiff_t j = 0; j < i; j++) {
            const vec *p = x + i * stride, *q = x + j * stride;
            vec gaps = (p[one] - q[one]) * (p[other] - q[other]);
            first += gaps * products[j];
            second += gaps * products[s->pairs + j];
        }
    out[0] = first, out[1] = second;
}

/* After `weigh`: the derivatives by the logarithms of the amplitudes and of the noise, and by the
 * coefficient that each of `count` products of two axes has in the squared distance. */
KERNEL void AT(differentiate)(const Systems *s, const ptrdiff_t *axes, ptrdiff_t count) {
    const vec *b = (vec *)s->weights, *amplitudes = (vec *)s->amplitudes;
    vec *dual = (vec *)s->weights + s->size + 1, *out = (vec *)s->results + 2;
    vec *of_residual = (vec *)s->products, *of_variance = of_residual + s->pairs;
    ptrdiff_t terms = s->levels + s->covariates;
    AT(unwind)(s, s->size, 1, 0, dual);
    memset(of_residual, 0, 2 * s->pairs * sizeof(vec));
    memset(out, 0, 2 * (terms + 1) * sizeof(vec));
    for (ptrdiff_t i = 0, pair = 0; i <= s->size; i++) {
        for (ptrdiff_t j = 0; j < i; j++, pair++) {
            of_residual[pair] = b[i] * dual[j] + b[j] * dual[i];
            of_variance[pair] = -2 * b[i] * b[j];
        }
        out[2 * terms] -= b[i] * dual[i] * ((vec *)s->noise)[i];
        out[2 * terms + 1] += b[i] * b[i] * ((vec *)s->noise)[i];
    }
    for (ptrdiff_t c = s->levels; c < terms; c++)
        AT(sum_gaps)(s, s->dims + c - s->levels, s->dims + c - s->levels, out + 2 * c);
    for (ptrdiff_t first = 0; first < s->pairs; first += RUN) {
        vec rise[RUN], slope[RUN] = {0};
        double sharpness = 1;
        AT(rises)((vec *)s->squares + first, 0, rise);
        for (ptrdiff_t level = 0; level < s->levels; level++, sharpness *= 4) {
            vec residual = {0}, variance = {0}, steepest = sharpness * amplitudes[level];
            EACH_PAIR(p) {
                residual += rise[p] * of_residual[first + p];
                variance += rise[p] * of_variance[first + p];
                slope[p] += steepest * (1 - rise[p]);
                rise[p] = AT(finer)(rise[p]);
            }
            out[2 * level] += residual, out[2 * level + 1] += variance;
        }
        EACH_PAIR(p) of_residual[first + p] *= slope[p], of_variance[first + p] *= slope[p];
    }
    for (ptrdiff_t i = 0; i < 2 * terms; i++) out[i] *= amplitudes[i / 2];
    for (ptrdiff_t i = 0; i < count; i++)
        AT(sum_gaps)(s, axes[2 * i], axes[2 * i + 1], out + 2 * (terms + 1 + i));
}

/* Multiplies by the inverse of the patch's factor. */
INLINE void AT(whiten)(const Patch *patch, vec *x) {
    for (ptrdiff_t first = 0, size = patch->size; first < size; first += RUN) {
        const double *factor = patch->factor + first;
        vec rest[RUN];
        EACH_PAIR(p) rest[p] = x[first + p];
        for (ptrdiff_t j = 0; j < first; j++, factor += size) EACH_PAIR(p) rest[p] -= factor[p] * x[j];
        EACH_PAIR(j) {
            x[first + j] = rest[j] *= factor[j * size + j];
            EACH_PAIR(p) if (p > j) rest[p] -= factor[j * size + p] * rest[j];
        }
    }
}

/* After `condition`: copies a lane's system to the patch, and whitens the patch's values. Returns
 * the number of levels that are not negligible beside what the neighbours leave of one another. */
INLINE ptrdiff_t AT(take_lane)(const Systems *s, int lane, const Patch *patch, vec *amplitudes) {
    ptrdiff_t width = s->dims + s->covariates, size = patch->size;
    for (ptrdiff_t i = 0; i < s->size; i++) {
        const double *row = s->matrix + (i - 1) * (s->size + 1) * LANES + lane;
        for (ptrdiff_t j = 1; j <= i; j++) patch->factor[j * size + i] = row[(j - 1) * LANES];
        for (ptrdiff_t axis = 0; axis < width; axis++)
            patch->points[axis * size + i] = s->points[(i * width + axis) * LANES + lane];
    }
    for (ptrdiff_t i = 0; i < s->levels + s->covariates; i++)
        amplitudes[i] = vsplat(s->amplitudes[i * LANES + lane]);
    AT(fold)(amplitudes, s->levels, (void *)s->folded);
    vec *x = (vec *)patch->work;
    for (double *y = patch->values; y < patch->values + patch->columns; y += LANES) {
        for (ptrdiff_t i = 0; i < size; i++) x[i] = vload(y + i * patch->columns) - vload(y);
        AT(whiten)(patch, x);
        for (ptrdiff_t i = 1; i < size; i++) vstore(y + i * patch->columns, x[i]);
    }
    double sharpest = 0;
    for (ptrdiff_t i = 1; i < s->size; i++)
        if (patch->factor[i * size + i] > sharpest) sharpest = patch->factor[i * size + i];
    ptrdiff_t levels = s->levels;
    const vec (*sums)[ORDER + 1] = (void *)s->folded;
    while (levels && sharpest && sums[levels - 1][ORDER][0] * sharpest * sharpest < NEGLIGIBLE) levels--;
    return levels;
}

/* The variogram from stretched places to each of the patch's points. */
INLINE void AT(reach)(const Systems *s, const Patch *patch, const vec *amplitudes, ptrdiff_t levels,
                      const vec *x, vec *out) {
    for (ptrdiff_t first = 0; first < patch->size; first += RUN) {
        const double *points = patch->points + first;
        vec squares[RUN] = {0};
        for (ptrdiff_t axis = 0; axis < s->dims; axis++, points += patch->size)
            EACH_PAIR(p) squares[p] += (x[axis] - points[p]) * (x[axis] - points[p]);
        EACH_PAIR(p) out[first + p] = squares[p];
    }
    AT(sum_levels)(amplitudes, levels, (vec *)s->folded, out, patch->size, out);
    for (ptrdiff_t c = 0; c < s->covariates; c++)
        for (ptrdiff_t i = 0; i < patch->size; i++) {
            vec gap = x[s->dims + c] - patch->points[(s->dims + c) * patch->size + i];
            out[i] += amplitudes[s->levels + c] * gap * gap;
        }
}

/* Kriges `count` columns at a cell's members from one lane's system. Adds their shares to `out`,
 * and those of the variance times `scale` to `variances`. */
KERNEL void AT(spread)(const Systems *s, int lane, const Patch *patch, const Members *m,
                       ptrdiff_t first, ptrdiff_t stop, ptrdiff_t count, double scale, double *out,
                       double *variances) {
    ptrdiff_t width = m->width, size = patch->size;
    vec *w = (vec *)patch->work, *place = w + size, *x = place + width, *amplitudes = x + width;
    ptrdiff_t levels = AT(take_lane)(s, lane, patch, amplitudes);
    for (; first < stop; first += LANES) {
        AT(load_members)(m, first, stop, place);
        for (ptrdiff_t axis = 0; axis < width; axis++) {
            x[axis] = vsplat(0);
            for (ptrdiff_t j = 0; j < width; j++) x[axis] += place[j] * patch->transform[j * width + axis];
        }
        AT(reach)(s, patch, amplitudes, levels, x, w);
        vec own = w[0] + s->noise[lane] + s->known[lane], variance = own + w[0];
        for (ptrdiff_t i = 1; i < s->size; i++) w[i] = own - w[i] + s->weights[i * LANES + lane];
        AT(whiten)(patch, w);
        vec explained[RUN] = {0};
        for (ptrdiff_t i = 0; i < size; i += RUN) EACH_PAIR(p) explained[p] += w[i + p] * w[i + p];
        EACH_PAIR(p) variance -= explained[p];
        variance = scale * vmax(variance, vsplat(0));
        for (int i = 0; i < LANES && first + i < stop; i++)
            variances[m->rows[first + i]] += m->shares[first + i] * variance[i];
        w[0] = vsplat(1);
        AT(add_sums)(m, first, stop, w, patch->values, s->size, count, out);
    }
}
#endif
