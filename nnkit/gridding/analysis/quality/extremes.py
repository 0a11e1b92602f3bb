"""Each extreme report adds, with its chance, what a smooth field misses at its station."""

from typing import NamedTuple

import numpy as np

from nnkit.numerics.field.field import Estimate
from nnkit.numerics.field.stencil import Stencil
from nnkit.numerics.types import Array


class Extremes(NamedTuple):
    #: (stations, components): each one's excess and its square, times its chance.
    excesses: Array
    squares: Array
    #: (components,): the range of the reports that may be right.
    low: Array
    high: Array

    def added_to(self, smooth: Estimate, stencil: Stencil) -> Estimate:
        """A place has one of its neighbours' excesses, at random by inverse distance.

        So it never overshoots, and the error is wide wherever an extreme may reach.
        """
        added, squares = np.hsplit(stencil.shepard(np.hstack([self.excesses, self.squares])), 2)
        spread = np.maximum(squares - added**2, 0).mean(axis=1, keepdims=True)
        low, high = np.minimum(smooth.mean, self.low), np.maximum(smooth.mean, self.high)
        return Estimate((smooth.mean + added).clip(low, high), smooth.variance + spread)
