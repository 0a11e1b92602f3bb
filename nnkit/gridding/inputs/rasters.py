"""Grids that are given as input: a template to copy, or terrain to sample."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting, blame, listing, require
from nnkit.gridding.inputs.locations import Located
from nnkit.gridding.space import Space
from nnkit.numerics.spatial.sphere import wrapped
from nnkit.numerics.types import Array, Indices
from nnkit.tables.names import recognise
from nnkit.tables.units import in_metres

NETCDF_SUFFIXES = (".nc", ".nc4", ".cdf", ".grd", ".netcdf")
GEOTIFF_SUFFIXES = (".tif", ".tiff")
STRIP_ROWS = 256  # read at a time, so that a large file never has to fit in memory
MAX_TABLE_CELLS = 25_000_000


@dataclass(frozen=True)
class Raster:
    name: str
    x: Array
    y: Array
    space: Space
    #: read(rows, columns) gives a window in metres, with NaN where there is no value.
    read: Callable[[slice, slice], Array]

    def __post_init__(self) -> None:
        for axis in (self.x, self.y):
            steps = np.diff(axis)
            if not (len(steps) and ((steps > 0).all() or (steps < 0).all())):
                raise InputError(f"{self.name}: each axis needs two or more values, in order")

    def sample(self, x: Array, y: Array, space: Space) -> Array:
        """Bilinear values at some places: NaN off the raster, or where the nearest cell is."""
        x, y = space.convert(x, y, self.space, self.name)
        total, weight = np.zeros(len(x)), np.zeros(len(x))
        corners = product(_between(self.y, y, False), _between(self.x, x, self.space.geographic))
        for (rows, row_share), (columns, column_share) in corners:
            values, share = self._cells(rows, columns), row_share * column_share
            total += share * np.nan_to_num(values)
            weight += share * np.isfinite(values)
        return total / np.where(weight >= 0.5, weight, np.nan)

    def _cells(self, rows: Indices, columns: Indices) -> Array:
        values, strips = np.empty(len(rows)), rows // STRIP_ROWS
        for strip in np.unique(strips):
            i, j = rows[strips == strip], columns[strips == strip]
            window = self.read(slice(i.min(), i.max() + 1), slice(j.min(), j.max() + 1))
            values[strips == strip] = window[i - i.min(), j - j.min()]
        return values


def _between(axis: Array, places: Array, longitudes: bool) -> list[tuple[Indices, Array]]:
    """The cell on each side of every place, with its share; no share beyond the outer edges."""
    order = np.argsort(axis)
    axis = axis[order]
    margin = np.diff(axis).max() * 0.501
    if longitudes and np.ptp(axis) + 2 * margin >= 360:
        turn = axis < axis[0] + 360 - margin / 2
        axis, order = np.append(axis[turn], axis[0] + 360), np.append(order[turn], order[0])
        margin = 0
    if longitudes:
        places = wrapped(places, axis[0] - margin)
    inside = (places >= axis[0] - margin) & (places <= axis[-1] + margin)
    position = np.interp(np.where(inside, places, axis[0]), axis, np.arange(len(axis)))
    below = np.minimum(position.astype(np.intp), len(axis) - 2)
    share = position - below
    return [(order[below], (1 - share) * inside), (order[below + 1], share * inside)]


@contextmanager
def open_raster(
    given: Any, setting: str, planar: bool, locate_cells: Callable[[Any], Located]
) -> Iterator[Raster]:
    """A netCDF or GeoTIFF file, an xarray object, or a table with a row for each cell.

    `setting` is the name of the one that gave it, and `locate_cells` reads it if it is a table.
    """
    is_file = isinstance(given, Path)
    name, suffix = (str(given), given.suffix.lower()) if is_file else (f"the {setting}", None)
    try:
        with ExitStack() as files:
            with blame(setting):
                if is_file and not given.is_file():
                    raise InputError(f"cannot read the {setting} {given}: there is no such file")
                if hasattr(given, "coords"):
                    raster = _from_xarray(given, name, planar)
                elif suffix in NETCDF_SUFFIXES:
                    import xarray

                    dataset = xarray.open_dataset(given, engine="netcdf4", decode_times=False)
                    raster = _from_xarray(files.enter_context(dataset), name, planar)
                elif suffix in GEOTIFF_SUFFIXES:
                    image = require("rasterio", "geo").open(given.resolve(), driver="GTiff")
                    raster = _from_geotiff(files.enter_context(image), name)
                else:
                    raster = _from_table(locate_cells(given), name)
            yield raster
    except OSError as error:
        problem = f"cannot read the {setting} {given}: {error.strerror or error}"
        raise InputError(problem, setting=setting) from error


def _from_geotiff(image: Any, name: str) -> Raster:
    place = image.transform
    if place.b or place.d:
        raise InputError(f"{name} is rotated: warp it to a north-up grid first")

    def read(rows: slice, columns: slice) -> Array:
        window = (rows.start, rows.stop), (columns.start, columns.stop)
        values = image.read(1, window=window, masked=True).astype(float).filled(np.nan)
        return values * image.scales[0] + image.offsets[0]

    x = place.c + place.a * (np.arange(image.width) + 0.5)
    y = place.f + place.e * (np.arange(image.height) + 0.5)
    return Raster(name, x, y, Space.of_crs(image.crs and image.crs.to_wkt()), read)


def _from_xarray(data: Any, name: str, planar: bool) -> Raster:
    dataset = data if hasattr(data, "data_vars") else data.to_dataset(name="elevation")
    x, y = _axis(dataset, "lon", "degrees_e"), _axis(dataset, "lat", "degrees_n")
    space = Space(geographic=not planar)
    if x is None or y is None:
        x, y = _axis(dataset, "x", "projection_x"), _axis(dataset, "y", "projection_y")
        described = (variable.attrs.get("crs_wkt") for variable in dataset.variables.values())
        space = Space.of_crs(next(filter(None, described), None))
    if x is None or y is None:
        raise InputError(f"{name} has no one-dimensional lon and lat, or x and y, coordinates")

    def read(rows: slice, columns: slice) -> Array:
        plane = (*y.dims, *x.dims)
        fields = [key for key, field in dataset.items() if set(field.squeeze().dims) == set(plane)]
        chosen = fields[0] if len(fields) == 1 else recognise(fields, "elevation")
        if chosen is None:
            raise InputError(f"{name} needs one layer, or one named elevation: {listing(fields)}")
        field = dataset[chosen].squeeze()
        window = field.isel(dict(zip(plane, (rows, columns), strict=True))).transpose(*plane)
        return window.to_numpy().astype(float) * in_metres(field.attrs.get("units"))

    return Raster(name, x.to_numpy().astype(float), y.to_numpy().astype(float), space, read)


def _axis(dataset: Any, role: str, cf_prefix: str) -> Any:
    """A one-dimensional coordinate, by its CF attributes or else its name."""
    axes = {str(key): axis for key, axis in dataset.variables.items() if axis.ndim == 1}
    for axis in axes.values():
        if any(str(axis.attrs.get(k)).startswith(cf_prefix) for k in ("units", "standard_name")):
            return axis
    return axes.get(recognise(axes, role) or "")


def _from_table(located: Located, name: str) -> Raster:
    cells = located.rows.dropna(subset=["x", "y"])
    (columns, x), (rows, y) = (pd.factorize(cells[axis], sort=True) for axis in "xy")
    if len(x) * len(y) > min(20 * len(cells), MAX_TABLE_CELLS):
        raise InputError(f"{name} is not a grid: for scattered points, use ", Setting("at"))

    def read(wanted_rows: slice, wanted_columns: slice) -> Array:
        if "elevation" not in cells:
            raise InputError(f"{name} has no column of elevation")
        values = np.full((len(y), len(x)), np.nan)
        values[rows, columns] = cells["elevation"]
        return values[wanted_rows, wanted_columns]

    return Raster(name, x.to_numpy(), y.to_numpy(), located.space, read)
