"""Finds the column names and the first data among the opening rows of a sheet or text file."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from nnkit.cells import ANY_NUMBER, USUAL_MARKERS
from nnkit.times import looks_like_time

Row = Sequence[str]  # trimmed cells; a blank line has none that are filled


class Header(NamedTuple):
    row: int | None  # the index of the row of names
    start: int  # the index of the first row of data


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells in the later rows, which are past any title."""
    counts = Counter(len(row) for row in _later_half(rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def choose_header(
    rows: Sequence[Row], header: bool | Literal["auto"], markers: Collection[str]
) -> Header:
    """Where the names and data are, as the `header` option says. Some row must be filled."""
    if header == "auto":
        return _detected(rows, {*USUAL_MARKERS, *(marker.lower() for marker in markers)})
    first = next(index for index, row in enumerate(rows) if any(row))
    return Header(first, first + 1) if header else Header(None, first)


def _detected(rows: Sequence[Row], markers: Collection[str]) -> Header:
    """Titles, export details, group names and units are passed over. Markers are in lower case."""
    body = _later_half(rows)
    numeric = [
        column
        for column in range(usual_width(rows))
        if _mostly_values([_cell(row, column) for row in body], markers)
    ]
    shares = [sum(_is_value(_cell(row, column)) for column in numeric) for row in rows]
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not numeric:
        names = max(filled, key=lambda index: _distinct(rows[index]) >= _distinct(body[-1]))
        return Header(names, names + 1)
    typical = min(len(numeric) // 2 + 1, max(shares))
    first = next(index for index in filled if shares[index] >= typical)

    def has_labels(index: int) -> bool:
        """Whether a column of numbers has text here that is no marker, and is not met again."""
        cells = {column: _cell(rows[index], column) for column in numeric}
        return any(
            cell and cell.lower() not in markers and not _is_value(cell)
            and sum(_cell(row, column) == cell and row != rows[index] for row in rows[first:]) == 0
            for column, cell in cells.items()
        )  # fmt: skip

    above = [index for index in filled if index < first and has_labels(index)]
    if not above:
        named = has_labels(first) or _counts_up(rows[first], rows[first + 1 :], numeric)
        return Header(first, first + 1) if named else Header(None, _after_titles(rows, first))
    # The fullest row wins; of equals, the top one of the last block, as units come below names.
    blanks = {index: sum(not any(row) for row in rows[:index]) for index in above}
    names = max(above, key=lambda i: (min(_distinct(rows[i]), usual_width(rows)), blanks[i], -i))
    start = names + 1
    while start in above and not any(map(_is_value, rows[start])):
        start += 1
    return Header(names, start)


def _later_half(rows: Sequence[Row]) -> list[Row]:
    filled = [row for row in rows if any(row)]
    return filled[len(filled) // 2 :]


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _distinct(row: Row) -> int:
    return len(set(row) - {""})


def _is_value(cell: str) -> bool:
    return bool(ANY_NUMBER.fullmatch(cell)) or looks_like_time(cell)


def _mostly_values(cells: Row, markers: Collection[str]) -> bool:
    present = [cell for cell in cells if cell and cell.lower() not in markers]
    return bool(present) and 2 * sum(map(_is_value, present)) >= len(present)


def _counts_up(row: Row, below: Sequence[Row], numeric: list[int]) -> bool:
    """Whether a row numbers its columns, as in 0, 1, 2 or 1961, 1962, above measurements."""
    cells = [_cell(row, column) for column in numeric]
    if len(cells) < 2 or not all(re.fullmatch("[0-9]{1,4}", cell) for cell in cells):
        return False
    steps = all(int(b) - int(a) == 1 for a, b in pairwise(cells))
    return steps and all(
        any(re.search("[.,]", _cell(other, column)) for other in below) for column in numeric
    )


def _after_titles(rows: Sequence[Row], first: int) -> int:
    """Where data without names starts: after lone titles, and a line that gives its shape."""
    width = usual_width(rows)
    for index, row in enumerate(rows[: first + 1]):
        title = index < first and (_distinct(row) == 0 or not any(row[1:]))
        shape = len(row) == 2 < width and row[0].isdigit() and row[1] == str(width)
        if not (title or shape):
            return index
    return first + 1
