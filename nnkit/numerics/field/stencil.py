"""The samples that targets draw on: each target's own, or those of the cells that it lies in."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nnkit.numerics.field.conditionals import Blended, Conditionals, table
from nnkit.numerics.field.hierarchy import Hierarchy, Neighbours, as_matrix
from nnkit.numerics.field.layout import TARGET_NEIGHBOURS, Layout
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.types import Array, Indices
from nnkit_ext.cells import Cells

FADES_FROM = 0.6  # of the farthest neighbour's score
FADING_ROUGHNESS = 0.01  # of the variogram: more would cost a smooth field its precision
CELL_DIMS = 4  # in more, a target would lie in too many cells
MARGIN, GUARD, MOST_INSIDE, CELL_NEIGHBOURS, CELL_KNOTS, SOFT = 0.2, 0.5, 16, 32, 5, 0.5


class Covariance(NamedTuple):
    """What a stencil kriges with."""

    spectrum: Spectrum
    #: A `table` of the stretched support.
    samples: Array
    #: At the stencil's centres, or one row.
    amplitudes: Array | Blended
    #: At its centres: the variance that counts as one.
    units: Array


def stencil_at(layout: Layout, places: Array) -> "Stencil":
    """The quickest kind for the layout. No estimate depends on the other places."""
    return (CellStencil if layout.dims <= CELL_DIMS else Stencil)(layout, places)


class Stencil:
    """Each target has its own neighbours, which fade out before they give way to others.

    With `beyond`, it draws only on the samples that are farther than that, and no inducing point.
    """

    def __init__(self, layout: Layout, places: Array, beyond: Array | None = None) -> None:
        self.layout, self.places, self._beyond = layout, np.ascontiguousarray(places), beyond

    @property
    def centres(self) -> Array:
        """The places that have neighbours of their own."""
        return self.places

    @cached_property
    def from_knots(self) -> csr_array:
        """To the centres."""
        return self.layout.blend_knots(self.centres)

    @cached_property
    def nearest(self) -> tuple[Indices, Array]:
        """The sample nearest to each target, and the squared distance to it."""
        rows, squares = self.layout.hierarchy.nearest(self._points, 1, self._beyond)
        return rows[:, 0], squares[:, 0]

    def local(self, values: Array) -> Array:
        """The knots' columns of values, blended for the targets, as (columns, targets)."""
        return (self.from_knots @ values).T

    def shepard(self, values: Array) -> Array:
        """An inverse-distance mean of the samples' columns (Shepard, 1968), exact at them."""
        return self._shepard @ values

    def kriged(self, covariance: Covariance, values: Array) -> Array:
        """(columns + 1, targets): the support's columns of values, and then the variance."""
        rows, shares = self._support.inner()
        fading = (np.maximum(shares - FADES_FROM, 0) / (1.000001 - shares)) ** 2
        weights, variances = self._terms(covariance, rows).weights(fading, FADING_ROUGHNESS)
        means = as_matrix(weights, rows, len(values)) @ values
        return np.vstack([means.T, variances / covariance.units])

    def _terms(self, covariance: Covariance, rows: Indices) -> Conditionals:
        spectrum, samples, amplitudes, _ = covariance
        centres = table(spectrum.stretch(self.centres))
        return Conditionals(samples, centres, rows, amplitudes, spectrum.dims)

    @property
    def _points(self) -> Array:
        return self.places[:, : self.layout.dims]

    @cached_property
    def _samples(self) -> Neighbours:
        return self._search(self.layout.hierarchy)

    @cached_property
    def _support(self) -> Neighbours:
        layout = self.layout
        alone = self._beyond is not None or layout.support.size == layout.size
        return self._samples if alone else self._search(layout.support)

    def _search(self, among: Hierarchy) -> Neighbours:
        return among.around(self._points, min(TARGET_NEIGHBOURS, among.size) + 1, self._beyond)

    @cached_property
    def _shepard(self) -> csr_array:
        rows, shares = self._samples.inner()
        squares = self._samples.scores[:, :-1] * self.layout.hierarchy.gaps[rows] + 1e-40
        # By the distance's fourth power: its square would reach too far on a map.
        weights = ((1.000001 - shares) * squares.min(axis=1, keepdims=True) / squares) ** 2
        return as_matrix(weights / weights.sum(axis=1, keepdims=True), rows, self.layout.size)


class CellStencil(Stencil):
    """The targets in a cell share its neighbours, and so one factorisation.

    Cells overlap, and each has a say that falls smoothly to nothing, so a map has no seams.
    """

    def __init__(self, layout: Layout, places: Array) -> None:
        super().__init__(layout, places)
        self._cells = Cells(layout.support.tree[0], self.places, MARGIN, GUARD, MOST_INSIDE)

    @cached_property
    def centres(self) -> Array:
        """Their covariates are zero, which no result depends on."""
        middles = (self._cells.low + self._cells.high) / 2
        return np.pad(middles, [(0, 0), (0, self.places.shape[1] - self.layout.dims)])

    def local(self, values: Array) -> Array:
        knots, sides = self.layout.knots, self._cells.high - self._cells.low
        found = knots.around_boxes(self._cells.low, self._cells.high, CELL_KNOTS + 1)
        return self._averaged(knots, found, values, SOFT * sides.max(axis=1) ** 2)

    def shepard(self, values: Array) -> Array:
        floors = np.full(len(self.centres), 1e-40)
        return self._averaged(self.layout.hierarchy, self._samples, values, floors).T

    def kriged(self, covariance: Covariance, values: Array) -> Array:
        terms = self._terms(covariance, self._support.rows[:, :-1])
        out = np.zeros((values.shape[1] + 1, len(self.places)))
        terms.spread(self._cells, covariance.spectrum.transform, values, 1 / covariance.units, out)
        return out

    def _search(self, among: Hierarchy) -> Neighbours:
        count = min(CELL_NEIGHBOURS, among.size) + 1
        return among.around_boxes(self._cells.low, self._cells.high, count)

    def _averaged(self, among: Hierarchy, found: Neighbours, values: Array, floors: Array) -> Array:
        (rows, shares), out = found.inner(), np.zeros((values.shape[1], len(self.places)))
        says = (1.000001 - shares) ** 2 * (rows >= 0)
        self._cells.average(among.points, np.ascontiguousarray(values), rows, says, floors, out)
        return out
