"""The vector level that the kernels run at."""

import os

cdef extern from "cpu.h":
    int vector_level
    int widest_level()

SUPPORTED = ("baseline", "avx2", "avx512")[: widest_level() + 1]
LEVEL = SUPPORTED[vector_level]

if (os.environ.get("NNKIT_SIMD") or LEVEL) != LEVEL:
    raise RuntimeError(
        f"NNKIT_SIMD is {os.environ['NNKIT_SIMD']!r}; this processor runs {', '.join(SUPPORTED)}"
    )
