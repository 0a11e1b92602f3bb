"""How a variable changes with height, judged from the differences between neighbours."""

from typing import NamedTuple

import numpy as np

from nnkit.gridding.analysis.network import RING, SAMPLED, Roster
from nnkit.gridding.kinds import HeightLaw, air_below
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array

HANDFUL = 10  # with half as many stations, their misfit counts as a degree at least
FEWEST_IN_A_LAYER = 8  # fewer stations would make a layer of their own sites
LAYER_GAIN = 0.75  # a second layer must cut the misfit to this share
UNTESTED = 0.3  # the relative error of a lapse rate at heights without stations


class Profile(NamedTuple):
    """Two straight layers that meet at `knot`, and hold from `lowest` to `highest`."""

    knot: float
    #: (2, components): the rate below the knot, and above it.
    rates: Array
    lowest: float = -np.inf
    highest: float = np.inf
    #: The rate outside that range.
    beyond: float = 0.0
    #: The lowest and the highest station.
    tested: tuple[float, float] = (-np.inf, np.inf)
    #: Whether all these heights are amounts of `air_below`.
    barometric: bool = False

    def __call__(self, heights: Array | None) -> Array:
        """(places, components), or one row of zeros if the heights are unknown."""
        if heights is None:
            return np.zeros((1, self.rates.shape[1]))
        return self._at(air_below(heights) if self.barometric else heights)

    def _at(self, heights: Array) -> Array:
        within = heights.clip(self.lowest, self.highest)
        return _layers(within, self.knot) @ self.rates + self.beyond * (heights - within)[:, None]

    def error(self, heights: Array | None) -> Array:
        """The standard error that it adds above and below all the stations."""
        if heights is None:
            return self(None)
        heights = air_below(heights) if self.barometric else heights
        ends = heights.clip(*self.tested), heights.clip(self.lowest, self.highest), heights
        change = np.abs(np.diff([self._at(end) for end in ends], axis=0)).sum(axis=0)
        ignored = np.abs((heights - ends[0]) * self.mean_rate)[:, None]  # where it levels off
        return UNTESTED * np.where(change > 0, change, ignored)

    @property
    def mean_rate(self) -> float:
        """The first component's mean change for each metre (of air), over the stations' heights."""
        if not self.rates.any():
            return 0.0
        ends = np.array([self.tested[0], max(self.tested[1], self.tested[0] + 1)])
        return float(np.diff(self._at(ends)[:, 0])[0] / np.ptp(ends))

    @property
    def description(self) -> str:
        if not self.rates.any():
            return ""
        return (
            ", with two lapse rates" if np.ptp(self.rates, axis=0).any() else ", with a lapse rate"
        )


def fit_profile(roster: Roster, values: Array, used: np.ndarray, law: HeightLaw | None) -> Profile:
    """One rate of either sign, or two where the `used` stations show an inversion layer."""
    heights, count = roster.places.elevation, used.sum()
    rows = np.flatnonzero(used)[evenly(count, SAMPLED)]
    neighbours = roster.neighbours[rows, :RING]
    first, second = (
        rows.repeat(neighbours.shape[1])[used[neighbours].ravel()],
        neighbours[used[neighbours]],
    )
    if law is None or heights is None or not (second.size and np.ptp(values[used], axis=0).any()):
        return Profile(0.0, np.zeros((2, values.shape[1])))
    heights = air_below(heights) if law.barometric else heights

    def differences(columns: Array) -> Array:
        return (columns[second] - columns[first]).reshape(second.size, -1)

    changes, climbs = differences(values), differences(heights)
    (rate,), (misfit,), (variance,) = _robust_fits(climbs[None], changes)
    if law.spread:  # a handful of stations can fit any rate by chance
        variance += max(HANDFUL / count - 1, 0)
    # Pairs overlap, so each station counts once.
    information = np.sum(climbs**2) / neighbours.shape[1] / variance / 2
    if law.spread:  # the posterior mean under a normal prior
        trust = information / (information + law.spread**-2)
        rate = trust * rate + (1 - trust) * law.usual_rate
    elif count > 3:  # empirical Bayes shrinkage towards zero
        rate = rate * (1 - 1 / np.maximum(information * rate**2, 1))
    else:
        rate = np.zeros_like(rate)
    profile = Profile(0.0, np.vstack([rate, rate]))
    if (knots := _knots(heights[used])).size:
        layers = np.stack([differences(_layers(heights, knot)) for knot in knots])
        rates, misfits, _ = _robust_fits(layers, changes)
        if misfits[best := misfits.argmin()] < LAYER_GAIN * misfit:
            profile = Profile(knots[best], rates[best])
    return _bounded(profile, heights[used], law)


def _bounded(profile: Profile, heights: Array, law: HeightLaw) -> Profile:
    """A rate that was found over a few metres, or in a cold pool, does not reach the summits."""
    inversion_depths = law.strongest_inversion / np.maximum(profile.rates[:, 0], 1e-12)
    down, up = np.minimum(law.reach * np.ptp(heights), inversion_depths)
    low, high = heights.min(), heights.max()
    beyond = low - down, high + up, law.usual_rate
    return Profile(profile.knot, profile.rates, *beyond, (low, high), law.barometric)


def _layers(heights: Array, knot: float) -> Array:
    return np.column_stack([np.minimum(heights - knot, 0), np.maximum(heights - knot, 0)])


def _knots(heights: Array) -> Array:
    """Heights that leave enough stations, and a fifth of the range, in each layer."""
    knots = heights.min() + np.ptp(heights) * np.linspace(0.2, 0.8, 7)
    below = np.sum(heights < knots[:, None], axis=1)
    return knots[np.minimum(below, len(heights) - below) >= FEWEST_IN_A_LAYER]


def _robust_fits(A: Array, B: Array) -> tuple[np.ndarray, Array, Array]:
    """Huber's (1964) regressions of B on a stack of A, by iteratively reweighted least squares.

    Returns the rates, the mean absolute misfits and the robust variances.
    """
    weights, middle = np.ones(A.shape[:2]), len(B) // 2
    transposed, ridge = A.transpose(0, 2, 1).copy(), 1e-9 * np.eye(A.shape[2])
    for _ in range(8):
        weighted = transposed * weights[:, None]
        rates = np.linalg.solve(weighted @ A + ridge, weighted @ B)
        sizes = np.abs(B - A @ rates).sum(axis=2) + 1e-100
        spreads = 1.48 * np.partition(sizes, middle)[:, middle]
        weights = np.minimum(1.5 * spreads[:, None] / sizes, 1)
    return rates, sizes.mean(axis=1), spreads**2
