"""Settles a sheet's decimal mark by what its numbers show, and refuses a doubt."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import nnkit
from nnkit.tables import cells, is_degrees, is_identifier
from nnkit_plugins.readers._sheets.sheet import Sheet

WHOLE = re.compile(r"[-+]?[1-9]\d*")


def decimal_mark(sheet: Sheet, names: Sequence[str]) -> str | None:
    """The mark of most numbers that have only one reading; None if no number needs one.

    Ids, which are `names` such as "station", show nothing. An empty name is passed over too.
    """
    if sheet.settled:
        return sheet.decimal
    pairs = [
        (n, c) for n, c in zip(names, sheet.columns, strict=True) if n and not is_identifier(n)
    ]
    sample = (cell for _, column in pairs[:200] for cell in column[:100].to_pylist())
    if mark := cells.decimal_mark(str(cell).strip() for cell in sample) or sheet.decimal:
        return mark
    marked = [(n, pc.utf8_trim_whitespace(c)) for n, c in pairs if _has_marks(c)]
    votes = sum(_count(c, ".") - _count(c, ",") for _, c in marked)
    if votes:
        return "." if votes > 0 else ","
    for name, column in marked:
        if is_degrees(name) and (mark := _first_mark(column)):
            return mark
    for name, column in marked:
        _refuse_doubt(sheet, name, column)
    return None


def _has_marks(column: Any) -> bool:
    """Whether it may hold a point or a comma. Its bytes are quicker to search than its cells."""
    if pa.types.is_floating(column.type):
        return False
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in pa.chunked_array(column).chunks)
    return any(b"." in text or b"," in text for text in texts)


def _count(column: cells.Cells, mark: str) -> int:
    return pc.sum(cells.matches(column, cells.NUMBER_BY_MARK[mark]), min_count=0).as_py()


def _first_mark(column: cells.Cells) -> str | None:
    row = pc.index(cells.matches(column, cells.EITHER_WAY), True).as_py()
    return column[row].as_py()[-4] if row >= 0 else None


def _refuse_doubt(sheet: Sheet, name: str, column: cells.Cells) -> None:
    """A point is taken for decimals unless semicolons or whole numbers speak against it."""
    mark = _first_mark(column)
    if mark is None or 2 * _count(column, mark) < len(column.drop_null()):
        return
    beside_whole = sheet.separator != "," and pc.any(cells.matches(column, WHOLE)).as_py()
    if mark == "," or sheet.separator == ";" or beside_whole:
        row = pc.index(cells.matches(column, cells.EITHER_WAY), True).as_py()
        raise nnkit.InputError(
            f"line {sheet.lines[row]}: the {'comma' if mark == ',' else 'point'} of "
            f"{column[row].as_py()!r} in column {name!r} may mark decimals or thousands. Give ",
            *(nnkit.Setting("decimal", ",", of="reader"), " or "),
            nnkit.Setting("decimal", ".", of="reader"),
        )
