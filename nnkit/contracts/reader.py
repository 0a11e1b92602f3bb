"""The contract of a reader plugin."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from nnkit.contracts.parameters import Configurable
from nnkit.errors import PluginError

if TYPE_CHECKING:
    from pandas import DataFrame

    from nnkit.tables import Table


class Reader(Configurable):
    """Turns a file into a table. Declare options with `nnkit.param` and implement `read`."""

    #: False for a reader that generates its data. `read(self, path=None)` says the same.
    needs_file: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "read" in vars(cls) and "needs_file" not in vars(cls):
            path = list(inspect.signature(cls.read).parameters.values())[1:2]
            cls.needs_file = cls.needs_file and not (path and path[0].default is None)

    @classmethod
    def recognises(cls, opening: bytes) -> bool:
        """Optional: whether a file that starts so is surely this reader's, whatever its name.

        `opening` is decompressed. An installed reader is asked only if it is also listed in the
        entry point group `nnkit.readers.by_contents`.
        """
        return False

    def read(self, path: Path) -> DataFrame | Table:
        """The file's rows, under unique text column names, with NaN for missing values.

        Name the index "line" if it holds the rows' line numbers: errors then cite them. To say
        more of the file, such as its units, return a `nnkit.tables.Table`.
        """
        raise PluginError(f"{type(self).__name__} must implement read(path)")
