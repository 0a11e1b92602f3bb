"""Bilinear interpolation from a raster to fixed places, with the weights found once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from nnkit.gridding.inputs.rasters.mesh import Between, Mesh
from nnkit.gridding.space import Space
from nnkit.numerics.types import Array, Indices

#: read(bands, rows, columns) gives that window, with NaN where there is no value.
Read = Callable[[slice, slice, slice], Array]
STRIP_ROWS = 256  # read at a time, so that a large file never has to fit in memory
SNAP = 5e-7  # of a cell, so that a place at a cell's centre has that cell alone


class Strip(NamedTuple):
    """A window of the raster, and the places that lie in it."""

    rows: slice
    columns: slice
    places: Indices
    #: (corners, places): the cells around each place, numbered within the window; their weights.
    cells: Indices
    weights: Array

    @property
    def size(self) -> int:
        return (self.rows.stop - self.rows.start) * (self.columns.stop - self.columns.start)


@dataclass(frozen=True)
class Sampler:
    """A place has no value off the raster, or where the cells with half its weight have none."""

    count: int
    strips: list[Strip]

    @classmethod
    def of(cls, mesh: Mesh, x: Array, y: Array, space: Space) -> Self:
        return cls.between(*mesh.around(x, y, space))

    @classmethod
    def between(cls, rows: Between, columns: Between) -> Self:
        inside = np.flatnonzero(np.isfinite(rows.share + columns.share))
        numbers = rows.before[inside] // STRIP_ROWS
        groups = (inside[numbers == number] for number in np.flatnonzero(np.bincount(numbers)))
        return cls(len(rows.share), [_strip(rows, columns, places) for places in groups])

    @property
    def size(self) -> int:
        """The values that are held at once for each band."""
        return self.count + max((strip.size for strip in self.strips), default=0)

    def __call__(self, read: Read, bands: slice) -> Array:
        """(bands, places)."""
        values = np.full((bands.stop - bands.start, self.count), np.nan)
        for strip in self.strips:
            window = read(bands, strip.rows, strip.columns).reshape(len(values), -1)
            for out, band in zip(values, window, strict=True):
                out[strip.places] = _weighted(band.take(strip.cells), strip.weights)
        return values


def _weighted(corners: Array, weights: Array) -> Array:
    known = np.isfinite(corners)
    if known.all():
        return np.einsum("ij,ij->j", corners, weights)
    weight = np.einsum("ij,ij->j", known, weights)
    total = np.einsum("ij,ij->j", np.where(known, corners, 0), weights)
    return total / np.where(weight >= 0.5, weight, np.nan)


def _strip(rows: Between, columns: Between, places: Indices) -> Strip:
    (i, row_weights), (j, column_weights) = _sides(rows, places), _sides(columns, places)
    top, left, right = int(i.min()), int(j.min()), int(j.max()) + 1
    cells = ((i - top) * (right - left))[:, None] + (j - left)
    weights = (row_weights[:, None] * column_weights).reshape(-1, len(places))
    window = slice(top, int(i.max()) + 1), slice(left, right)
    return Strip(*window, places, cells.reshape(weights.shape), weights)


def _sides(axis: Between, places: Indices) -> tuple[Indices, Array]:
    """The cells on both sides and their weights; or one cell each, if all lie on centres."""
    before, after, share = (part[places] for part in axis)
    if np.minimum(share, 1 - share).max() <= SNAP:
        return np.where(share > 0.5, after, before)[None], np.ones((1, len(places)))
    return np.stack([before, after]), np.stack([1 - share, share])
