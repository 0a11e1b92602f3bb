"""Which nodes each box's spline passes through."""

import numpy as np

from nnkit.numerics.field.hierarchy import Hierarchy
from nnkit.numerics.local.members import by_priority
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.types import Array, Indices

THIN = 1e-3  # the ratio of a patch's least variance to its greatest, over that of all the nodes
THINNING, DISTANT = 4, 0.25


def spline_members(nodes: Hierarchy, supports: Array, middles: Array, size: int) -> Indices:
    """For each support, `size` rows from coarse to fine: those inside it, and some of every scale.

    Rows that all lie along one track say nothing of the slope across it. Then a share of them
    comes from ever sparser subsets of the nodes, until they reach another.
    """
    distances, nearest = NeighborIndex(nodes.points).query_boxes(*supports.swapaxes(0, 1), size)
    inside, around = distances == 0, nodes.around(middles, size).rows
    members = by_priority(nearest, inside, around)
    least, distant = THIN * _roundness(nodes.points[None, :size]), int(DISTANT * size)
    thin, sparse = np.arange(len(members)), nodes
    while sparse.size > distant * THINNING:
        if not (thin := thin[_roundness(nodes.points.take(members[thin], axis=0)) < least]).size:
            break
        sparse = sparse.first(sparse.size // THINNING)
        wanted = np.hstack([sparse.around(middles[thin], distant).rows, around[thin]])
        members[thin] = by_priority(nearest[thin], inside[thin], wanted)
    return np.sort(members)


def _roundness(clouds: Array) -> Array:
    offsets = clouds - np.einsum("ijk->ik", clouds)[:, None] / clouds.shape[1]
    variances = np.linalg.eigvalsh(offsets.swapaxes(1, 2) @ offsets)
    return variances[:, 0] / variances[:, -1] + 1e-12
