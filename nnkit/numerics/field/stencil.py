"""The samples that targets draw on: each target's own, or those of the cells that it lies in."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nnkit.numerics.field.conditionals import Blended, Conditionals, table
from nnkit.numerics.field.hierarchy import Hierarchy, Neighbours, as_matrix
from nnkit.numerics.field.layout import KNOTS_PER_TARGET, TARGET_NEIGHBOURS, Layout
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.types import Array, Indices
from nnkit_ext.cells import Cells

FADES_FROM = 0.6  # of the farthest neighbour's score
FADING_ROUGHNESS = 0.01  # of the variogram: more would cost a smooth field its precision
CELL_DIMS = 4  # in more, a target would lie in too many cells
MARGIN = 0.2  # of a cell's half-side, by which it reaches into the next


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
    return (CellStencil if layout.dims <= CELL_DIMS else PointStencil)(layout, places)


class Stencil(ABC):
    """Some targets, and the centres whose neighbours they draw on."""

    centres: Array

    def __init__(self, layout: Layout, places: Array, beyond: Array | None = None) -> None:
        self.layout, self.places, self._beyond = layout, np.ascontiguousarray(places), beyond
        self._points = self.places[:, : layout.dims]

    @cached_property
    def from_knots(self) -> csr_array:
        """To the centres."""
        return self.layout.blend_knots(self.centres)

    @cached_property
    def nearest(self) -> tuple[Indices, Array]:
        """The sample nearest to each target, and the squared distance to it."""
        rows, squares = self.layout.hierarchy.nearest(self._points, 1, self._beyond)
        return rows[:, 0], squares[:, 0]

    def kriged(self, covariance: Covariance, values: Array) -> Array:
        """(columns + 1, targets): columns of values from the samples alone, then the variance."""
        everywhere = np.arange(len(self.centres))
        return self._kriged(covariance, values, everywhere, self._samples)

    def estimates(self, covariance: Covariance, values: Array) -> tuple[Array, Array, Array]:
        """From pairs of columns on the support: the first of each, the second, and the variance.

        Inducing points serve only the first. Their errors are large and related, so they would hide
        much of the variance.
        """
        found = self._search(self.layout.support)
        in_gap = found.rows.max(axis=1) >= self.layout.size
        out = self._kriged(covariance, values, *self._among(~in_gap, found))
        if in_gap.any():
            centres, near = self._among(in_gap, found)
            out[:-1:2] += self._kriged(covariance, values, centres, near)[:-1:2]
            near = self._search(self.layout.hierarchy, centres)
            alone = self._kriged(covariance, values, centres, near)
            out[1::2] += alone[1::2]
            out[-1] += alone[-1]
        return out[:-1:2], out[1::2], out[-1]

    @staticmethod
    def _among(chosen: np.ndarray, found: Neighbours) -> tuple[Indices, Neighbours]:
        return np.flatnonzero(chosen), Neighbours(found.rows[chosen], found.scores[chosen])

    @abstractmethod
    def local(self, values: Array) -> Array:
        """The knots' columns of values, blended for the targets, as (columns, targets)."""

    @abstractmethod
    def shepard(self, values: Array) -> Array:
        """An inverse-distance mean of the samples' columns (Shepard, 1968), exact at them."""

    @abstractmethod
    def _search(self, among: Hierarchy, centres: Indices | slice = slice(None)) -> Neighbours:
        """The neighbours of these centres, and one more."""

    @abstractmethod
    def _kriged(
        self, covariance: Covariance, values: Array, centres: Indices, near: Neighbours
    ) -> Array:
        """What these centres give to the targets, as (columns + 1, targets)."""

    @cached_property
    def _samples(self) -> Neighbours:
        return self._search(self.layout.hierarchy)

    def _terms(self, covariance: Covariance, centres: Indices, rows: Indices) -> Conditionals:
        spectrum, samples, amplitudes, _ = covariance
        own = amplitudes.take(centres) if isinstance(amplitudes, Blended) else amplitudes
        targets = table(spectrum.stretch(self.centres[centres]))
        return Conditionals(samples, targets, rows, own, spectrum.dims)


class PointStencil(Stencil):
    """Each target has its own neighbours, which fade out before they give way to others.

    With `beyond`, it draws only on the samples that are farther than that.
    """

    def __init__(self, layout: Layout, places: Array, beyond: Array | None = None) -> None:
        super().__init__(layout, places, beyond)
        self.centres = self.places

    def local(self, values: Array) -> Array:
        return (self.from_knots @ values).T

    def shepard(self, values: Array) -> Array:
        rows, shares = self._samples.inner()
        squares = self._samples.scores[:, :-1] * self.layout.hierarchy.gaps[rows] + 1e-40
        weights = ((1.000001 - shares) * squares.min(axis=1, keepdims=True) / squares) ** 2
        return as_matrix(weights / weights.sum(axis=1, keepdims=True), rows, len(values)) @ values

    def _search(self, among: Hierarchy, centres: Indices | slice = slice(None)) -> Neighbours:
        beyond = None if self._beyond is None else self._beyond[centres]
        return among.around(self._points[centres], min(TARGET_NEIGHBOURS, among.size) + 1, beyond)

    def _kriged(
        self, covariance: Covariance, values: Array, centres: Indices, near: Neighbours
    ) -> Array:
        (rows, shares), out = near.inner(), np.zeros((values.shape[1] + 1, len(self.places)))
        fading = (np.maximum(shares - FADES_FROM, 0) / (1.000001 - shares)) ** 2
        terms = self._terms(covariance, centres, rows)
        weights, variances = terms.weights(fading, FADING_ROUGHNESS)
        out[:-1, centres] = (as_matrix(weights, rows, len(values)) @ values).T
        out[-1, centres] = variances / covariance.units[centres]
        return out


class CellStencil(Stencil):
    """The targets in a cell share its neighbours, and so one factorisation.

    Cells overlap, and each has a say that falls smoothly to nothing, so a map has no seams. At most
    half of a cell's neighbours lie within a quarter of its side from it.
    """

    def __init__(self, layout: Layout, places: Array) -> None:
        super().__init__(layout, places)
        tree = layout.support.tree[0]
        self._cells = cells = Cells(tree, self.places, MARGIN, 0.5, TARGET_NEIGHBOURS // 2)
        self.centres = np.zeros((len(cells.low), places.shape[1]))  # nothing rests on covariates
        self.centres[:, : layout.dims] = (cells.low + cells.high) / 2

    def local(self, values: Array) -> Array:
        knots, sides = self.layout.knots, self._cells.high - self._cells.low
        near = knots.around_boxes(self._cells.low, self._cells.high, KNOTS_PER_TARGET + 2)
        return self._averaged(knots, near, values, sides.max(axis=1) ** 2 / 2)

    def shepard(self, values: Array) -> Array:
        floors = np.full(len(self.centres), 1e-40)
        return self._averaged(self.layout.hierarchy, self._samples, values, floors).T

    def _search(self, among: Hierarchy, centres: Indices | slice = slice(None)) -> Neighbours:
        low, high = self._cells.low[centres], self._cells.high[centres]
        return among.around_boxes(low, high, min(TARGET_NEIGHBOURS, among.size) + 1)

    def _kriged(
        self, covariance: Covariance, values: Array, centres: Indices, near: Neighbours
    ) -> Array:
        terms, scales = (
            self._terms(covariance, centres, near.rows[:, :-1]),
            1 / covariance.units[centres],
        )
        out = np.zeros((values.shape[1] + 1, len(self.places)))
        terms.spread(self._cells, centres, covariance.spectrum.transform, values, scales, out)
        return out

    def _averaged(self, among: Hierarchy, near: Neighbours, values: Array, floors: Array) -> Array:
        (rows, shares), out = near.inner(), np.zeros((values.shape[1], len(self.places)))
        says = (1.000001 - shares) ** 2 * (rows >= 0)
        self._cells.average(among.points, np.ascontiguousarray(values), rows, says, floors, out)
        return out
