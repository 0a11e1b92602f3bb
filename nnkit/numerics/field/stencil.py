"""The samples that targets draw on: each target's own, or those of the cells that it lies in."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nnkit.numerics.field.conditionals import Blended, Conditionals, Kriged, table
from nnkit.numerics.field.hierarchy import Hierarchy, Neighbours, as_matrix
from nnkit.numerics.field.layout import TARGET_NEIGHBOURS, Layout
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.types import Array, Indices
from nnkit_ext.cells import Cells

FADES_FROM = 0.6  # of the farthest neighbour's score
FADING_ROUGHNESS = 0.01  # of the variogram: more would cost a smooth field its precision
CELL_DIMS = 4  # in more, a target would lie in too many cells
MARGIN = 0.25  # of a cell's half-side, by which it reaches into the next
CELL_KNOTS = 12  # they nearly always include those that each of its targets blends
CROWD = 50_000  # samples: cells are then too small to show on a map, and half the margin is quicker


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
    def nearest(self) -> tuple[Indices, Array]:
        """The sample nearest to each target, and the squared distance to it."""
        rows, squares = self.layout.hierarchy.nearest(self._points, 1, self._beyond)
        return rows[:, 0], squares[:, 0]

    def kriged(self, covariance: Covariance, values: Array) -> Kriged:
        """Columns of values, from the samples alone."""
        out = Kriged.zeros(len(self.places), values.shape[1])
        self._add(covariance, values, np.arange(len(self.centres)), self._samples, out)
        return out

    def estimates(self, covariance: Covariance, values: Array) -> Kriged:
        """Columns of values on the support. The variance is that of the samples alone.

        The inducing points' errors are large and related, so they would hide much of it.
        """
        if not (in_gap := self._in_gap).any():
            return self.kriged(covariance, values)
        out = Kriged.zeros(len(self.places), values.shape[1])
        plain, gaps = np.flatnonzero(~in_gap), np.flatnonzero(in_gap)
        self._add(covariance, values, plain, self._samples.take(plain), out)
        unused = Kriged.zeros(len(self.places), 0)
        self._add(covariance, values, gaps, self._gaps, out._replace(variances=unused.variances))
        near = self._samples.take(gaps)
        self._add(covariance, values[:, :0], gaps, near, out._replace(values=unused.values))
        return out

    @cached_property
    def used(self) -> Indices:
        """The points of the support that have a say in `estimates`."""
        rows = np.union1d(self._samples.rows, self._gaps.rows)
        return rows[rows >= 0]

    @cached_property
    def used_knots(self) -> Indices:
        """Those that have a say in `local`."""
        rows = np.unique(self._knots.rows)
        return rows[rows >= 0]

    @cached_property
    def from_knots(self) -> csr_array:
        """The blend of `local`, at the centres."""
        return self.layout.blend_knots(self.centres)

    @abstractmethod
    def local(self, values: Array) -> Array:
        """The knots' columns of values, blended for the targets, as (targets, columns)."""

    @abstractmethod
    def shepard(self, values: Array) -> Array:
        """An inverse-distance mean of the samples' columns (Shepard, 1968), exact at them."""

    @abstractmethod
    def _around(self, among: Hierarchy, count: int, centres: Indices | slice) -> Neighbours: ...

    @abstractmethod
    def _add(
        self, covariance: Covariance, values: Array, centres: Indices, near: Neighbours, out: Kriged
    ) -> None:
        """Adds what these centres give to the targets."""

    def _search(self, among: Hierarchy, centres: Indices | slice = slice(None)) -> Neighbours:
        """The neighbours of these centres, and one more."""
        return self._around(among, min(TARGET_NEIGHBOURS, among.size) + 1, centres)

    @cached_property
    def _samples(self) -> Neighbours:
        return self._search(self.layout.hierarchy)

    @cached_property
    def _knots(self) -> Neighbours:
        return self._around(self.layout.knots, CELL_KNOTS, slice(None))

    @cached_property
    def _gaps(self) -> Neighbours:
        return self._search(self.layout.support, np.flatnonzero(self._in_gap))

    @cached_property
    def _in_gap(self) -> np.ndarray:
        """Marks the centres that have an inducing point among their neighbours."""
        if not self.layout.inducing.size:
            return np.zeros(len(self.centres), bool)
        nearest = self._around(self.layout.inducing, 1, slice(None)).scores[:, 0]
        return nearest < self._samples.scores[:, -1]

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
        return self.from_knots @ values

    def shepard(self, values: Array) -> Array:
        (rows, says), samples = _says(self._samples), self.layout.hierarchy
        offsets = samples.points[rows] - self._points[:, None]
        squares = np.einsum("ijk,ijk->ji", offsets, offsets) + 1e-40
        weights = says * (squares.min(axis=0) / squares).T ** 2
        weights /= weights.sum(axis=1, keepdims=True)
        return as_matrix(weights, rows, samples.size) @ values[: samples.size]

    def _around(self, among: Hierarchy, count: int, centres: Indices | slice) -> Neighbours:
        beyond = None if self._beyond is None else self._beyond[centres]
        return among.around(self._points[centres], count, beyond)

    def _add(
        self, covariance: Covariance, values: Array, centres: Indices, near: Neighbours, out: Kriged
    ) -> None:
        rows, shares = near.inner()
        fading = (np.maximum(shares - FADES_FROM, 0) / (1.000001 - shares)) ** 2
        terms = self._terms(covariance, centres, rows)
        weights, variances = terms.weights(fading, FADING_ROUGHNESS)
        out.values[centres] = as_matrix(weights, rows, len(values)) @ values
        out.variances[centres] = variances / covariance.units[centres]


class CellStencil(Stencil):
    """The targets in a cell share its neighbours, and so one factorisation.

    Cells overlap, and each has a say that falls smoothly to nothing, so a map has no seams. At most
    half of a cell's neighbours lie within a quarter of its side from it.
    """

    def __init__(self, layout: Layout, places: Array) -> None:
        super().__init__(layout, places)
        tree, margin = layout.support.tree[0], MARGIN / (1 + (layout.size > CROWD))
        self._cells = cells = Cells(tree, self.places, margin, 0.5, TARGET_NEIGHBOURS // 2)
        self.centres = np.zeros((len(cells.low), places.shape[1]))  # nothing rests on covariates
        self.centres[:, : layout.dims] = (cells.low + cells.high) / 2

    def local(self, values: Array) -> Array:
        knots, rows = self.layout.knots, self._knots.rows
        return self._averaged(knots, rows, knots.gaps[rows] * (rows >= 0), values, blend=True)

    def shepard(self, values: Array) -> Array:
        return self._averaged(self.layout.hierarchy, *_says(self._samples), values, blend=False)

    def _around(self, among: Hierarchy, count: int, centres: Indices | slice) -> Neighbours:
        return among.around_boxes(self._cells.low[centres], self._cells.high[centres], count)

    def _add(
        self, covariance: Covariance, values: Array, centres: Indices, near: Neighbours, out: Kriged
    ) -> None:
        terms, scales = (
            self._terms(covariance, centres, near.rows[:, :-1]),
            1 / covariance.units[centres],
        )
        terms.spread(self._cells, centres, covariance.spectrum.transform, values, scales, out)

    def _averaged(
        self, among: Hierarchy, rows: Indices, says: Array, values: Array, blend: bool
    ) -> Array:
        out = np.zeros((len(self.places), values.shape[1]))
        self._cells.average(among.points, np.ascontiguousarray(values), rows, says, blend, out)
        return out


def _says(near: Neighbours) -> tuple[Indices, Array]:
    """The neighbours, and factors that fade each out before another takes its place."""
    rows, shares = near.inner()
    return rows, (1.000001 - shares) ** 2 * (rows >= 0)
