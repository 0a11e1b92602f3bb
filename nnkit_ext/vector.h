/* `vec`, a vector of LANES doubles with the usual operators, and functions on it. */
#ifndef vec
#define MAX_LANES 8 /* pad arrays to a multiple of this */
#define vec AT(vec)
#define mask AT(mask)
#define bits AT(bits)
#define vload AT(vload)
#define vstore AT(vstore)
#define vsplat AT(vsplat)
#define vselect AT(vselect)
#define vmin AT(vmin)
#define vmax AT(vmax)
#define vsqrt AT(vsqrt)
#define vflags AT(vflags)
#define vsum AT(vsum)
#define vlargest AT(vlargest)
#define vexp2 AT(vexp2)
#define LOG2_E 1.4426950408889634
#endif

typedef double vec __attribute__((vector_size(8 * LANES)));
typedef __typeof__((vec){0} < (vec){0}) mask; /* what comparisons give */
typedef uint64_t bits __attribute__((vector_size(8 * LANES)));

INLINE vec vload(const double *from) { vec v; memcpy(&v, from, sizeof v); return v; }
INLINE void vstore(double *to, vec v) { memcpy(to, &v, sizeof v); }
INLINE vec vsplat(double x) { return x - (vec){0}; }
INLINE vec vselect(mask m, vec yes, vec no) { return (vec)((m & (mask)yes) | (~m & (mask)no)); }

#if LANES == 8
#define X86(name) _mm512_##name##_pd
#elif LANES == 4
#define X86(name) _mm256_##name##_pd
#elif defined(__x86_64__)
#define X86(name) _mm_##name##_pd
#endif

#ifdef X86
INLINE vec vmin(vec a, vec b) { return X86(min)(a, b); }
INLINE vec vmax(vec a, vec b) { return X86(max)(a, b); }
INLINE vec vsqrt(vec a) { return X86(sqrt)(a); }
#else
/* As on x86, a NaN in either gives b. NEON's own minimum and maximum do not. */
INLINE vec vmin(vec a, vec b) { return vselect(a < b, a, b); }
INLINE vec vmax(vec a, vec b) { return vselect(a > b, a, b); }
#ifdef __aarch64__
INLINE vec vsqrt(vec a) { return (vec)vsqrtq_f64((float64x2_t)a); }
#else
INLINE vec vsqrt(vec a) { return (vec){sqrt(a[0]), sqrt(a[1])}; }
#endif
#endif

/* Bit i is set where lane i of a comparison holds. */
INLINE unsigned vflags(mask m) {
#if LANES == 8
    return _mm512_movepi64_mask((__m512i)m);
#elif defined(X86)
    return X86(movemask)((vec)m);
#else
    return (m[0] & 1) | (m[1] & 2);
#endif
}
#undef X86

INLINE double vsum(vec v) {
    double total = 0;
    for (int i = 0; i < LANES; i += 2) total += v[i] + v[i + 1];
    return total;
}

INLINE double vlargest(vec v) {
#if LANES == 8
    return _mm512_reduce_max_pd(v);
#else
    double most = v[0];
    for (int i = 1; i < LANES; i++) most = v[i] > most ? v[i] : most;
    return most;
#endif
}

/* 2^x for x <= 1023, to a relative 1e-15. Below 2^-500 it gives 2^-500, so that products of two
 * results never become subnormal, which is slow. */
INLINE vec vexp2(vec x) {
    const double rounder = 0x1.8p52; /* adding it leaves the nearest integer in the low bits */
    x = vmax(x, vsplat(-500));
    vec shifted = x + rounder, f = x - (shifted - rounder);
    /* Chebyshev interpolant of (2^f - 1) / f on [-1/2, 1/2], as two short chains that overlap. */
    vec g = f * f, odd = g * 7.070977866508138e-09 + 1.3215451633221434e-06;
    vec even = g * 1.0205905413765595e-07 + 1.5252672924850737e-05;
    odd = odd * g + 0.00015403530424776529;
    even = even * g + 0.0013333558200794592;
    odd = odd * g + 0.009618129107618665;
    even = even * g + 0.05550410866465167;
    odd = odd * g + 0.24022650695910075;
    even = even * g + 0.6931471805599462;
    return (vec)((bits)(odd * g + (even * f + 1)) + ((bits)shifted << 52));
}
