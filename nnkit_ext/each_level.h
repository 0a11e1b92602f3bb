/* Compiles the header named by LOOPS once for each vector level.
 *
 * In that header, write `KERNEL void AT(name)(...)` for an entry point and `INLINE ... AT(name)`
 * for a helper, in terms of vector.h. Cython calls an entry point as "CHOSEN(name)".
 */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif
#include "cpu.h"

#define KERNEL static TARGET __attribute__((unused))
#define INLINE static inline TARGET __attribute__((always_inline))

#define LANES 2
#define TARGET
#define AT(name) name##_baseline
#include "vector.h"
#include LOOPS
#undef LANES
#undef TARGET
#undef AT

#ifdef __x86_64__
#define LANES 4
#define TARGET __attribute__((target("avx2,fma")))
#define AT(name) name##_avx2
#include "vector.h"
#include LOOPS
#undef LANES
#undef TARGET
#undef AT

#define LANES 8
#define TARGET __attribute__((target("avx512f,avx512dq,avx2,fma")))
#define AT(name) name##_avx512
#include "vector.h"
#include LOOPS
#undef LANES
#undef TARGET
#undef AT
#endif
