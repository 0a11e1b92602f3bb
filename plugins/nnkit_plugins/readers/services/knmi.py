"""Daily, hourly and rain-gauge files of the Royal Netherlands Meteorological Institute."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

import nnkit
from nnkit.tables import Table
from nnkit_plugins.readers.services import signatures
from nnkit_plugins.readers.services._service import (
    CELSIUS,
    DEW_POINT,
    DIRECTION,
    HUMIDITY,
    RAIN,
    SEA_PRESSURE,
    SPEED,
    TRACE,
    Quantity,
    TenthsReader,
    by_name,
    flagged,
    tenths,
    with_aimless_zeros,
    with_places,
)

ELEMENTS = {
    "T[GNX]?": tenths(CELSIUS),
    "T10N?": Quantity("degC", scale=0.1),
    "TD": tenths(DEW_POINT),
    "RH|RD": tenths(RAIN),
    "RHX|EV24": Quantity("mm", "amount", 0.1),
    "P[GNX]?": tenths(SEA_PRESSURE),
    "F(G|H|F|X|XX|HX|HN|HVEC)": tenths(SPEED),
    "DD(VEC)?": DIRECTION,
    "U[GNX]?": HUMIDITY,
    "SQ|DR": Quantity("h", "amount", 0.1),
    "SP": Quantity("%"),
    "Q": Quantity("J cm-2"),
    "SX": Quantity("cm", "amount"),
    "NG?": Quantity(None, "amount"),  # oktas
}
#: What stands for something other than an amount: (columns, code, what it says, what it counts as).
CODES = [
    ("RH|RHX|SQ", -0.1, TRACE, 0),
    ("NG?", 9, "the sky was invisible", float("nan")),
    ("SX", 997, "a broken cover of under 1 cm counts as 0", 0),
    ("SX", 998, "the snow cover was broken", float("nan")),
    ("SX", 999, "the snow lay in drifts", float("nan")),
]
DECIMAL = r"[ \t]+(-?\d+\.\d+)"
STATION = re.compile(rf'[#\s"]*(\d{{3}}):?{DECIMAL}{DECIMAL}{DECIMAL}[ \t]*([^,;"\t]*)')


class KnmiReader(TenthsReader):
    """A KNMI file such as etmgeg_260.txt, uurgeg_260_2011-2020.txt or an export of many stations.

    Tenths become degC, mm, hPa, m/s or hours, and -1 is a trace. Places come from the comments.
    """

    def read(self, path: Path) -> Table:
        above, table = self.above_and_rows(path, signatures.KNMI_NAMES)
        table = replace(
            table, frame=table.frame.rename(columns=str.upper).rename(columns={"H": "HH"})
        )
        if "HH" in table.frame:
            table = replace(table, subheadings={"YYYYMMDD": "UTC", "HH": "UTC"})
        table = self.scaled(table, by_name(table.names, ELEMENTS))
        for name in table.kinds:
            for names, code, reason, value in CODES:
                if re.fullmatch(names, name, re.I):
                    table = flagged(table, name, table.frame[name] == code, reason, value)
        return _with_places(with_aimless_zeros(table), above)


def _with_places(table: Table, comments: list[str]) -> Table:
    listed = [found.groups() for line in comments if (found := STATION.match(line))]
    if not listed:
        return table
    places = pd.DataFrame(listed, columns=["STN", "lon", "lat", "elevation", "name"])
    places = places.astype(dict.fromkeys(places.columns[:4], float)).set_index("STN")
    places["name"] = places["name"].str.strip()
    return with_places(table, table.numbers("STN"), places)


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return KnmiReader
