"""Which points lie within the convex hull of others."""

import numpy as np
from scipy.spatial import ConvexHull

from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array
from nnkit_ext.splines import within

SLACK = 1e-13  # of the nodes' extent: a point on a facet counts, however it was rounded
BLOCK_WORK = 1 << 26


def within_hull(points: Array, X: Array) -> np.ndarray:
    """Marks the rows of X, which are finite. Qhull raises if the points span no volume."""
    columns = points.T.copy()
    middle, sides = columns.mean(axis=1), np.ptp(columns, axis=1)
    sides[sides == 0] = 1
    facets = ConvexHull((points - middle) / sides).equations
    facets[:, -1] = SLACK + 2 * (np.spacing(np.abs(middle)) / sides).max() - facets[:, -1]
    facets, X = facets[facets[:, -1].argsort()], np.ascontiguousarray((X - middle) / sides)
    parts = map_blocks(lambda a, b: within(facets, X[a:b]), len(X), BLOCK_WORK // facets.size + 8)
    return np.concatenate([np.empty(0, bool), *parts])
