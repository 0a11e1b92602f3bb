"""Finds the totals and notes below a table's data."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nnkit.tables import cells, looks_like_time
from nnkit_plugins.readers._sheets.sheet import Sheet

FOOTER_ROWS = 20
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average)\s*:?", re.I)
ROUNDING = 0.002  # of a total, which may be of values with more digits than are shown


def drop_footer(sheet: Sheet, mark: str | None) -> list[int]:
    """Drop last rows of totals and any notes below the data, and return their lines."""
    count, start = len(sheet.lines), _candidates(sheet)
    end = count
    for index in reversed(range(start, count)):
        row = sheet.row(index)
        if TOTAL.fullmatch(label := next(filter(None, row), "")):
            if not _sums_up(sheet, index, start, mark or "."):
                break
            end = index
        # A lone cell may also be the name of a row whose values are missing.
        elif sheet.lines[index] > sheet.lines[index - 1] + 1 or ":" in label or _is_value(sheet, 0):
            end = index
    dropped, sheet.lines = sheet.lines[end:].tolist(), sheet.lines[:end]
    sheet.columns = [column[:end] for column in sheet.columns]
    return dropped


def _candidates(sheet: Sheet) -> int:
    """Where the last run of rows starts that are called totals, or have one cell of text."""
    start = len(sheet.lines)
    while len(sheet.columns) > 1 and start > max(len(sheet.lines) - FOOTER_ROWS, 0) + 1:
        row = sheet.row(start - 1)
        label = next(filter(None, row), "")
        lone = not any(row[1:]) and not re.search(r"\d", label[:3])
        if not (lone or TOTAL.fullmatch(label)) or _occurs(label, sheet.columns[0][: start - 1]):
            break
        start -= 1
    return start


def _occurs(label: str, column: Any) -> bool:
    return not pa.types.is_floating(column.type) and pc.index(column, label).as_py() >= 0


def _is_value(sheet: Sheet, column: int) -> bool:
    cell = sheet.row(0)[column]
    return bool(cells.ANY_NUMBER.fullmatch(cell)) or looks_like_time(cell)


def _sums_up(sheet: Sheet, index: int, end: int, mark: str) -> bool:
    """Whether a row holds sums or means of those before `end`. Otherwise it is only named so."""
    row = sheet.row(index)
    if _is_value(sheet, next(number for number, cell in enumerate(row) if cell)):
        return True
    agree = [
        _agrees(cell, column[:end], mark)
        for cell, column in zip(row, sheet.columns, strict=True)
        if cells.NUMBER_BY_MARK[mark].fullmatch(cell)
    ]
    return all(agree) or (any(agree) and not all(row))


def _agrees(cell: str, above: Any, mark: str) -> bool:
    if not pa.types.is_floating(above.type):
        above = pc.utf8_trim_whitespace(above)
        above = cells.numbers(above.filter(cells.matches(above, cells.NUMBER_BY_MARK[mark])), mark)
    stated = cells.numbers(pa.array([cell], pa.large_string()), mark)
    if stated is None or above is None or not len(values := np.asarray(above.drop_null(), float)):
        return False
    last_digit = 10.0 ** -len(cell.partition(mark)[2])
    with np.errstate(all="ignore"):
        totals = [values.sum(), values.mean()]
        return bool(np.isclose(totals, float(stated[0].as_py()), ROUNDING, last_digit / 2).any())
