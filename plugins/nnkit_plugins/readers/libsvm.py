"""The sparse format of LIBSVM and SVMlight."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import nnkit
from nnkit.reader import read_lines
from nnkit.tables import cells
from nnkit_plugins.readers._table import MAX_COLUMNS

NUMBER = r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?"
ROW = rf"^{NUMBER}(\s+\d{{1,18}}:{NUMBER})*$"
REMARKS = r"#.*|qid:\d+"
CLOCKS = re.compile(r"\S+(\s+[0-2]?\d:[0-5]\d)*")  # as in a timetable: "7 06:30 18:45"


class LibsvmReader(nnkit.Reader):
    """Rows like `+1 3:0.5 7:1`, as a column `label` and sparse columns x3, x7, ..."""

    @classmethod
    def recognises(cls, opening: bytes) -> bool:
        lines = opening.decode("utf-8-sig", "replace").splitlines()
        rows = [row for line in lines[:100] if (row := re.sub(REMARKS, "", line).strip())]
        if len(rows) > 2:
            rows.pop()  # it may be cut short
        valid = len(rows) > 1 and all(re.fullmatch(ROW, row, re.ASCII) for row in rows)
        return valid and not all(map(CLOCKS.fullmatch, rows))

    def read(self, path: Path) -> pd.DataFrame:
        lines = pc.split_pattern(pa.array([read_lines(path)], pa.large_string()), "\n").flatten()
        lines = pc.utf8_trim_whitespace(pc.replace_substring_regex(lines, REMARKS, ""))
        numbers = np.flatnonzero(np.asarray(pc.binary_length(lines))) + 1
        lines = lines.take(numbers - 1)
        if (wrong := pc.index(pc.match_substring_regex(lines, ROW), False).as_py()) >= 0:
            raise nnkit.InputError(f"line {numbers[wrong]} is not a row like '+1 3:0.5 7:1'")
        if not len(lines):
            raise nnkit.InputError("it has no rows of data")
        words = pc.ascii_split_whitespace(lines)
        table = _features(pc.list_slice(words, 1), pd.Index(numbers, name="line"))
        labels = pc.utf8_ltrim(pc.list_element(words, 0), "+")
        table.insert(0, "label", np.asarray(cells.plain_numbers(labels)))
        return table


def _features(pairs: Any, lines: pd.Index) -> pd.DataFrame:
    from scipy.sparse import csc_array  # not before, since every file is shown to this reader

    rows, parts = np.asarray(pc.list_parent_indices(pairs)), pc.split_pattern(pairs.flatten(), ":")
    values = np.asarray(pc.list_element(parts, 1).cast(pa.float64()))
    columns, used = pd.factorize(np.asarray(pc.list_element(parts, 0).cast(pa.int64())), sort=True)
    if len(used) > MAX_COLUMNS:
        raise nnkit.InputError(f"it has {len(used):,} features, and the limit is {MAX_COLUMNS:,}")
    matrix = csc_array((values, (rows, columns)), shape=(len(lines), len(used)))
    if matrix.nnz < len(values):
        repeated = pd.DataFrame({"row": rows, "column": columns}).duplicated().argmax()
        raise nnkit.InputError(f"line {lines[rows[repeated]]} repeats {used[columns[repeated]]}:")
    table = pd.DataFrame.sparse.from_spmatrix(matrix, lines, [f"x{index}" for index in used])
    if len(used) and np.isnan(table.dtypes.iloc[0].fill_value):  # as in pandas 3.0
        arrays = {name: column.array for name, column in table.items()}
        for array in arrays.values():
            array.fill_value = 0.0
        table = pd.DataFrame(arrays, lines)
    return table


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return LibsvmReader
