"""Delimited text, as people and their programs save it."""

import re
from pathlib import Path
from typing import Literal

import nnkit
from nnkit import param
from nnkit.reader import ENCODING_DOC, read_lines
from nnkit.tables import Table, is_identifier
from nnkit.tables.cells import decimal_mark
from nnkit_plugins.readers._sheets.reader import SheetReader
from nnkit_plugins.readers._sheets.sheet import Sheet
from nnkit_plugins.readers._sheets.split import delimited
from nnkit_plugins.readers._sheets.text import SPACES, find_layout

PLAIN = re.compile(r"(-?\d+(\.\d*)?([eE][-+]?\d+)?)?")


class CsvReader(SheetReader):
    """Text in columns, split by commas, semicolons, tabs, bars or spaces, and maybe compressed.

    It finds the separator, decimal mark and column names, and passes over titles, comments, units,
    empty rows and totals. Whole numbers padded with zeros, such as 07005, stay text.
    """

    separator: str | None = param(
        None, "One character between cells; ' ' means any run of blanks. By default it is detected."
    )
    comments: bool | Literal["auto"] = param(
        "auto",
        "Whether a data line that starts with # is a comment; 'auto' keeps rows such as #12.",
    )
    encoding: str | None = param(None, ENCODING_DOC)

    def check_params(self) -> None:
        super().check_params()
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise nnkit.InputError(
                f"separator must be one character, not {self.separator!r}", setting="separator"
            )

    def read(self, path: Path) -> Table:
        text = read_lines(path, self.encoding).encode()
        sheet = self._sheet(text)
        del text  # a large file's cells need the room
        return self.table(sheet, path)

    def _sheet(self, text: bytes) -> Sheet:
        layout = find_layout(text, self.separator, self.header, self.skip, self.markers.texts)
        names = self.columns or layout.names or []
        width, layout.comments = len(names) or layout.width, self.comments
        if self.columns and layout.separator != SPACES:
            width = max(width, layout.width)  # separators may end each line
        if layout.names is not None and len(layout.names) != width:
            layout.names = [*layout.names, *[""] * width][:width]
        floats = set() if self.text or self.decimal == "," else _float_columns(layout.sample)
        floats -= {number for number, name in enumerate(names) if is_identifier(name)}
        sheet = delimited(layout, width, floats)
        sheet.separator = layout.separator
        sheet.subheadings, sheet.titles = layout.subheadings, layout.titles
        if floats:
            sheet.decimal = "."
        elif layout.separator == ";" and not layout.holds("."):
            sheet.decimal = ","
        return sheet


def _float_columns(sample: list[list[str]]) -> set[int]:
    """The columns that plainly hold numbers with decimal points."""
    return {
        number
        for number, column in enumerate(zip(*filter(any, sample), strict=False))
        if all(map(PLAIN.fullmatch, column)) and decimal_mark(column) == "."
    }


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return CsvReader
