"""Linear interpolation on Delaunay's triangles, in the plane."""

import numpy as np

from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array
from nnkit_ext.triangles import Triangles, insertion_keys

MARGIN = 1e-14  # of the largest squared coordinate: Qhull may settle a closer call either way
FLAT = 1e-12  # of the nodes' box: SciPy may skip a smaller triangle
SIZES, MOST_NODES = (1e-50, 1e50), 1 << 27  # within which nothing overflows
LEAST_QUERIES, MOST_VALUES = 2500, 1 << 20  # in a block


def on_triangles(points: Array, values: Array, X: Array, fill: Array) -> Array | None:
    """(queries, outputs), with `fill` outside the hull; or None if the triangles are ambiguous.

    They are where nodes repeat, four lie on an empty circle, or three on an edge of the hull.
    """
    columns = points.T.copy()
    low, high = columns.min(axis=1), columns.max(axis=1)
    sides, largest = high - low, max(-low.min(), high.max())
    if not (3 <= len(points) <= MOST_NODES and SIZES[0] < sides.min() and largest < SIZES[1]):
        return None
    order = insertion_keys(np.ascontiguousarray(points), low[0], low[1], 1 / sides.max()).argsort()
    triangles = Triangles(points.take(order, axis=0), low, high)
    margin = MARGIN * largest**2
    if not triangles.build(margin, margin + FLAT * sides.prod()):
        return None
    values, X = values.take(order, axis=0), np.ascontiguousarray(X)
    out = np.empty((len(X), values.shape[1]))
    block = min(max(len(X) // 8, LEAST_QUERIES), MOST_VALUES // len(fill) + 1)

    def interpolate(start: int, stop: int) -> bool:
        return triangles.interpolate(values, X[start:stop], fill, out[start:stop])

    return out if all(map_blocks(interpolate, len(X), block)) else None
