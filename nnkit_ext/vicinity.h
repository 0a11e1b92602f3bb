/* Loops over the points around one Gaussian unit. Arrays are padded to whole vectors. */
#ifndef LOOPS
#define LOOPS "vicinity.h"
#include "each_level.h"
#else

/* Keeps the squared distances below `limit`, and their rows. `points` is (dims, stride). */
KERNEL ptrdiff_t AT(keep_within)(
    const double *points, const ptrdiff_t *rows, ptrdiff_t stride, ptrdiff_t dims,
    const double *center, double limit, double *kept, int32_t *kept_rows
) {
    ptrdiff_t count = 0;
    for (ptrdiff_t i = 0; i < stride; i += LANES) {
        vec squared = {0};
        for (ptrdiff_t j = 0; j < dims; j++) {
            vec offset = vload(points + j * stride + i) - center[j];
            squared += offset * offset;
        }
        unsigned flags = vflags(squared < limit);
        for (int lane = 0; lane < LANES; lane++) {
            kept[count] = squared[lane];
            kept_rows[count] = rows[i + lane];
            count += flags >> lane & 1;
        }
    }
    vstore(kept + count, vsplat(100 * limit)); /* padding, too far to count */
    return count;
}

/* The sum of exp(-rate * squared), and in `slope` minus its derivative by the rate. */
KERNEL double AT(overlap)(const double *squared, ptrdiff_t count, double rate, double *slope) {
    vec total = {0}, moment = {0};
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        vec distance = vload(squared + i), value = vexp2(distance * (-LOG2_E * rate));
        total += value;
        moment += value * distance;
    }
    *slope = vsum(moment);
    return vsum(total);
}

KERNEL void AT(activations)(const double *squared, ptrdiff_t count, double rate, float *out) {
    for (ptrdiff_t i = 0; i < count; i += LANES) {
        vec value = vexp2(vload(squared + i) * (-LOG2_E * rate));
        for (int lane = 0; lane < LANES; lane++) out[i + lane] = value[lane];
    }
}
#endif
