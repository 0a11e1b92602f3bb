"""Point data as Unidata's THREDDS servers write it in CSV."""

import re
from dataclasses import replace

import nnkit
from nnkit.tables import Table
from nnkit_plugins.readers.services._service import ServiceReader

HEADING = re.compile(r'(.+?)\[unit="*(.*?)"*\]', re.I)
UNITS = {"Celsius": "degC", "m/s": "m s-1", "hectoPascal": "hPa", "inches_Hg": "inHg"}
MISSING = -99999


class UnidataReader(ServiceReader):
    """A table whose headings hold units, as in air_temperature[unit="Celsius"]."""

    def interpreted(self, table: Table) -> Table:
        parts = [HEADING.fullmatch(name) or (name, name, "") for name in table.names]
        frame = table.frame.set_axis(self.names_for([part[1] for part in parts]), axis=1)
        stated = zip(frame.columns, (part[2] for part in parts), strict=True)
        units = {name: UNITS.get(text, text) for name, text in stated if text}
        return replace(table, frame=frame.mask(frame.isin([MISSING])), units=units)


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return UnidataReader
