/* The recurrent fuzzy network, with one rule in each vector lane. */
#ifndef NNKIT_RFNN_H
#define NNKIT_RFNN_H
#include "subnormals.h"

/* Every array has one column a rule, padded to whole vectors with rules that output nothing. */
typedef struct {
    ptrdiff_t inputs, outputs, rules;
    double *parameters; /* centres, widths and feedback (a row an input each), then consequents */
    double *memory;     /* memberships O, then their derivatives S in centre, width and feedback */
    double *traces;     /* the derivatives L of log O, in the same order */
    double *firing;
} Rules;
enum { CENTRE, WIDTH, FEEDBACK, KINDS };
#define NARROWEST 1e-3
/* A membership's slope is at most sqrt(2 / e) / width, so below this |feedback| / width the
 * recurrence is a contraction. */
#define MAX_FEEDBACK 1.16
#endif

/* Take one step: update the memberships and firing strengths, and the derivatives if `learning`. */
INLINE void AT(fire)(Rules r, const double *x, int learning) {
    ptrdiff_t plane = r.inputs * r.rules;
    for (ptrdiff_t j = 0; j < r.rules; j += LANES) {
        vec firing = vsplat(1);
        for (ptrdiff_t i = 0, at = j; i < r.inputs; i++, at += r.rules) {
            const double *p = r.parameters + at;
            vec before = vload(r.memory + at), feedback = vload(p + FEEDBACK * plane);
            vec sharpness = 1 / vload(p + WIDTH * plane);
            vec z = (x[i] - vload(p + CENTRE * plane) + feedback * before) * sharpness;
            vec membership = vexp2(z * z * -LOG2_E), g = 2 * z * sharpness;
            vstore(r.memory + at, membership);
            firing = vmax(firing * membership, vsplat(0x1p-500)); /* never subnormal */
            if (!learning) continue;
            vec direct[KINDS] = {g, g * z, -g * before};
            for (int kind = 0; kind < KINDS; kind++) {
                double *slope = r.memory + (1 + kind) * plane + at;
                vec trace = direct[kind] - g * feedback * vload(slope);
                vstore(r.traces + kind * plane + at, trace);
                vstore(slope, membership * trace);
            }
        }
        vstore(r.firing + j, firing);
    }
}

INLINE double AT(output)(Rules r, ptrdiff_t k) {
    const double *consequents = r.parameters + (KINDS * r.inputs + k) * r.rules;
    vec sum = {0};
    for (ptrdiff_t j = 0; j < r.rules; j += LANES)
        sum += vload(consequents + j) * vload(r.firing + j);
    return vsum(sum);
}

/* Add the direction of steepest descent of e^2 / 2 to `moved`, given the (scaled) errors e. */
INLINE void AT(descend)(Rules r, const double *errors, double *moved) {
    ptrdiff_t premises = KINDS * r.inputs * r.rules;
    for (ptrdiff_t j = 0; j < r.rules; j += LANES) {
        vec firing = vload(r.firing + j), blame = {0};
        for (ptrdiff_t k = 0, at = premises + j; k < r.outputs; k++, at += r.rules) {
            blame += errors[k] * firing * vload(r.parameters + at);
            vstore(moved + at, vload(moved + at) + errors[k] * firing);
        }
        for (ptrdiff_t at = j; at < premises; at += r.rules)
            vstore(moved + at, vload(moved + at) + blame * vload(r.traces + at));
    }
}

/* Keep the widths positive and the memory fading. */
INLINE void AT(constrain)(Rules r) {
    ptrdiff_t plane = r.inputs * r.rules;
    for (double *p = r.parameters; p < r.parameters + plane; p += LANES) {
        vec width = vmax(vsplat(NARROWEST), vload(p + WIDTH * plane)), most = MAX_FEEDBACK * width;
        vstore(p + WIDTH * plane, width);
        vstore(p + FEEDBACK * plane, vmin(most, vmax(-most, vload(p + FEEDBACK * plane))));
    }
}

KERNEL void AT(run)(Rules r, const double *X, ptrdiff_t steps, double *out) {
    for (ptrdiff_t t = 0; t < steps; t++) {
        AT(fire)(r, X + t * r.inputs, 0);
        for (ptrdiff_t k = 0; k < r.outputs; k++) *out++ = AT(output)(r, k);
    }
}

/* Each step moves `moved` downhill: the parameters themselves when learning online, or else a sum.
 * Returns the weighted sum of e^2 / 2. */
KERNEL double AT(learn)(Rules r, const double *X, const double *Y, const double *weights,
                        ptrdiff_t steps, double rate, double *errors, double *moved) {
    double loss = 0;
    unsigned mode = flush_subnormals();
    for (ptrdiff_t t = 0; t < steps; t++) {
        AT(fire)(r, X + t * r.inputs, 1);
        for (ptrdiff_t k = 0; k < r.outputs; k++) {
            double error = Y[t * r.outputs + k] - AT(output)(r, k);
            errors[k] = rate * weights[t] * error;
            loss += weights[t] * error * error / 2;
        }
        AT(descend)(r, errors, moved);
        if (moved == r.parameters) AT(constrain)(r);
    }
    restore_subnormals(mode);
    return loss;
}
