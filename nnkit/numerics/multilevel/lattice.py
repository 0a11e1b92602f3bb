"""Equally spaced nodes, whose widths have a closed form."""

import math

import numpy as np

from nnkit.numerics.types import Array


def lattice_steps(X: Array) -> Array | None:
    """The step along each axis, if the distinct points X fill an equally spaced grid."""
    ticks = [np.unique(column) for column in X.T]
    if math.prod(map(len, ticks)) != len(X) or min(map(len, ticks)) < 2:
        return None
    gaps = [np.diff(axis) for axis in ticks]
    if any(np.ptp(gap) > 1e-6 * gap.min() for gap in gaps):
        return None
    return np.array([gap.min() for gap in gaps])


def lattice_width(q: float, dims: int) -> float:
    """A width, in steps, at which a unit sums to less than q over the other nodes."""
    return math.log(6 / math.expm1(math.log1p(q) / dims)) ** -0.5
