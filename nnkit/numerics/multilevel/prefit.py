"""A first fit to smooth signals far above the noise, which the ridge fit resolves poorly."""

import numpy as np

from nnkit.numerics.multilevel.interpolation import coarse_level
from nnkit.numerics.multilevel.network import GaussianLevel, GaussianSum, stack, values_at
from nnkit.numerics.multilevel.nodes import NodeSet
from nnkit.numerics.types import Array

SMOOTH_ORDER = 2.0  # an error that falls like spacing^order marks such a signal
GAIN = 0.7  # a level must cut the generalised cross-validation score to this share


def smooth_draft(nodes: NodeSet, Y: Array, weights: Array) -> GaussianSum | None:
    """The `prefit` of every output as one network, unless none has one."""
    levels = [
        level.spread_over([output], Y.shape[1])
        for output, y in enumerate(Y.T)
        for level in prefit(nodes, y, weights, nodes.level_sizes())[0]
    ]
    return GaussianSum(stack(levels), 1e-9 * np.abs(Y).max(axis=0) + 1e-300) if levels else None


def prefit(
    nodes: NodeSet, y: Array, weights: Array, sizes: list[int]
) -> tuple[list[GaussianLevel], Array]:
    """Wide units through the means of ever smaller cells, and what they leave of y.

    There are none unless the signal proves smooth. Generalised cross-validation (Craven and
    Wahba, 1979) decides how many.
    """
    levels, residual, scores = [], y, [np.inf]
    tolerance = np.array([1e-9 * np.abs(y).max() + 1e-300])
    for size in (size for size in sizes if 3 * size <= nodes.size):
        cells, means, _ = nodes.binned(residual, weights, size)
        level = coarse_level(cells, means[:, None], tolerance, nodes.dimension, smooth=True)
        left = residual - values_at(nodes.points, [level], 100 * tolerance)[:, 0]
        score = np.mean(weights * left**2) / (1 - size / nodes.size) ** 2 + 1e-300
        if score > GAIN * scores[-1] and size > nodes.least_size_for_roughness:
            break
        levels.append(level)
        scores.append(score)
        residual = left
    orders = nodes.dimension / 4 * np.log2(np.divide(scores[1:-2], scores[3:]))
    return (levels, residual) if orders.max(initial=0) > SMOOTH_ORDER else ([], y)
