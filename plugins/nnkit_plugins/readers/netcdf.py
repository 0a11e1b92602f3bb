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
from nnkit.tables import Table
from nnkit_plugins.readers._table import TableReader

MAX_VALUES = 500_000_000
STANDARD_NAMES = {
    "longitude": "lon",
    "latitude": "lat",
    "time": "time",
    **dict.fromkeys(["altitude", "surface_altitude", "height_above_mean_sea_level"], "elevation"),
}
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
            units = {name: str(v.units) for name, v in wanted.items() if _attribute(v, "units")}
        table = pd.DataFrame(columns)
        if "time" in table:  # stations with fewer times are padded
            table = table[table["time"].notna()].reset_index(drop=True)
        return self.finished(table, units=units)


def _attribute(variable: Any, name: str) -> str:
    return str(variable.getncattr(name)) if name in variable.ncattrs() else ""


def _dimensions(variable: Any) -> tuple[str, ...]:
    """Without the one that spells out text."""
    return variable.dimensions[:-1] if variable.dtype == "S1" else variable.dimensions


def _named(file: Any) -> dict[str, Any]:
    """The variables by column name."""
    names = {name: name for name in file.variables}
    for name, variable in file.variables.items():
        role = STANDARD_NAMES.get(_attribute(variable, "standard_name"))
        if _attribute(variable, "cf_role") == "timeseries_id":
            role = "station"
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
    places = [
        _dimensions(variables[name]) for name in ("station", "lon", "lat") if name in variables
    ]
    if not places or len({dimension for place in places for dimension in place[:1]}) > 1:
        raise nnkit.InputError("it holds no CF time series or points; a grid is not a table")
    times = _dimensions(variables["time"]) if "time" in variables else ()
    sizes = {name: len(file.dimensions[name]) for name in (*max(places, key=len), *times)}
    if not 0 < math.prod(sizes.values()) * len(variables) * len(sizes) <= MAX_VALUES:
        raise nnkit.InputError(f"its table would be empty or hold over {MAX_VALUES:,} values")
    return dict(zip(sizes, np.indices([*sizes.values()]).reshape(len(sizes), -1), strict=True))


def _is_column(variable: Any, positions: Positions, name: str) -> bool:
    bookkeeping = {"sample_dimension", "instance_dimension"} & set(variable.ncattrs())
    if bookkeeping or name == "node_count":
        return False
    if not _dimensions(variable):
        return name in ("station", *STANDARD_NAMES.values())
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
    return column.array.take(picks)


def _times(offsets: pd.Series, variable: Any) -> pd.Series:
    codes, distinct = pd.factorize(offsets)
    calendar = _attribute(variable, "calendar") or "standard"
    dates: Any = netCDF4.num2date(distinct.to_numpy(), variable.units, calendar)
    times = pd.to_datetime([date.isoformat() for date in dates], format="ISO8601").round("ms")
    return pd.Series(times.take(codes, fill_value=pd.NaT))


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return NetcdfReader
