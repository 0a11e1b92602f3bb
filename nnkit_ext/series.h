/* One time's estimate at a run of targets, from weights that all the times share. */
#ifndef LOOPS
#include <stddef.h>

enum { RUN = 64 };

/* The samples or the knots that have a say in a run, with a row of RUN weights for each. */
typedef struct {
    const float *weights;
    const int *rows;
    ptrdiff_t count;
} Says;

/* The readings' range and how far to venture outside it; and the way back to their units. */
typedef struct {
    double low, high, venture, level, scale, factor;
} Tempering;

#define LOOPS "series.h"
#include "each_level.h"
#else

/* Both columns of `values`, weighted for each target of the run. */
INLINE void AT(weighted)(Says says, const float *values, float *first, float *second) {
    typedef float floats __attribute__((vector_size(8 * LANES), aligned(4), may_alias));
    for (int start = 0; start < RUN; start += 8 * LANES) {
        floats a[4] = {{0}}, b[4] = {{0}};
        for (ptrdiff_t j = 0; j < says.count; j++) {
            const floats *weights = (const floats *)(says.weights + j * RUN + start);
            const float *pair = values + 2 * (ptrdiff_t)says.rows[j];
            for (int k = 0; k < 4; k++) a[k] += weights[k] * pair[0], b[k] += weights[k] * pair[1];
        }
        for (int k = 0; k < 4; k++) ((floats *)(first + start))[k] = a[k], ((floats *)(second + start))[k] = b[k];
    }
}

INLINE vec AT(widened)(const float *from) {
    typedef float narrow __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
    return __builtin_convertvector(*(const narrow *)from, vec);
}

KERNEL void AT(estimate_run)(
    Says samples, const float *columns, Says knots, const float *local, const double *unit_variances,
    const Tempering *tempering, double *means, double *variances
) {
    const Tempering t = *tempering;
    float kriged[RUN], doubts[RUN], sizes[RUN], noises[RUN];
    AT(weighted)(samples, columns, kriged, doubts);
    AT(weighted)(knots, local, sizes, noises);
    for (int i = 0; i < RUN; i += LANES) {
        vec mean = AT(widened)(kriged + i), doubt = AT(widened)(doubts + i);
        vec size = AT(widened)(sizes + i), noise = AT(widened)(noises + i);
        vec variance = vload(unit_variances + i) * size * size + doubt * doubt;
        vec beyond = mean - vmin(vmax(mean, vsplat(t.low)), vsplat(t.high));
        vec room = t.venture * t.venture * variance;
        mean -= beyond * room / (room + beyond * beyond + 1e-300);
        vstore(means + i, t.level + t.scale * mean);
        vstore(variances + i, t.factor * (variance + noise * noise));
    }
}
#endif
