"""Compiled kernels. Only `nnkit.numerics` imports them."""

try:
    from nnkit_ext import cpu
except ImportError as error:
    raise ImportError(
        f"nnkit's kernels are not compiled in {__path__[0]}. In a checkout, this source folder "
        "hides an installed copy: run from another folder, or build in place with "
        "`pip install -e .`"
    ) from error

__all__ = ["cpu"]
