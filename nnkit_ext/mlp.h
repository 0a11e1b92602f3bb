/* The element-wise steps of back-propagation, for both precisions. */
#ifndef NNKIT_MLP_H
#define NNKIT_MLP_H
#include "subnormals.h"

enum { RELU, TANH, LOGISTIC };

/* The build of a kernel for the chosen level, and for the precision that `values` points to. */
#define BY_TYPE(name, values, ...) \
    _Generic(*(values), float: CHOSEN(name##_float), double: CHOSEN(name##_double))( \
        values, __VA_ARGS__)
#define activate(...) BY_TYPE(activate, __VA_ARGS__)
#define times_slope(...) BY_TYPE(times_slope, __VA_ARGS__)
#define outer(...) BY_TYPE(outer, __VA_ARGS__)
#define add_to(...) BY_TYPE(add_to, __VA_ARGS__)
#define adam_step(...) BY_TYPE(adam_step, __VA_ARGS__)
#define momentum_step(...) BY_TYPE(momentum_step, __VA_ARGS__)
#endif

/* The logistic function, or tanh(x) = 2 logistic(2x) - 1. */
INLINE vec AT(squash)(vec x, int kind) {
    double gain = kind == TANH ? 2 : 1;
    return gain / (1 + vexp2(vmin(vsplat(500), x * (-gain * LOG2_E)))) - (gain - 1);
}

#define real float
#define root sqrtf
#define TYPED(name) AT(name##_float)
#include "mlp_real.h"
#undef real
#undef root
#undef TYPED

#define real double
#define root sqrt
#define TYPED(name) AT(name##_double)
#include "mlp_real.h"
#undef real
#undef root
#undef TYPED
