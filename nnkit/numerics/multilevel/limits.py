"""Limits on a surface through rough values. At a cliff, Gaussian units ring however narrow."""

import numpy as np

from nnkit.numerics.multilevel.network import MultilevelFit
from nnkit.numerics.multilevel.noise import UNRESOLVED
from nnkit.numerics.types import Array

OVERSHOOT = 0.1  # of the range: so far beyond it values pass unchanged, and never twice as far


def unresolved(fit: MultilevelFit, spans: Array) -> np.ndarray:
    """Marks the outputs, of these ranges, that half of the nodes miss badly somewhere."""
    fine = [level for level in fit.levels if 2 * len(level.widths) > len(fit.residual)]
    largest = np.max([np.abs(level.weights).max(axis=0) for level in fine], axis=0, initial=0)
    return np.asarray(largest > UNRESOLVED * spans)


def limits_around(low: Array, high: Array) -> Array:
    """As (3, outputs): the least and greatest values that pass unchanged, and the room beyond."""
    room = OVERSHOOT * (high - low)
    return np.stack([low - room, high + room, room + 1e-290])


def bent(values: Array, limits: Array | None) -> Array:
    """The values (..., outputs), bent smoothly and in place to stay within the limits' room."""
    if limits is not None:
        low, high, room = limits
        if (beyond := np.nonzero((values < low) | (values > high)))[0].size:
            outside, room = values[beyond], room[beyond[-1]]
            edges = outside.clip(low[beyond[-1]], high[beyond[-1]])
            values[beyond] = edges + room * np.tanh((outside - edges) / room)
    return values


def bent_slopes(slopes: Array, values: Array, limits: Array) -> Array:
    """The slopes (points, outputs, dims) that these values have once they are bent."""
    low, high, room = limits
    return slopes * (1 - np.tanh((values - values.clip(low, high)) / room) ** 2)[:, :, None]
