"""Which nodes each box's spline passes through."""

import numpy as np

from nnkit.numerics.field.hierarchy import Hierarchy
from nnkit.numerics.local.boxes import OverlappingBoxes, RowRuns
from nnkit.numerics.local.members import by_priority
from nnkit.numerics.types import Array, Indices

THIN = 1e-3  # the ratio of a patch's least variance to its greatest, over that of all the nodes
THINNING, DISTANT = 4, 0.25  # each subset's share of the one before, inverted, and of a patch


def spline_members(
    nodes: Hierarchy, boxes: OverlappingBoxes, leaves: list[RowRuns], size: int
) -> Indices:
    """For each patch, `size` rows from coarse to fine: those in its box, and some of every scale.

    Rows that all lie along one track say nothing of the slope across it. Then a share of them
    comes from ever sparser subsets of the nodes, until they reach another.
    """
    held, middles = _held(boxes, leaves, size)
    inside, around = held >= 0, nodes.around(middles, size).rows
    held = np.where(inside, held, around[:, :1])
    members = by_priority(held, inside, around)
    least, distant = THIN * _roundness(nodes.points[None, :size]), int(DISTANT * size)
    thin, sparse = np.arange(len(members)), nodes
    while sparse.size > distant * THINNING:
        if not (thin := thin[_roundness(nodes.points.take(members[thin], axis=0)) < least]).size:
            break
        sparse = sparse.first(sparse.size // THINNING)
        wanted = np.hstack([sparse.around(middles[thin], distant).rows, around[thin]])
        members[thin] = by_priority(held[thin], inside[thin], wanted)
    return np.sort(members)


def _held(boxes: OverlappingBoxes, leaves: list[RowRuns], size: int) -> tuple[Indices, Array]:
    """For each patch, the rows in its box, padded with -1, and the middle of the box."""
    count, places = np.count_nonzero(boxes.links < 0), np.arange(size)
    held, middles = np.empty((count, size), np.intp), np.empty((count, boxes.cells.shape[2]))
    for nodes, starts, counts, rows in (runs for runs in leaves if runs.nodes.size):
        patches, found = ~boxes.links[nodes], rows.take(starts[:, None] + places, mode="clip")
        held[patches] = np.where(places < counts[:, None], found, -1)
        middles[patches] = boxes.cells[nodes].sum(axis=1) / 2
    return held, middles


def _roundness(clouds: Array) -> Array:
    offsets = clouds - np.einsum("ijk->ik", clouds)[:, None] / clouds.shape[1]
    variances = np.linalg.eigvalsh(offsets.swapaxes(1, 2) @ offsets)
    return variances[:, 0] / variances[:, -1] + 1e-12
