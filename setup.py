"""The Cython extensions and their compiler flags."""

import os
import subprocess
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCES = Path("nnkit_ext")
# Bounds checks and sanitizers, for `make sanitize`.
CHECKED = os.environ.get("NNKIT_CHECKED") == "1"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
FLAGS = ["-fno-math-errno", "-fno-wrapv", "-ffp-contract=fast", "-Wno-psabi"]
FLAGS += ["-O1", "-g", *SANITIZERS] if CHECKED else ["-O3", "-g0"]
ZIG_TARGETS = {"win-amd64": "x86_64-windows-gnu", "win-arm64": "aarch64-windows-gnu"}


class BuildKernels(build_ext):
    """MSVC has no vector extensions, so Windows uses the Clang in the `ziglang` package."""

    def build_extension(self, extension: Extension) -> None:
        if self.plat_name not in ZIG_TARGETS:
            return super().build_extension(extension)
        target = Path(self.get_ext_fullpath(extension.name))
        built = Path(self.build_temp, target.name)  # its by-products stay out of the wheel
        self.mkpath(str(built.parent))
        self.mkpath(str(target.parent))
        command = [sys.executable, "-m", "ziglang", "cc", "-target", ZIG_TARGETS[self.plat_name]]
        command += ["-shared", "-s", "-DNDEBUG", "-DMS_WIN64=", *extension.extra_compile_args]
        command += [f"-I{folder}" for folder in extension.include_dirs + self.include_dirs]
        command += [f"-L{folder}" for folder in self.library_dirs]
        command += [*extension.sources, f"-lpython3{sys.version_info.minor}", "-o", str(built)]
        subprocess.run(command, check=True)
        self.copy_file(str(built), str(target))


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
    cmdclass={"build_ext": BuildKernels},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
