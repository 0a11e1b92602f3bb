"""Finds patches whose Gaussian would fit a cluster of nodes, and swing in the gaps beside it.

The cluster dominates the likelihood, which therefore favours that Gaussian all the same. This test
needs no values, so it also serves gaps that are too deep to cross-validate.
"""

import numpy as np

from nnkit.numerics.types import Array, Indices

NARROW, EXACT = 0.8, 1e-3  # the most width, in patch radii, and the most smoothing that swing
NEIGHBOR = 8  # a node's spacing is the distance to this neighbour
UNEVEN = 2.0  # the least ratio of the spacings' upper quartile to their lowest decile


def swinging(centers: Array, settings: Array) -> Indices:
    """Which patches chose, as their setting, a narrow and nearly exact Gaussian on uneven nodes."""
    (smoothness, smoothings, _, widths), size = settings.T, centers.shape[2]
    narrow = np.isinf(smoothness) & (widths < 0) & (widths > -NARROW)
    rows = np.flatnonzero(narrow & (smoothings < EXACT) & (size > 2 * NEIGHBOR))
    if not rows.size:
        return rows
    offsets = centers[rows] - centers[rows, :, :1]
    lengths = np.square(offsets).sum(axis=1)
    squares = lengths[:, None] + lengths[:, :, None] - 2 * offsets.transpose(0, 2, 1) @ offsets
    spacings = np.sort(np.partition(squares, NEIGHBOR)[:, :, NEIGHBOR])
    return rows[spacings[:, 3 * size // 4] > UNEVEN**2 * spacings[:, size // 10]]
