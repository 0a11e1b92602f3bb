"""What readers of text cells share: their options, and the way from cells to a typed table."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import nnkit
from nnkit import cells, param
from nnkit.errors import listing
from nnkit.numerics.threads import map_blocks
from nnkit.tables import find_column
from nnkit_plugins.readers._table import MAX_COLUMNS, TableReader

log = logging.getLogger("nnkit")

BLANKS = " \t\n\r\0\x1a\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
IDENTIFIER = re.compile(r"(.*[_ -])?(id|station|code|wmo)", re.I)
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average)\s*:?", re.I)


@dataclass
class Sheet:
    """Columns of cells, the line that each row came from, and any names found above them.

    The cells are text, except in columns that were quicker to parse as floats at once.
    """

    columns: list[cells.Cells]
    lines: np.ndarray
    names: Sequence[str] | None = None
    decimal: str | None = None  # what the format suggests, where the numbers do not tell

    @classmethod
    def of_rows(cls, rows: Any, lines: Any, names: Sequence[str] | None, width: int) -> Self:
        """From an Arrow array of lists. Short rows are padded, and long ones refused."""
        lengths, flat = np.asarray(pc.list_value_length(rows)), rows.flatten()
        starts, lines = np.cumsum(lengths) - lengths, np.asarray(lines, dtype=np.int64)
        if width > MAX_COLUMNS or width * len(lines) > 100 * len(flat) + 10_000_000:
            raise nnkit.InputError(f"{width:,} columns are too many, or are nearly all empty")
        for row in np.flatnonzero(lengths > width):
            extra = flat[starts[row] + width : starts[row] + lengths[row]].to_pylist()
            if any(cell.strip() for cell in extra):
                raise nnkit.InputError(
                    f"line {lines[row]} has {lengths[row]} values, and the table has {width} "
                    "columns. Quote text that holds the separator, or name the `columns`"
                )
        columns = [flat.take(pa.array(starts + n, mask=lengths <= n)) for n in range(width)]
        return cls(columns, lines, names)

    def decimal_mark(self) -> str | None:
        sample = (cell for column in self.columns[:200] for cell in column[:100].to_pylist())
        return cells.decimal_mark(str(cell).strip() for cell in sample) or self.decimal

    def row(self, index: int) -> list[str]:
        values = (column[index].as_py() for column in self.columns)
        return ["" if value is None else str(value).strip() for value in values]


class SheetReader(TableReader):
    """A reader of rows of text cells, typed by people or saved by their programs."""

    header: bool | Literal["auto"] = param(
        "auto", "Whether the first row holds names; 'auto' also passes over titles and units."
    )
    skip: int = param(0, "How many lines to pass over at the top.", ge=0)
    decimal: Literal[".", ",", "auto"] = param("auto", "The decimal mark.")
    text: list[str] | None = param(None, "Columns to keep as text though they look like numbers.")

    def table(self, sheet: Sheet, path: Path) -> pd.DataFrame:
        """The sheet's data rows, with each column as numbers if all of its cells are."""
        self._drop_unnamed_blanks(sheet)
        self._drop_footer(sheet, path)
        names = self.names_for(sheet.names or [""] * len(sheet.columns))
        as_text = {find_column(pd.DataFrame(columns=names), name) for name in self.text or []}
        mark = self.decimal if self.decimal != "auto" else sheet.decimal_mark()

        def convert(index: int, _: int) -> Any:
            column, name = sheet.columns[index], names[index]
            if pa.types.is_floating(column.type):
                return column
            if name in as_text:
                return self._trimmed(column)
            return self._typed(column, name, mark, sheet.lines)

        block = 1 if len(sheet.lines) > 10_000 else len(names)
        blocks = map_blocks(lambda a, b: [convert(i, b) for i in range(a, b)], len(names), block)
        table = pa.table([column for part in blocks for column in part], names=names).to_pandas()
        table.index = pd.Index(sheet.lines, name="line")
        if mark == ",":
            table.attrs["decimal"] = mark  # for columns that stray text keeps from being numbers
        return self.finished(table)

    def _trimmed(self, column: cells.Cells) -> cells.Cells:
        column = cells.without(pc.utf8_trim(column, BLANKS), ["", *self.markers])
        if pc.all(pc.string_is_ascii(column), min_count=0).as_py():
            return column
        # Names are compared across files, so each gets one spelling.
        coded = pa.chunked_array(column).combine_chunks().dictionary_encode()
        words = pc.replace_substring(coded.dictionary, "\N{NO-BREAK SPACE}", " ").to_pylist()
        words = [unicodedata.normalize("NFC", word) for word in words]
        return pa.array(words, column.type).take(coded.indices)

    def _typed(self, column: cells.Cells, name: str, mark: str | None, lines: np.ndarray) -> Any:
        numbers = None if mark == "," else cells.plain_numbers(column)
        if numbers is None:
            column = self._trimmed(column)
            if column.null_count == len(column):
                return column.cast(pa.float64())
            filled = cells.without(column, cells.USUAL_MARKERS)
            if filled.null_count > column.null_count and IDENTIFIER.fullmatch(name):
                return column
            numbers = self._spelt_numbers(filled, name, mark, lines)
        return column if numbers is None or _holds_codes(column, numbers) else numbers

    def _spelt_numbers(self, column: cells.Cells, name: str, mark: str | None, lines: Any) -> Any:
        numbers = cells.numbers(column, mark or ".")
        if self.decimal != "auto" or (numbers is not None and mark):
            return numbers
        other = cells.numbers(column, cells.OTHER_MARK[mark or "."])
        if numbers is None or other is None:
            return other if numbers is None else numbers
        if (row := pc.index(pc.match_substring(column, ","), True).as_py()) >= 0:
            raise nnkit.InputError(
                f"line {lines[row]}: the comma of {column[row].as_py()!r} in column {name!r} may "
                "mark decimals or thousands. Set `decimal` to ',' or '.'"
            )
        return numbers

    def _drop_unnamed_blanks(self, sheet: Sheet) -> None:
        """Drop empty rows, and the empty columns that separators at the margins make."""
        filled = np.zeros(len(sheet.lines), dtype=bool)
        for column in sheet.columns:
            if (filled := filled | _filled(column)).all():
                break
        if not filled.all():
            sheet.columns = [column.filter(filled) for column in sheet.columns]
            sheet.lines = sheet.lines[filled]
        names = list(sheet.names or [""] * len(sheet.columns))
        for end in (-1, 0):
            while len(names) > len(self.columns or [0]) and not names[end]:
                if _filled(sheet.columns[end]).any():
                    break
                del names[end], sheet.columns[end]
        sheet.names = names

    def _drop_footer(self, sheet: Sheet, path: Path) -> None:
        """Drop a row of totals, and notes that stand alone in the first column."""
        end = len(sheet.lines)
        while end > max(1, len(sheet.lines) - 20) and len(sheet.columns) > 1:
            row = sheet.row(end - 1)
            label = next(filter(None, row), "")
            known = label in sheet.columns[0][: min(end - 1, 1000)].to_pylist()
            note = not any(row[1:]) and not any(map(str.isdigit, label[:3]))
            if known or not (note or TOTAL.fullmatch(label)):
                break
            end -= 1
        if end < len(sheet.lines):
            log.info("%s: passed over the footer, line %s.", path, listing([*sheet.lines[end:]]))
            sheet.columns = [column[:end] for column in sheet.columns]
            sheet.lines = sheet.lines[:end]


def _filled(column: cells.Cells) -> np.ndarray:
    if pa.types.is_floating(column.type):
        return np.asarray(column.is_valid())
    return np.asarray(pc.binary_length(pc.utf8_trim(column, BLANKS)).fill_null(0)) > 0


def _holds_codes(column: cells.Cells, numbers: Any) -> bool:
    """Whether whole numbers are padded with zeros, as station numbers such as 07005 are."""
    if not pa.types.is_integer(numbers.type):
        return False
    padded = pc.and_(pc.starts_with(column, "0"), pc.greater(pc.binary_length(column), 1))
    return bool(pc.any(padded).as_py()) and not pc.any(pc.match_substring(column, ",")).as_py()
