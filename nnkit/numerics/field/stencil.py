"""The samples that targets draw on.

A neighbour fades out before it gives way to another, so that estimates have no seams.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nnkit.numerics.field.hierarchy import Neighbours, as_matrix
from nnkit.numerics.field.layout import TARGET_NEIGHBOURS, Layout
from nnkit.numerics.types import Array, Indices

FADES_FROM = 0.6  # of the farthest neighbour's score
#: A target in a wide gap has a long shore to draw on. It gains neighbours up to so many, as its
#: own reach goes from the first to the second multiple of that of the samples around it.
DEEP_NEIGHBOURS, SHALLOW, DEEP = 96, 1.25, 2.0


class Draw(NamedTuple):
    """Some of a stencil's targets; their neighbours, and how far each has faded."""

    targets: Indices | slice
    rows: Indices
    fading: Array


class Stencil:
    """With `beyond`, each target draws only on the samples that are farther than that."""

    def __init__(self, layout: Layout, places: Array, beyond: Array | None = None) -> None:
        self.layout, self.places, self._beyond = layout, places, beyond
        found = self._search(slice(None), TARGET_NEIGHBOURS)
        (self.rows, self._shares), self._edges = found.inner(), found.edges
        self.from_knots = layout.blend_knots(places)

    def _search(self, targets: Indices | slice, count: int) -> Neighbours:
        layout, beyond = self.layout, None if self._beyond is None else self._beyond[targets]
        points = self.places[targets, : layout.dims]
        return layout.hierarchy.around(points, min(count, layout.size) + 1, beyond)

    @cached_property
    def draws(self) -> list[Draw]:
        """One for all the targets, and then a wider one for any that lie deep in gaps."""
        draws = [Draw(slice(None), self.rows, _fading(self._shares))]
        depths = np.log(self._edges / SHALLOW) - self.from_knots @ self.layout.reaches
        # Few samples have no long shores.
        if self.layout.size > DEEP_NEIGHBOURS**2 / 4 and (deep := np.flatnonzero(depths > 0)).size:
            wide, near = self._search(deep, DEEP_NEIGHBOURS), self._edges[deep]
            edges = near * (wide.edges / near) ** np.minimum(
                depths[deep] / np.log(DEEP / SHALLOW), 1
            )
            rows, shares = wide.inner(edges)
            draws.append(Draw(deep, rows, _fading(shares)))
        return draws

    @cached_property
    def _squares(self) -> Array:
        """The squared distance to each neighbour."""
        squares = self._shares * self._edges[:, None] * self.layout.hierarchy.gaps[self.rows]
        return np.where(self.rows < 0, np.inf, squares + 1e-40)

    @cached_property
    def nearest(self) -> tuple[Indices, Array]:
        """The nearest of each target's neighbours, and the squared distance to it."""
        places = np.arange(len(self.rows)), self._squares.argmin(axis=1)
        return self.rows[places], self._squares[places]

    @cached_property
    def shepard(self) -> csr_array:
        """The matrix of an inverse-distance mean (Shepard, 1968), which is exact at the samples."""
        nearness = self.nearest[1][:, None] / self._squares
        # By the cube of the distance: the square would reach too far on a map.
        weights = (1.000001 - self._shares) ** 2 * nearness * np.sqrt(nearness)
        return as_matrix(weights / weights.sum(axis=1, keepdims=True), self.rows, self.layout.size)


def _fading(shares: Array) -> Array:
    return (np.maximum(shares - FADES_FROM, 0) / (1.000001 - shares)) ** 2
