"""A first fit to smooth signals far above the noise, which the ridge fit resolves poorly."""

import numpy as np

from nnkit.numerics.field.anchors import MAP_DIMS
from nnkit.numerics.field.observations import DraftRest, GuideSamples
from nnkit.numerics.multilevel.interpolation import coarse_level
from nnkit.numerics.multilevel.network import GaussianLevel, values_at
from nnkit.numerics.multilevel.nodes import NodeSet
from nnkit.numerics.spatial.ordering import spatial_order
from nnkit.numerics.types import Array

SMOOTH_ORDER = 2.0  # an error that falls like spacing^order marks such a signal
GAIN = 0.7  # a level must cut the generalised cross-validation score to this share
DRAFT_GAIN = 0.97  # a draft goes on for longer, since what it misses stays unpooled
DRAFT_FROM = 8000  # cells: fewer are not worth pooling further
SAMPLES_PER_UNIT = 32  # with fewer, no cell would be narrower than the draft's detail


def pooled_about_draft(samples: GuideSamples, nodes: NodeSet | None = None) -> GuideSamples:
    """The samples pooled, about a draft if slopes alone would keep many apart.

    With their `nodes`, they are in spatial order already.
    """
    if samples.steps is not None:
        return samples
    if nodes is None:
        samples = samples.take(spatial_order(samples.points))
        nodes = NodeSet(samples.points)
    kept = samples.pooled(in_order=True)
    if len(kept.points) <= DRAFT_FROM or nodes.dims > MAP_DIMS:
        return kept
    weights = np.ones(nodes.size) if samples.weights is None else samples.weights
    sizes = [size for size in nodes.level_sizes() if size * SAMPLES_PER_UNIT <= nodes.size]
    drafts = [
        _wide_levels(nodes, y - y.mean(), weights, sizes, DRAFT_GAIN) for y in samples.values.T
    ]
    finest = max(len(levels[-1].widths) for levels, _, _ in drafts)
    draft = DraftRest(np.column_stack([rest for _, rest, _ in drafts]), nodes.gap(finest))
    return min(kept, samples.pooled(True, draft), key=lambda cells: len(cells.points))


def prefit(
    nodes: NodeSet, y: Array, weights: Array, sizes: list[int]
) -> tuple[list[GaussianLevel], Array]:
    """Wide levels and what they leave of y. There are none unless the signal proves smooth."""
    levels, residual, scores = _wide_levels(nodes, y, weights, sizes, GAIN)
    orders = nodes.dimension / 4 * np.log2(np.divide(scores[:-2], scores[2:]))
    return (levels, residual) if orders.max(initial=0) > SMOOTH_ORDER else ([], y)


def _wide_levels(
    nodes: NodeSet, y: Array, weights: Array, sizes: list[int], gain: float
) -> tuple[list[GaussianLevel], Array, list[float]]:
    """Units through the means of ever smaller cells, what they leave of y, and each level's score.

    Generalised cross-validation (Craven and Wahba, 1979) decides how many.
    """
    levels, residual, scores = [], y, [np.inf]
    tolerance = np.array([1e-9 * np.abs(y).max() + 1e-300])
    for size in (size for size in sizes if 3 * size <= nodes.size):
        cells, means, _ = nodes.binned(residual, weights, size)
        level = coarse_level(cells, means[:, None], tolerance, nodes.dimension, smooth=True)
        left = residual - values_at(nodes.points, [level], 100 * tolerance)[:, 0]
        score = np.mean(weights * left**2) / (1 - size / nodes.size) ** 2 + 1e-300
        if score > gain * scores[-1] and size > nodes.least_size_for_roughness:
            break
        levels.append(level)
        scores.append(score)
        residual = left
    return levels, residual, scores[1:]
