"""Excel workbooks."""

import io
import warnings
from contextlib import closing
from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

import nnkit
from nnkit import param
from nnkit.errors import require, suggestion
from nnkit.reader import check_archive, read_bytes
from nnkit.tables import Table, cells
from nnkit_plugins.readers._sheets.decimals import decimal_mark
from nnkit_plugins.readers._sheets.header import choose_header
from nnkit_plugins.readers._sheets.reader import SheetReader
from nnkit_plugins.readers._sheets.sheet import Sheet
from nnkit_plugins.readers._sheets.text import SAMPLE_LINES

MAX_ROWS = 1_048_576  # as in Excel
MAX_CELLS, MAX_SPANNED = 50_000_000, 500_000_000


class XlsxReader(SheetReader):
    """One sheet of an Excel workbook. A formula gives the value that was saved with it."""

    sheet: str | int | None = param(
        None, "The sheet's name, or its number from 1. By default, the longest visible one.", ge=1
    )

    def read(self, path: Path) -> Table:
        openpyxl, contents = require("openpyxl", "tables"), read_bytes(path)
        check_archive(contents)
        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which are not read
            closing(openpyxl.load_workbook(io.BytesIO(contents), True, data_only=True)) as book,
        ):
            sheets = map(_rows, self._candidates(book.worksheets))
            values = max(sheets, key=lambda rows: sum(map(bool, rows)), default=[])
        rows = [[_text(value) for value in row] for row in values]
        lines = [number for number, row in enumerate(rows, 1) if number > self.skip and any(row)]
        if not lines:
            raise nnkit.InputError("it has no rows of data")
        top, width = lines[0] - 1, max(len(rows[line - 1]) for line in lines)
        opening = [[*row, *[""] * (width - len(row))] for row in rows[top:][:SAMPLE_LINES]]
        found = choose_header(opening, self.header, self.markers.texts)
        lines = [line for line in lines if line > top + found.start]
        data = [values[line - 1] for line in lines]
        texts = pa.array([rows[line - 1] for line in lines], pa.list_(pa.large_string()))
        sheet = Sheet.of_rows(
            texts, lines, None if found.row is None else opening[found.row], width
        )
        columns = [[row[n] if n < len(row) else None for row in data] for n in range(width)]
        mark = self.decimal if self.decimal != "auto" else self._mark_of_text(sheet, columns)
        sheet.decimal, sheet.settled = mark, True
        sheet.columns = [
            _with_numbers(*both, mark) for both in zip(sheet.columns, columns, strict=True)
        ]
        sheet.subheadings = found.subheadings(opening)
        sheet.titles = tuple("\t".join(row) for row in rows[: top + (found.row or 0)])
        return self.table(sheet, path)

    def _mark_of_text(self, sheet: Sheet, columns: list[list[Any]]) -> str | None:
        """The decimal mark of the numbers that were entered as text. The others show none."""
        texts = [[v if isinstance(v, str) else None for v in values] for values in columns]
        written = replace(sheet, columns=[pa.array(text, pa.large_string()) for text in texts])
        kept = {name.casefold() for name in self.text or ()}
        names = [name or f"column{n}" for n, name in enumerate(sheet.names or [""] * len(texts), 1)]
        return decimal_mark(written, ["" if name.casefold() in kept else name for name in names])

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


def _rows(sheet: Any) -> list[tuple[Any, ...]]:
    """Each row's values, up to its last."""
    sheet.reset_dimensions()  # programs often record a wrong size
    rows: list[tuple[Any, ...]] = []
    spanned = held = 0
    for row in sheet.iter_rows(values_only=True):
        filled = len(row) - row.count(None)
        places = (number for number, value in enumerate(row, 1) if value is not None)
        rows.append(tuple(row[: max(islice(places, filled), default=0)]))
        spanned, held = spanned + len(row), held + len(rows[-1])
        if len(rows) > MAX_ROWS or spanned > MAX_SPANNED or held > MAX_CELLS:
            raise nnkit.InputError(
                f"sheet {sheet.title!r} is over the limit of {MAX_ROWS:,} rows, {MAX_CELLS:,} "
                f"cells, or {MAX_SPANNED:,} with the formatted empty ones"
            )
    return rows


def _text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, timedelta):  # such as 24:00
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else str(value).strip()


def _with_numbers(column: cells.Cells, values: list[Any], mark: str | None) -> Any:
    """A number that the workbook holds as one must not be read again with some decimal mark."""
    if not any(type(value) is float and value % 1 for value in values):
        return column
    if all(value is None or type(value) in (int, float) for value in values):
        return pa.array([None if value is None else float(value) for value in values], pa.float64())
    mark = cells.decimal_mark(v.strip() for v in values if isinstance(v, str)) or mark
    texts = [
        _spelt(value, mark or ".") if type(value) is float else text
        for value, text in zip(values, column.to_pylist(), strict=True)
    ]
    return pa.array(texts, pa.large_string())


def _spelt(number: float, mark: str) -> str:
    text = repr(number).replace(".", mark)
    return text + "0" if cells.EITHER_WAY.fullmatch(text) else text


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return XlsxReader
