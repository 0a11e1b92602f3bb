"""The Global Historical Climatology Network's daily data, from NOAA NCEI."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

import nnkit
from nnkit import param
from nnkit.reader import read_lines
from nnkit.tables import Table
from nnkit_plugins.readers.services import signatures
from nnkit_plugins.readers.services._service import (
    CELSIUS,
    RAIN,
    TRACE,
    FlaggedReader,
    Quantity,
    TenthsReader,
    beside,
    by_name,
    column,
    described,
    flagged,
    with_places,
)
from nnkit_plugins.readers.services.ghcn import records
from nnkit_plugins.readers.services.ghcn.elements import ELEMENTS, MISSING, as_ordered, failure

BY_ELEMENT = ["station", "date", "element", "value", "measurement", "quality", "source", "clock"]
#: The archive's files, in tenths, begin so. An order from Climate Data Online has the name second.
ARCHIVE = ["STATION", "DATE", "LATITUDE", "LONGITUDE", "ELEVATION", "NAME"]
ORDER = ["STATION", "NAME"]
PADDED = re.compile(r'"  +-?\d+"')
HOTTEST = 140  # no air is so warm, even in Fahrenheit
MOST_CELLS = 200_000_000
OPENING = 1 << 16


class GhcnReader(FlaggedReader, TenthsReader):
    """GHCN-Daily: .dly files, CSV by station or by year, and ghcnd-stations.txt.

    Each element is a column, in degC, mm, m/s or hPa. A value with a quality flag is missing.
    Places come from the rows, or from a ghcnd-stations.txt beside the file.
    """

    elements: list[str] | None = param(
        None, "The elements to take from a .dly or yearly file, such as TMAX; by default, all."
    )
    system: Literal["metric", "us"] | None = param(
        None, "The units of an order from Climate Data Online; by default, as its decimals show."
    )

    def read(self, path: Path) -> Table:
        text = read_lines(path, self.encoding)
        if re.match(signatures.GHCN_STATIONS, opening := text[:OPENING]):
            return records.stations(text)
        if re.match(signatures.GHCN_DLY, opening):
            return _placed(self._spread(Table(records.daily_values(text))), path)
        del text
        if re.match(signatures.GHCN_BY_ELEMENT, opening):
            above = re.findall(signatures.GHCN_ROW, opening)[0].count("\n")
            layout = {"header": False, "skip": above, "columns": BY_ELEMENT}
            return _placed(self._spread(self.rows(path, **layout)), path)
        return self._by_day(self.rows(path), padded=bool(PADDED.search(opening)))

    def _by_day(self, table: Table, padded: bool) -> Table:
        """From a column for each element, with its flags in another, such as "T,,7"."""
        if not (quantities := by_name(table.names, ELEMENTS)):
            raise nnkit.InputError("it has no column of a GHCN-Daily element, such as TMAX")
        in_archive = [name.upper() for name in table.names[: len(ARCHIVE)]] == ARCHIVE
        air = (table.measurements(n) for n, one in quantities.items() if one.kind == CELSIUS.kind)
        in_tenths = padded or in_archive or any((values > HOTTEST).any() for values in air)
        settled = in_tenths or self.tenths is not None
        if system := self.system or (None if settled else _evident_system(table, quantities)):
            ordered = {name: as_ordered(name, one, system) for name, one in quantities.items()}
            table = described(table, ordered, MISSING)
        else:
            table = self.scaled(table, quantities, MISSING, usual=in_tenths)
        for name in quantities:
            if attributes := column(table, f"{name}_ATTRIBUTES"):
                codes, distinct = pd.factorize(table.texts(attributes).fillna(""))
                flags = np.array([[*text.split(","), ""][:2] for text in distinct], "U1")
                table = self._with_flags(table, name, *flags.reshape(-1, 2)[codes].T)
        return table

    def _spread(self, values: Table) -> Table:
        """From a row for each value."""
        if self.elements:
            wanted = values.frame["element"].isin([name.upper() for name in self.elements])
            values = Table(values.frame[wanted])
        frame = values.frame
        named = values.texts("element").str.fullmatch("[A-Z0-9]{4}").fillna(False).to_numpy(bool)
        if (wrong := ~named | frame[["station", "date"]].isna().any(axis=1)).any():
            raise nnkit.InputError(
                f"{values.where(wrong.argmax())} lacks a station, date or element"
            )
        rows = frame.groupby(["station", "date"], sort=False).ngroup().to_numpy()
        spread = frame.loc[~pd.Index(rows).duplicated(), ["station", "date"]]
        own = pd.RangeIndex(len(frame)).groupby(values.texts("element"))
        _check_size(len(spread), list(own))
        numbers, flags, columns = values.numbers("value"), {}, {}
        letters = [values.texts(name).fillna("").to_numpy("U1") for name in BY_ELEMENT[4:6]]
        for name, at in own.items():
            columns[name], flags[name] = (
                np.full(len(spread), np.nan),
                np.zeros((2, len(spread)), "U1"),
            )
            columns[name][rows[at]], flags[name][:, rows[at]] = (
                numbers[at],
                [f[at] for f in letters],
            )
            if (differs := np.abs(columns[name][rows[at]] - numbers[at]) > 0).any():
                place = values.where(at[differs.argmax()])
                raise nnkit.InputError(f"{place}: a later line has another {name} for that day")
        table = Table(pd.concat([spread, pd.DataFrame(columns, spread.index)], axis=1))
        table = self.scaled(table, by_name(columns, ELEMENTS), MISSING)
        for name in columns:
            table = self._with_flags(table, name, *flags[name])
        return table

    def _with_flags(
        self, table: Table, name: str, measured: np.ndarray, quality: np.ndarray
    ) -> Table:
        table = flagged(table, name, measured == "T", TRACE, 0)
        failed = (quality != "") & (quality != " ") & self.flags
        return flagged(table, name, failed, [failure(flag) for flag in quality[failed]])


def _evident_system(table: Table, quantities: Mapping[str, Quantity]) -> str | None:
    """Orders have inches to hundredths and whole Fahrenheit, or else millimetres and tenths."""
    coded = {name: table.measurements(name) for name, one in quantities.items() if one.scale != 1}
    places = {name: _decimals(values) for name, values in coded.items()}
    if not any(places.values()) and any(np.nan_to_num(values).any() for values in coded.values()):
        raise nnkit.InputError(
            "its whole numbers may be tenths, or in US or metric units. Give ",
            *(nnkit.Setting("tenths", True, of="reader"), ", "),
            *(nnkit.Setting("system", "us", of="reader"), " or "),
            nnkit.Setting("system", "metric", of="reader"),
        )
    if [name.upper() for name in table.names[:2]] != ORDER:
        return None
    air, rain = (
        max((n for name, n in places.items() if quantities[name].kind == kind), default=0)
        for kind in (CELSIUS.kind, RAIN.kind)
    )
    return "us" if (air, rain) == (0, 2) else "metric" if air == 1 and rain < 2 else None


def _decimals(values: np.ndarray) -> int:
    """How many the numbers need, up to three."""
    known = values[~np.isnan(values)]
    return next((n for n in range(3) if (known.round(n) == known).all()), 3)


def _placed(table: Table, path: Path) -> Table:
    places = beside(path, "ghcnd-stations.txt", _places)
    return table if places is None else with_places(table, table.texts("station"), places)


def _places(path: Path) -> pd.DataFrame:
    return records.stations(read_lines(path)).frame.set_index("station")[
        ["lon", "lat", "elevation"]
    ]


def _check_size(days: int, elements: list[str]) -> None:
    if days * len(elements) > MOST_CELLS or len(elements) > 1000:
        raise nnkit.InputError(
            f"{len(elements):,} elements on {days:,} station days are too many. Choose some with ",
            nnkit.Setting("elements", "TMAX", of="reader"),
        )


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return GhcnReader
