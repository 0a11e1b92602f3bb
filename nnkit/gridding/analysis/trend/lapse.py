"""How a variable changes with height, judged from the differences between neighbours."""

from dataclasses import dataclass

import numpy as np

from nnkit.gridding.analysis.budgets import SAMPLED
from nnkit.gridding.analysis.network import FEWEST, NEIGHBOURS, RING, Roster
from nnkit.gridding.kinds import HeightLaw, air_below
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.layers import Layers, robust_fits
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array

KNOTS = 9  # the heights at which two layers may meet: each costs a fit


@dataclass(frozen=True)
class Profile(Layers):
    #: Whether all its heights are amounts of `air_below`.
    barometric: bool = False

    def __call__(self, heights: Array | None) -> Array:
        return self.estimate(heights).mean

    def estimate(self, heights: Array | None) -> Estimate:
        """(places, components), or one row of zeros if the heights are unknown."""
        if heights is None:
            return Estimate(*np.zeros((2, 1, self.rates.shape[1])))
        return Estimate(*self.at(air_below(heights) if self.barometric else heights))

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
    (rate,), (misfit,), (variance,), (weights,) = robust_fits(climbs[None, None], changes)
    if law.spread:  # a handful of stations can fit any rate by chance
        variance += max(NEIGHBOURS / count - 1, 0)
    # Pairs overlap, so each station counts once.
    information = np.sum(climbs**2) / neighbours.shape[1] / variance / 2
    if law.spread:  # the posterior mean under a normal prior
        trust = information / (information + law.spread**-2)
        rate = trust * rate + (1 - trust) * law.usual_rate
    elif count >= FEWEST:  # empirical Bayes shrinkage towards zero
        rate = rate * (1 - 1 / np.maximum(information * rate**2, 1))
    else:
        rate = np.zeros_like(rate)
    profile = Profile(0.0, np.vstack([rate, rate]))
    if (knots := _knots(heights[used])).size:
        below = differences(np.minimum(heights, knots[:, None]))
        layers = np.stack([below, climbs - below], axis=1)
        # With the one layer's weights, a single round shows where two would best meet.
        best = robust_fits(layers, changes, weights, 1).misfits.argmin()
        (rates,), (left,), *_ = robust_fits(layers[best, None], changes)
        # Schwarz's (1978) criterion, in which a knot counts thrice. Pairs halve the evidence.
        evidence = count / 2
        if left < misfit * evidence ** (-2 / evidence):
            profile = Profile(knots[best], rates)
    return _bounded(profile, heights[used], law)


def _bounded(profile: Profile, heights: Array, law: HeightLaw) -> Profile:
    """A rate that was found over a few metres, or in a cold pool, does not reach the summits."""
    inversion_depths = law.strongest_inversion / np.maximum(profile.rates[:, 0], 1e-12)
    down, up = np.minimum(law.reach * np.ptp(heights), inversion_depths)
    low, high = heights.min(), heights.max()
    beyond = low - down, high + up, law.usual_rate
    return Profile(profile.knot, profile.rates, *beyond, (low, high), law.barometric)


def _knots(heights: Array) -> Array:
    """Heights that leave more than one neighbourhood in each layer, or it would be a site's own."""
    knots = np.linspace(heights.min(), heights.max(), KNOTS + 2)
    below = np.sum(heights < knots[:, None], axis=1)
    return knots[np.minimum(below, len(heights) - below) > RING]
