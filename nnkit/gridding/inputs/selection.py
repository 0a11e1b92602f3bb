"""Chooses the rows to grid: by `where`, and in a table with a row for each parameter."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting, blame, listing, suggestion
from nnkit.gridding.kinds import named_kind
from nnkit.tables import Table, as_times, looks_like_time
from nnkit.tables.names import recognise, units_in, usual_for, words
from nnkit.tables.roles import Roles, holds_dates

log = logging.getLogger("nnkit")


def rows_where(table: Table, where: Mapping[str, Sequence[str]]) -> Table:
    """The rows that hold one of the wanted values in each of the columns."""
    if not where:
        return table
    with blame("where"):
        kept = np.all([_holds(table, table.find(n), wanted) for n, wanted in where.items()], axis=0)
        if not kept.any():
            raise InputError(f"no row of {table.path} meets every condition of ", Setting("where"))
    log.info("%s: %s of %s rows are chosen.", table.path, f"{kept.sum():,}", f"{len(table):,}")
    return replace(table, frame=table.frame[kept])


def _holds(table: Table, name: str, wanted: Sequence[str]) -> np.ndarray:
    codes, distinct = pd.factorize(table.texts(name).fillna(""))
    cells, found = pd.Series(distinct, dtype=object, name=name), np.zeros(len(distinct), bool)
    for text in wanted:
        if not (same := _same(table, cells, text.strip())).any():
            hint = suggestion(text, filter(None, cells))
            raise InputError(f"no row of {table.path} has {text!r} in column {name!r}. {hint}")
        found |= same
    return found[codes]


def _same(table: Table, cells: pd.Series, text: str) -> np.ndarray:
    """The cells that are this text or, failing that, the same in another case, number or time."""
    if (same := cells == text).any() or (same := cells.str.casefold() == text.casefold()).any():
        return same.to_numpy()
    if looks_like_time(text) and holds_dates(cells[cells != ""]):
        times = as_times(cells, table.day_first, table.time_format, table.time_zone)
        wanted = as_times(pd.Series([text]), table.day_first, time_zone=table.time_zone)
        return (times == wanted[0]).to_numpy()
    number = pd.to_numeric(text, errors="coerce")
    return (pd.to_numeric(cells, errors="coerce") == number).to_numpy()


def by_parameter(reports: Roles, values: Sequence[str]) -> Table:
    """The reports' table, with `values` as columns if they are the parameters of its rows."""
    table = reports.table
    measured = recognise(table.names, "value")
    for label in usual_for("parameter", table.names) if measured else ():
        present = {text.casefold() for text in table.texts(label).dropna().unique()}
        if measured and all(value.casefold() in present for value in values):
            return _spread(reports, label, measured, values)
    return table


def _spread(reports: Roles, label: str, measured: str, values: Sequence[str]) -> Table:
    """The n-th report of each parameter at a place and time goes into one row."""
    table = rows_where(reports.table, {label: values})
    keys = [
        *reports.time,
        *(reports.coordinates or ())[:2],
        reports.column("station"),
        table.file_column,
    ]
    frame, labels = table.frame.reset_index(drop=True), table.texts(label).str.casefold()
    groups = [frame[key] for key in keys if key]
    repeats = frame.groupby([*groups, labels], dropna=False).cumcount()
    rows = frame.groupby([*groups, repeats], dropna=False, sort=False).ngroup()
    first = ~rows.duplicated().to_numpy()
    spread, units = table.frame[first].drop(columns=[label, measured]), dict(table.units)
    for value in values:
        own = (labels == value.casefold()).to_numpy(bool)
        spread[value] = frame[measured][own].set_axis(rows[own]).reindex(rows[first]).array
        units |= _stated_units(replace(table, frame=table.frame[own]), measured, value)
    return replace(table, frame=spread, units=units)


def as_one_parameter(table: Table, values: Sequence[str]) -> Table:
    """A column called "value" gets its parameter's kind and units, and may not mix several."""
    measured = recognise(table.names, "value")
    table = replace(table, units={**table.units, **_units_beside(table, set(values) - {measured})})
    if not measured or measured not in values:
        return table
    kinds = dict(table.kinds)
    for label in usual_for("parameter", table.names)[:1]:
        if len(found := table.texts(label).dropna().unique()) > 1:
            raise InputError(
                f"{table.path}: column {label!r} tells apart {listing(found)}. Choose one with ",
                *(Setting("where", {label: found[0]}), ", or by its name: "),
                Setting("value", found[0]),
            )
        if len(found) and (kind := named_kind(found[0])):
            kinds[measured] = kind.name
    units = {**table.units, **_stated_units(table, measured, measured)}
    return replace(table, kinds=kinds, units=units)


def _units_beside(table: Table, values: Collection[str]) -> dict[str, str]:
    """Of the values whose next column holds known units, under "unit" or "temperature_unit"."""
    units: dict[str, str] = {}
    for name, column in pairwise(table.names):
        if name in values and recognise(words(column)[-1:], "units") and not table.units_of(name):
            found = table.texts(column).dropna().unique()
            if all(units_in(f"value ({text})") for text in found):
                units |= _stated_units(table, name, name, column)
    return units


def _stated_units(
    table: Table, measured: str, value: str, column: str | None = None
) -> dict[str, str]:
    """From this column of units, or else the table's usual one, if it has one."""
    column = column or recognise(table.names, "units")
    found = table.texts(column).dropna().unique() if column else []
    if len(found) > 1:
        raise InputError(
            f"{table.path}: {value} has several units, {listing(found)}. Convert them, or choose "
            "one with ",
            Setting("where", {column: found[0]}),
        )
    units = (units_in(f"value ({found[0]})") or found[0]) if len(found) else None
    return {value: units} if (units := units or table.units_of(measured)) else {}
