"""Turns a table with a column for each station into one with a row for each report."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting, listing
from nnkit.gridding.inputs.ids import loosely
from nnkit.tables import Table, looks_like_time
from nnkit.tables.joining import end_to_end
from nnkit.tables.names import recognise, units_in, usual_for
from nnkit.tables.roles import DECLINED, Roles

log = logging.getLogger("nnkit")

BRACKETS = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")
PLACE_ROLES = ("lon", "lat", "x", "y", "elevation")
PLACE_ROWS = 6  # how far down the rows of coordinates may stand

#: For each variable, the column of each station.
StationColumns = dict[str, dict[str, str]]


def by_station(reports: Roles, listed: Roles | None, values: Sequence[str]) -> Table:
    """The reports' table, with `values` as columns if each station has a column of them.

    The stations are those of the list, or those with rows of coordinates under their names.
    """
    table, places = _without_place_rows(reports.table)
    others = [
        name for name in table.names if name not in (*reports.time, table.file_column, "station")
    ]
    if listed:
        columns = _listed_columns(table, others, _ids(listed), values)
    else:
        columns = _bare_columns(table, list(places.columns), values)
    if not columns:
        return reports.table
    if not len(table):
        raise InputError(f"{table.path} has no rows of data below its coordinates")
    if places.size:  # those rows had kept the dates from being numbers
        table = _retyped(table)
    station = reports.named.get("station")
    stacked = _stacked(table, columns, "station" if station in (None, DECLINED) else station)
    if not listed:
        for role, cells in places.iterrows():
            stacked.frame[role] = np.repeat(cells.to_numpy(), len(table))
    return stacked if reports.time else _with_time(stacked)


def _ids(listed: Roles) -> pd.Index:
    """Every id and name by which the list knows a station."""
    table = listed.table
    names = [*usual_for("station", table.names), *usual_for("name", table.names)]
    named = [name for name in table.names if name == listed.named.get("station")]
    texts = [table.texts(name).dropna() for name in [*named, *names] or table.names[:1]]
    return loosely(pd.Index(pd.concat(texts).unique()))


def _listed_columns(
    table: Table, names: list[str], ids: pd.Index, values: Sequence[str]
) -> StationColumns:
    """Columns named by a listed station and a variable, as "S01_rain", or by the station alone."""
    qualified = {value: _qualified(names, value, ids) for value in values}
    if all(len(found) > 1 for found in qualified.values()):
        return qualified
    known = [name for name, found in zip(names, _among(names, ids), strict=True) if found]
    if len(known) < 2:
        return {}
    # Columns of time lead, so a later column of numbers is a station that the list lacks.
    later = names[names.index(known[0]) :]
    stations = [name for name in later if name in known or table.frame[name].dtype.kind in "iuf"]
    if unused := [name for name in names if name not in stations]:
        log.warning("%s: no listed station is named %s.", table.path, listing(unused))
    return _bare_columns(table, stations, values, ids)


def _bare_columns(
    table: Table, names: list[str], values: Sequence[str], ids: pd.Index | None = None
) -> StationColumns:
    if len(names) < 2:
        return {}
    if len(values) > 1:
        problem = f"{table.path} has a column for each station, and so one variable: give one "
        raise InputError(problem, Setting("value"), setting="value")
    stations = names if ids is None else _as_ids(names, ids)
    return {values[0]: _distinct(table, stations, names)}


def _distinct(table: Table, stations: list[str], names: list[str]) -> dict[str, str]:
    if (again := pd.Index(stations).duplicated()).any():
        station = stations[again.argmax()]
        raise InputError(f"{table.path} has more than one column for station {station!r}")
    return dict(zip(stations, names, strict=True))


def _qualified(names: list[str], value: str, ids: pd.Index) -> dict[str, str]:
    word = re.escape(value)
    affix = re.compile(rf"^{word}[\W_]+|[\W_]+{word}$", re.I)
    bare = {name: BRACKETS.sub("", name) for name in names}
    found = {affix.sub("", text, 1): name for name, text in bare.items() if affix.search(text)}
    return found if _among(list(found), ids).any() else {}


def _as_ids(names: list[str], ids: pd.Index) -> list[str]:
    """Each name as it is or, if only that is listed, without units or the X that R adds."""
    bare = [re.sub(r"^X(?=\d)", "", BRACKETS.sub("", name)) for name in names]
    better = ~loosely(pd.Index(names)).isin(ids) & loosely(pd.Index(bare)).isin(ids)
    return np.where(better, bare, names).tolist()


def _among(names: list[str], ids: pd.Index) -> np.ndarray:
    return loosely(pd.Index(_as_ids(names, ids))).isin(ids)


def _without_place_rows(table: Table) -> tuple[Table, pd.DataFrame]:
    """The rest of the table, and any rows such as "lon, 8.1, 9.2" at its top."""
    labels = list(map(str, table.frame.iloc[:PLACE_ROWS, 0]))
    found = {role: label for role in PLACE_ROLES if (label := recognise(labels, role))}
    if not ({"lon", "lat"} <= found.keys() or {"x", "y"} <= found.keys()):
        return table, pd.DataFrame()
    rows = [labels.index(label) for label in found.values()]
    places = table.frame.iloc[rows, 1:].set_axis(list(found.values())).dropna(axis=1, how="all")
    return replace(table, frame=table.frame.iloc[max(rows) + 1 :]), places


def _retyped(table: Table) -> Table:
    first = table.frame.iloc[:, 0]
    if not first.astype(str).str.fullmatch(r"\d{1,4}").all():
        return table
    return replace(table, frame=table.frame.assign(**{table.names[0]: first.astype(int)}))


def _stacked(table: Table, columns: StationColumns, station: str) -> Table:
    stations = list(dict.fromkeys(name for found in columns.values() for name in found))
    used = [name for found in columns.values() for name in found.values()]
    frame = table.frame.drop(columns=used).take(np.tile(np.arange(len(table)), len(stations)))
    frame[station] = pd.array(stations, "string[pyarrow]").repeat(len(table))
    blank, units = pd.Series(np.nan, table.frame.index), dict[str, str]()
    for value, found in columns.items():
        parts = [table.frame[found[name]] if name in found else blank for name in stations]
        frame[value] = end_to_end(parts, table.decimal).array
        units |= _shared_units(table, value, list(found.values()))
    log.info("%s has a column for each of %d stations.", table.path, len(stations))
    return replace(table, frame=frame, units={**table.units, **units})


def _shared_units(table: Table, value: str, names: list[str]) -> dict[str, str]:
    """A station's name is no place to look for units, unless they are in brackets."""
    stated = {
        table.units_of(name) if BRACKETS.search(name) or not units_in(name) else None
        for name in names
    }
    if len(units := sorted(filter(None, stated))) > 1:
        raise InputError(f"{table.path}: its stations have different units, {listing(units)}")
    return {value: units[0]} if units else {}


def _with_time(table: Table) -> Table:
    """Whatever its name, a first column of dates is the time."""
    first = table.names[0]
    if not looks_like_time(str(table.frame[first].iloc[0])):
        return table
    return replace(table, frame=table.frame.rename(columns={first: "time"}))
