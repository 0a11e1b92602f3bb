"""Finds patches whose Gaussian would fit a cluster of nodes, and swing in the gaps beside it.

The cluster dominates the likelihood, which therefore favours that Gaussian all the same.
"""

import numpy as np

from nnkit.numerics.types import Array, Indices

NARROW, EXACT = 0.8, 1e-3  # the most width, in patch radii, and the most smoothing that swing
NEIGHBOR = 8  # a node's spacing is the distance to this neighbour
UNEVEN = 2.0  # the least ratio of the spacings' upper quartile to their lowest decile


def swinging(centers: Array, kernels: Array) -> Indices:
    """Which patches have a narrow, nearly exact Gaussian on unevenly spaced nodes."""
    (smoothness, widths, smoothings), size = kernels.T, centers.shape[2]
    rows = np.flatnonzero(np.isinf(smoothness) & (smoothings < EXACT) & (size > 2 * NEIGHBOR))
    rows = rows[widths[rows] < NARROW * np.sqrt(centers[rows].var(axis=2).sum(axis=1))]
    if not rows.size:
        return rows
    offsets = centers[rows] - centers[rows, :, :1]
    lengths = np.square(offsets).sum(axis=1)
    squares = lengths[:, None] + lengths[:, :, None] - 2 * offsets.transpose(0, 2, 1) @ offsets
    spacings = np.sort(np.partition(squares, NEIGHBOR)[:, :, NEIGHBOR])
    return rows[spacings[:, 3 * size // 4] > UNEVEN**2 * spacings[:, size // 10]]
