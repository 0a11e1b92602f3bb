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
HOPEFUL_GAIN = 0.95  # and to this in its first round
KNOTS = np.linspace(0.2, 0.8, 7)  # shares of the range of heights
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
        within, (below, above) = heights.clip(self.lowest, self.highest), self.rates
        found = np.multiply.outer(below, within - self.knot)
        if (above != below).any():
            found += np.multiply.outer(above - below, np.maximum(within - self.knot, 0))
        if self.beyond:
            found += self.beyond * (heights - within)
        return found.T

    def error(self, heights: Array | None) -> Array:
        """The standard error that it adds above and below all the stations."""
        if heights is None:
            return self(None)
        heights = air_below(heights) if self.barometric else heights
        (low, high), errors = self.tested, np.zeros((self.rates.shape[1], len(heights)))
        sides = (heights < low, low), (heights > high, high)
        for (outside, end), rates in zip(sides, np.abs(self.rates), strict=True):
            if not (there := heights[outside]).size:
                continue
            within = there.clip(self.lowest, self.highest)
            far = np.abs(self.beyond * (there - within))
            ignored = np.abs((there - end) * self.mean_rate)  # where it levels off
            for error, rate in zip(errors, rates, strict=True):
                change = rate * np.abs(within - end) + far
                error[outside] = UNTESTED * np.where(change > 0, change, ignored)
        return errors.T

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
    level = Profile(0.0, np.zeros((2, values.shape[1])))
    if law is None or heights is None:
        return level
    rows = np.flatnonzero(used)[evenly(count, SAMPLED)]
    neighbours = roster.neighbours[rows, :RING]
    paired = used[neighbours]
    first, second = rows.repeat(paired.sum(axis=1)), neighbours[paired]
    if not (second.size and np.ptp(values[used], axis=0).any()):
        return level
    heights = air_below(heights) if law.barometric else heights

    def differences(columns: Array) -> Array:
        return columns.take(second, axis=-1) - columns.take(first, axis=-1)

    changes, climbs = differences(values.T), differences(heights)
    (rate,), (misfit,), (variance,), weights = _robust_fits(climbs[None, None], changes)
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
        below = differences(np.minimum(heights, knots[:, None]))
        layers = np.stack([below, climbs - below], axis=1)
        # With the one layer's weights, a single round shows whether two are worth fitting.
        if _robust_fits(layers, changes, weights, 1).misfits.min() < HOPEFUL_GAIN * misfit:
            rates, misfits, *_ = _robust_fits(layers, changes)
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


def _knots(heights: Array) -> Array:
    """Heights that leave enough stations, and a fifth of the range, in each layer."""
    knots = heights.min() + np.ptp(heights) * KNOTS
    below = np.sum(heights < knots[:, None], axis=1)
    return knots[np.minimum(below, len(heights) - below) >= FEWEST_IN_A_LAYER]


class RobustFits(NamedTuple):
    """Each has a row for each fit."""

    rates: np.ndarray
    #: The mean absolute misfit, and the robust variance.
    misfits: Array
    variances: Array
    weights: Array


def _robust_fits(A: Array, B: Array, weights: Array | None = None, rounds: int = 8) -> RobustFits:
    """Huber's (1964) regressions, by iteratively reweighted least squares.

    B is (components, pairs), and A is (fits, terms, pairs).
    """
    middle, across, ridge = B.shape[1] // 2, A.mT, 1e-9 * np.eye(A.shape[1])
    solve = np.linalg.solve if len(ridge) > 1 else lambda a, b: b / a
    weights = np.ones((1, B.shape[1])) if weights is None else weights
    for _ in range(rounds):
        weighted = A * weights[:, None]
        rates = solve(weighted @ across + ridge, weighted @ B.T)
        sizes = np.abs(B - np.einsum("ftc,ftp->fcp", rates, A)).sum(axis=1) + 1e-100
        spreads = 1.48 * np.partition(sizes, middle)[:, middle]
        weights = np.minimum(1.5 * spreads[:, None] / sizes, 1)
    return RobustFits(rates, sizes.mean(axis=1), spreads**2, weights)
