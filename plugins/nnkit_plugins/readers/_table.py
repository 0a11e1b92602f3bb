"""The options that a table of any format takes."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import pandas as pd

import nnkit
from nnkit import param
from nnkit.tables import Markers, Table

MAX_COLUMNS = 100_000
COLUMNS = nnkit.Setting("columns", of="reader")


def check_width(columns: int) -> None:
    """Refuse a table with too many columns."""
    if columns > MAX_COLUMNS:
        raise nnkit.InputError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}")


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
    time_format: str | None = param(
        None, "How times are written: '%d/%m/%Y %H:%M', 'unix', 'spreadsheet', 'hours since DATE'."
    )
    time_zone: str | None = param(
        None, "The zone of times that state none, such as 'Asia/Bangkok'. By default, UTC."
    )

    @property
    def time_options(self) -> dict[str, Any]:
        """What a `Table` is told of its times."""
        return {name: getattr(self, name) for name in ("day_first", "time_format", "time_zone")}

    @property
    def markers(self) -> Markers:
        return Markers.of(self.missing)

    def finished(self, frame: pd.DataFrame, **known: Any) -> Table:
        """The table under its final names, without the declared markers."""
        frame.columns = self.names_for(list(frame.columns))
        for name in frame.columns if self.markers.texts else ():
            frame[name] = self.markers.removed_from(frame[name])
        return Table(frame, **self.time_options, **known)

    def names_for(self, found: Sequence[Any]) -> list[str]:
        """The user's names or the file's, made unique and not empty."""
        check_width(len(found))
        if self.columns is not None and len(self.columns) != len(found):
            raise nnkit.InputError(
                COLUMNS,
                f" gives {len(self.columns)} names, and the table has {len(found)} columns",
                setting="columns",
            )
        names: dict[str, None] = {}
        for number, name in enumerate(self.columns or found, 1):
            name = " ".join(unicodedata.normalize("NFC", str(name)).split()) or f"column{number}"
            while name in names:
                name = f"{name}_{number}"
            names[name] = None
        return list(names)
