"""Judges each report by how far cross-validation misses it: a spatial consistency test.

Spreads are 1.48 median absolute deviations, which is the standard deviation of normal errors.
"""

from collections.abc import Callable

import numpy as np

from nnkit.gridding.analysis.lapse import fit_profile
from nnkit.gridding.analysis.neighbours import StationNetwork
from nnkit.gridding.analysis.surface import Surface
from nnkit.gridding.analysis.uncertainty import ErrorModel
from nnkit.gridding.kinds import HeightLaw
from nnkit.gridding.space import Places
from nnkit.numerics.types import Array

FEWEST = 10  # with fewer reports, nothing can be told from them
UNUSUAL, ODD, SUSPECT, GROSS = 2.5, 4.0, 6.0, 9.0  # in local standard deviations
SCREENINGS = 4
INFLUENTIAL = 0.1  # share of all squared residuals
PEERS = 6
SUMMIT = 300.0  # metres above or below every peer
CLOUDBURST = 100.0  # times the next wettest report


def residual_sizes(surface: Surface) -> Array:
    """The size of each residual, in the same proportion to its standard deviation."""
    scaled = surface.residuals / (surface.relative_errors + 1e-100)
    return np.sqrt(np.mean(scaled**2, axis=1)) + 1e-100


def outlier_scores(surface: Surface) -> Array:
    """Each residual in local standard deviations, or 0 for a report with an explanation.

    An error is missed by far more than the stations around it are, and stands well outside their
    values. A real extreme has the support of its neighbours, or a height that explains it.
    """
    network, sizes = surface.network, residual_sizes(surface)
    if network.size < FEWEST or _saturated(surface.values):
        return np.zeros(network.size)
    spread = 1.48 * np.maximum(np.median(sizes[network.neighbours], axis=1), np.median(sizes))
    odd = (sizes > ODD * spread) & _worst_around(network, sizes)
    if odd.any():
        odd &= _unsupported(surface)
    return np.where(odd, sizes / spread, 0)


def screen(
    fit: Callable[[np.ndarray], Surface], places: Places, values: Array, plausible: np.ndarray
) -> tuple[Surface, Array, np.ndarray]:
    """A surface that no gross error has spoilt, each report's weight, and which reports it used.

    A large error inflates every residual, and so hides itself. An odd report with such influence
    is therefore tried against a surface that `fit` makes without it.
    """
    used = plausible.copy()
    surface = fit(used)
    for _ in range(SCREENINGS):
        squares, suspected = residual_sizes(surface) ** 2, np.zeros(len(values), bool)
        suspected[used] = outlier_scores(surface) > 0
        if squares[suspected[used]].sum() <= INFLUENTIAL * squares.sum():
            break
        trial, there = fit(used & ~suspected), places.take(np.flatnonzero(suspected))
        errors = ErrorModel(trial.network, trial.residuals)(trial.network.around(there))
        confirmed = (np.abs(values[suspected] - trial.predict(there)) > GROSS * errors).any(axis=1)
        if not confirmed.any():
            break
        used[np.flatnonzero(suspected)[confirmed]] = False
        surface = trial if confirmed.all() else fit(used)
    weights = np.zeros(len(values))
    weights[used] = np.clip((GROSS - outlier_scores(surface)) / (GROSS - SUSPECT), 0, 1)
    return surface, weights, used


def excess(surface: Surface, weights: Array) -> Array:
    """The part of each value that is the station's own affair, and should not spread.

    That is whatever its residual has beyond UNUSUAL, and the distrusted share of the rest.
    """
    network, sizes = surface.network, residual_sizes(surface)
    if network.size < FEWEST:
        return np.zeros(surface.values.shape)
    limit = UNUSUAL * np.sqrt(np.pi / 2) * network.local_mean(sizes)
    kept = np.where(_worst_around(network, sizes), np.minimum(limit / sizes, 1), 1)
    return (1 - weights * kept)[:, None] * surface.residuals


def shower_weights(values: Array) -> Array:
    """Showers defy their neighbours, so only an amount out of all proportion is an error."""
    wet = np.sort(values[values > 0])
    limit = CLOUDBURST * wet[-2] if len(wet) >= FEWEST else np.inf
    return (values[:, 0] <= limit).astype(float)


def within_weather(
    network: StationNetwork, values: Array, margin: float, law: HeightLaw
) -> np.ndarray:
    """Whether each report is within `margin`, and their own spread, of its neighbours' median.

    This needs no model, so it works among a handful of stations, and where errors are so many that
    they hide one another, as when some stations report in Fahrenheit.
    """

    def near_neighbours(values: Array) -> np.ndarray:
        around = values[network.neighbours, 0]
        middle = np.median(around, axis=1)
        spread = 1.48 * np.median(np.abs(around - middle[:, None]), axis=1)
        return np.abs(values[:, 0] - middle) <= margin + SUSPECT * spread

    heights = network.places.elevation
    if network.size < 4 or np.ptp(values) <= margin:
        return np.ones(network.size, bool)
    plausible = near_neighbours(values)
    if heights is None or plausible.all():
        return plausible
    return plausible | near_neighbours(values - fit_profile(network, values, law)(heights))


def _saturated(values: Array) -> bool:
    """Whether most reports sit at an end of their scale, as in fog, and several do not."""
    ties = max(np.all(values == end, axis=1).sum() for end in (values.min(), values.max()))
    return len(values) / 2 < ties < len(values) - 1


def _worst_around(network: StationNetwork, sizes: Array) -> np.ndarray:
    """An error also spoils its neighbours' residuals, but by less than its own."""
    return sizes >= sizes[network.neighbours[:, :PEERS]].max(axis=1)


def _unsupported(surface: Surface) -> np.ndarray:
    peers, values = surface.network.neighbours[:, :PEERS], surface.values
    heights = surface.network.places.elevation
    levelled = values - surface.uplift(surface.network.places)
    # The margin has a floor, or the smoothest fields would have errors in the sixth digit.
    least = np.maximum(_bulk_range(levelled) / 10, _bulk_range(values) / 100)
    least += 1e-6 * np.abs(values).max()
    if np.all(values % 1 == 0):  # whole numbers differ by 1 in rounding
        least = np.maximum(least, 1)
    if heights is not None:
        # Nothing nearby tells what the air is like at a summit, so it gets the field's range.
        summits = np.abs(heights[:, None] - heights[peers]).min(axis=1) > SUMMIT
        reach = np.abs(heights - np.median(heights[peers], axis=1))[:, None]
        least = least + np.where(summits[:, None], 10 * least + 0.015 * reach, 0)
    odd = _outside(values, values[peers], least) & _outside(levelled, levelled[peers], least)
    return odd.any(axis=1)


def _bulk_range(values: Array) -> Array:
    return np.subtract(*np.percentile(values, [90, 10], axis=0))


def _outside(values: Array, around: Array, least: Array) -> np.ndarray:
    """Whether each value is beyond its peers by more than they differ, one odd peer aside."""
    ranked = np.sort(around, axis=1)
    low, high = ranked[:, 1], ranked[:, -2]
    return np.maximum(values - high, low - values) > np.maximum(high - low, least)
