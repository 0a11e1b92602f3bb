"""Points in the gaps between samples, at which the field is solved for together with them.

A target deep in a gap has a longer shore than its few neighbours can stand for. Inducing points
gather that shore, at every scale, and the target draws on them.
"""

import numpy as np

from nnkit.numerics.field.hierarchy import Hierarchy
from nnkit.numerics.types import Array

COARSE = 16  # one sample in so many looks for gaps: a neighbourhood spans any smaller one
PAIRS = 6  # the earlier samples that each looks towards and away from
MOST_DIMS = 3  # in more, nearly all of the space is gap, and they gain nothing
EMPTY = 0.5  # of its own gap: a place so far from every sample lies in a gap


def inducing_points(places: Array, hierarchy: Hierarchy) -> tuple[Array, Array]:
    """Their places and their gaps.

    Candidates lie halfway between coarse samples, which finds the gaps between tracks, and as far
    beyond them, which finds open shores. Those that are farther from the samples than from one
    another add nothing.
    """
    dims, rows = hierarchy.points.shape[1], np.arange(PAIRS, hierarchy.size // COARSE)
    if dims > MOST_DIMS:
        return places[:0], np.empty(0)
    own = places[rows, None]
    steps = places[hierarchy.earlier(rows, PAIRS).rows] - own
    candidates = np.concatenate([own + steps / 2, own - steps], axis=1).reshape(-1, own.shape[2])
    clear = np.sqrt(hierarchy.nearest(candidates[:, :dims], 1).scores[:, 0])
    empty = clear > EMPTY * hierarchy.gaps[rows].repeat(2 * PAIRS)
    if not empty.any():
        return places[:0], clear[:0]
    thinned, order = Hierarchy.of(np.ascontiguousarray(candidates[empty, :dims]))
    candidates, clear = candidates[empty][order], clear[empty][order]
    kept = thinned.gaps > EMPTY * clear
    gaps = np.minimum(thinned.gaps, clear).clip(max=hierarchy.gaps[1])
    return candidates[kept], gaps[kept]
