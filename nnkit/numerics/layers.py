"""A profile of two straight layers, and robust fits of their rates."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnkit.numerics.types import Array
from nnkit_ext import layers

UNTESTED = 0.3  # the relative error of a rate at heights without samples


@dataclass(frozen=True)
class Layers:
    """They meet at `knot`, and hold from `lowest` to `highest`."""

    knot: float
    #: (2, components): the rate below the knot, and above it.
    rates: Array
    lowest: float = -np.inf
    highest: float = np.inf
    #: The rate outside that range.
    beyond: float = 0.0
    #: The lowest and the highest sample.
    tested: tuple[float, float] = (-np.inf, np.inf)

    def at(self, heights: Array) -> Array:
        """(2, heights, components): the values, and their variances outside the tested range.

        Where the profile has levelled off, the doubt is of the change that it leaves out.
        """
        return self._at(heights, self.mean_rate)

    @cached_property
    def mean_rate(self) -> float:
        """The first component's mean change for each unit of height, over the tested range."""
        if not self.rates.any():
            return 0.0
        low, high = self.tested[0], max(self.tested[1], self.tested[0] + 1)
        first, last = self._at(np.array([low, high]), 0)[0, :, 0]
        return float((last - first) / (high - low))

    def _at(self, heights: Array, mean_rate: float) -> Array:
        shape = self.rates, self.knot, self.lowest, self.highest, self.beyond, *self.tested
        return layers.profile(np.ascontiguousarray(heights, float), *shape, mean_rate, UNTESTED).mT


class RobustFits(NamedTuple):
    """Each has a row for each fit."""

    #: (fits, terms, components).
    rates: Array
    #: The mean absolute misfit, and the robust variance.
    misfits: Array
    variances: Array
    weights: Array


def robust_fits(A: Array, B: Array, weights: Array | None = None, rounds: int = 8) -> RobustFits:
    """Huber's (1964) regressions, by iteratively reweighted least squares from these `weights`.

    B is (components, pairs), and A is (fits, terms, pairs), with one term or two.
    """
    start = np.ones(B.shape[1]) if weights is None else weights
    A, B = np.ascontiguousarray(A, float), np.ascontiguousarray(B, float)
    return RobustFits(*layers.huber(A, B, start, rounds))
