"""Daily series of the European Climate Assessment & Dataset."""

import re
from pathlib import Path

import pandas as pd

import nnkit
from nnkit.tables import Table
from nnkit_plugins.readers.csv import CsvReader
from nnkit_plugins.readers.services import signatures
from nnkit_plugins.readers.services._service import (
    CELSIUS,
    DIRECTION,
    HUMIDITY,
    RAIN,
    SEA_PRESSURE,
    SPEED,
    FlaggedReader,
    Quantity,
    TenthsReader,
    beside,
    by_name,
    flagged,
    tenths,
    with_places,
)

ELEMENTS = {
    "T[GNX]": tenths(CELSIUS),
    "RR": tenths(RAIN),
    "PP": tenths(SEA_PRESSURE),
    "F[GX]": tenths(SPEED),
    "DD": DIRECTION,
    "HU": HUMIDITY,
    "SS": Quantity("h", "amount", 0.1),
    "SD": Quantity("cm", "amount"),
    "CC": Quantity(None, "amount"),  # oktas
    "QQ": Quantity("W m-2"),
}
MISSING = -9999
SUSPECT, ABSENT = 1, 9  # quality codes


class EcadReader(FlaggedReader, TenthsReader):
    """An ECA&D series such as TG_STAID000162.txt, or a zip of them.

    Tenths become degC, mm, hPa, m/s or hours, and a suspect value is missing. Places come from a
    stations.txt beside the file.
    """

    def read(self, path: Path) -> Table:
        above, table = self.above_and_rows(path, signatures.ECAD_NAMES)
        names = {name.upper(): name for name in table.names}
        if "STAID" not in names and (found := re.search(r"STAID: *(\d{1,9})", "\n".join(above))):
            table.frame.insert(0, names.setdefault("STAID", "STAID"), int(found[1]))
        table = self.scaled(table, by_name(table.names, ELEMENTS), MISSING)
        for name in [name for name in table.kinds if f"Q_{name.upper()}" in names]:
            codes = table.measurements(names[f"Q_{name.upper()}"])
            table.frame[name] = table.frame[name].mask(codes == ABSENT)
            suspect = (codes == SUSPECT) & self.flags
            table = flagged(table, name, suspect, "flagged as suspect by ECA&D")
        places = beside(path, "stations.txt", _places) if "STAID" in names else None
        return (
            table if places is None else with_places(table, table.numbers(names["STAID"]), places)
        )


def _places(path: Path) -> pd.DataFrame | None:
    table, columns = CsvReader().read(path), ("LAT", "LON", "HGHT")
    if not {"STAID", *columns} <= {*table.names}:
        return None
    return pd.DataFrame({name: table.coordinates(name) for name in columns}, table.numbers("STAID"))


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return EcadReader
