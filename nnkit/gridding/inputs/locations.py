"""Reads coordinates and elevations from a table, and finds the impossible ones."""

import logging
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting, blame
from nnkit.gridding.inputs.hemispheres import in_degrees
from nnkit.gridding.space import Space
from nnkit.numerics.types import Array
from nnkit.tables import Table
from nnkit.tables.angles import impossible_latitude, impossible_longitude
from nnkit.tables.markers import looks_like_marker, undeclared_markers
from nnkit.tables.names import bracketed_in
from nnkit.tables.roles import Coordinates, Roles
from nnkit.tables.units import conversion, in_metres

log = logging.getLogger("nnkit")

SAMPLE = 1_000_000  # rows
MANY_FRACTIONS = 20  # the chance that all of them are under .60 is one in 27,000
TOLERATED_SHARE = 0.2  # with more impossible coordinates than this, the columns are to blame
LOWEST_LAND, HIGHEST_LAND = -500, 8850


class Located(NamedTuple):
    """Where a table's rows are."""

    #: Each row's x, y and, if known, elevation, with a `problem` where it has no usable place.
    rows: pd.DataFrame
    space: Space
    #: The column that was taken for each role.
    columns: dict[str, str]


def locate(roles: Roles, crs: str | None) -> Located:
    """The rows' places. `crs` is the projection of planar coordinates."""
    table, names = roles.table, roles.coordinates
    if names is None:
        raise InputError(
            f"{table.path}: cannot tell which columns are coordinates, among {table.listed}. ",
            *("Name them with ", Setting("lon"), " and ", Setting("lat")),
            *(", or ", Setting("x"), " and ", Setting("y")),
            *("; if they are in a second file, give ", Setting("stations")),
        )
    space = Space(geographic=True) if names.geographic else Space.of_crs(crs)
    with _blame_naming(roles, names.x, "x", "lon"):
        x = table.coordinates(names.x)
    with _blame_naming(roles, names.y, "y", "lat"):
        y = table.coordinates(names.y)
    if space.geographic:
        x, y = in_degrees(x, table, names.x, "lon"), in_degrees(y, table, names.y, "lat")
    problems = {"no coordinates": ~np.isfinite(x + y)}
    if space.geographic:
        problems["the coordinates 0, 0 are far from all the others"] = _placeholders(x, y)
        problems["impossible longitude"] = impossible_longitude(x)
        problems["impossible latitude"] = impossible_latitude(y)
        _check_degrees(table, x, y, names)
        _remark_on_minutes(table, x, y, names)
    else:
        _remark_on_plane(roles, x, y, names, space)
        problems["a coordinate is a marker"] = undeclared_markers(x) | undeclared_markers(y)
        x, y = x * _axis_factor(table, names.x, space), y * _axis_factor(table, names.y, space)
    rows = pd.DataFrame({"x": x, "y": y, "problem": _last_of(problems)})
    columns = dict(zip(space.axis_names, (names.x, names.y), strict=True))
    if name := roles.column("elevation"):
        with _blame_naming(roles, name, "elevation"):
            rows["elevation"], columns["elevation"] = _elevations(table, name), name
    return Located(rows, space, columns)


def _last_of(problems: dict[str, np.ndarray]) -> pd.Categorical:
    """For each row, the last problem that it has, or ""."""
    codes = reduce(np.maximum, (np.int8(n) * rows for n, rows in enumerate(problems.values(), 1)))
    return pd.Categorical.from_codes(codes, ["", *problems])


def _blame_naming(roles: Roles, column: str, *settings: str) -> AbstractContextManager[None]:
    """Blames the one of these settings by which the user chose the column, if any."""
    naming = (role for role in settings if roles.named.get(role) and roles.column(role) == column)
    return blame(setting) if (setting := next(naming, None)) else nullcontext()


def _axis_factor(table: Table, name: str, space: Space) -> float:
    """From the length that a column states, such as km, to that of a known projection."""
    if not space.crs or space.angular:
        return 1.0
    length = conversion(_stated_units(table, name) or "", "m")
    return length.factor / space.crs.axis_info[0].unit_conversion_factor if length else 1.0


def _stated_units(table: Table, name: str) -> str | None:
    """Whatever stands in the place of a length's units, known or not."""
    below = table.subheadings.get(name, "").strip(" -()[]")
    return table.units_of(name) or bracketed_in(name) or below or None


def _elevations(table: Table, name: str) -> Array:
    """Metres, with NaN for markers and for the odd height that no land has."""
    written = table.measurements(name)
    metres = written * in_metres(_stated_units(table, name), f"{table.path}: column {name!r}")
    too_high = metres > HIGHEST_LAND
    marked = looks_like_marker(written) & ((written < LOWEST_LAND) | (written > HIGHEST_LAND))
    mistyped = too_high & (too_high.mean() <= TOLERATED_SHARE)
    return np.where(marked | mistyped | np.isinf(metres), np.nan, metres)


def _placeholders(lon: Array, lat: Array) -> np.ndarray:
    """Rows at 0, 0, which often stands for an unknown place, when no other is within 5 degrees."""
    origin = (lon == 0) & (lat == 0)
    others = ~origin & np.isfinite(lon + lat)
    if not origin.any() or not others.any():
        return np.zeros_like(origin)
    gap = np.hypot(lon[others], lat[others]).min()
    return origin & (gap > max(5, np.ptp(lat[others])))


def _remark_on_minutes(table: Table, lon: Array, lat: Array, names: Coordinates) -> None:
    """48.30 may be 48°30'. Among many decimal degrees, some fraction would be .60 or more."""
    axes = [np.abs(pd.unique(axis[np.abs(axis) <= 360])) for axis in (lon[:SAMPLE], lat[:SAMPLE])]
    if not all(axis.size and np.ptp(axis) > 1 for axis in axes):
        return
    fractions = [np.unique(np.round(axis % 1, 6)) for axis in axes]
    if max(axis.max() for axis in fractions) < 0.6 and sum(map(len, fractions)) >= MANY_FRACTIONS:
        log.warning(
            "Warning: %s: no fraction of %s or %s reaches .60, so they seem to be degrees.minutes, "
            "and up to 44 km from where they are taken to be. If so, write 48.30 as 48:30 or 48.5.",
            *(table.path, names.x, names.y),
        )


def _remark_on_plane(roles: Roles, x: Array, y: Array, names: Coordinates, space: Space) -> None:
    """For planar coordinates that nobody chose, and that lie where a network in degrees could."""
    chosen = roles.planar or space.on_earth or roles.named.get("x") or not roles.strict
    low, high = np.fmin.reduce(np.abs(y)), np.fmax.reduce(np.abs(y))
    if not chosen and high - low < low < high <= 90 and not impossible_longitude(x).any():
        message = "%s and %s are taken as planar. If they are degrees, give %s %s."
        log.info(message, names.x, names.y, Setting("lon", names.x), Setting("lat", names.y))


def _check_degrees(table: Table, lon: Array, lat: Array, names: Coordinates) -> None:
    impossible = impossible_longitude(lon) | impossible_latitude(lat)
    impossible &= ~looks_like_marker(lon) & ~looks_like_marker(lat)
    if impossible.sum() <= TOLERATED_SHARE * len(lon):
        return
    row = int(impossible.argmax())
    swapped = np.nanmedian(np.abs(lon)) <= 90 and np.nanmedian(np.abs(lat)) <= 360
    swap = "If they are swapped, give ", Setting("lon", names.y), " ", Setting("lat", names.x), ". "
    raise InputError(
        f"{table.where(row)}: {names.x} {lon[row]:g} and {names.y} {lat[row]:g} are not a "
        f"longitude and a latitude in degrees, nor are {impossible.sum() - 1:,} other rows. ",
        *(swap if swapped else ()),
        "If they are planar, such as kilometres, give ",
        Setting("planar", True),
    )
