/* The loops of mlp.h, over `real`. */

/* `values` has room for a whole number of vectors. */
KERNEL void TYPED(activate)(real *values, ptrdiff_t count, int kind) {
    typedef real narrow __attribute__((vector_size(sizeof(real) * LANES), aligned(sizeof(real))));
    if (kind == RELU)
        for (ptrdiff_t i = 0; i < count; i++) values[i] = values[i] < 0 ? 0 : values[i];
    else
        for (ptrdiff_t i = 0; i < count; i += LANES) {
            narrow *x = (narrow *)(values + i);
            vec squashed = AT(squash)(__builtin_convertvector(*x, vec), kind);
            *x = __builtin_convertvector(squashed, narrow);
        }
}

/* Multiply by the activation's derivative, which follows from its output `a`. */
KERNEL void TYPED(times_slope)(real *restrict delta, const real *restrict a, ptrdiff_t count,
                               int kind) {
    if (kind == RELU)
        for (ptrdiff_t i = 0; i < count; i++) delta[i] = a[i] > 0 ? delta[i] : 0;
    else if (kind == TANH)
        for (ptrdiff_t i = 0; i < count; i++) delta[i] *= 1 - a[i] * a[i];
    else
        for (ptrdiff_t i = 0; i < count; i++) delta[i] *= a[i] * (1 - a[i]);
}

/* The deltas below a single unit, whose own delta is in every second place of `upper`. */
KERNEL void TYPED(outer)(real *restrict delta, const real *restrict upper, const real *restrict w,
                         ptrdiff_t rows, ptrdiff_t width) {
    for (ptrdiff_t i = 0; i < rows; i++)
        for (ptrdiff_t j = 0; j < width; j++) delta[i * width + j] = upper[2 * i] * w[j];
}

KERNEL void TYPED(add_to)(real *restrict sum, const real *restrict terms, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i++) sum[i] += terms[i];
}

/* `rate` includes the correction for the moments' start at zero. */
KERNEL void TYPED(adam_step)(real *restrict w, const real *restrict gradient, real *restrict mean,
                             real *restrict square, ptrdiff_t count, real rate, real decay) {
    for (ptrdiff_t i = 0; i < count; i++) {
        real g = gradient[i] + decay * w[i];
        mean[i] += (real)0.1 * (g - mean[i]);
        square[i] += (real)0.001 * (g * g - square[i]);
        w[i] -= rate * mean[i] / (root(square[i]) + (real)1e-8);
    }
}

KERNEL void TYPED(momentum_step)(real *restrict w, const real *restrict gradient,
                                 real *restrict velocity, ptrdiff_t count, real rate, real decay,
                                 real momentum) {
    for (ptrdiff_t i = 0; i < count; i++) {
        velocity[i] = momentum * velocity[i] - rate * (gradient[i] + decay * w[i]);
        w[i] += velocity[i];
    }
}
