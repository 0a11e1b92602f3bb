"""The MDF and MTS files of the Oklahoma Mesonet."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

import nnkit
from nnkit.tables import Table
from nnkit_plugins.readers.services import signatures
from nnkit_plugins.readers.services._service import (
    CELSIUS,
    DIRECTION,
    HUMIDITY,
    PRESSURE,
    SPEED,
    Quantity,
    ServiceReader,
    by_name,
    described,
    flagged,
    utc,
)

ELEMENTS = {
    "TAIR|TA9M": CELSIUS,
    r"T[SBR]\d\d": Quantity("degC"),
    "RELH": HUMIDITY,
    "WSPD|WVEC|WMAX|WS2M": SPEED,
    "WDIR": DIRECTION,
    "PRES": PRESSURE,
    "RAIN": Quantity("mm", "amount"),  # since 00 UTC, and so never summed
    "SRAD": Quantity("W m-2"),
    "(?!STID|STNM|TIME).*": Quantity(None),
}
BAD, MISSING = -999, range(-999, -989)
PARTS = ("year", "month", "day", "hour", "minute", "second")
BASE_TIME = re.compile(r"\s*\d+ +(\d{4})" + r" +(\d\d?)" * 5 + r"\s*")


class MesonetReader(ServiceReader):
    """An MDF or MTS file. TIME, in minutes after the date on line 2, becomes a time in UTC."""

    def read(self, path: Path) -> Table:
        above, table = self.above_and_rows(path, signatures.MESONET_NAMES)
        if not (base := next(filter(None, map(BASE_TIME.fullmatch, above)), None)):
            raise nnkit.InputError("its second line does not give the date")
        quantities = by_name(table.names, ELEMENTS)
        bad = {name: table.measurements(name) == BAD for name in quantities}
        table = described(table, quantities, *MISSING)
        for name, rows in bad.items():
            table = flagged(table, name, rows, "flagged as bad by the Mesonet")
        parts = {part: [int(text)] for part, text in zip(PARTS, base.groups(), strict=True)}
        start = utc(Table(pd.DataFrame(index=pd.Index([2], name="line"))), parts, "it")[0]
        minutes = pd.to_timedelta(table.numbers(name := table.find("TIME")), "min")
        return replace(table, frame=table.frame.assign(**{name: start + minutes}))


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return MesonetReader
