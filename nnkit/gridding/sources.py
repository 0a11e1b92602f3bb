"""An input table, and the columns that were chosen from it."""

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from nnkit.columns import as_text, stray_text
from nnkit.errors import InputError, listing
from nnkit.gridding.columns import plain, recognise, units_in
from nnkit.gridding.settings import GridSettings
from nnkit.numerics.types import Array
from nnkit.reading import read
from nnkit.tables import as_numbers, find_column, locate


@dataclass
class Source:
    table: pd.DataFrame
    #: The declared markers of a missing value.
    missing: list[str]
    #: Whether a column that a setting names must be here. Else its usual name will do.
    strict: bool
    #: The column that plays each role.
    chosen: dict[str, str] = field(default_factory=dict)
    #: The value columns, which play no other role.
    reserved: set[str] = field(default_factory=set)

    @classmethod
    def open(cls, given: Any, role: str, settings: GridSettings) -> Self:
        """From a path or a DataFrame. `role` is the name of the setting that gave it."""
        if not isinstance(given, Path):
            table = _as_table(given, role)
        elif role == "file":
            names = [name for text in settings.columns for name in text.split(",")]
            options = {"columns": names} if names else {}
            table = read(given, settings.reader, **options | settings.reader_options)
        else:
            table = read(given)
        return cls(table, settings.missing, strict=role in ("file", "stations"))

    @property
    def name(self) -> str:
        return self.table.attrs["path"]

    @property
    def listed(self) -> str:
        return listing(self.table.columns, 12)

    @property
    def lines(self) -> Any:
        return self.table.index.to_numpy() if self.table.index.name == "line" else np.nan

    def where(self, position: Any) -> str:
        return locate(self.table, position)

    def announce(self) -> None:
        roles = ", ".join(f"{role} = {column}" for role, column in self.chosen.items())
        rows = f"{len(self.table):,} row{'s' * (len(self.table) != 1)}"
        logging.getLogger("nnkit").info("%s: %s; %s", self.name, rows, roles)

    def column(self, name: str) -> str:
        """The column of this name, which may leave out its units, accents and punctuation."""
        alike = [column for column in self.table if plain(column) == plain(name)]
        if len(alike) == 1 and units_in(name) in (None, units_in(alike[0])):
            return alike[0]
        return find_column(self.table, name)

    def split(self, names: list[str]) -> list[str]:
        """Names written as "a,b" taken apart, unless a column is really called that."""
        return [part for n in names for part in ([n] if n in self.table else n.split(","))]

    def find(self, role: str, named: str | None) -> str | None:
        """The named column or else the one that usually has this role. "none" declines it."""
        if named == "none":
            return None
        try:
            if named:
                return self.column(named)
        except InputError:
            if self.strict:
                raise
        return recognise((name for name in self.table if name not in self.reserved), role)

    def choose(self, role: str, named: str | None) -> str | None:
        if column := self.find(role, named):
            self.chosen[role] = column
        return column

    def units(self, name: str) -> str | None:
        """The units that the file's metadata or the header gives."""
        stated = self.table.attrs.get("units", {}).get(name)
        below = self.table.attrs.get("subheadings", {}).get(name, "")
        return stated or units_in(name) or units_in(f"value ({below})")

    def texts(self, name: str) -> pd.Series:
        """A column of ids, by position. 7005.0 is 7005."""
        column = self.table[name]
        if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all():
            column = column.map("{:.0f}".format, na_action="ignore")
        return as_text(column).to_pandas()

    def words(self, name: str) -> pd.Series:
        """The undeclared words, such as "mq", in a column of numbers, by position."""
        if self.table[name].dtype.kind in "iufb":
            return pd.Series([], dtype="string")
        strays = self.texts(name)[stray_text(self.table[name])].astype("string")
        return strays[~strays.str.contains(r"\d") & ~self._declared(strays)]

    def _declared(self, cells: pd.Series) -> pd.Series:
        return cells.str.lower().isin([marker.lower() for marker in self.missing])

    def numbers(self, name: str) -> Array:
        """A column, with NaN for words and markers. A cell such as "1O.5" is refused."""
        column = self.table[name]
        if column.dtype.kind not in "iufb":
            blank = self._declared(self.texts(name)).to_numpy(copy=True)
            blank[self.words(name).index] = True
            column = column.mask(blank)
        values = np.array(as_numbers(column))
        markers = pd.to_numeric([text.replace(",", ".") for text in self.missing], errors="coerce")
        for marker in markers:
            values[np.isclose(values, marker, rtol=1e-7, atol=0)] = np.nan  # as float32 stores it
        return values


def _as_table(given: Any, role: str) -> pd.DataFrame:
    try:
        table = pd.DataFrame(given)
    except (ValueError, TypeError):
        raise InputError(f"{role} must be a path or a table, not {type(given).__name__}") from None
    if table.index.name is None and isinstance(table.index, pd.DatetimeIndex):
        table = table.rename_axis("time")
    if levels := [name for name in table.index.names if name not in (None, "line", *table)]:
        table = table.reset_index(levels)
    table = table.rename(columns=str)
    name = "the table" if role == "file" else f"the {role!r} table"
    table.attrs = {"path": name, **getattr(given, "attrs", {})}
    if table.empty or table.columns.has_duplicates:
        raise InputError(f"{name} needs at least one row, and columns with distinct names")
    return table
