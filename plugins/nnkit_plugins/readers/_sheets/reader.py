"""What readers of text cells share: their options, and the way from cells to typed columns."""

import logging
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nnkit import param
from nnkit.errors import listing
from nnkit.numerics.threads import map_blocks
from nnkit.tables import Table, cells, is_degrees, is_identifier
from nnkit_plugins.readers._sheets.decimals import decimal_mark
from nnkit_plugins.readers._sheets.footer import drop_footer
from nnkit_plugins.readers._sheets.sheet import BLANKS, Sheet
from nnkit_plugins.readers._table import TableReader

log = logging.getLogger("nnkit")
#: A whole number that a float holds exactly, as a program writes it: 44, 44.0 or 4.4e+01.
SHORT_WHOLE = re.compile(r"-?(\d{1,15}([.,]0+)?|\d[.,]\d+[eE]\+(0\d|1[0-4]))")


class SheetReader(TableReader):
    """A reader of rows of text cells, typed by people or saved by their programs."""

    header: bool | Literal["auto"] = param(
        "auto", "Whether the first row holds names; 'auto' also passes over titles and units."
    )
    skip: int = param(0, "How many lines to pass over at the top.", ge=0)
    decimal: Literal[".", ",", "auto"] = param("auto", "The decimal mark.")
    text: list[str] | None = param(None, "Columns to keep as text though they look like numbers.")

    def table(self, sheet: Sheet, path: Path) -> Table:
        """The sheet's data rows, with each column as numbers if all of its cells are."""
        sheet.tidy(len(self.columns or [0]))
        names = self.names_for(sheet.names or [""] * len(sheet.columns))
        as_text = set(map(Table(pd.DataFrame(columns=names)).find, self.text)) if self.text else ()
        telling = ["" if name in as_text else name for name in names]
        mark = self.decimal if self.decimal != "auto" else decimal_mark(sheet, telling)
        if passed := drop_footer(sheet, mark):
            log.info("%s: passed over the footer, line %s.", path, listing(passed))

        def convert(index: int) -> Any:
            column, name = self.markers.removed_from(sheet.columns[index]), names[index]
            if name in as_text:
                return self._trimmed(column.cast(pa.large_string()))
            if pa.types.is_floating(column.type):
                return column
            return self._typed(column, name, mark)

        block = 1 if len(sheet.lines) > 10_000 else len(names)
        blocks = map_blocks(lambda a, b: [*map(convert, range(a, b))], len(names), block)
        frame = pa.table([column for part in blocks for column in part], names=names).to_pandas()
        frame.index = pd.Index(sheet.lines, name="line")
        if not self.columns:
            frame.columns = _unambiguous(frame, sheet.names or [])
        above: dict[str, Any] = {"subheadings": sheet.subheadings, "titles": sheet.titles}
        return Table(frame, decimal=mark, **above, **self.time_options)

    def _trimmed(self, column: cells.Cells) -> cells.Cells:
        column = cells.without(pc.utf8_trim(column, BLANKS), [""])
        if pc.all(pc.string_is_ascii(column), min_count=0).as_py():
            return column
        # Names are compared across files, so each gets one spelling.
        coded = pa.chunked_array(column).combine_chunks().dictionary_encode()
        words = pc.replace_substring(coded.dictionary, "\N{NO-BREAK SPACE}", " ").to_pylist()
        words = [unicodedata.normalize("NFC", word) for word in words]
        return pa.array(words, column.type).take(coded.indices)

    def _typed(self, column: cells.Cells, name: str, mark: str | None) -> Any:
        numbers = None if mark == "," else cells.plain_numbers(column)
        if numbers is None:
            column = self._trimmed(column)
            if column.null_count == len(column):
                return column.cast(pa.float64())
            filled = cells.without(column, cells.USUAL_MARKERS)
            if filled.null_count > column.null_count and is_identifier(name):
                return column
            numbers = self._spelt_numbers(filled, name, mark)
        if numbers is None or _holds_codes(column, numbers):
            return column
        return (
            self._trimmed(column)
            if is_identifier(name) and _are_names(column, numbers)
            else numbers
        )

    def _spelt_numbers(self, column: cells.Cells, name: str, mark: str | None) -> Any:
        """A column may have the other mark throughout. No angle runs into the thousands."""
        marks = [mark or ".", *([cells.OTHER_MARK[mark or "."]] if self.decimal == "auto" else [])]
        readings = (cells.numbers(column, one) for one in marks)
        found = (numbers for numbers in readings if numbers is not None)
        if is_degrees(name):
            return min(found, key=lambda one: pc.max(pc.abs(one)).as_py() or 0, default=None)
        return next(found, None)


def _unambiguous(table: pd.DataFrame, written: Sequence[str]) -> list[str]:
    """Where a repeated name heads different columns, the first of them is numbered too."""
    names, firsts = list(table.columns), dict[str, int]()
    for index, name in enumerate(written[: len(names)]):
        first = firsts.setdefault(name, index)
        if name and first != index and not table.iloc[:, first].equals(table.iloc[:, index]):
            numbered = f"{table.columns[first]}_{first + 1}"
            names[first] = names[first] if numbered in names else numbered
    return names


def _holds_codes(column: cells.Cells, numbers: Any) -> bool:
    """Whether whole numbers are padded with zeros, as station numbers such as 07005 are."""
    if not pa.types.is_integer(numbers.type):
        return False
    padded = pc.and_(pc.starts_with(column, "0"), pc.greater(pc.binary_length(column), 1))
    return bool(pc.any(padded).as_py()) and not pc.any(pc.match_substring(column, ",")).as_py()


def _are_names(column: cells.Cells, numbers: Any) -> bool:
    """Whether ids would change as floats, as 1E5, 1.10 and those of many digits do."""
    if pa.types.is_integer(numbers.type) and not numbers.null_count:
        return False
    return not pc.all(cells.matches(column, SHORT_WHOLE), min_count=0).as_py()
