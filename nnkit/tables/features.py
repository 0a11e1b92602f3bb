"""Turns a table into the inputs and targets of a model."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting, listing
from nnkit.numerics.types import Array
from nnkit.tables import cells, text
from nnkit.tables.cells import ANY_NUMBER, USUAL_MARKERS
from nnkit.tables.roles import Roles
from nnkit.tables.table import MISSING, Table
from nnkit.tables.times import looks_like_time

log = logging.getLogger("nnkit")

MAX_DENSE_VALUES = 500_000_000
FEW_CATEGORIES = 20  # text with more, most of them met once, names the rows
AMOUNT = re.compile(rf"[($€£]? ?({ANY_NUMBER.pattern}) ?[-)%€]?")
CODE = re.compile(r"0\d{2,}")  # such as a postcode
PROSE_WORDS = 6  # fewer in a cell may be a name or an address
# How a column is encoded: one of these, the list of its categories, or {"words": [...]} for text.
AS_NUMBER, AS_SPARSE, AS_TIME = "number", "sparse", "time"
Encoding = str | list[str] | dict[str, list[str]]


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
            return cls(_with_text(_encodings(roles, names, declared), table, declared, 2))
        excluded = {*roles.values, *map(table.find, ignore)}
        unused = {name: why for name, why in roles.bookkeeping.items() if name not in excluded}
        unused = {name: why for name, why in unused.items() if name not in declared}
        names = [name for name in table.names if name not in excluded and name not in unused]
        table.check_distinct(names)
        unused |= dict.fromkeys(_mostly_empty(roles, names), "it is mostly empty")
        encodings = _encodings(roles, [name for name in names if name not in unused], declared)
        encodings = _with_text(
            encodings, table, declared, 2 if len(encodings) == 1 else PROSE_WORDS
        )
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
    def texts(self) -> dict[str, list[str]]:
        """The columns of raw text, each with its words."""
        return {name: how["words"] for name, how in self.encodings.items() if isinstance(how, dict)}

    @property
    def names(self) -> list[str]:
        """One for each column of X but words, as "colour=red" for a category; sparse ones last."""
        names: list[str] = []
        for name, how in sorted(self.encodings.items(), key=lambda item: item[1] == AS_SPARSE):
            if not isinstance(how, dict):
                names += [f"{name}={v}" for v in how] if isinstance(how, list) else [str(name)]
        return names

    @property
    def word_columns(self) -> list[range]:
        """The columns of X that count each text's words. They follow those of `names`."""
        ends = accumulate(map(len, self.texts.values()), initial=len(self.names))
        return [range(start, stop) for start, stop in pairwise(ends)]

    def encode(self, table: Table, sparse: bool = False) -> Any:
        """X for the table's rows, with NaN where a value is missing.

        A category becomes a 0/1 column, a time days since 1970, and raw text counts of words. X is
        a CSR array if there is text, or if some column is sparse and `sparse` allows it: pass the
        model's `accepts_sparse`.
        """
        sparse, texts = sparse or bool(self.texts), self.texts
        sparse_names = [name for name, how in self.encodings.items() if how == AS_SPARSE]
        check_dense_size(len(table), len(self.names) - (len(sparse_names) if sparse else 0))
        blocks = [
            _encoded(table, table.find(name, loosely=False), how)
            for name, how in self.encodings.items()
            if how != AS_SPARSE and not isinstance(how, dict)
        ]
        if not (sparse_names or texts):
            return np.column_stack(blocks)
        from scipy.sparse import csr_array, hstack

        parts = [csr_array(np.column_stack(blocks))] if blocks else []
        parts += [_sparse_block(table, sparse_names)] if sparse_names else []
        for name, words in texts.items():
            column = table.column(table.find(name, loosely=False))
            parts.append(text.word_counts(_as_labels(column), words))
        X = csr_array(hstack(parts))
        return X if sparse else X.toarray()


def check_dense_size(rows: int, width: int) -> None:
    """Refuse inputs that are too many to hold as a dense array."""
    if rows * width > MAX_DENSE_VALUES:
        raise InputError(
            f"the inputs make {rows:,} x {width:,} values, and the limit is "
            f"{MAX_DENSE_VALUES:,}: choose fewer, or for sparse data a model such as knn"
        )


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


def _with_text(
    encodings: dict[str, Encoding], table: Table, categorical: Collection[str], least_words: int
) -> dict[str, Encoding]:
    """Cells of several words that are too varied to be categories are raw text."""
    found = dict(encodings)
    for name, how in encodings.items():
        if not isinstance(how, list):
            continue
        varied = 2 * len(how) > table.column(name).count()
        if name in categorical:  # declared, they are text only if they could be nothing else
            least = PROSE_WORDS if varied else np.inf
        elif len(how) > FEW_CATEGORIES:
            least = least_words if varied else PROSE_WORDS
        else:
            least = PROSE_WORDS if len(how) == table.column(name).count() else np.inf
        if least < np.inf and text.typical_words(how) >= least:
            found[name] = {"words": text.vocabulary(how)}
    return found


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


def _encoded(table: Table, name: str, how: str | list[str]) -> Array:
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
