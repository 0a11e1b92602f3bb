"""Buoy and coastal reports of NOAA's National Data Buoy Center."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import nnkit
from nnkit.reader import read_lines
from nnkit.tables import Table
from nnkit_plugins.readers.services import signatures
from nnkit_plugins.readers.services._service import (
    CELSIUS,
    DEW_POINT,
    DIRECTION,
    RAIN,
    SEA_PRESSURE,
    SPEED,
    Quantity,
    ServiceReader,
    by_name,
    described,
    utc,
)

#: Each quantity, and the nines that the archive writes for MM. A bearing of 99 is real.
ELEMENTS = {
    "WDIR|MWD|GDR": (DIRECTION, 999),
    "WSPD|GST": (SPEED, 99),
    "PRES": (SEA_PRESSURE, 9999),
    "PTDY": (Quantity("hPa"), 99),
    "ATMP": (CELSIUS, 999),
    "DEWP": (DEW_POINT, 999),
    "WTMP": (Quantity("degC"), 999),
    "OTMP": (Quantity("degC"), 99),
    "WVHT|SwH|WWH": (Quantity("m"), 99),
    "DPD|APD|SwP|WWP": (Quantity("s"), 99),
    "VIS": (Quantity("nmile"), 99),
    "TIDE": (Quantity("ft"), 99),
    "ACCUM": (RAIN, 999),
    "SRAD1|SWRAD|LWRAD": (Quantity("W m-2"), 9999),
}
#: Before 2007 some columns had other names. HEIGHT is the water's, and no elevation.
RENAMED = {"WD": "WDIR", "DIR": "WDIR", "SPD": "WSPD", "GSP": "GST", "BAR": "PRES", "BARO": "PRES"}
RENAMED |= {"HEIGHT": "WATER_COLUMN"}
PARTS = {"YY": "year", "YYYY": "year", "MM": "month", "DD": "day", "hh": "hour", "mm": "minute"}
PARTS |= {"ss": "second", "hhmm": "hour"}
LOCATION = re.compile(r"\s*(\d+\.\d+) ([NS]) (\d+\.\d+) ([EW])")


class NdbcReader(ServiceReader):
    """NDBC's latest_obs.txt, a station's recent or yearly file, or station_table.txt.

    MM and each column's row of nines are missing. A file such as 41002h2020.txt names its station.
    """

    def read(self, path: Path) -> Table:
        if re.match(signatures.NDBC_STATIONS, text := read_lines(path, self.encoding)):
            return _stations(text)
        table = self.above_and_rows(path, signatures.NDBC_NAMES)[1]
        frame = table.frame.rename(
            columns={k: v for k, v in RENAMED.items() if v not in table.names}
        )
        table = replace(table, frame=frame.mask(frame.isin(["MM"])))
        for form, (quantity, nines) in ELEMENTS.items():
            table = described(table, by_name(table.names, {form: quantity}), nines)
        for name in table.frame.select_dtypes(exclude="number").columns.drop("STN", "ignore"):
            if table.words(name).empty:
                table.frame[name] = table.numbers(name)
        frame = table.frame.drop(columns=list(PARTS), errors="ignore")
        frame.insert(0, "time", _times(table))
        if "STN" not in frame:
            frame.insert(0, "STN", _station_of(path))
        return replace(table, frame=frame)


def _times(table: Table) -> pd.DatetimeIndex:
    names = [name for name in PARTS if name in table.frame]
    parts: dict[str, Any] = {PARTS[name]: table.numbers(name) for name in names}
    if not {"year", "month", "day"} <= parts.keys():
        raise nnkit.InputError("it lacks the columns YY, MM and DD")
    if "hhmm" in names:
        parts["hour"], parts["minute"] = np.divmod(parts["hour"], 100)
    year = parts["year"]  # the archive begins in 1970, and had two digits until 1998
    parts["year"] = year + np.select([year < 70, year < 100], [2000, 1900])
    return utc(table, parts, " ".join(names))


def _station_of(path: Path) -> str:
    """41002 from 41002.txt, 41002h2020.txt.gz or the monthly 4100232020.txt.gz."""
    stem = path.name.partition(".")[0]
    return (stem[:5] if re.fullmatch(r"\w{6}\d{4}", stem) else stem).upper()


def _stations(text: str) -> Table:
    """Its notes hold quotation marks and markup, so only the bars count."""
    rows = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.startswith("#"):
            cells = [*line.split("|"), *[""] * 6]
            rows[number] = cells[0].strip().upper(), cells[4].strip(), *_place(cells[6])
    frame = pd.DataFrame.from_dict(rows, "index", columns=["station", "name", "lat", "lon"])
    return Table(frame.rename_axis("line"))


def _place(text: str) -> tuple[float, float]:
    if not (found := LOCATION.match(text)):
        return np.nan, np.nan
    lat, north, lon, east = found.groups()
    return float(lat) * (1 if north == "N" else -1), float(lon) * (1 if east == "E" else -1)


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return NdbcReader
