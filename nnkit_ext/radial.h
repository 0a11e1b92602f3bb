/* Dense radial units in any dimension: their matrix, their weighted sum and its gradient. */
#ifndef NNKIT_RADIAL_TYPES
#define NNKIT_RADIAL_TYPES
enum { GAUSSIAN, MATERN, THIN_PLATE, CUBIC, MULTIQUADRIC };
enum { LINEAR = MULTIQUADRIC + 1, QUINTIC, INVERSE_MULTIQUADRIC, INVERSE_QUADRATIC };
enum { GROUP = 8 };   /* vectors in flight, to hide latency */
enum { CHUNK = 256 }; /* units in a pass; their values stay in the first-level cache */
enum { PADDING = 64 };

typedef struct {
    int shape;
    double matern[3];        /* the polynomial in r that multiplies exp(-r) */
    ptrdiff_t count, padded; /* the arrays hold `padded` units, a multiple of PADDING */
    ptrdiff_t dimensions;
    const double *centers;   /* (dimensions, padded) */
    const double *sharpness; /* 1 / width^2 */
} Units;

#define EACH(g) _Pragma("GCC unroll 8") for (int g = 0; g < GROUP; g++)
#define STEP (GROUP * LANES)
#endif

/* ln x for normal x > 0, as e ln 2 + 2 atanh((m - 1) / (m + 1)) with x = m 2^e and m near 1. */
INLINE vec AT(logarithm)(vec x) {
    const uint64_t one = 0x3ff0000000000000, root_half = 0x3fe6a09e667f3bcd;
    bits biased = ((bits)x + (one - root_half)) >> 52;
    vec m = (vec)((bits)x + one - (biased << 52));
    vec e = (vec)(biased | (bits)vsplat(0x1p52)) - (0x1p52 + 1023);
    vec s = (m - 1) / (m + 1), series = vsplat(2.0 / 19);
    for (int odd = 17; odd > 0; odd -= 2) series = series * (s * s) + 2.0 / odd;
    return e / LOG2_E + s * series;
}

/* The kernel at q = (r / width)^2. */
INLINE vec AT(value)(int shape, const double *p, vec q) {
    if (shape == GAUSSIAN) return vexp2(q * -LOG2_E);
    if (shape == THIN_PLATE) return 0.5 * q * AT(logarithm)(vmax(q, vsplat(1e-300)));
    if (shape == MULTIQUADRIC) return -vsqrt(1 + q);
    if (shape == INVERSE_MULTIQUADRIC) return 1 / vsqrt(1 + q);
    if (shape == INVERSE_QUADRATIC) return 1 / (1 + q);
    vec r = vsqrt(q);
    if (shape == LINEAR) return -r;
    if (shape == QUINTIC) return -q * q * r;
    return shape == CUBIC ? q * r : (p[0] + p[1] * r + p[2] * q) * vexp2(r * -LOG2_E);
}

/* Its derivative by q; zero where it has none, at the tip of a cone. */
INLINE vec AT(slope)(int shape, const double *p, vec q) {
    if (shape == GAUSSIAN) return -vexp2(q * -LOG2_E);
    if (shape == THIN_PLATE) return vselect(q > 1e-300, 0.5 * AT(logarithm)(q) + 0.5, vsplat(0));
    if (shape == MULTIQUADRIC) return -0.5 / vsqrt(1 + q);
    if (shape == INVERSE_MULTIQUADRIC) return -0.5 / ((1 + q) * vsqrt(1 + q));
    if (shape == INVERSE_QUADRATIC) return -1 / ((1 + q) * (1 + q));
    vec r = vsqrt(q);
    if (shape == LINEAR) return vselect(r > 0, -0.5 / r, vsplat(0));
    if (shape == CUBIC) return 1.5 * r;
    if (shape == QUINTIC) return -2.5 * q * r;
    vec cone = vselect(r > 0, (p[1] - p[0]) / r, vsplat(0));
    return 0.5 * (cone + (2 * p[2] - p[1]) - p[2] * r) * vexp2(r * -LOG2_E);
}

INLINE void AT(squared_distances)(
    const Units *u, const double *x, ptrdiff_t first, ptrdiff_t size, double *restrict row) {
    for (ptrdiff_t j = 0; j < size; j += STEP) {
        vec q[GROUP] = {0};
        for (ptrdiff_t axis = 0; axis < u->dimensions; axis++) {
            const double *centers = u->centers + axis * u->padded + first + j;
            EACH(g) {
                vec gap = x[axis] - vload(centers + g * LANES);
                q[g] += gap * gap;
            }
        }
        EACH(g) vstore(row + j + g * LANES, q[g] * vload(u->sharpness + first + j + g * LANES));
    }
}

/* Square roots run a step ahead of the exponentials, so that divider and multipliers overlap. */
INLINE void AT(matern_row)(const double *p, double *row, ptrdiff_t size) {
    EACH(g) vstore(row + g * LANES, vsqrt(vload(row + g * LANES)));
    for (ptrdiff_t j = 0; j < size; j += LANES) {
        if (j + STEP < size) vstore(row + j + STEP, vsqrt(vload(row + j + STEP)));
        vec r = vload(row + j);
        vstore(row + j, (p[0] + (p[1] + p[2] * r) * r) * vexp2(r * -LOG2_E));
    }
}

/* The outputs at x of `size` units from `first` on, or their derivatives by r^2. */
KERNEL void AT(respond)(
    const Units *u, const double *x, ptrdiff_t first, ptrdiff_t size, int slopes, double *restrict row) {
    const double p[3] = {u->matern[0], u->matern[1], u->matern[2]};
    AT(squared_distances)(u, x, first, size, row);
    if (u->shape == MATERN && !slopes) return AT(matern_row)(p, row, size);
/* A loop for each shape keeps the choice out of it. */
#define CASE(shape)                                                                          \
    case shape:                                                                              \
        for (ptrdiff_t j = 0; slopes && j < size; j += LANES)                                \
            vstore(row + j, AT(slope)(shape, p, vload(row + j)) * vload(u->sharpness + first + j)); \
        for (ptrdiff_t j = 0; !slopes && j < size; j += LANES)                               \
            vstore(row + j, AT(value)(shape, p, vload(row + j)));                            \
        break;
    switch (u->shape) {
        CASE(GAUSSIAN) CASE(MATERN) CASE(THIN_PLATE) CASE(CUBIC) CASE(MULTIQUADRIC)
        CASE(LINEAR) CASE(QUINTIC) CASE(INVERSE_MULTIQUADRIC) CASE(INVERSE_QUADRATIC)
    }
#undef CASE
}

INLINE double AT(dot)(const double *a, const double *b, ptrdiff_t size) {
    vec sums[GROUP] = {0}, total = {0};
    for (ptrdiff_t j = 0; j < size; j += STEP)
        EACH(g) sums[g] += vload(a + j + g * LANES) * vload(b + j + g * LANES);
    EACH(g) total += sums[g];
    return vsum(total);
}

INLINE ptrdiff_t AT(chunk)(ptrdiff_t left) { return left < CHUNK ? left : CHUNK; }

/* out[i, j] = unit j at point i. */
KERNEL void AT(radial_matrix)(const Units *u, const double *points, ptrdiff_t n, int slopes, double *out) {
    double row[CHUNK] __attribute__((aligned(64)));
    for (ptrdiff_t i = 0; i < n; i++)
        for (ptrdiff_t first = 0; first < u->count; first += CHUNK) {
            AT(respond)(u, points + i * u->dimensions, first, AT(chunk)(u->padded - first), slopes, row);
            memcpy(out + i * u->count + first, row, AT(chunk)(u->count - first) * sizeof(double));
        }
}

/* out[i, k] += sum over j of weights[k, j] (unit j at point i). */
KERNEL void AT(radial_sum)(
    const Units *u, const double *weights, ptrdiff_t outputs, const double *points, ptrdiff_t n, double *out) {
    double row[CHUNK] __attribute__((aligned(64)));
    for (ptrdiff_t first = 0; first < u->padded; first += CHUNK) {
        ptrdiff_t size = AT(chunk)(u->padded - first);
        for (ptrdiff_t i = 0; i < n; i++) {
            AT(respond)(u, points + i * u->dimensions, first, size, 0, row);
            for (ptrdiff_t k = 0; k < outputs; k++)
                out[i * outputs + k] += AT(dot)(row, weights + k * u->padded + first, size);
        }
    }
}

/* Point x with weight `own` meets the units from `first` on: it returns their sum, and adds itself to
 * theirs, except in the first vector. That holds x's own unit, so its pairs are met from both sides. */
INLINE double AT(meet)(const Units *u, int shape, ptrdiff_t dimensions, const double *x, double own,
                       ptrdiff_t first, const double *weights, double *restrict sums) {
    const double *centers = u->centers;
    vec total = {0};
    _Pragma("GCC unroll 2") for (ptrdiff_t j = first, padded = u->padded; j < padded; j += LANES) {
        vec q = {0};
        for (ptrdiff_t axis = 0; axis < dimensions; axis++) {
            vec gap = x[axis] - vload(centers + axis * padded + j);
            q += gap * gap;
        }
        vec value = AT(value)(shape, NULL, q);
        total += value * vload(weights + j);
        if (j > first) vstore(sums + j, vload(sums + j) + own * value);
    }
    return vsum(total);
}

/* A share of the product of `weights` and the matrix of polyharmonic units of width 1 at their own centres:
 * that of rows [start, stop) right of the diagonal, and of their mirror image. */
KERNEL void AT(radial_square)(
    const Units *u, const double *weights, const double *points, ptrdiff_t start, ptrdiff_t stop, double *sums) {
    for (ptrdiff_t i = start; i < stop; i++) {
        ptrdiff_t first = i / LANES * LANES, d = u->dimensions;
        const double *x = points + i * d;
        double total = 0;
#define CASE(shape)                                                                            \
    case shape:                                                                                \
        total = d == 2   ? AT(meet)(u, shape, 2, x, weights[i], first, weights, sums)          \
                : d == 3 ? AT(meet)(u, shape, 3, x, weights[i], first, weights, sums)          \
                         : AT(meet)(u, shape, d, x, weights[i], first, weights, sums);         \
        break;
        switch (u->shape) { CASE(LINEAR) CASE(THIN_PLATE) CASE(CUBIC) CASE(QUINTIC) }
#undef CASE
        sums[i] += total;
    }
}

/* out[i, k, axis] += the derivative of that sum along the axis. */
KERNEL void AT(radial_gradient)(
    const Units *u, const double *weights, ptrdiff_t outputs, const double *points, ptrdiff_t n, double *out) {
    double row[CHUNK] __attribute__((aligned(64))), along[CHUNK] __attribute__((aligned(64)));
    for (ptrdiff_t first = 0; first < u->padded; first += CHUNK) {
        ptrdiff_t size = AT(chunk)(u->padded - first);
        for (ptrdiff_t i = 0; i < n; i++) {
            const double *x = points + i * u->dimensions;
            AT(respond)(u, x, first, size, 1, row);
            for (ptrdiff_t axis = 0; axis < u->dimensions; axis++) {
                const double *centers = u->centers + axis * u->padded + first;
                for (ptrdiff_t j = 0; j < size; j += LANES)
                    vstore(along + j, 2 * (x[axis] - vload(centers + j)) * vload(row + j));
                for (ptrdiff_t k = 0; k < outputs; k++)
                    out[(i * outputs + k) * u->dimensions + axis] +=
                        AT(dot)(along, weights + k * u->padded + first, size);
            }
        }
    }
}
