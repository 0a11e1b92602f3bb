"""Daily air quality as the United States Environmental Protection Agency exports it."""

from dataclasses import replace

import nnkit
from nnkit.tables import Table
from nnkit_plugins.readers.services._service import Quantity, ServiceReader, by_name, described

UNITS = {"ug/m3 LC": "ug m-3", "ug/m3 SC": "ug m-3"}  # at local or standard conditions


class EpaReader(ServiceReader):
    """A download of daily data by site. Dates have the month first; a column gives the units."""

    def interpreted(self, table: Table) -> Table:
        stated = {text for name in table.matching("units") for text in table.texts(name).dropna()}
        if len(stated := {UNITS.get(text, text) for text in stated}) > 1:
            raise nnkit.InputError(f"it mixes the units {' and '.join(sorted(stated)[:2])}")
        quantity = Quantity(next(iter(stated), None), "concentration")
        table = described(table, by_name(table.names, {"Daily .* Concentration": quantity}))
        return replace(table, day_first=bool(self.day_first))


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return EpaReader
