"""What a network's inputs may need beyond standardising: wild values tamed, and waves added."""

from typing import Any, NamedTuple, Self

import numpy as np

from nnkit.numerics.spatial import NeighborIndex
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array

__all__ = ["Squeeze", "shared_with_neighbours", "with_waves", "without_waves"]

MOST_WILD = 0.05  # the share of a column that may be wild, at each end
WILD_GAP = 5  # a gap of so many times the range of the other values sets the wild ones apart
COMPARED_ROWS = 5000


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


def _wild_end(ordered: Array) -> tuple[float, float]:
    """The knee and the slope at a sorted column's top. A long tail has no gap, and stays."""
    count = int(MOST_WILD * len(ordered))
    low, tail = ordered[count], ordered[-count - 1 :]
    gaps = np.diff(tail) > WILD_GAP * (tail[:-1] - low)
    if tail[0] > low and gaps.any() and tail[-1] - ordered.mean() > 2 * ordered.std():
        last = tail[gaps.argmax()]
        margin = (last - low) / 2
        return last + margin, margin / (tail[-1] - last - margin)
    return np.inf, 1.0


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
