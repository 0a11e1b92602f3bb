"""The samples that targets draw on.

A neighbour fades out before it gives way to another, so that estimates have no seams.
"""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nnkit.numerics.field.hierarchy import Hierarchy, Neighbours, as_matrix
from nnkit.numerics.field.layout import TARGET_NEIGHBOURS, Layout
from nnkit.numerics.types import Array, Indices


class Stencil:
    """With `beyond`, each target draws only on the samples that are farther than that."""

    def __init__(self, layout: Layout, places: Array, beyond: Array | None = None) -> None:
        self.layout, self.places, self._beyond = layout, places, beyond
        self.from_knots = layout.blend_knots(places)
        #: Weights that several fields share.
        self.kept: dict[bytes, Any] = {}

    @cached_property
    def samples(self) -> Neighbours:
        """Each target's neighbours among the samples."""
        return self._search(self.layout.hierarchy)

    @cached_property
    def support(self) -> Neighbours:
        """The same among the samples and the inducing points."""
        support = self.layout.support
        return self.samples if support.size == self.layout.size else self._search(support)

    def _search(self, among: Hierarchy) -> Neighbours:
        count = min(TARGET_NEIGHBOURS, among.size) + 1
        return among.around(self.places[:, : self.layout.dims], count, self._beyond)

    @cached_property
    def _squares(self) -> Array:
        """The squared distance to each neighbouring sample."""
        rows, scores = self.samples.rows[:, :-1], self.samples.scores[:, :-1]
        return scores * self.layout.hierarchy.gaps[rows] + 1e-40

    @cached_property
    def nearest(self) -> tuple[Indices, Array]:
        """The nearest of each target's samples, and the squared distance to it."""
        places = np.arange(len(self.places)), self._squares.argmin(axis=1)
        return self.samples.rows[places], self._squares[places]

    @cached_property
    def shepard(self) -> csr_array:
        """The matrix of an inverse-distance mean (Shepard, 1968), which is exact at the samples."""
        (rows, shares), nearness = self.samples.inner(), self.nearest[1][:, None] / self._squares
        # By the distance's fourth power: its square would reach too far on a map.
        weights = ((1.000001 - shares) * nearness) ** 2
        return as_matrix(weights / weights.sum(axis=1, keepdims=True), rows, self.layout.size)
