"""Turns text cells into numbers, as people write them. Columns are Arrow arrays, for speed."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

__all__ = [
    "ANY_NUMBER",
    "EITHER_WAY",
    "NUMBER_BY_MARK",
    "OTHER_MARK",
    "UPPER_LIMIT",
    "USUAL_MARKERS",
    "Cells",
    "decimal_mark",
    "matches",
    "numbers",
    "plain_numbers",
    "without",
]

Cells = Any  # an Arrow array of text, in which a missing cell is null

#: What stands for a missing number without being declared, in lower case.
USUAL_MARKERS = ("na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "--", ".")
MINUS = "\N{MINUS SIGN}"
GROUPING = "' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d?\d?([{OTHER_MARK[mark]}{GROUPING}]\d\d\d)+)"
    return re.compile(rf"[-+{MINUS}]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?", re.ASCII)


#: The spelling of a number, by its decimal mark.
NUMBER_BY_MARK = {mark: _number_pattern(mark) for mark in OTHER_MARK}
ANY_NUMBER = re.compile(
    rf"{NUMBER_BY_MARK['.'].pattern}|{NUMBER_BY_MARK[','].pattern}|[-+]?(?i:inf(inity)?)"
)
#: A number such as 1.234, whose mark may be of decimals or of thousands.
EITHER_WAY = re.compile(rf"[-+{MINUS}]?[1-9]\d?\d?[.,]\d\d\d")
#: A value below a limit of detection, such as "<0.5". The first group is the number.
UPPER_LIMIT = re.compile(rf"(?:<=?|≤)[{GROUPING}]*({ANY_NUMBER.pattern})")


def matches(cells: Cells, pattern: re.Pattern[str]) -> Any:
    """Whether each whole cell matches; null where the cell is missing."""
    return pc.match_substring_regex(cells, f"^({pattern.pattern})$")


def of_column(column: Any) -> Cells:
    """A pandas column as trimmed cells."""
    text = pa.array(column.astype("string[pyarrow]"), pa.large_string())
    return without(pc.utf8_trim_whitespace(text), [""])


def without(cells: Cells, markers: Iterable[str]) -> Cells:
    """The cells, with those that are one of the markers, in any letter case, made missing."""
    wanted = {marker.lower() for marker in markers}
    longest = max(len(marker.encode()) for marker in wanted)
    met = cells.filter(pc.less_equal(pc.binary_length(cells), longest)).unique()  # few to lower
    found = met.filter(pc.is_in(pc.utf8_lower(met), pa.array(wanted, cells.type)))
    if not len(found):
        return cells
    return pc.if_else(pc.is_in(cells, found), pa.scalar(None, cells.type), cells)


def decimal_mark(samples: Iterable[str]) -> str | None:
    """The decimal mark that most of the unambiguous numbers use, if there are any."""
    point, comma = NUMBER_BY_MARK["."].fullmatch, NUMBER_BY_MARK[","].fullmatch
    marked = Counter(cell for cell in samples if "." in cell or "," in cell)
    votes = sum(count * (bool(point(cell)) - bool(comma(cell))) for cell, count in marked.items())
    return "." if votes > 0 else "," if votes else None


def comma_in_doubt(cells: Cells) -> int | None:
    """The first cell such as 1,234, if the column is all numbers with either decimal mark."""
    row = pc.index(pc.match_substring(cells, ","), True).as_py()
    either = row >= 0 and all(numbers(cells, mark) is not None for mark in OTHER_MARK)
    return row if either else None


def plain_numbers(cells: Cells) -> Any:
    """The cells as integers or floats if all are spelt as a program would, and otherwise None."""
    for kind in (pa.int64(), pa.float64()):
        try:
            cells[:100].cast(kind)  # a failure on the whole column would be slow
            return cells.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


def numbers(cells: Cells, mark: str = ".") -> Any:
    """The cells as numbers with this decimal mark, or None if any is something else."""
    if mark == "." and (plain := plain_numbers(cells)) is not None:
        return plain
    for part in (cells[:100], cells):
        if not pc.all(matches(part, NUMBER_BY_MARK[mark]), min_count=0).as_py():
            return None
    cells = pc.replace_substring(pc.replace_substring(cells, OTHER_MARK[mark], ""), mark, ".")
    if (plain := plain_numbers(cells)) is not None:
        return plain
    for old, new in [*((sign, "") for sign in GROUPING), (MINUS, "-")]:
        cells = pc.replace_substring(cells, old, new)
    return plain_numbers(cells)
