"""Keeps estimates to what their kind of variable allows."""

import numpy as np

from nnkit.gridding.analysis.neighbours import NEAREST, StationNetwork, Surroundings
from nnkit.gridding.kinds import Kind
from nnkit.numerics.types import Array

DRY, WET = 0.1, 0.4  # shares of wet gauges nearby, between which rain fades in


def constrain(
    kind: Kind, estimates: Array, reports: Array, network: StationNetwork, points: Surroundings
) -> Array:
    if kind.traces:
        return _intermittent(estimates, reports, network, points)
    return estimates.clip(*kind.bounds(reports))


def _intermittent(
    estimates: Array, reports: Array, network: StationNetwork, points: Surroundings
) -> Array:
    """The model where it rains all around; the gauges' own mean beside them and among dry ones.

    That mean is never negative, is exact at a gauge and keeps the area's total, so there is
    nothing to clip where clipping would add water.
    """
    wet = reports > 0
    widespread = wet * wet[network.neighbours[:, :NEAREST]].mean(axis=1)
    nearby, wetness, spread = np.hsplit(points.average(np.hstack([reports, wet, widespread])), 3)
    share = spread**2 * (1 - points.closeness[:, None])
    amounts = share * np.maximum(estimates, 0) + (1 - share) * nearby
    return amounts * np.clip((wetness - DRY) / (WET - DRY), 0, 1)
