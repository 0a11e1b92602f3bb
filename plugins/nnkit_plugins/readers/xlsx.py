"""Excel workbooks."""

import io
import warnings
from contextlib import closing
from datetime import datetime, time
from pathlib import Path
from typing import Any

import pyarrow as pa

import nnkit
from nnkit import param
from nnkit.errors import require, suggestion
from nnkit.reader import read_bytes
from nnkit.tables import Table
from nnkit_plugins.readers._header import choose_header
from nnkit_plugins.readers._sheet import Sheet
from nnkit_plugins.readers._sheet_reader import SheetReader
from nnkit_plugins.readers._text import SAMPLE_LINES


class XlsxReader(SheetReader):
    """One sheet of an Excel workbook. A formula gives the value that was saved with it."""

    sheet: str | int | None = param(
        None, "The sheet's name, or its number from 1. By default, the longest visible one.", ge=1
    )

    def read(self, path: Path) -> Table:
        openpyxl, contents = require("openpyxl", "tables"), io.BytesIO(read_bytes(path))
        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which are not read
            closing(openpyxl.load_workbook(contents, read_only=True, data_only=True)) as book,
        ):
            rows = max(
                map(_rows, self._candidates(book.worksheets)), key=lambda r: sum(map(any, r))
            )
        lines = [number for number, row in enumerate(rows, 1) if number > self.skip and any(row)]
        if not lines:
            raise nnkit.InputError("it has no rows of data")
        top, width = lines[0] - 1, max(len(rows[line - 1]) for line in lines)
        opening = [[*row, *[""] * (width - len(row))] for row in rows[top:][:SAMPLE_LINES]]
        found = choose_header(opening, self.header, self.markers.texts)
        lines = [line for line in lines if line > top + found.start]
        cells = pa.array([rows[line - 1] for line in lines], pa.list_(pa.large_string()))
        sheet = Sheet.of_rows(
            cells, lines, None if found.row is None else opening[found.row], width
        )
        sheet.subheadings = found.subheadings(opening)
        sheet.titles = tuple("\t".join(row) for row in rows[: top + (found.row or 0)])
        return self.table(sheet, path)

    def _candidates(self, sheets: list[Any]) -> list[Any]:
        if self.sheet is None:
            return [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        wanted = str(self.sheet).casefold()
        named = [sheet for sheet in sheets if sheet.title.casefold() == wanted]
        numbered = [sheet for number, sheet in enumerate(sheets, 1) if str(number) == wanted]
        if not (named or numbered):
            hint = suggestion(self.sheet, (sheet.title for sheet in sheets))
            raise nnkit.InputError(f"it has no sheet {self.sheet!r}. {hint}")
        return named or numbered


def _rows(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # programs often record a wrong size
    rows = [[_text(value) for value in row] for row in sheet.iter_rows(values_only=True)]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    return rows


def _text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return "" if value is None else str(value).strip()


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return XlsxReader
