"""Points in space: merging repeats, scaling axes, ordering, and searching for neighbours.

A model that measures distances usually calls `distinct_sites`, divides by `distance_scales`, and
then searches a `NeighborIndex`. `Neighborhood` is the whole of nearest-neighbour regression.
"""

from nnkit.numerics.spatial.knn import Neighborhood, NeighborWeighting
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.ordering import farthest_points, spatial_order
from nnkit.numerics.spatial.scaling import axis_scales, distance_scales, rescaled
from nnkit.numerics.spatial.sites import (
    Sites,
    distinct_sites,
    merge_close,
    merged_rows,
    pooled,
    resolved_sites,
    typical_spacing,
)
from nnkit.numerics.spatial.sparse import as_csr, directions
from nnkit.numerics.spatial.sphere import longitude_span, wrapped

__all__ = [
    "NeighborIndex",
    "NeighborWeighting",
    "Neighborhood",
    "Sites",
    "as_csr",
    "axis_scales",
    "directions",
    "distance_scales",
    "distinct_sites",
    "farthest_points",
    "longitude_span",
    "merge_close",
    "merged_rows",
    "pooled",
    "rescaled",
    "resolved_sites",
    "spatial_order",
    "typical_spacing",
    "wrapped",
]
