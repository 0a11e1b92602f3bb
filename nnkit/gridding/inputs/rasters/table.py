"""A table with a row for each cell."""

from functools import partial

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.gridding.inputs.locations import locate
from nnkit.gridding.inputs.rasters.mesh import Mesh
from nnkit.gridding.inputs.rasters.raster import Raster, RasterFile
from nnkit.numerics.types import Array, Indices
from nnkit.tables.markers import undeclared_markers
from nnkit.tables.roles import Roles

MAX_TABLE_CELLS = 25_000_000


def from_table(roles: Roles, crs: str | None, name: str) -> RasterFile:
    """Its variables are the elevation, and any other columns of numbers."""
    table, (cells, space, used) = roles.table, locate(roles, crs)
    placed = np.flatnonzero(np.isfinite(cells["x"] + cells["y"]))
    (columns, x), (rows, y) = (pd.factorize(cells[axis].iloc[placed], sort=True) for axis in "xy")
    if len(x) * len(y) > min(20 * len(placed), MAX_TABLE_CELLS):
        raise InputError(f"{name} is not a grid: for scattered points, use ", Setting("at"))
    mesh = Mesh(name, x.to_numpy(), y.to_numpy(), space)

    def raster(values: Array, units: str | None) -> Raster:
        read = partial(_window, name, (len(y), len(x)), rows, columns, values[placed])
        return Raster(name, mesh, read, attributes={"units": units})

    variables = (
        {"elevation": raster(cells["elevation"].to_numpy(), "m")} if "elevation" in cells else {}
    )
    for column in table.frame.select_dtypes("number"):
        if column not in (*used.values(), *roles.bookkeeping, *roles.time):
            values = table.numbers(column)
            values = np.where(undeclared_markers(values), np.nan, values)
            variables[column] = raster(values, table.units_of(column))
    return RasterFile(name, mesh, variables, named_only=True)


def _window(
    name: str,
    shape: tuple[int, int],
    rows: Indices,
    columns: Indices,
    values: Array,
    *window: slice,
) -> Array:
    cells = np.full((1, *shape), np.nan)
    cells[0, rows, columns] = values
    if not np.array_equal(cells[0, rows, columns], values, equal_nan=True):
        raise InputError(f"{name} has rows that differ for one cell. A table cannot hold times")
    return cells[window]
