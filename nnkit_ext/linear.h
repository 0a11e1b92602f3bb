/* Passes of the perceptron and LMS rules. A unit is `features` weights, then a bias. */
#ifndef NNKIT_LINEAR_H
#define NNKIT_LINEAR_H
/* Samples, standardised as they are read so that X is never copied. */
typedef struct {
    const double *X, *mean, *gain, *weights;
    const ptrdiff_t *order;
    ptrdiff_t count, features;
    double bias; /* the constant input: 1, or 0 for no intercept */
    double *input; /* room for one sample */
    /* Sparse rows, where `starts` is not null: X holds only the values, and `mean` is not read. */
    const ptrdiff_t *columns, *starts;
    ptrdiff_t first, filled; /* where the loaded row starts, and how many values it has */
} Stream;
enum { LOOKAHEAD = 24 }; /* samples between asking memory for a row and using it */
#endif

INLINE double AT(dot)(const double *a, const double *b, ptrdiff_t size) {
    vec sum = {0};
    double rest = 0;
    ptrdiff_t j = 0;
    for (; j + LANES <= size; j += LANES) sum += vload(a + j) * vload(b + j);
    for (; j < size; j++) rest += a[j] * b[j];
    return vsum(sum) + rest;
}

INLINE void AT(add_scaled)(double *to, double factor, const double *from, ptrdiff_t size) {
    ptrdiff_t j = 0;
    for (; j + LANES <= size; j += LANES) vstore(to + j, vload(to + j) + factor * vload(from + j));
    for (; j < size; j++) to[j] += factor * from[j];
}

/* A unit's net input from the loaded sample. */
INLINE double AT(net)(const Stream *s, const double *unit) {
    if (!s->starts) return AT(dot)(unit, s->input, s->features + 1);
    double sum = unit[s->features] * s->bias;
    for (ptrdiff_t j = 0; j < s->filled; j++) sum += unit[s->columns[s->first + j]] * s->input[j];
    return sum;
}

/* Add a multiple of the loaded sample to a unit. */
INLINE void AT(move)(const Stream *s, double *unit, double factor) {
    if (!s->starts) {
        AT(add_scaled)(unit, factor, s->input, s->features + 1);
        return;
    }
    for (ptrdiff_t j = 0; j < s->filled; j++) unit[s->columns[s->first + j]] += factor * s->input[j];
    unit[s->features] += factor * s->bias;
}

INLINE void AT(standardize)(Stream *s, ptrdiff_t row) {
    if (s->starts) {
        s->first = s->starts[row], s->filled = s->starts[row + 1] - s->first;
        for (ptrdiff_t j = 0; j < s->filled; j++)
            s->input[j] = s->X[s->first + j] * s->gain[s->columns[s->first + j]];
        s->input[s->filled] = s->bias;
        return;
    }
    const double *x = s->X + row * s->features;
    ptrdiff_t j = 0;
    for (; j + LANES <= s->features; j += LANES)
        vstore(s->input + j, (vload(x + j) - vload(s->mean + j)) * vload(s->gain + j));
    for (; j < s->features; j++) s->input[j] = (x[j] - s->mean[j]) * s->gain[j];
    s->input[j] = s->bias;
}

/* Ask memory for a sample that comes soon after this place in the order. */
INLINE void AT(prefetch)(const Stream *s, ptrdiff_t place, const void *targets, ptrdiff_t bytes) {
    if (s->starts || place + LOOKAHEAD >= s->count) return;
    ptrdiff_t row = s->order[place + LOOKAHEAD];
    const double *x = s->X + row * s->features;
    for (ptrdiff_t j = 0; j < s->features; j += 8) __builtin_prefetch(x + j);
    __builtin_prefetch(x + s->features - 1);
    __builtin_prefetch(s->weights + row);
    __builtin_prefetch((const char *)targets + row * bytes);
}

/* Load the sample at this place in the order, and return its row. */
INLINE ptrdiff_t AT(fetch)(Stream *s, ptrdiff_t place, const void *targets, ptrdiff_t bytes) {
    AT(prefetch)(s, place, targets, bytes);
    AT(standardize)(s, s->order[place]);
    return s->order[place];
}

/* Each unit's net input, for rows 0 to count. */
KERNEL void AT(net_inputs)(Stream s, const double *units, ptrdiff_t outputs, double *out) {
    ptrdiff_t size = s.features + 1;
    for (ptrdiff_t row = 0; row < s.count; row++) {
        AT(standardize)(&s, row);
        for (ptrdiff_t k = 0; k < outputs; k++) *out++ = AT(net)(&s, units + k * size);
    }
}

/* The largest weighted squared length among rows 0 to count. */
KERNEL double AT(peak_power)(Stream s) {
    double peak = 0;
    for (ptrdiff_t row = 0; row < s.count; row++) {
        AT(standardize)(&s, row);
        ptrdiff_t size = (s.starts ? s.filled : s.features) + 1;
        double power = s.weights[row] * AT(dot)(s.input, s.input, size);
        if (power > peak) peak = power;
    }
    return peak;
}

/* LMS. Each sample adds step * e * p to `moved`, which is `units` itself when learning online.
 * Returns the weighted sum of e^2. */
KERNEL double AT(lms)(Stream s, const double *Y, ptrdiff_t outputs, double step,
                      const double *units, double *moved) {
    ptrdiff_t size = s.features + 1;
    double loss = 0;
    for (ptrdiff_t place = 0; place < s.count; place++) {
        ptrdiff_t row = AT(fetch)(&s, place, Y, outputs * sizeof *Y);
        for (ptrdiff_t k = 0; k < outputs; k++) {
            double error = Y[row * outputs + k] - AT(net)(&s, units + k * size);
            AT(move)(&s, moved + k * size, step * s.weights[row] * error);
            loss += s.weights[row] * error * error;
        }
    }
    return loss;
}

/* The class that the units choose. A lone unit chooses class 1 where its net input is >= 0. */
INLINE ptrdiff_t AT(choice)(const Stream *s, const double *units, ptrdiff_t outputs) {
    ptrdiff_t size = s->features + 1, best = 0;
    double highest = AT(net)(s, units);
    if (outputs == 1) return highest >= 0;
    for (ptrdiff_t k = 1; k < outputs; k++) {
        double net = AT(net)(s, units + k * size);
        if (net > highest) highest = net, best = k;
    }
    return best;
}

/* The perceptron rule. `dated` sums each change times the number of samples before it, which
 * gives the average weights at no cost to correct samples. Returns the weight of the mistakes. */
KERNEL double AT(perceptron)(Stream s, const ptrdiff_t *labels, ptrdiff_t outputs, double seen,
                             double *units, double *dated) {
    ptrdiff_t size = s.features + 1;
    double mistakes = 0;
    for (ptrdiff_t place = 0; place < s.count; place++) {
        ptrdiff_t row = AT(fetch)(&s, place, labels, sizeof *labels);
        ptrdiff_t right = labels[row], chosen = AT(choice)(&s, units, outputs);
        if (chosen == right) continue;
        double weight = s.weights[row], date = seen + place;
        mistakes += weight;
        if (outputs == 1) {
            weight *= right - chosen;
            right = 0;
        } else {
            AT(move)(&s, units + chosen * size, -weight);
            AT(move)(&s, dated + chosen * size, -weight * date);
        }
        AT(move)(&s, units + right * size, weight);
        AT(move)(&s, dated + right * size, weight * date);
    }
    return mistakes;
}

/* Add each column's weighted differences from the first row, and their squares, to the sums. */
KERNEL void AT(column_sums)(Stream s, double *restrict first, double *restrict second) {
    const double *origin = s.X + s.order[0] * s.features;
    for (ptrdiff_t place = 0; place < s.count; place++) {
        AT(prefetch)(&s, place, s.weights, sizeof *s.weights);
        const double *x = s.X + s.order[place] * s.features, weight = s.weights[s.order[place]];
        for (ptrdiff_t j = 0; j < s.features; j++) {
            first[j] += weight * (x[j] - origin[j]);
            second[j] += weight * (x[j] - origin[j]) * (x[j] - origin[j]);
        }
    }
}
