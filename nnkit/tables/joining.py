"""Puts columns and tables end to end."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.tables.names import plain, recognise, units_in
from nnkit.tables.table import Table
from nnkit.tables.times.zones import zone_in_heading
from nnkit.tables.titles import has_coordinates, with_title_columns

#: What a table says of each column.
BY_COLUMN = ("units", "standard_names", "subheadings", "kinds", "flags", "scales")


def joined(tables: Sequence[Table], path: str) -> Table:
    """The rows of several files' tables, with a column that names each row's file."""
    tables = _spelt_alike([_with_station(table) for table in tables])
    _check_alike(tables)
    decimal = next((table.decimal for table in tables if table.decimal), None)
    names = list(dict.fromkeys(name for table in tables for name in table.names))
    frame = pd.DataFrame({name: _column(tables, name, decimal).array for name in names})
    frame.index = tables[0].frame.index.append([table.frame.index for table in tables[1:]])
    source = "file"
    while source in names:
        source += "_"
    files = np.repeat(np.arange(len(tables)), list(map(len, tables)))
    frame[source] = pd.Categorical.from_codes(files, [table.path for table in tables])
    known: dict[str, Any] = {
        field: {name: said for table in tables for name, said in getattr(table, field).items()}
        for field in BY_COLUMN
    }
    return replace(
        tables[0], frame=frame, path=path, decimal=decimal, titles=(), file_column=source, **known
    )


def end_to_end(columns: Sequence[pd.Series], decimal: str | None) -> pd.Series:
    """One column of them all. Beside text, numbers are spelt with the `decimal` mark."""
    if len({column.dtype.kind in "iuf" for column in columns}) > 1:
        columns = [_spelt(column, decimal) for column in columns]
    return pd.concat(columns)


def _spelt(column: pd.Series, decimal: str | None) -> pd.Series:
    text = column.astype("string[pyarrow]")
    if column.dtype.kind != "f":
        return text
    return text.str.removesuffix(".0").str.replace(".", decimal or ".", regex=False)


def _column(tables: Sequence[Table], name: str, decimal: str | None) -> pd.Series:
    """Missing in the rows of the files that lack it."""
    has = np.repeat([name in table.frame for table in tables], list(map(len, tables)))
    owners = [table for table in tables if name in table.frame]
    column = end_to_end([table.frame[name] for table in owners], decimal)
    return column if has.all() else column.set_axis(np.flatnonzero(has)).reindex(range(len(has)))


def _with_station(table: Table) -> Table:
    """A file without coordinates in its rows is one station's, by default of the file's name."""
    titled = with_title_columns(table)
    if has_coordinates(table) or recognise(titled.names, "station"):
        return titled
    name = PurePath(table.path).name.partition(".")[0]
    return replace(titled, frame=titled.frame.assign(station=name))


def _spelt_alike(tables: Sequence[Table]) -> list[Table]:
    """Names that differ only by case, accents or punctuation take their first spelling."""
    first: dict[tuple[str, str | None], str] = {}
    keys = {name: (plain(name), units_in(name) or _bracketed(name)) for name in _names(tables)}
    respelt = []
    for table in tables:
        distinct = len({keys[name] for name in table.names}) == len(table.names)
        names = [first.setdefault(keys[name], name) if distinct else name for name in table.names]
        new = dict(zip(table.names, names, strict=True))
        said: dict[str, Any] = {
            field: {new[name]: text for name, text in getattr(table, field).items() if name in new}
            for field in BY_COLUMN
        }
        respelt.append(replace(table, frame=table.frame.set_axis(names, axis=1), **said))
    return respelt


def _names(tables: Sequence[Table]) -> set[str]:
    return {name for table in tables for name in table.names}


def _bracketed(name: str) -> str:
    return name.replace("[", "(").partition("(")[2].lower()


def _measure(table: Table, name: str) -> str | None:
    """A column's units or, of times, the zone or the origin that stands under its name."""
    below = table.subheadings.get(name, "")
    if table.frame[name].dtype.kind == "M":  # its reader has already counted from the origin
        return zone_in_heading(below)
    return table.units_of(name) or (below if " since " in below else zone_in_heading(below))


def _check_alike(tables: Sequence[Table]) -> None:
    first, stated = tables[0], dict[str, tuple[str | None, str]]()
    for table in tables:
        if not set(table.names) & set(first.names) - {"station"}:
            raise InputError(f"{table.path} has none of the columns of {first.path}")
        for name in {*table.units, *table.subheadings} & {*table.names}:
            units = _measure(table, name)
            other, owner = stated.setdefault(name, (units, table.path))
            if units != other:
                raise InputError(f"{name} is in {other} in {owner}, and {units} in {table.path}")
    scaled = {name: table.path for table in tables for name in table.scales}
    for table in tables:
        for name in scaled.keys() & {*table.names} - {*table.scales}:
            raise InputError(f"{name} is in tenths in {scaled[name]}, but not in {table.path}")
