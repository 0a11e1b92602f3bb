"""Writes tables as CSV, with users' text kept as text."""

import csv
import io
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nnkit.files import PathLike, atomic_write
from nnkit.tables import cells


def write_csv(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table, without its index, as UTF-8. An earlier file stays whole until this one is.

    Numbers keep every digit. Text that a spreadsheet would run as a formula gets a leading '.
    """
    with atomic_write(path) as scratch, scratch.open("wb") as file:
        append_csv(table, file)


def append_csv(table: pd.DataFrame, file: BinaryIO) -> None:
    """Add rows to an open file as `write_csv` does, under a header if the file is empty."""
    columns = [_writable(table.iloc[:, number]) for number in range(table.shape[1])]
    names = _inert(pa.array([str(name) for name in table.columns], pa.string())).to_pylist()
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(names)
    quoting = "needed" if any(map(_needs_quotes, columns)) else "none"
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting)
    if not file.tell():
        file.write(header.getvalue().encode())
    columns = [c.dictionary_decode() if isinstance(c, pa.DictionaryArray) else c for c in columns]
    pyarrow.csv.write_csv(pa.table(columns, names=names), file, options)


def _writable(column: pd.Series) -> pa.Array:
    """Numbers, or a dictionary of text: each distinct one is then spelt and checked once."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype.kind in "iuf":
        return pa.array(column, from_pandas=True)
    if column.dtype.kind == "M":
        codes, times = column.factorize(use_na_sentinel=False)
        return pa.DictionaryArray.from_arrays(codes, _text(pd.Series(times)))
    coded = _text(column).dictionary_encode()
    return pa.DictionaryArray.from_arrays(coded.indices, _inert(coded.dictionary))


def _text(column: pd.Series) -> pa.Array:
    text = pa.array(column.astype("string[pyarrow]"), pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def _inert(text: cells.Cells) -> cells.Cells:
    formula = pc.match_substring_regex(text, r"^(\s*[-=+@]|[\t\r])")
    if not pc.any(formula).as_py():
        return text
    formula = pc.and_not(formula, cells.matches(text, cells.ANY_NUMBER))
    return pc.if_else(formula, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def _needs_quotes(column: pa.Array) -> bool:
    # A spreadsheet set for another language splits unquoted text at semicolons or tabs.
    marks, is_text = r'[",;\t\r\n]', isinstance(column, pa.DictionaryArray)
    return is_text and bool(pc.any(pc.match_substring_regex(column.dictionary, marks)).as_py())
