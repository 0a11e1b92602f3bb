"""Turns a table into the inputs and targets of a model."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting, listing
from nnkit.numerics.types import Array
from nnkit.tables import cells
from nnkit.tables.cells import ANY_NUMBER, USUAL_MARKERS
from nnkit.tables.roles import Roles
from nnkit.tables.table import MISSING, Table
from nnkit.tables.times import looks_like_time

log = logging.getLogger("nnkit")

MAX_DENSE_VALUES = 500_000_000
FEW_CATEGORIES = 20  # text with more, most of them met once, names the rows
AMOUNT = re.compile(rf"[($€£]? ?({ANY_NUMBER.pattern}) ?[-)%€]?")
CODE = re.compile(r"0\d{2,}")  # such as a postcode
# How a column is encoded: one of these, or the list of its categories.
AS_NUMBER, AS_SPARSE, AS_TIME = "number", "sparse", "time"
Encoding = str | list[str]


@dataclass(frozen=True)
class Features:
    """The input columns and the encoding of each. `Features(features.encodings)` is a copy."""

    encodings: dict[str, Encoding]
    #: The columns that are no default inputs, each with why.
    unused: dict[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def of(
        cls,
        roles: Roles,
        inputs: Sequence[str] | None = None,
        ignore: Sequence[str] = (),
        categorical: Sequence[str] = (),
    ) -> Self:
        """For the named columns or, by default, all but the ignored and those that cannot help."""
        table = roles.table
        declared = {*map(table.find, categorical)}
        if inputs:
            names = [table.find(name) for name in inputs]
            if both := [name for name in names if name in roles.values]:
                raise InputError(f"column {both[0]!r} cannot be an input as well as a target")
            return cls(_encodings(roles, names, declared))
        excluded = {*roles.values, *map(table.find, ignore)}
        unused = {name: why for name, why in roles.bookkeeping.items() if name not in excluded}
        unused = {name: why for name, why in unused.items() if name not in declared}
        names = [name for name in table.names if name not in excluded and name not in unused]
        table.check_distinct(names)
        unused |= dict.fromkeys(_mostly_empty(roles, names), "it is mostly empty")
        encodings = _encodings(roles, [name for name in names if name not in unused], declared)
        for name, how in encodings.items():
            if (
                how != AS_SPARSE
                and name not in declared
                and (reason := _why_useless(table.column(name), how))
            ):
                unused[name] = reason
        if not (kept := {name: how for name, how in encodings.items() if name not in unused}):
            message = f"{table.path or 'the table'} has no column left as input: name them with "
            raise InputError(message, Setting("inputs"))
        return cls(kept, unused)

    @property
    def names(self) -> list[str]:
        """One for each column of X: "colour=red" for a category. Sparse columns come last."""
        names: list[str] = []
        for name, how in sorted(self.encodings.items(), key=lambda item: item[1] == AS_SPARSE):
            names += [f"{name}={value}" for value in how] if isinstance(how, list) else [str(name)]
        return names

    def encode(self, table: Table, sparse: bool = False) -> Any:
        """X for the table's rows, with NaN where a value is missing.

        A category becomes a 0/1 column, and a time becomes days since 1970. X is a CSR array if
        some column is sparse and `sparse` allows it: pass the model's `accepts_sparse`.
        """
        sparse_names = [name for name, how in self.encodings.items() if how == AS_SPARSE]
        width = len(self.names) - (len(sparse_names) if sparse else 0)
        if len(table) * width > MAX_DENSE_VALUES:
            raise InputError(
                f"the inputs make {len(table):,} x {width:,} values, and the limit is "
                f"{MAX_DENSE_VALUES:,}: choose fewer, or for sparse data a model such as knn"
            )
        blocks = [
            _encoded(table, table.find(name, loosely=False), how)
            for name, how in self.encodings.items()
            if how != AS_SPARSE
        ]
        if not sparse_names:
            return np.column_stack(blocks)
        from scipy.sparse import csr_array, hstack

        dense = [csr_array(np.column_stack(blocks))] if blocks else []
        X = csr_array(hstack([*dense, _sparse_block(table, sparse_names)]))
        return X if sparse else X.toarray()


def targets(table: Table, names: Sequence[str], classifies: bool = False) -> Any:
    """y: (rows,) for one name and (rows, outputs) for several. Missing values are NaN."""
    names = [table.find(name, loosely=False) for name in names]
    if not classifies:
        values = [_finite_numbers(table, name) for name in names]
        return values[0] if len(values) == 1 else np.column_stack(values)
    if len(names) != 1:
        raise InputError(f"classification takes one target column, not {len(names)}")
    column = table.column(names[0])
    if pd.api.types.is_numeric_dtype(column.dtype):
        return np.asarray(column)
    return column.to_numpy(dtype=object, na_value=np.nan)


def holds_labels(table: Table, name: str) -> bool:
    """Whether a column holds categories, rather than numbers or times."""
    return isinstance(_encoding(table.column(name)), list)


def complete_rows(X: Any, y: Any = None) -> np.ndarray:
    """Whether each row has all of its inputs and, if y is given, its targets."""
    complete = ~np.isnan(np.asarray(X.sum(axis=1)))
    if y is not None:
        complete &= ~pd.isna(y).reshape(len(y), -1).any(axis=1)
    return complete


def _encodings(roles: Roles, names: list[str], categorical: Collection[str]) -> dict[str, Encoding]:
    sparse = _sparse_columns(roles.table)

    def of(name: str) -> Encoding:
        if name in sparse:
            return AS_SPARSE
        column = roles.table.column(name)
        if name in categorical or (_holds_codes(column) and name not in roles.time):
            return _categories(column)
        return _encoding(column)

    return {name: of(name) for name in names}


def _categories(column: pd.Series) -> list[str]:
    return sorted(_as_labels(column.drop_duplicates()).dropna().unique())


def _as_labels(column: pd.Series) -> pd.Series:
    """By position. The code 2.0 is the code 2."""
    texts = cells.of_column(column).to_pandas()
    return texts.str.removesuffix(".0") if column.dtype.kind == "f" else texts


def _holds_codes(column: pd.Series) -> bool:
    """Whether it has a few whole numbers of one width, with some padded by zeros."""
    if column.dtype.kind != "O" or column.nunique() > FEW_CATEGORIES:
        return False
    codes = _categories(column)
    return len({*map(len, codes)}) == 1 and any(map(CODE.fullmatch, codes))


def _sparse_columns(table: Table) -> set[str]:
    return {name for name, kind in table.frame.dtypes.items() if isinstance(kind, pd.SparseDtype)}


def _mostly_empty(roles: Roles, names: list[str]) -> list[str]:
    """Columns, such as one of remarks, that would be imputed in most of the rows."""
    frame, sparse = roles.table.frame, _sparse_columns(roles.table)
    filled = frame[[name for name in names if name not in sparse]].notna()
    for target in list(roles.values)[:1]:
        filled = filled[np.asarray(frame[target].notna())]
    shares = filled.mean()
    scant = list(shares.index[shares.between(0, 0.5, inclusive="neither")])
    return scant if len(scant) < (shares > 0).sum() else []


def _encoding(column: pd.Series) -> Encoding:
    if pd.api.types.is_datetime64_any_dtype(column.dtype):
        return AS_TIME
    if pd.api.types.is_numeric_dtype(column.dtype):
        return AS_NUMBER
    values = cells.of_column(column).drop_null().unique().to_pylist()
    if not isinstance(column.dtype, pd.CategoricalDtype):
        sample = [value for value in values[:1000] if value.lower() not in USUAL_MARKERS]
        if 2 * sum(map(looks_like_time, sample)) > len(sample):
            return AS_TIME
        if 2 * sum(bool(AMOUNT.fullmatch(value)) for value in sample) >= len(sample):
            return AS_NUMBER  # and `encode` refuses whatever else is among them
    return sorted(values)


def _why_useless(column: pd.Series, how: Encoding) -> str | None:
    if not column.count():
        return "it is empty"
    if isinstance(how, list) and len(how) > max(FEW_CATEGORIES, column.count() / 2):
        return "it names the rows"
    return None


def _encoded(table: Table, name: str, how: Encoding) -> Array:
    if how == AS_NUMBER:
        return _finite_numbers(table, name)
    if how == AS_TIME:
        return ((table.times(name) - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy(np.float64)
    values = _as_labels(table.column(name))
    codes = pd.Index(how).get_indexer(values)
    if unknown := values[(codes < 0) & values.notna()].unique().tolist():
        log.warning(
            "Warning: column %r has categories that training did not, which match none: %s",
            name,
            listing(unknown),
        )
    hot = (codes[:, None] == np.arange(len(how))).astype(np.float64)
    hot[values.isna()] = np.nan
    return hot


def _finite_numbers(table: Table, name: str) -> Array:
    values = table.numbers(name)
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"{table.where(infinite.argmax())}: column {name!r} is infinite. "
            "If that marks a missing value, declare it with ",
            MISSING,
        )
    return values


def _sparse_block(table: Table, names: list[str]) -> Any:
    """The named columns as a sparse array. A sparse table leaves out columns that are all zero."""
    from scipy.sparse import csc_array

    omits_zeros = bool(_sparse_columns(table))
    rows, values = [], []
    for name in names:
        if omits_zeros and name not in table.frame.columns:
            rows.append(np.empty(0, np.intp))
            values.append(np.empty(0))
            continue
        column = table.column(table.find(name, loosely=False))
        if isinstance(column.dtype, pd.SparseDtype) and column.dtype.fill_value == 0:
            rows.append(column.array.sp_index.to_int_index().indices)
            values.append(column.array.sp_values)
        else:
            rows.append(np.flatnonzero(dense := table.numbers(column.name)))
            values.append(dense[rows[-1]])
    starts = np.cumsum([0, *map(len, rows)])
    parts = (np.concatenate(values, dtype=np.float64), np.concatenate(rows), starts)
    return csc_array(parts, shape=(len(table), len(names)))
