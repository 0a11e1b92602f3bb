"""How a variable changes with height, judged from the differences between neighbours."""

from typing import NamedTuple

import numpy as np

from nnkit.gridding.analysis.neighbours import StationNetwork
from nnkit.gridding.kinds import HeightLaw
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array

PAIRS_EACH, MOST_STATIONS = 6, 5000
HANDFUL = 10  # with half as many stations, their misfit counts as a degree at least
FEWEST_IN_A_LAYER = 8
LAYER_GAIN = 0.75  # a second layer must cut the misfit to this share


class Profile(NamedTuple):
    """Two straight layers that meet at `knot`, and hold from `lowest` to `highest`."""

    knot: float
    #: (2, components): the rate below the knot, and above it.
    rates: Array
    lowest: float = -np.inf
    highest: float = np.inf
    #: The rate outside that range.
    beyond: float = 0.0

    def __call__(self, heights: Array) -> Array:
        within = heights.clip(self.lowest, self.highest)
        return _layers(within, self.knot) @ self.rates + self.beyond * (heights - within)[:, None]


def fit_profile(network: StationNetwork, values: Array, law: HeightLaw) -> Profile:
    """One rate of either sign, or two where the stations show an inversion layer."""
    heights = network.places.elevation
    assert heights is not None
    rows = np.arange(network.size)[evenly(network.size, MOST_STATIONS)]
    neighbours = network.neighbours[rows, :PAIRS_EACH]

    def differences(columns: Array) -> Array:
        return (columns[neighbours] - columns[rows, None]).reshape(neighbours.size, -1)

    changes, climbs = differences(values), differences(heights)
    (rate,), (misfit,), (variance,) = _robust_fits(climbs[None], changes)
    if law.spread:  # a handful of stations can fit any rate by chance
        variance += max(HANDFUL / network.size - 1, 0)
    # Pairs overlap, so each station counts once.
    information = np.sum(climbs**2) / neighbours.shape[1] / variance / 2
    if law.spread:  # the posterior mean under a normal prior
        trust = information / (information + law.spread**-2)
        rate = trust * rate + (1 - trust) * law.usual_rate
    elif network.size > 3:  # empirical Bayes shrinkage towards zero
        rate = rate * (1 - 1 / np.maximum(information * rate**2, 1))
    else:
        rate = np.zeros_like(rate)
    profile = Profile(0.0, np.vstack([rate, rate]))
    if (knots := _knots(heights)).size:
        layers = np.stack([differences(_layers(heights, knot)) for knot in knots])
        rates, misfits, _ = _robust_fits(layers, changes)
        if misfits[best := misfits.argmin()] < LAYER_GAIN * misfit:
            profile = Profile(knots[best], rates[best])
    return _bounded(profile, heights, law)


def _bounded(profile: Profile, heights: Array, law: HeightLaw) -> Profile:
    """A rate that was found over a few metres, or in a cold pool, does not reach the summits."""
    inversion_depths = law.strongest_inversion / np.maximum(profile.rates[:, 0], 1e-12)
    down, up = np.minimum(law.reach * np.ptp(heights), inversion_depths)
    return profile._replace(
        lowest=heights.min() - down, highest=heights.max() + up, beyond=law.usual_rate
    )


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
