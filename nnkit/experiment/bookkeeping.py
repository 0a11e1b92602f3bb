"""Recognises the columns that describe a table's rows, and so are no default inputs."""

import logging

import numpy as np
import pandas as pd

from nnkit.gridding.columns import plain, recognise
from nnkit.tables import find_column

log = logging.getLogger("nnkit")

FOLD = "fold"
TRAINING, TESTING = ("train", "training"), ("test", "testing")
PARTS = (*TRAINING, *TESTING, "val", "valid", "validation", "dev")
COUNTER_NAMES = ("", "id", "index", "row", "rowid", "rownames", "unnamed0")
VAGUE_NAMES = ("no", "column1")  # these may be measurements, so they must count up by one


def untested(parts: pd.Index) -> np.ndarray:
    """The values of a fold column that only train: "train" and, beside "test", "valid" too."""
    names = parts.astype(str).str.strip().str.lower()
    has_test = names.isin(TESTING).any()
    return names.isin(PARTS if has_test else TRAINING) & ~names.isin(TESTING)


def fold_column(table: pd.DataFrame) -> str | None:
    """The column named "fold", or else one that marks rows as "train" and "test"."""
    named = [name for name in table.columns if str(name).lower() == FOLD]
    worded = (name for name, kind in table.dtypes.items() if kind.kind == "O")
    return named[0] if named else next((name for name in worded if _marks_parts(table[name])), None)


def _marks_parts(column: pd.Series) -> bool:
    parts = {str(value).strip().lower() for value in column.dropna().unique()[: len(PARTS)]}
    return parts <= {*PARTS} and len(parts) > 1 and not parts.isdisjoint(TRAINING)


def mostly_empty(table: pd.DataFrame, excluded: list[str], targets: list[str]) -> list[str]:
    """Columns, such as one of remarks, that as inputs would cost most of the rows."""
    dense = [name for name, kind in table.dtypes.items() if not isinstance(kind, pd.SparseDtype)]
    known = np.asarray(table[find_column(table, targets[0])].notna())
    filled = table[dense].notna()[known].mean().drop(excluded, errors="ignore")
    scant = list(filled.index[filled.between(0, 0.5, inclusive="neither")])
    if len(scant) == (filled > 0).sum():
        return []
    for name in scant:
        log.info("Column %r is not used as an input: it is mostly empty.", name)
    return scant


def row_counters(table: pd.DataFrame) -> list[str]:
    """Columns of row numbers, which give away the target in a file that is sorted by it."""

    def counts(name: str) -> bool:
        column = table[name]
        if plain(name) in VAGUE_NAMES:
            return bool((column.diff().iloc[1:] == 1).all())
        return column.is_unique and bool((column % 1 == 0).all())

    named = [name for name in table.columns if plain(name) in (*COUNTER_NAMES, *VAGUE_NAMES)]
    return [name for name in named if table[name].dtype.kind in "iuf" and counts(name)]


def station_number(table: pd.DataFrame) -> str | None:
    """Beside longitude and latitude, a station's number would only distort distances."""
    station, lon, lat = (recognise(table.columns, role) for role in ("station", "lon", "lat"))
    return station if station and lon and lat and table[station].dtype.kind in "iuf" else None
