"""Whether a model that measures distances should rescale its inputs."""

from typing import Literal

import numpy as np

from nnkit.numerics.neighbors import NeighborIndex
from nnkit.numerics.types import Array

Scaling = Literal["auto", "none", "standard"]
SCALING_DOC = (
    "Whether to divide each input by its spread. 'auto' does so only where the spreads differ "
    "widely and neighbours then predict better; use 'none' for map coordinates."
)
SIMILAR_SPREADS = 3.0
TRIAL_ROWS = 2000


def axis_scales(X: Array, Y: Array, scaling: Scaling) -> Array:
    """What to divide each column of X by: all ones, or its standard deviations."""
    ones = np.ones(X.shape[1])
    if scaling == "none":
        return ones
    spread = np.array([column.std() if np.ptp(column) else 0.0 for column in X.T])
    varying = spread[spread > 0]
    scales = np.where(spread > 0, spread, 1.0)
    if scaling == "standard":
        return scales
    if len(varying) < 2 or varying.max() < SIMILAR_SPREADS * varying.min() or len(X) < 4:
        return ones
    # Sorted rows make the trial independent of their order.
    rows = np.lexsort((*Y.T, *X.T))[:: -(-len(X) // TRIAL_ROWS)]
    X, Y = X[rows], Y[rows]
    return scales if _neighbour_error(X / scales, Y) < _neighbour_error(X, Y) else ones


def _neighbour_error(X: Array, Y: Array) -> float:
    """The squared difference between each sample and the mean of its nearest others."""
    _, nearest = NeighborIndex(X).query(X, k=min(4, len(X) - 1))
    errors = ((Y[nearest[:, 1:]].mean(axis=1) - Y) ** 2).mean(axis=0)
    return float((errors / np.maximum(Y.var(axis=0), np.finfo(float).tiny)).sum())
