"""Airport reports as the Iowa Environmental Mesonet exports them."""

import nnkit
from nnkit.tables import Table
from nnkit_plugins.readers.services._service import (
    CELSIUS,
    DEW_POINT,
    DIRECTION,
    HUMIDITY,
    SEA_PRESSURE,
    TRACE,
    Quantity,
    ServiceReader,
    by_name,
    described,
    flagged,
    with_spreadsheet_days,
)

ELEMENTS = {
    "tmpf": Quantity("degF", "temperature"),
    "tmpc": CELSIUS,
    "dwpf": Quantity("degF", "dew_point"),
    "dwpc": DEW_POINT,
    "feel": Quantity("degF"),
    "relh": HUMIDITY,
    "drct|peak_wind_drct": DIRECTION,
    "sknt|gust|peak_wind_gust": Quantity("knot", "speed"),
    "sped|gust_mph": Quantity("mile h-1", "speed"),
    "alti": Quantity("inHg", "sea_level_pressure"),
    "mslp": SEA_PRESSURE,
    # Each special report repeats the hour's rain so far, so these are never summed.
    "p01i|snowdepth|ice_accretion_.hr": Quantity("inch", "amount"),
    "p01m": Quantity("mm", "amount"),
    "vsby": Quantity("mile"),
    r"skyl\d": Quantity("ft"),
}
TRACES = ("T", "0.0001")


class AsosReader(ServiceReader):
    """An ASOS export with the columns station and valid. M is missing, and T a trace."""

    def interpreted(self, table: Table) -> Table:
        quantities = by_name(table.names, ELEMENTS)
        amounts = [name for name, quantity in quantities.items() if quantity.kind == "amount"]
        traces = {name: table.texts(name).isin(TRACES) for name in amounts}
        table = described(with_spreadsheet_days(table, "valid"), quantities)
        for name, rows in traces.items():
            table = flagged(table, name, rows, TRACE, 0)
        return table


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return AsosReader
