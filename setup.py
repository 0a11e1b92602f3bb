"""The Cython extensions and their compiler flags."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCES = Path("nnkit_ext")
# Bounds checks and sanitizers, for `make sanitize`.
CHECKED = os.environ.get("NNKIT_CHECKED") == "1"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
FLAGS = ["-fno-math-errno", "-fno-wrapv", "-ffp-contract=fast", "-Wno-psabi"]
FLAGS += ["-O1", "-g", *SANITIZERS] if CHECKED else ["-O3", "-g0"]

extensions = [
    Extension(
        f"nnkit_ext.{source.stem}",
        [source.as_posix()],
        include_dirs=[str(SOURCES)],
        depends=[header.as_posix() for header in SOURCES.glob("*.h")],
        extra_compile_args=FLAGS,
        extra_link_args=SANITIZERS if CHECKED else [],
    )
    for source in sorted(SOURCES.glob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
