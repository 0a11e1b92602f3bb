"""Finds the column names and the first data among the opening rows of a sheet or text file."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import nnkit
from nnkit.tables import looks_like_time
from nnkit.tables.cells import ANY_NUMBER, UPPER_LIMIT, USUAL_MARKERS

Row = Sequence[str]  # trimmed cells; a blank line has none that are filled


class HeaderRows(NamedTuple):
    row: int | None  # the index of the row of names
    start: int  # the index of the first row of data

    def subheadings(self, rows: Sequence[Row]) -> dict[str, str]:
        """What stands under each name and above the data. That is usually its units."""
        if self.row is None or self.row + 1 == self.start:
            return {}
        names, below = rows[self.row : self.row + 2]
        return dict(zip(names, below, strict=True)) if len(names) == len(below) else {}


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells in the later rows, which are past any title."""
    counts = Counter(len(row) for row in _later_half(rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def choose_header(
    rows: Sequence[Row], header: bool | Literal["auto"], markers: Collection[str]
) -> HeaderRows:
    """Where the names and data are, as the `header` option says."""
    if not any(map(any, rows)):
        raise nnkit.InputError("it has no rows of data")
    if header == "auto":
        return _detected(rows, {*USUAL_MARKERS, *(marker.lower() for marker in markers)})
    first = next(index for index, row in enumerate(rows) if any(row))
    return HeaderRows(first, first + 1) if header else HeaderRows(None, first)


def _detected(rows: Sequence[Row], markers: Collection[str]) -> HeaderRows:
    """Titles, export details, group names and units are passed over. Markers are in lower case."""
    body, width = _later_half(rows), usual_width(rows)
    numeric = [c for c in range(width) if _mostly_values([_cell(row, c) for row in body], markers)]
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not numeric:
        names = max(filled, key=lambda index: _distinct(rows[index]) >= _distinct(body[-1]))
        top = next(index for index in filled if index >= names or not _is_title(rows[index], width))
        if _recurs(rows[top], rows[top + 1 :]):
            return HeaderRows(None, top)
        return HeaderRows(names, names + 1)
    typical = len(numeric) // 2 + 1

    def values(index: int) -> int:
        return sum(_is_value(_cell(rows[index], column)) for column in numeric)

    first = next((index for index in filled if values(index) >= typical), None)
    first = max(filled, key=values) if first is None else first
    labelled = [
        index
        for index in filled
        if index < first
        and not _is_title(rows[index], width)
        and _has_labels(rows[index], rows[index + 1 :], numeric, markers)
    ]
    if labelled:
        return _among(labelled, rows, first)
    if _names_columns_by_value(rows[first], rows[first + 1 :], numeric):
        return HeaderRows(first, first + 1)
    return HeaderRows(None, _after_titles(rows, first))


def _among(labelled: list[int], rows: Sequence[Row], first: int) -> HeaderRows:
    """The fullest row wins; of equals, the top one of the last block, as units come below names."""
    ends = (not any(row) or _is_detail(row) for row in rows)
    width, blanks = usual_width(rows), list(accumulate(ends, initial=0))
    names = max(labelled, key=lambda i: (min(_distinct(rows[i]), width), blanks[i], -i))
    for start in range(names + 1, first):
        units = start in labelled or set(rows[start]) <= {"", "-"}
        if not units or any(map(_is_value, rows[start])) or _coded_alike(rows[start], rows[first]):
            return HeaderRows(names, start)
    return HeaderRows(names, first)


def _coded_alike(row: Row, data: Row) -> bool:
    """Whether some cell differs from the data's only by its digits, as "S01" does from "S02"."""
    shapes = ([re.sub(r"\d+", "0", cell) for cell in cells] for cells in (row, data))
    return any("0" in one and one == other for one, other in zip(*shapes, strict=False))


def _has_labels(
    row: Row, data: Sequence[Row], numeric: list[int], markers: Collection[str]
) -> bool:
    """Whether a column of numbers has text in this row that is no marker, and is not met again."""
    texts = {column: _cell(row, column) for column in numeric}
    return any(
        not any(_cell(other, column) == text for other in data if other != row)
        for column, text in texts.items()
        if text and text.lower() not in markers and not _is_value(text)
    )


def _recurs(row: Row, below: Sequence[Row]) -> bool:
    """Whether over half of a row's words are met again in their columns, as names would not be."""
    others = [other for other in below if other != row or len(row) == 1]
    again = [
        any(_cell(o, column) == text for o in others) for column, text in enumerate(row) if text
    ]
    return 2 * sum(again) > len(again)


def _names_columns_by_value(row: Row, below: Sequence[Row], numeric: list[int]) -> bool:
    """Whether a row of mostly values holds names, such as `station, 1961, 1962`, and not data."""
    under = {c: [_cell(other, c) for other in below if _cell(other, c)] for c in numeric}
    dated = (under[c] for c in numeric if looks_like_time(_cell(row, c)))
    if any(cells and not any(map(looks_like_time, cells)) for cells in dated):
        return True
    whole = [c for c in numeric if re.fullmatch("[0-9]{1,4}", _cell(row, c))]
    words = [c for c in numeric if _cell(row, c)[:1].isalpha()]
    if not (whole and below and numeric == words + whole):
        return False
    measured = all(any(re.search("[.,]", cell) for cell in under[c]) for c in whole)
    smaller = all(len(cell) < len(row[c]) for c in whole for cell in under[c])
    unlike_data = bool(words) or measured or (smaller and len(whole) > 1)
    return len(words) > 1 or (
        unlike_data and len(row) > 1 and _counts([int(row[c]) for c in whole])
    )


def _counts(names: list[int]) -> bool:
    """Whether numbers are successive years, or three or more even steps as in 0, 1, 2."""
    steps = {b - a for a, b in pairwise(names)}
    if 1700 <= names[0] < 2100:
        return steps <= {1}
    return len(names) > 2 and len(steps) == 1 and 0 not in steps and not 0 < names[0] < 100


def _after_titles(rows: Sequence[Row], first: int) -> int:
    """Where data without names starts: after titles, details, and a line that gives its shape."""
    width = usual_width(rows)
    for index, row in enumerate(rows[: first + 1]):
        shape = len(row) == 2 < width and row[0].isdigit() and row[1] == str(width)
        if not (shape or (index < first and (not any(row) or _is_title(row, width)))):
            return index
    return first + 1


def _is_title(row: Row, width: int) -> bool:
    return width > 1 and not any(row[1:]) and not _is_value(row[0])


def _is_detail(row: Row) -> bool:
    """Whether it is a label and what it labels, such as "Latitude, 48.1" or "Name:, Aach"."""
    pair = len(row) > 1 and not any(row[2:]) and not row[1].endswith(":")
    return pair and (row[0].endswith(":") or _is_value(row[1]))


def _later_half(rows: Sequence[Row]) -> list[Row]:
    filled = [row for row in rows if any(row)]
    return filled[len(filled) // 2 :]


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _distinct(row: Row) -> int:
    return len(set(row) - {""})


def _is_value(cell: str) -> bool:
    return bool(ANY_NUMBER.fullmatch(cell) or UPPER_LIMIT.fullmatch(cell)) or looks_like_time(cell)


def _mostly_values(cells: Row, markers: Collection[str]) -> bool:
    present = [cell for cell in cells if cell and cell.lower() not in markers]
    values = sum(count for cell, count in Counter(present).items() if _is_value(cell))
    return bool(present) and 2 * values >= len(present)
