"""The options that a table of any format takes."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

import nnkit
from nnkit import param

MAX_COLUMNS = 100_000


class TableReader(nnkit.Reader):
    """A reader with the options that any table takes."""

    columns: list[str] | None = param(
        None, "Names for all the columns, in order, where the file has none or wrong ones."
    )
    missing: list[str | float] | str | float | None = param(
        None, "What marks a missing value, such as -999 or 'mq', beside the usual blank and NA."
    )
    day_first: bool | None = param(
        None, "Whether 01/02/2024 is in February, where no date in the column settles it."
    )

    @property
    def markers(self) -> list[str]:
        """The declared missing markers, as text."""
        declared = self.missing if isinstance(self.missing, list | tuple) else [self.missing]
        return [str(marker).strip() for marker in declared if marker is not None]

    def finished(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table under its final names, without the declared markers."""
        table.columns = self.names_for(list(table.columns))
        if self.day_first is not None:
            table.attrs["day_first"] = self.day_first
        if not self.markers:
            return table
        numbers = [float(m.replace(",", ".")) for m in self.markers if _is_number(m)]
        for name, column in table.items():
            if column.dtype.kind == "f":  # as its own type: -999.9 differs in float32
                marked = column.isin(np.array(numbers).astype(column.to_numpy().dtype))
            else:
                marked = column.isin(numbers if column.dtype.kind in "iu" else self.markers)
            if marked.any():
                table[name] = column.mask(marked)
        return table

    def names_for(self, found: Sequence[Any]) -> list[str]:
        """The user's names or the file's, made unique and not empty."""
        if self.columns is not None and len(self.columns) != len(found):
            raise nnkit.InputError(
                f"`columns` gives {len(self.columns)} names, and the table has {len(found)} columns"
            )
        names: dict[str, None] = {}
        for number, name in enumerate(self.columns or found, 1):
            name = " ".join(unicodedata.normalize("NFC", str(name)).split()) or f"column{number}"
            while name in names:
                name = f"{name}_{number}"
            names[name] = None
        return list(names)


def _is_number(marker: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d*[.,]?\d+\.?(e[-+]?\d+)?|inf(inity)?)", marker, re.I))
