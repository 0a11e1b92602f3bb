"""Finds a table's columns and takes numbers from them, with errors that cite file and line."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nnkit import cells
from nnkit.errors import InputError, suggestion
from nnkit.numerics.types import Array


def find_column(table: pd.DataFrame, name: Hashable) -> Any:
    """The table's own spelling of a column name, whatever its letter case."""
    if name in table.columns:
        return name
    wanted = str(name).strip().casefold()
    found = [column for column in table.columns if str(column).strip().casefold() == wanted]
    if len(found) == 1:
        return found[0]
    source = table.attrs.get("path", "the table")
    raise InputError(f"{source} has no column {name!r}. {suggestion(name, table.columns)}")


def locate(data: pd.DataFrame | pd.Series, position: int) -> str:
    """Where the row at a position came from, such as "stations.csv, line 12"."""
    place = f"{'line' if data.index.name == 'line' else 'row'} {data.index[position]}"
    return f"{data.attrs['path']}, {place}" if "path" in data.attrs else place


def as_text(column: pd.Series) -> cells.Cells:
    """A column as trimmed text cells."""
    text = pa.array(column.astype("string[pyarrow]"), pa.large_string())
    return cells.without(pc.utf8_trim_whitespace(text), [""])


def stray_text(column: pd.Series) -> np.ndarray:
    """Whether each cell holds something other than a number or a usual missing marker."""
    text = cells.without(as_text(column), cells.USUAL_MARKERS)
    return ~np.asarray(cells.matches(text, cells.ANY_NUMBER).fill_null(True))


def as_numbers(column: pd.Series) -> Array:
    """A column as floats, with NaN where a value is missing. Text that is no number is refused."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        return column.to_numpy(np.float64, na_value=np.nan)
    text = cells.without(as_text(column), cells.USUAL_MARKERS)
    for mark in ",." if column.attrs.get("decimal") == "," else ".,":
        if (numbers := cells.numbers(text, mark)) is not None:
            return np.asarray(numbers, dtype=np.float64)
    if (stray := np.flatnonzero(stray_text(column))).size:
        cell = text[int(stray[0])].as_py()[:60]
        raise InputError(
            f"{locate(column, stray[0])}: column {column.name!r} holds {cell!r}, which is not a "
            f"number. If it marks a missing value, give it as the `missing` option"
        )
    first = pc.index(cells.matches(text, cells.NUMBER["."]), False).as_py()
    raise InputError(
        f"{locate(column, first)}: column {column.name!r} mixes decimal points and commas, "
        f"as in {text[first].as_py()!r}"
    )
