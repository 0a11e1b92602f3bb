"""Where the cells of a raster lie, and which of them surround a place."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nnkit.errors import InputError
from nnkit.gridding.space import SPHERE, Space
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.sphere import longitude_span, on_sphere, wrapped
from nnkit.numerics.types import Array, Indices

EDGE = 0.501  # of a cell, from its centre
ON_CENTRE = 1e-9  # km


class Between(NamedTuple):
    """Along one axis, the cell on each side of every place."""

    before: Indices
    after: Indices
    #: How far the place is from the first to the second; NaN beyond the outer edges.
    share: Array


@dataclass(frozen=True, eq=False)
class Mesh:
    """Rows and columns of cells, placed by their axes or by each one's longitude and latitude."""

    name: str
    x: Array
    y: Array
    space: Space
    #: Each cell's longitude and latitude, as (y, x), where the axes alone do not give them.
    degrees: tuple[Array, Array] | None = None

    def __post_init__(self) -> None:
        for axis in (self.x, self.y):
            steps = np.diff(axis)
            if not (
                len(steps) and np.isfinite(axis).all() and ((steps > 0).all() or (steps < 0).all())
            ):
                raise InputError(f"{self.name}: each axis needs two or more values, in order")

    @property
    def on_earth(self) -> bool:
        return self.space.on_earth or self.degrees is not None

    def around(self, x: Array, y: Array, space: Space) -> tuple[Between, Between]:
        """The rows and the columns that surround these places."""
        if self.degrees is not None and space.on_earth:
            lon, lat = space.convert(x, y, SPHERE, self.name)
            if self.has_cells(lon, lat):
                return self.at_cells(np.arange(len(lon)))
            rows, columns = self._numbered(lon, lat)
            return _between(np.arange(len(self.y)), rows), _between(np.arange(len(self.x)), columns)
        x, y = space.convert(x, y, self.space, self.name)
        return _between(self.y, y), _between(self.x, x, self.space.geographic or self.space.angular)

    def has_cells(self, lon: Array, lat: Array) -> bool:
        """Whether these are all its `degrees`, as for a grid that follows it."""
        pairs = zip((lon, lat), self.degrees or (), strict=False)
        return bool(self.degrees) and all(np.array_equal(a.ravel(), b.ravel()) for a, b in pairs)

    def at_cells(self, cells: Indices) -> tuple[Between, Between]:
        """What `around` gives at its own cells, which are numbered row by row."""
        rows = cells // len(self.x)
        return _on(rows, len(self.y)), _on(cells - rows * len(self.x), len(self.x))

    @property
    def curved(self) -> bool:
        """Whether its axes are neither longitude and latitude nor lengths on a known plane."""
        return self.degrees is not None or self.space.angular

    def on_axes(self, lon: Array, lat: Array) -> tuple[Array, Array]:
        """The x and y of places on the sphere; NaN off the mesh."""
        rows, columns = self.around(lon, lat, SPHERE)
        return _along(self.x, columns), _along(self.y, rows)

    def centres(self, rows: Indices, columns: Indices, space: Space) -> tuple[Array, Array]:
        """The x and y of these cells, in any space."""
        if self.degrees is not None and space.on_earth:
            lon, lat = (values[rows, columns] for values in self.degrees)
            return SPHERE.convert(lon, lat, space, self.name)
        return self.space.convert(self.x[columns], self.y[rows], space, self.name)

    def extent(self, space: Space) -> tuple[Array, Array]:
        """The x and y of cells from edge to edge."""
        spread = (np.linspace(0, len(axis) - 1, 33).astype(np.intp) for axis in (self.y, self.x))
        rows, columns = np.meshgrid(*spread)
        x, y = self.centres(rows.ravel(), columns.ravel(), space)
        x, y = x[np.isfinite(x + y)], y[np.isfinite(x + y)]
        if space.geographic and not self.space.geographic and len(x):
            x = wrapped(x, longitude_span(x)[0] - 1e-6)
        return x, y

    def cropped(self, rows: slice, columns: slice) -> Self:
        degrees = self.degrees and (self.degrees[0][rows, columns], self.degrees[1][rows, columns])
        return replace(self, x=self.x[columns], y=self.y[rows], degrees=degrees)

    @cached_property
    def _search(self) -> tuple[Array, Indices, NeighborIndex]:
        """The cells on the sphere, as (y, x, 3); those that have a place; and an index of them."""
        assert self.degrees is not None
        cells = on_sphere(*self.degrees)
        placed = np.flatnonzero(np.isfinite(cells[:, 0] + cells[:, 2]))
        return cells.reshape(len(self.y), len(self.x), 3), placed, NeighborIndex(cells[placed])

    def _numbered(self, lon: Array, lat: Array) -> tuple[Array, Array]:
        """Fractional rows and columns."""
        (_, placed, index), places = self._search, on_sphere(lon, lat)
        gaps, found = index.query(np.nan_to_num(places), 1)
        i, j = np.divmod(placed[found[:, 0]], len(self.x))
        rows, columns, off = i.astype(float), j.astype(float), np.flatnonzero(gaps > ON_CENTRE)
        rows[off], columns[off] = self._fractional(places[off], i[off], j[off])
        return rows, columns

    def _fractional(self, places: Array, i: Indices, j: Indices) -> tuple[Array, Array]:
        """Taking the mesh to be even around the nearest cells, which are these."""
        cells = self._search[0]
        (i0, i1), (j0, j1) = _beside(i, len(self.y)), _beside(j, len(self.x))
        down = (cells[i1, j] - cells[i0, j]) / (i1 - i0)[:, None]
        across = (cells[i, j1] - cells[i, j0]) / (j1 - j0)[:, None]
        offset, normal = places - cells[i, j], np.cross(down, across)
        with np.errstate(divide="ignore", invalid="ignore"):
            normal /= np.vecdot(normal, normal)[:, None]
            rows = np.vecdot(np.cross(offset, across), normal)
            columns = np.vecdot(np.cross(down, offset), normal)
        diagonal = np.linalg.norm(np.abs(down) + np.abs(across), axis=1)
        near = np.linalg.norm(offset, axis=1) <= diagonal  # and so not across the Earth
        return np.where(near, i + rows, np.nan), j + columns


def _along(axis: Array, at: Between) -> Array:
    return axis[at.before] * (1 - at.share) + axis[at.after] * at.share


def _beside(cells: Indices, count: int) -> tuple[Indices, Indices]:
    return np.maximum(cells - 1, 0), np.minimum(cells + 1, count - 1)


def _on(cells: Indices, count: int) -> Between:
    before = np.minimum(cells, count - 2)
    return Between(before, before + 1, (cells - before).astype(float))


def _between(axis: np.ndarray, places: Array, longitudes: bool = False) -> Between:
    order = np.argsort(axis)
    axis = axis[order]
    margin = np.diff(axis).max() * EDGE
    places = np.where(np.isfinite(places), places, np.nan)
    if longitudes and np.ptp(axis) + 2 * margin >= 360:
        turn = axis < axis[0] + 360 - margin / 2
        axis, order = np.append(axis[turn], axis[0] + 360), np.append(order[turn], order[0])
        margin = 0
    if longitudes:
        places = wrapped(places, axis[0] - margin)
    inside = (places >= axis[0] - margin) & (places <= axis[-1] + margin)
    position = np.interp(np.where(inside, places, axis[0]), axis, np.arange(len(axis)))
    below = np.minimum(position.astype(np.intp), len(axis) - 2)
    return Between(order[below], order[below + 1], np.where(inside, position - below, np.nan))
