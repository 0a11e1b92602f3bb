"""What a network's inputs may need beyond standardising: wild values tamed, and waves added."""

from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from nnkit.numerics.spatial import NeighborIndex
from nnkit.numerics.standardize import divisors
from nnkit.numerics.statistics import column_ends, evenly
from nnkit.numerics.trained.linear import LinearInputs
from nnkit.numerics.types import Array

__all__ = ["Squeeze", "WildBounds", "shared_with_neighbours", "with_waves", "without_waves"]

MOST_WILD = 0.05  # the share of a column that may be wild, at each end
WILD_GAP = 5  # a gap of so many times the range of the other values sets the wild ones apart
COMPARED_ROWS = 5000
CLEAR_GAIN = 10.0  # in the sum of squared standard residuals: as one of over three deviations


class Squeeze(NamedTuple):
    """Beyond its lower and upper knee, each column is multiplied by a slope. Both are (2, columns).

    One value of -9999 would otherwise set a column's spread, and flatten all the others.
    """

    knees: Array
    slopes: Array

    @classmethod
    def of(cls, X: Array) -> Self | None:
        """The squeeze that brings wild values to within one range of the others, if any is wild."""
        ends = np.array([[_wild_end(-own[::-1]), _wild_end(own)] for own in map(np.sort, X.T)])
        knees, slopes = ends.T
        return cls(knees * [[-1], [1]], slopes.copy()) if (slopes < 1).any() else None

    def apply(self, X: Array) -> Array:
        within = np.clip(X, *self.knees)
        return within + (X - within) * self.slope(X)

    def slope(self, X: Array) -> Array:
        """The derivative of `apply`."""
        below, above = self.knees[0] > X, self.knees[1] < X
        return np.select([below, above], list(self.slopes), 1.0)


class WildBounds(NamedTuple):
    """Each column's bounds, and what stands in for a value below or above them.

    One value of -9999 would otherwise tilt a plane until that column had no slope.
    """

    low: Array
    high: Array
    #: The others' mean, as for a missing value; or the nearest of them, if that fits better.
    below: Array
    above: Array

    @classmethod
    def of(cls, X: Array, Y: Array, weights: Array) -> Self | None:
        """The bounds of wild values, if a plane fits clearly better without them."""
        some = np.quantile(X[evenly(len(X), COMPARED_ROWS // 5)], [0.1, 0.9], axis=0)
        table = np.repeat([[-np.inf], [np.inf], [0], [0]], X.shape[1], axis=1)
        ranges = np.ptp(column_ends(X), axis=0)
        for column in np.flatnonzero(ranges > WILD_GAP * (some[1] - some[0])):
            x = X[:, column]
            ordered = np.sort(x)
            low, high = -_wild_bound(-ordered[::-1]), _wild_bound(ordered)
            if (tame := (low <= x) & (x <= high)).all() or not weights @ tame:
                continue
            mean = np.average(x[tame], weights=weights[tame])
            stand_ins = product([mean, x[tame].min()], [mean, x[tame].max()])
            choices = np.array([table[:, column], *([low, high, *pair] for pair in stand_ins)])
            misfits = [_misfit(cls(*one).apply(x[:, None]), Y, weights) for one in choices]
            table[:, column] = choices[np.argmin(misfits)]
        if np.isinf(table[:2]).all():
            return None
        found = cls(*table)
        after = _misfit(found.apply(X), Y, weights)
        return found if _misfit(X, Y, weights) > after * (1 + CLEAR_GAIN / len(X)) else None

    def wild(self, X: Array) -> np.ndarray:
        return (self.low > X) | (self.high < X)

    def apply(self, X: Array) -> Array:
        return np.select([self.low > X, self.high < X], [self.below, self.above], X)


def _misfit(X: Array, Y: Array, weights: Array) -> float:
    """What the best plane leaves, with the outputs on one scale."""
    inputs = LinearInputs(X, X.mean(axis=0), divisors(X.std(axis=0)))
    return inputs.least_squares((Y - Y.mean(axis=0)) / divisors(Y.std(axis=0)), weights)[1]


def _wild_end(ordered: Array) -> tuple[float, float]:
    """The knee and the slope at a sorted column's top."""
    if (tame := _tame_range(ordered)) is None:
        return np.inf, 1.0
    low, last = tame
    margin = (last - low) / 2
    return last + margin, margin / (ordered[-1] - last - margin)


def _wild_bound(ordered: Array) -> float:
    """Where wild values begin at a sorted column's top."""
    low, last = _tame_range(ordered) or (0, np.inf)
    return last + WILD_GAP * (last - low)


def _tame_range(ordered: Array) -> tuple[float, float] | None:
    """What lies below a gap at a sorted column's top. A long tail has no gap, and stays."""
    count = int(MOST_WILD * len(ordered))
    low, tail = ordered[count], ordered[-count - 1 :]
    gaps = np.diff(tail) > WILD_GAP * (tail[:-1] - low)
    if tail[0] > low and gaps.any() and tail[-1] - ordered.mean() > 2 * ordered.std():
        return low, tail[gaps.argmax()]
    return None


def with_waves(X: Any, octaves: int) -> Any:
    """X, then its sines and cosines at the frequencies 1, 2, 4, ...

    These Fourier features (Tancik et al., 2020) let a network learn fine detail.
    """
    if not octaves:
        return X
    angles = np.hstack([2.0**octave * X for octave in range(octaves)])
    return np.hstack([X, np.sin(angles), np.cos(angles)])


def without_waves(slopes: Array, X: Array, octaves: int) -> Array:
    """From derivatives in the columns of `with_waves` to those in the columns of X."""
    if not octaves:
        return slopes
    frequencies = 2.0 ** np.arange(octaves)[:, None]
    angles = frequencies * X[:, None]
    rates = [np.ones_like(X[:, None]), frequencies * np.cos(angles), -frequencies * np.sin(angles)]
    by_wave = slopes.reshape(*slopes.shape[:2], -1, X.shape[1])
    return np.einsum("sowf,swf->sof", by_wave, np.concatenate(rates, axis=1))


def shared_with_neighbours(X: Array, residuals: Array) -> float:
    """The mean product of neighbouring samples' residuals: the part of them that is not noise.

    It is the largest for neighbours in all of the inputs, and in each one alone.
    """
    return max(_shared(part, residuals) for part in [X, *X.T[..., None]])


def _shared(X: Array, residuals: Array) -> float:
    rows = np.arange(len(X))[evenly(len(X), COMPARED_ROWS)]
    found = NeighborIndex(X).query(X[rows], 2)[1]
    others = np.where(found[:, 0] == rows, found[:, 1], found[:, 0])
    return float(np.mean(residuals[rows] * residuals[others]))
