"""How a variable changes with height, judged from the differences between neighbours."""

from typing import NamedTuple

import numpy as np

from nnkit.gridding.analysis.neighbours import Network
from nnkit.numerics.types import Array

STANDARD_LAPSE, LAPSE_SPREAD = -0.0065, 0.004  # of temperature, in kelvin for each metre
PAIRS_EACH, MOST_STATIONS = 6, 5000
LAWLESS = ("rain", "humidity", "wind", "speed")  # these follow no law above the highest station
REACH = 20  # how far a rate holds beyond the stations, in multiples of their range of heights
STRONGEST_INVERSION = 10.0  # degrees, beyond what the stations show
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


def fit_profile(network: Network, values: Array, kind: str) -> Profile:
    """One rate of either sign, or two where the stations show an inversion layer."""
    heights = network.places.elevation
    assert heights is not None
    rows = np.arange(0, network.size, -(-network.size // MOST_STATIONS))
    buddies = network.buddies[rows, :PAIRS_EACH]

    def differences(columns: Array) -> Array:
        return (columns[buddies] - columns[rows, None]).reshape(buddies.size, -1)

    changes, climbs = differences(values), differences(heights)
    (rate,), (misfit,), (variance,) = _robust_fits(climbs[None], changes)
    if kind == "temperature":  # a handful of stations can fit any rate by chance
        variance += max(HANDFUL / network.size - 1, 0)
    # Pairs overlap, so each station counts once.
    information = np.sum(climbs**2) / buddies.shape[1] / variance / 2
    if kind == "temperature":
        trust = information / (information + LAPSE_SPREAD**-2)
        rate = trust * rate + (1 - trust) * STANDARD_LAPSE
    else:
        rate = rate * (1 - 1 / np.maximum(information * rate**2, 1)) * (network.size > 3)
    profile = Profile(0.0, np.vstack([rate, rate]))
    if (knots := _knots(heights)).size:
        layers = np.stack([differences(_layers(heights, knot)) for knot in knots])
        rates, misfits, _ = _robust_fits(layers, changes)
        if misfits[best := misfits.argmin()] < LAYER_GAIN * misfit:
            profile = Profile(knots[best], rates[best])
    return _bounded(profile, heights, kind)


def _bounded(profile: Profile, heights: Array, kind: str) -> Profile:
    """A rate that was found over a few metres, or in a cold pool, does not reach the summits."""
    reach = np.full(2, 0.0 if kind in LAWLESS else REACH * np.ptp(heights))  # downwards, upwards
    if kind == "temperature":
        reach = np.minimum(reach, STRONGEST_INVERSION / np.maximum(profile.rates[:, 0], 1e-12))
        profile = profile._replace(beyond=STANDARD_LAPSE)
    return profile._replace(lowest=heights.min() - reach[0], highest=heights.max() + reach[1])


def _layers(heights: Array, knot: float) -> Array:
    return np.column_stack([np.minimum(heights - knot, 0), np.maximum(heights - knot, 0)])


def _knots(heights: Array) -> Array:
    """Heights that leave enough stations, and a fifth of the range, in each layer."""
    knots = heights.min() + np.ptp(heights) * np.linspace(0.2, 0.8, 7)
    below = np.sum(heights < knots[:, None], axis=1)
    return knots[np.minimum(below, len(heights) - below) >= FEWEST_IN_A_LAYER]


def _robust_fits(A: Array, B: Array) -> tuple[np.ndarray, Array, Array]:
    """Huber's regressions of B on a stack of A: rates, mean absolute misfits, robust variances."""
    weights, middle = np.ones(A.shape[:2]), len(B) // 2
    transposed, ridge = A.transpose(0, 2, 1).copy(), 1e-9 * np.eye(A.shape[2])
    for _ in range(8):
        weighted = transposed * weights[:, None]
        rates = np.linalg.solve(weighted @ A + ridge, weighted @ B)
        sizes = np.abs(B - A @ rates).sum(axis=2) + 1e-100
        spreads = 1.48 * np.partition(sizes, middle)[:, middle]
        weights = np.minimum(1.5 * spreads[:, None] / sizes, 1)
    return rates, sizes.mean(axis=1), spreads**2
