"""What physics allows of each kind of variable."""

import numpy as np

from nnkit.gridding.analysis.neighbours import NEAREST, Network, Surroundings
from nnkit.numerics.types import Array

DRY, WET = 0.1, 0.4  # shares of wet gauges nearby, between which rain fades in
PILE = 0.05  # the share of equal reports that marks a bound


def constrain(
    kind: str, estimates: Array, reports: Array, network: Network, points: Surroundings
) -> Array:
    if kind == "rain":
        return _rain(estimates, reports, network, points)
    if kind == "humidity":
        return estimates.clip(0, 1 if reports.max() <= 1.1 else 100)
    if kind == "generic":
        return estimates.clip(*_evident_bounds(reports))
    return np.maximum(estimates, 0) if kind == "speed" else estimates


def _evident_bounds(reports: Array) -> tuple[float, float]:
    """Reports that pile up at 0 with none below, like cloud cover, stop there. So at 100."""
    if reports.min() < 0:
        return -np.inf, np.inf
    enough = max(PILE * reports.size, 3)
    floor = np.count_nonzero(reports == 0) >= enough
    ceiling = reports.max() == 100 and np.count_nonzero(reports == 100) >= enough
    return 0 if floor or ceiling else -np.inf, 100 if ceiling else np.inf


def _rain(estimates: Array, reports: Array, network: Network, points: Surroundings) -> Array:
    """The model where it rains all around; the gauges' own mean beside them and among dry ones.

    That mean is never negative, is exact at a gauge and keeps the area's total, so there is
    nothing to clip where clipping would add water.
    """
    wet = reports > 0
    widespread = wet * wet[network.buddies[:, :NEAREST]].mean(axis=1)
    nearby, wetness, spread = np.hsplit(points.average(np.hstack([reports, wet, widespread])), 3)
    share = spread**2 * (1 - points.closeness[:, None])
    amounts = share * np.maximum(estimates, 0) + (1 - share) * nearby
    return amounts * np.clip((wetness - DRY) / (WET - DRY), 0, 1)
