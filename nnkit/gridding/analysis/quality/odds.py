"""How likely a departure is as noise, as a gross error, or as part of an event.

Each density is of the logarithm of the departure's size, so nothing depends on the unit. Noise
follows the field's Student t. Errors and events come in any size, so their densities are flat.
"""

from math import gamma, pi, sqrt

import numpy as np

from nnkit.numerics.field.spectrum import FREEDOM
from nnkit.numerics.types import Array

ODD = 6.0  # deviations, where doubt begins: the tails of real residuals reach about so far
DOUBT = 0.1  # a smaller chance counts as none, or every error would leave a trace on the map


def student(sizes: Array | float) -> Array:
    """The density of noise at so many deviations, on their plain scale."""
    peak = gamma((FREEDOM + 1) / 2) / gamma(FREEDOM / 2) / sqrt(FREEDOM * pi)
    return peak * (1 + np.square(sizes) / FREEDOM) ** (-(FREEDOM + 1) / 2)


def as_noise(sizes: Array | float) -> Array:
    return 2 * sizes * student(sizes)


def as_mean_noise(sizes: Array) -> Array:
    """A mean of several reports has normal tails."""
    return sizes * np.exp(sizes**2 / -2) * sqrt(2 / pi)


#: The density of events, and that of errors until a map shows more.
RARE = float(as_noise(ODD)) * DOUBT / (1 - DOUBT)


def as_witness(extremes: Array, residuals: Array) -> Array:
    """The density of these residuals, if each is where an event with that extreme shows best.

    Either may be the larger, and the smaller is seldom a small share of it, so noise cannot vouch
    for a vast error. It is relative to chance, by which half of all departures go the right way.
    """
    along = np.maximum(np.vecdot(extremes, residuals), 0)
    larger = np.maximum(np.vecdot(extremes, extremes), np.vecdot(residuals, residuals))
    return (2 * along / larger) ** 2


def settled(chances: Array) -> Array:
    """With those that are beyond doubt at 0 or 1."""
    return np.where(np.minimum(chances, 1 - chances) < DOUBT, chances.round(), chances)
