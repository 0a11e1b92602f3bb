"""Tells a cliff from noise. The likelihood of a smooth kernel takes either for noise."""

import numpy as np

from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.types import Array

SLIGHT = 0.01  # of the worst miss: the most that the median may be
WORST = 0.5  # of the worst miss: the samples that are examined
SPIKE = 0.25  # of its miss: how far a spike stands out, and the share of spikes that shows noise


def only_at_cliffs(points: Array, values: Array, misses: Array) -> bool:
    """Whether a smoothed fit, with these absolute misses of one output, has only rounded off steps.

    Then it misses few samples, and those are level with their neighbours on one side. Noise and
    outliers stand above or below all of theirs.
    """
    if np.median(misses) >= SLIGHT * misses.max():
        return False
    rows = np.flatnonzero(misses > WORST * misses.max())
    count = min(2 * points.shape[1] + 3, len(points))
    around = values[NeighborIndex(points).query(points[rows], count)[1][:, 1:]]
    beyond = np.maximum(values[rows] - around.max(axis=1), around.min(axis=1) - values[rows])
    return bool(np.mean(beyond > SPIKE * misses[rows]) < SPIKE)
