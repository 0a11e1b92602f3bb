"""Which points lie within the convex hull of others."""

import numpy as np
from scipy.spatial import ConvexHull

from nnkit.numerics.types import Array, Indices
from nnkit_ext.splines import within

SLACK = 1e-13  # of the nodes' extent: a point on a facet counts, however it was rounded


class Hull:
    """Qhull raises if the points span no volume."""

    def __init__(self, points: Array) -> None:
        columns = points.T.copy()
        middle, sides = columns.mean(axis=1), np.ptp(columns, axis=1)
        sides[sides == 0] = 1
        self._frame = np.array([middle, 1 / sides])
        facets = ConvexHull(((columns - middle[:, None]) * self._frame[1, :, None]).T).equations
        facets[:, -1] = SLACK + 2 * (np.spacing(np.abs(middle)) / sides).max() - facets[:, -1]
        self.facets = facets[facets[:, -1].argsort()]

    def rows_within(self, X: Array) -> Indices:
        """A row with NaN or infinity is outside."""
        return within(self.facets, self._frame, X)
