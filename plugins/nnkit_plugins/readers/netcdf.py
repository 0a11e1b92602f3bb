"""Station time series in netCDF, in every layout of the CF conventions (their appendix H.2)."""

import math
import warnings
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd

import nnkit
from nnkit.reader import read_bytes
from nnkit.tables import Table, cf_role, cf_times, usual_for
from nnkit_plugins.readers._table import TableReader

MAX_VALUES = 500_000_000
ROLES = ("station", "time", "lon", "lat", "x", "y", "elevation")
#: Standard names of a sensor's place above or below the surface, which is no elevation.
FROM_SURFACE = {"height": "height_above_ground", "depth": "depth"}
Positions = dict[str, np.ndarray]  # for each dimension, the index along it of every row


class NetcdfReader(TableReader):
    """CF `timeSeries` or `point` data, with a row for each station and time.

    The variables with these roles become columns station, time, lon, lat and elevation. The others
    keep their names, and their units.
    """

    def read(self, path: Path) -> Table:
        with (
            warnings.catch_warnings(action="ignore"),  # about attributes of the wrong type
            netCDF4.Dataset("table", memory=read_bytes(path)) as file,
        ):
            file.set_auto_chartostring(False)
            variables = _named(file)
            positions = _positions(file, variables)
            wanted = {name: v for name, v in variables.items() if _is_column(v, positions, name)}
            rows = len(next(iter(positions.values())))
            columns = {name: _column(v, positions, rows) for name, v in wanted.items()}
            units, standard_names = (_stated(wanted, key) for key in ("units", "standard_name"))
        table = pd.DataFrame(columns)
        if "time" in table:  # stations with fewer times are padded
            table = table[table["time"].notna()].reset_index(drop=True)
        zones = {"time": "UTC"} if "time" in table else {}
        return self.finished(table, units=units, standard_names=standard_names, subheadings=zones)


def _attribute(variable: Any, name: str) -> str:
    return str(variable.getncattr(name)) if name in variable.ncattrs() else ""


def _stated(variables: dict[str, Any], attribute: str) -> dict[str, str]:
    return {name: text for name, v in variables.items() if (text := _attribute(v, attribute))}


def _dimensions(variable: Any) -> tuple[str, ...]:
    """Without the one that spells out text."""
    return variable.dimensions[:-1] if variable.dtype == "S1" else variable.dimensions


def _role(variable: Any) -> str | None:
    if _attribute(variable, "cf_role") == "timeseries_id":
        return "station"
    role, name = cf_role(variable.__dict__), _attribute(variable, "standard_name")
    if name in FROM_SURFACE and usual_for("elevation", [variable.name]):
        return FROM_SURFACE[name]
    return role if role in ROLES else None


def _named(file: Any) -> dict[str, Any]:
    """The variables by column name. Of several with one role, the clearest has it."""
    names = {name: name for name in file.variables}
    linked = {_attribute(variable, "bounds") for variable in file.variables.values()}

    def doubt(variable: Any) -> tuple[bool, ...]:
        declared = _attribute(variable, "standard_name") or _attribute(variable, "axis")
        return not declared, variable.name not in file.dimensions, not _dimensions(variable)

    for variable in sorted(file.variables.values(), key=doubt):
        name, role = variable.name, None if variable.name in linked else _role(variable)
        if role and role not in names.values():
            names[name] = role
        elif role == "station":  # the id, rather than a counter of the same name
            names = {key: value for key, value in names.items() if value != role} | {name: role}
    return {column: file.variables[name] for name, column in names.items()}


def _positions(file: Any, variables: dict[str, Any]) -> Positions:
    for variable in variables.values():
        if samples := _attribute(variable, "sample_dimension"):  # contiguous ragged arrays
            counts = np.ma.filled(variable[:], 0)
            if counts.sum() > len(file.dimensions[samples]):
                raise nnkit.InputError(f"{variable.name} counts more rows than there are")
            stations = np.repeat(np.arange(len(counts)), counts)
            return {variable.dimensions[0]: stations, samples: np.arange(len(stations))}
        if instances := _attribute(variable, "instance_dimension"):  # indexed ragged arrays
            index = np.ma.filled(variable[:], -1)
            rows = np.flatnonzero(index >= 0)
            return {instances: index[rows], variable.dimensions[0]: rows}
    found = {role: usual_for(role, variables)[:1] for role in ("lon", "lat", "x", "y", "time")}
    axes = [*found["lon"], *found["lat"]] or [*found["x"], *found["y"]]
    named = [name for name in ("station", *axes) if name in variables]
    places = [_dimensions(variables[name]) for name in named]
    if not places or len({dimension for place in places for dimension in place[:1]}) > 1:
        raise nnkit.InputError("it holds no CF time series or points; a grid is not a table")
    clock = "time" if "time" in variables else next(iter(found["time"]), None)
    times = _dimensions(variables[clock]) if clock else ()
    sizes = {name: len(file.dimensions[name]) for name in (*max(places, key=len), *times)}
    if not 0 < math.prod(sizes.values()) * len(variables) * len(sizes) <= MAX_VALUES:
        raise nnkit.InputError(f"its table would be empty or hold over {MAX_VALUES:,} values")
    return dict(zip(sizes, np.indices([*sizes.values()]).reshape(len(sizes), -1), strict=True))


def _is_column(variable: Any, positions: Positions, name: str) -> bool:
    bookkeeping = {"sample_dimension", "instance_dimension"} & set(variable.ncattrs())
    if bookkeeping or name == "node_count":
        return False
    if not _dimensions(variable):
        return name in ROLES
    return set(_dimensions(variable)) <= set(positions)


def _column(variable: Any, positions: Positions, rows: int) -> Any:
    values = np.ma.asarray(variable[...])
    if variable.dtype == "S1":
        values = np.ma.asarray(netCDF4.chartostring(values.filled(b"")))
    cells = [positions[dimension] for dimension in _dimensions(variable)]
    picks = np.ravel_multi_index(cells, values.shape) if cells else np.zeros(rows, dtype=int)
    column = pd.Series(values.ravel())
    if values.dtype.kind in "OU":
        column = column.str.strip()
    elif " since " in _attribute(variable, "units"):
        column = _times(column, variable)
    elif _role(variable) == "elevation" and _attribute(variable, "positive").lower() == "down":
        column = -column.astype(float)
    return column.array.take(picks)


def _times(offsets: pd.Series, variable: Any) -> pd.Series:
    """A date that only a model's calendar has would lose its rows."""
    times = pd.Series(cf_times(offsets, variable.__dict__))
    if (lost := times.isna() & offsets.notna()).any():
        raise nnkit.InputError(
            f"{variable.name} is {offsets[lost].iloc[0]:g} {variable.units}, which in the calendar "
            f"{_attribute(variable, 'calendar') or 'standard'!r} is no real date. Convert the "
            "file with xarray's `convert_calendar`"
        )
    return times


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return NetcdfReader
