/* Which vector instructions to use: the CPU's widest, capped by NNKIT_SIMD. */
#ifndef NNKIT_CPU_H
#define NNKIT_CPU_H
#include <stdlib.h>
#include <string.h>

enum { BASELINE, AVX2, AVX512 };
static int vector_level;

#ifdef __x86_64__
#include <cpuid.h>

static int has_all(unsigned found, unsigned wanted) { return (found & wanted) == wanted; }

/* Not __builtin_cpu_supports, which needs a runtime library that Clang on Windows does not link. */
static int widest_level(void) {
    enum { YMM_STATE = 0x06, ZMM_STATE = 0xe6 }; /* the registers that the system must preserve */
    unsigned a, b, c, d, state;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA)) return BASELINE;
    __asm__ volatile("xgetbv" : "=a"(state), "=d"(d) : "c"(0));
    if (!has_all(state, YMM_STATE) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2)) return BASELINE;
    return has_all(state, ZMM_STATE) && has_all(b, bit_AVX512F | bit_AVX512DQ) ? AVX512 : AVX2;
}
#else
static int widest_level(void) { return BASELINE; }
#endif

__attribute__((constructor)) static void choose_level(void) {
    const char *name = getenv("NNKIT_SIMD");
    int cap = !name ? AVX512 : !strcmp(name, "baseline") ? BASELINE : !strcmp(name, "avx2") ? AVX2 : AVX512;
    int widest = widest_level();
    vector_level = cap < widest ? cap : widest;
}

/* The build of a KERNEL function for the chosen level. */
#ifdef __x86_64__
#define CHOSEN(name) \
    (vector_level == AVX512 ? name##_avx512 : vector_level == AVX2 ? name##_avx2 : name##_baseline)
#else
#define CHOSEN(name) name##_baseline
#endif
#endif
