"""Hourly station files of Brazil's Instituto Nacional de Meteorologia."""

from dataclasses import replace

import nnkit
from nnkit.tables import Table
from nnkit_plugins.readers.services._service import (
    CELSIUS,
    DEW_POINT,
    DIRECTION,
    HUMIDITY,
    PRESSURE,
    RAIN,
    SPEED,
    Quantity,
    ServiceReader,
    by_name,
    described,
    with_spreadsheet_days,
)

ELEMENTS = {
    "TEMPERATURA.*ORVALHO.*": DEW_POINT,
    "TEMPERATURA.*": CELSIUS,
    "PRECIPITA.*": RAIN,
    "PRESS.*": PRESSURE,
    "UMIDADE.*": HUMIDITY,
    "VENTO, DIRE.*": DIRECTION,
    "VENTO.*": SPEED,
    "RADIA.*": Quantity("kJ m-2"),
}
MISSING = -9999
RENAMED = {"DATA (YYYY-MM-DD)": "Data", "HORA (UTC)": "Hora UTC"}  # until 2018


class InmetReader(ServiceReader):
    """A file of INMET's historical data, or a year's zip of them. Its titles give the place."""

    def interpreted(self, table: Table) -> Table:
        table = replace(table, frame=table.frame.rename(columns=RENAMED), period_ending=True)
        table = with_spreadsheet_days(table, "Data")
        if "Hora UTC" in table.frame:
            clock = table.texts("Hora UTC").str.replace(r"^(\d\d)(\d\d) UTC$", r"\1:\2", regex=True)
            table.frame["Hora UTC"] = clock.array
        return described(table, by_name(table.names, ELEMENTS), MISSING)


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return InmetReader
