"""Turns a table into the inputs and targets of a model."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from nnkit.cells import ANY_NUMBER, USUAL_MARKERS
from nnkit.columns import as_numbers, as_text, find_column, locate
from nnkit.errors import InputError, listing
from nnkit.numerics.types import Array
from nnkit.times import as_times, looks_like_time

log = logging.getLogger("nnkit")

MAX_DENSE_VALUES = 500_000_000
FEW_CATEGORIES = 20  # text with more, most of them met once, names the rows
AMOUNT = re.compile(rf"[($€£]? ?({ANY_NUMBER.pattern}) ?[-)%€]?")
# How a column is encoded: one of these, or the list of its categories.
NUMBER, SPARSE, TIME = "number", "sparse", "time"
Encoding = str | list[str]


@dataclass(frozen=True)
class Features:
    """The input columns and the encoding of each. `Features(features.encodings)` is a copy."""

    encodings: dict[str, Encoding]

    @classmethod
    def of(
        cls, table: pd.DataFrame, inputs: Sequence[str] | None = None, exclude: Sequence[str] = ()
    ) -> Self:
        """For the named columns or, by default, all but the excluded, empty and naming ones."""
        excluded = {find_column(table, name) for name in exclude}
        names = [find_column(table, name) for name in inputs or table.columns]
        if inputs and (both := [name for name in names if name in excluded]):
            raise InputError(f"column {both[0]!r} cannot be an input as well as a target or label")
        kinds = dict(table.dtypes)
        encodings = {
            name: SPARSE if isinstance(kinds[name], pd.SparseDtype) else _encoding(table[name])
            for name in names
            if name not in excluded
        }
        if not inputs:
            for name in [n for n, how in encodings.items() if how != SPARSE]:
                if reason := _useless(table[name], encodings[name]):
                    log.info("Column %r is not used as an input: %s.", name, reason)
                    del encodings[name]
        if not encodings:
            raise InputError(f"{table.attrs.get('path', 'the table')} has no column left as input")
        return cls(encodings)

    @property
    def names(self) -> list[str]:
        """One for each column of X: "colour=red" for a category. Sparse columns come last."""
        names: list[str] = []
        for name, how in sorted(self.encodings.items(), key=lambda item: item[1] == SPARSE):
            names += [f"{name}={value}" for value in how] if isinstance(how, list) else [str(name)]
        return names

    def encode(self, table: pd.DataFrame, sparse: bool = False) -> Any:
        """X for the table's rows, with NaN where a value is missing.

        A category becomes a 0/1 column, and a time becomes days since 1970. X is a CSR array if
        some column is sparse and `sparse` allows it: pass the model's `accepts_sparse`.
        """
        scarce = [name for name, how in self.encodings.items() if how == SPARSE]
        width = len(self.names) - len(scarce) * sparse
        if len(table) * width > MAX_DENSE_VALUES:
            raise InputError(
                f"the inputs make {len(table):,} x {width:,} values, and the limit is "
                f"{MAX_DENSE_VALUES:,}: choose fewer, or for sparse data a model such as knn"
            )
        blocks = [
            _encoded(table[find_column(table, name)], how)
            for name, how in self.encodings.items()
            if how != SPARSE
        ]
        if not scarce:
            return np.column_stack(blocks)
        from scipy.sparse import csr_array, hstack

        dense = [csr_array(np.column_stack(blocks))] if blocks else []
        X = csr_array(hstack([*dense, _sparse_block(table, scarce)]))
        return X if sparse else X.toarray()


def targets(table: pd.DataFrame, names: str | Sequence[str], classifies: bool = False) -> Any:
    """y: (rows,) for one name and (rows, outputs) for several. Missing values are NaN."""
    wanted = [names] if isinstance(names, str) else names
    columns = [table[find_column(table, name)] for name in wanted]
    if not classifies:
        values = [_finite(column, as_numbers(column)) for column in columns]
        return values[0] if len(values) == 1 else np.column_stack(values)
    if len(columns) != 1:
        raise InputError(f"classification takes one target column, not {len(columns)}")
    if pd.api.types.is_numeric_dtype(columns[0].dtype):
        return np.asarray(columns[0])
    return columns[0].to_numpy(dtype=object, na_value=np.nan)


def holds_labels(column: pd.Series) -> bool:
    """Whether a column holds categories, rather than numbers or times."""
    return isinstance(_encoding(column), list)


def complete_rows(X: Any, y: Any = None) -> np.ndarray:
    """Whether each row has all of its inputs and, if y is given, its targets."""
    complete = ~np.isnan(np.asarray(X.sum(axis=1)))
    if y is not None:
        complete &= ~pd.isna(y).reshape(len(y), -1).any(axis=1)
    return complete


def _encoding(column: pd.Series) -> Encoding:
    if pd.api.types.is_datetime64_any_dtype(column.dtype):
        return TIME
    if pd.api.types.is_numeric_dtype(column.dtype):
        return NUMBER
    values = as_text(column).drop_null().unique().to_pylist()
    if not isinstance(column.dtype, pd.CategoricalDtype):
        sample = [value for value in values[:1000] if value.lower() not in USUAL_MARKERS]
        if 2 * sum(map(looks_like_time, sample)) > len(sample):
            return TIME
        if 2 * sum(bool(AMOUNT.fullmatch(value)) for value in sample) >= len(sample):
            return NUMBER  # and `encode` refuses whatever else is among them
    return sorted(values)


def _useless(column: pd.Series, how: Encoding) -> str | None:
    if not column.count():
        return "it is empty"
    if isinstance(how, list) and len(how) > max(FEW_CATEGORIES, column.count() / 2):
        return "it names the rows"
    return None


def _encoded(column: pd.Series, how: Encoding) -> Array:
    if how == NUMBER:
        return _finite(column, as_numbers(column))
    if how == TIME:
        return ((as_times(column) - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy(np.float64)
    values = as_text(column).to_pandas()
    codes = pd.Index(how).get_indexer(values)
    if unknown := values[(codes < 0) & values.notna()].unique().tolist():
        log.warning(
            "Warning: column %r has categories that training did not, which match none: %s",
            *(column.name, listing(unknown)),
        )
    hot = (codes[:, None] == np.arange(len(how))).astype(np.float64)
    hot[values.isna()] = np.nan
    return hot


def _finite(column: pd.Series, values: Array) -> Array:
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"{locate(column, int(infinite.argmax()))}: column {column.name!r} is infinite. "
            "If that marks a missing value, give it as the `missing` option"
        )
    return values


def _sparse_block(table: pd.DataFrame, names: list[str]) -> Any:
    """The named columns as a sparse array. A sparse table leaves out columns that are all zero."""
    from scipy.sparse import csc_array

    omits_zeros = any(isinstance(kind, pd.SparseDtype) for kind in table.dtypes)
    rows, values = [], []
    for name in names:
        absent = omits_zeros and name not in table.columns
        column = pd.Series([], dtype=float) if absent else table[find_column(table, name)]
        if isinstance(column.dtype, pd.SparseDtype) and column.dtype.fill_value == 0:
            rows.append(column.array.sp_index.to_int_index().indices)
            values.append(column.array.sp_values)
        else:
            rows.append(np.flatnonzero(dense := as_numbers(column)))
            values.append(dense[rows[-1]])
    starts = np.cumsum([0, *map(len, rows)])
    parts = (np.concatenate(values, dtype=np.float64), np.concatenate(rows), starts)
    return csc_array(parts, shape=(len(table), len(names)))
