"""The contract of a reader plugin."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from nnkit.parameters import Configurable

if TYPE_CHECKING:
    from pandas import DataFrame


class Reader(Configurable):
    """Turns a file into a table. Declare options with `nnkit.param` and implement `read`."""

    def read(self, path: Path) -> DataFrame:
        """The file's rows, under unique text column names, with NaN for missing values.

        Name the index "line" if it holds the rows' line numbers: errors then cite them.
        """
        raise NotImplementedError
