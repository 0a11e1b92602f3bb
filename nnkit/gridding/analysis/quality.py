"""Judges each report by how far cross-validation misses it."""

import numpy as np

from nnkit.gridding.analysis.neighbours import Network
from nnkit.gridding.analysis.surface import Surface
from nnkit.numerics.types import Array

FEWEST = 10  # with fewer reports, nothing can be told from them
UNUSUAL, SUSPECT, GROSS = 2.5, 6.0, 10.0  # in local standard deviations
PEERS = 6
SUMMIT = 300.0  # metres above or below every peer
CLOUDBURST = 100.0  # times the next wettest report


def surprises(surface: Surface) -> Array:
    """The size of each residual, in the same proportion to its standard deviation."""
    residuals, expected = surface.cross_validation
    return np.sqrt(np.mean((residuals / (expected + 1e-100)) ** 2, axis=1)) + 1e-100


def trust(surface: Surface) -> Array:
    """1 for a sound report, falling to 0 for a gross error.

    An error is missed by far more than the stations around it are, and stands well outside their
    values. A real extreme has the support of its neighbours, or a height that explains it.
    """
    network, sizes = surface.network, surprises(surface)
    if network.size < FEWEST:
        return np.ones(network.size)
    spread = 1.48 * np.maximum(np.median(sizes[network.buddies], axis=1), np.median(sizes))
    doubt = np.clip((sizes / spread - SUSPECT) / (GROSS - SUSPECT), 0, 1)
    if doubt.any():
        doubt *= _worst_around(network, sizes) & _unsupported(surface)
    return 1 - doubt


def excess(surface: Surface, weights: Array) -> Array:
    """The part of each value that is the station's own affair, and should not spread.

    That is whatever its residual has beyond UNUSUAL, and the distrusted share of the rest.
    """
    network, sizes = surface.network, surprises(surface)
    if network.size < FEWEST:
        return np.zeros(surface.values.shape)
    limit = UNUSUAL * np.sqrt(np.pi / 2) * network.local_mean(sizes)
    kept = np.where(_worst_around(network, sizes), np.minimum(limit / sizes, 1), 1)
    return (1 - weights * kept)[:, None] * surface.cross_validation[0]


def rain_trust(values: Array) -> Array:
    """Showers defy their neighbours, so only an amount out of all proportion is an error."""
    wet = np.sort(values[values > 0])
    limit = CLOUDBURST * wet[-2] if len(wet) >= FEWEST else np.inf
    return (values[:, 0] <= limit).astype(float)


def _worst_around(network: Network, sizes: Array) -> np.ndarray:
    """An error also spoils its neighbours' residuals, but by less than its own."""
    return sizes >= sizes[network.buddies[:, :PEERS]].max(axis=1)


def _unsupported(surface: Surface) -> np.ndarray:
    peers, values = surface.network.buddies[:, :PEERS], surface.values
    heights = surface.network.places.elevation
    levelled = values - surface.uplift(surface.network.places)
    # The margin has a floor, or the smoothest fields would have errors in the sixth digit.
    least = np.subtract(*np.percentile(levelled, [90, 10], axis=0)) / 10
    least += 1e-6 * np.abs(values).max()
    if heights is not None:
        # Nothing nearby tells what the air is like at a summit, so it gets the field's range.
        summits = np.abs(heights[:, None] - heights[peers]).min(axis=1) > SUMMIT
        reach = np.abs(heights - np.median(heights[peers], axis=1))[:, None]
        least = least + summits[:, None] * (10 * least + 0.015 * reach)
    odd = _outside(values, values[peers], least) & _outside(levelled, levelled[peers], least)
    return odd.any(axis=1)


def _outside(values: Array, around: Array, least: Array) -> np.ndarray:
    """Whether each value is beyond its peers by more than they differ, one odd peer aside."""
    ranked = np.sort(around, axis=1)
    low, high = ranked[:, 1], ranked[:, -2]
    return np.maximum(values - high, low - values) > np.maximum(high - low, least)
