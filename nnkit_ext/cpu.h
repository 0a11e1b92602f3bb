/* Which vector instructions to use: the CPU's widest, capped by NNKIT_SIMD. */
#ifndef NNKIT_CPU_H
#define NNKIT_CPU_H
#include <stdlib.h>
#include <string.h>

enum { BASELINE, AVX2, AVX512 };
static int vector_level;

static int widest_level(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) return AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return AVX2;
#endif
    return BASELINE;
}

__attribute__((constructor)) static void choose_level(void) {
    const char *name = getenv("NNKIT_SIMD");
    int cap = !name ? AVX512 : !strcmp(name, "baseline") ? BASELINE : !strcmp(name, "avx2") ? AVX2 : AVX512;
    vector_level = cap < widest_level() ? cap : widest_level();
}

/* The build of a KERNEL function for the chosen level. */
#ifdef __x86_64__
#define CHOSEN(name) \
    (vector_level == AVX512 ? name##_avx512 : vector_level == AVX2 ? name##_avx2 : name##_baseline)
#else
#define CHOSEN(name) name##_baseline
#endif
#endif
