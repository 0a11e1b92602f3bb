"""The cells of a table before they are typed, and the removal of those that are not data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import nnkit
from nnkit.tables import cells
from nnkit_plugins.readers._table import COLUMNS, check_width

BLANKS = " \t\n\r\0\x1a\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"


@dataclass
class Sheet:
    """Columns of cells, the line that each row came from, and any names found above them.

    The cells are text, except in columns that were quicker to parse as floats at once.
    """

    columns: list[cells.Cells]
    lines: np.ndarray
    names: Sequence[str] | None = None
    decimal: str | None = None  # what the format suggests, where the numbers do not tell
    settled: bool = False  # whether the reader knows that mark better than the cells now show it
    separator: str | None = None
    subheadings: dict[str, str] = field(default_factory=dict)
    titles: tuple[str, ...] = ()  # the lines above the data

    @classmethod
    def of_rows(cls, rows: Any, lines: Any, names: Sequence[str] | None, width: int) -> Self:
        """From an Arrow array of lists. Short rows are padded, and long ones refused."""
        lengths, flat = np.asarray(pc.list_value_length(rows)), rows.flatten()
        starts, lines = np.cumsum(lengths) - lengths, np.asarray(lines, dtype=np.int64)
        check_width(width)
        if width * len(lines) > 100 * len(flat) + 10_000_000:
            raise nnkit.InputError(f"{width:,} columns are nearly all empty")
        for row in np.flatnonzero(lengths > width):
            extra = flat[starts[row] + width : starts[row] + lengths[row]].to_pylist()
            if any(cell.strip() for cell in extra):
                raise nnkit.InputError(
                    f"line {lines[row]} has {lengths[row]} values, and the table has {width} "
                    "columns. Quote text that holds the separator, or name the columns with ",
                    COLUMNS,
                )
        columns = [flat.take(pa.array(starts + n, mask=lengths <= n)) for n in range(width)]
        return cls(columns, lines, names)

    def row(self, index: int) -> list[str]:
        values = (column[index].as_py() for column in self.columns)
        return ["" if value is None else str(value).strip() for value in values]

    def tidy(self, least_width: int) -> None:
        """Drop empty rows, repeats of the names, and the columns that stray separators make."""
        kept = np.zeros(len(self.lines), dtype=bool)
        for column in self.columns:
            if (kept := kept | _filled(column)).all():
                break
        names = list(self.names or [""] * len(self.columns))
        if len(names) > 1 and names[0] and not pa.types.is_floating(self.columns[0].type):
            alike = np.flatnonzero(pc.equal(self.columns[0], names[0]).fill_null(False))
            kept[[row for row in alike[:10_000] if self.row(row) == names]] = False
        if not kept.all():
            self.columns = [column.filter(kept) for column in self.columns]
            self.lines = self.lines[kept]
        for end in (-1, 0):
            while len(names) > least_width and not (names[end] or _filled(self.columns[end]).any()):
                del names[end], self.columns[end]
        self.names = names


def _filled(column: cells.Cells) -> np.ndarray:
    if pa.types.is_floating(column.type):
        return np.asarray(column.is_valid())
    return np.asarray(pc.binary_length(pc.utf8_trim(column, BLANKS)).fill_null(0)) > 0
