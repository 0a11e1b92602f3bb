"""Winds whose components lie along a projection's axes, and not east and north."""

from dataclasses import replace

import numpy as np

from nnkit.errors import InputError, Setting, require
from nnkit.gridding.space import SPHERE, Space
from nnkit.gridding.stations.rows import PlacedRows
from nnkit.gridding.stations.variables import Variable
from nnkit.gridding.wind import is_along_x
from nnkit.numerics.types import Array
from nnkit.tables.roles import Roles


def with_bearings(
    variables: list[Variable], placed: PlacedRows, roles: Roles, crs: str | None
) -> tuple[list[Variable], PlacedRows]:
    """Marks such winds `along_axes`, and gives the rows the `bearing` of the y axis."""
    along = [one for one in variables if _is_along_axes(one)]
    if not along:
        return variables, placed
    axes = Space.of_crs(crs) if crs else placed.space
    if axes.geographic and not crs and roles.usual("x") and roles.usual("y"):
        problem = f"{along[0].name} lie along x and y. To turn them east and north, give "
        raise InputError(problem, Setting("crs"), setting="crs")
    if axes.crs is None:
        return variables, placed
    x, y = placed.rows[["x", "y"]].to_numpy().T
    x, y = placed.space.convert(x, y, axes, "the wind")
    variables = [replace(one, along_axes=one in along) for one in variables]
    return variables, replace(placed, rows=placed.rows.assign(bearing=_bearings(x, y, axes)))


def _is_along_axes(variable: Variable) -> bool:
    components = variable.kind.vector and not variable.polar
    return components and is_along_x(variable.standard_name or variable.columns[0])


def _bearings(x: Array, y: Array, axes: Space) -> Array:
    """Of the y axis, in radians clockwise from north."""
    step = 1e-4 if axes.angular else 0.1
    here, above = (axes.convert(x, y + shift, SPHERE, "the wind") for shift in (0, step))
    return np.radians(require("pyproj", "geo").Geod(ellps="WGS84").inv(*here, *above)[0])
