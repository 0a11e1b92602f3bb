"""Delimited text, as people and their programs save it."""

import re
from pathlib import Path

import pandas as pd

import nnkit
from nnkit import param
from nnkit.reader import ENCODING_DOC, read_text
from nnkit_plugins.readers._sheet import SheetReader
from nnkit_plugins.readers._split import delimited
from nnkit_plugins.readers._text import SPACES, find_layout

LIBSVM_ROWS = re.compile(r"([-+]?[\d.]+( +\d+:[-+\d.eE]+){2,} *(\n|$)){2}")


class CsvReader(SheetReader):
    """Text in columns, split by commas, semicolons, tabs, bars or spaces, and maybe compressed.

    It finds the separator, decimal mark and column names, and passes over titles, comments, units,
    empty rows and totals. Whole numbers padded with zeros, such as 07005, stay text.
    """

    separator: str | None = param(
        None, "One character between cells; ' ' means any run of blanks. By default it is detected."
    )
    encoding: str | None = param(None, ENCODING_DOC)

    def check_params(self) -> None:
        super().check_params()
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise nnkit.InputError(f"separator must be one character, not {self.separator!r}")

    def read(self, path: Path) -> pd.DataFrame:
        text = read_text(path, self.encoding)
        if not self.changed_params() and not path.suffix[1:].isalpha() and LIBSVM_ROWS.match(text):
            return nnkit.read(path, "libsvm")  # such files usually have no extension
        layout = find_layout(text, self.separator, self.header, self.skip, self.markers)
        named = len(self.columns or layout.names or [])
        width = named or layout.width
        if layout.separator != SPACES and self.columns:
            width = max(named, layout.width) if layout.width else named
        if layout.names is not None and len(layout.names) != width:
            layout.names = [*layout.names, *[""] * width][:width]
        sheet = delimited(layout, width)
        sheet.decimal = "," if layout.separator == ";" and "." not in layout.body[:9999] else None
        return self.table(sheet, path)


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return CsvReader
