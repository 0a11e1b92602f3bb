"""Which nodes each box's patch is fitted to."""

import numpy as np

from nnkit.numerics.local.boxes import MAP_DIMS
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.types import Array, Indices

#: Evenly spread offsets from a box's centre, in units of its longest side.
PROBES = (0.5 + np.arange(1, 17)[:, None] * [0.7548777, 0.5698403, 0.4142136]) % 1 * 2 - 1
BLOCK_BOXES = 1 << 14


def choose_members(points: Array, supports: Array, bounds: Array, size: int) -> Indices:
    """For each support, `size` rows: those inside it, some from all around it, and the nearest.

    The nearest alone may all lie on one ship's track, which says nothing of the slope across it.
    """
    index, dims = NeighborIndex(points), points.shape[1]
    members = np.empty((len(supports), size), np.intp)
    for start in range(0, len(supports), BLOCK_BOXES):
        boxes = supports[start : start + BLOCK_BOXES]
        distances, rows = index.query_boxes(boxes[:, 0], boxes[:, 1], size)
        if 1 < dims <= MAP_DIMS:
            rows = by_priority(rows, distances == 0, _probed(index, boxes.clip(*bounds)))
        members[start : start + BLOCK_BOXES] = rows
    return members


def _probed(index: NeighborIndex, boxes: Array) -> Indices:
    sides = (boxes[:, 1] - boxes[:, 0]).max(axis=1)
    probes = boxes.mean(axis=1)[:, None] + sides[:, None, None] * PROBES[:, : index.dims]
    return index.query(probes.reshape(-1, index.dims), 1)[1].reshape(len(boxes), -1)


def by_priority(nearest: Indices, inside: np.ndarray, probed: Indices) -> Indices:
    """As many distinct rows as `nearest` has: those inside, then the probed, then the others."""
    # Two numbers are packed in one integer, so that one sort orders by both: first by row, to
    # find repeats, and then by rank.
    size, probes = nearest.shape[1], probed.shape[1]
    own = np.where(inside, 0, 1 + probes + np.arange(size))
    keys = np.hstack([nearest << 16 | own, probed << 16 | np.arange(1, 1 + probes)])
    keys.sort(axis=1)
    rows, ranks = keys >> 16, keys & 0xFFFF
    ranks[:, 1:][rows[:, 1:] == rows[:, :-1]] = 0xFFFF
    return np.sort(ranks << 40 | rows, axis=1)[:, :size] & ((1 << 40) - 1)
