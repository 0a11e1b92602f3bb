/* Idle units decay until their numbers are subnormal, which is slow on x86. Training flushes them to 0. */
#ifdef __x86_64__
#include <immintrin.h>
static unsigned flush_subnormals(void) {
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON);
    return mode;
}
static void restore_subnormals(unsigned mode) { _mm_setcsr(mode); }
#else
static unsigned flush_subnormals(void) { return 0; }
static void restore_subnormals(unsigned mode) {}
#endif
