"""Climate observations of Environment and Climate Change Canada."""

import re
from dataclasses import replace

import nnkit
from nnkit.tables import Table
from nnkit_plugins.readers.services._service import (
    CELSIUS,
    DEW_POINT,
    DIRECTION,
    HUMIDITY,
    RAIN,
    TRACE,
    FlaggedReader,
    Quantity,
    by_name,
    column,
    described,
    flagged,
    with_aimless_zeros,
)

#: As the API names them, and as the bulk downloads do.
ELEMENTS = {
    r"((MEAN|MIN|MAX)_TEMPERATURE|TEMP)|((Mean|Min|Max) )?Temp \(.*": CELSIUS,
    r"DEW_POINT_TEMP|Dew Point Temp \(.*": DEW_POINT,
    r"TOTAL_(PRECIPITATION|RAIN)|PRECIP_AMOUNT|(Total (Precip|Rain)|Precip. Amount) \(mm\)": RAIN,
    r"TOTAL_SNOW(FALL)?|SNOW_ON_GROUND|(Total Snow|Snow on Grnd) \(cm\)": Quantity("cm", "amount"),
    r"(M(IN|AX)_REL|RELATIVE)_HUMIDITY|Rel Hum \(%\)": HUMIDITY,
    r"STATION_PRESSURE|Stn Press \(kPa\)": Quantity("kPa", "station_pressure"),
    r"WIND_SPEED|Wind Spd \(km/h\)": Quantity("km h-1", "speed"),
    r"WIND_DIRECTION|DIRECTION_MAX_GUST|Wind Dir|Dir of Max Gust": DIRECTION._replace(scale=10.0),
}
UNUSABLE = {
    "A": "accumulated over several days",
    "F": "accumulated over several days",
    "C": "an uncertain amount",
    "L": "uncertain",
}


class EcccReader(FlaggedReader):
    """A CSV file from ECCC's climate API or its bulk downloads. x and y are degrees.

    Directions in tens become degrees. An accumulated or uncertain amount is missing.
    """

    def interpreted(self, table: Table) -> Table:
        frame = table.frame.rename(columns=lambda name: re.sub(r"(?i) \(10s deg\)", "", name))
        if (x := column(table, "x")) and (y := column(table, "y")):
            frame = frame.assign(lon=frame[x], lat=frame[y])
        table = described(replace(table, frame=frame), by_name(frame.columns, ELEMENTS))
        for name in table.kinds:
            if codes := column(table, f"{name.partition('(')[0]} flag"):
                flags = table.texts(codes).fillna("").astype(object)
                table = flagged(table, name, flags == "T", TRACE, 0)
                unusable = flags.isin([*UNUSABLE]) & self.flags
                reasons = [f"flagged {flag} by ECCC: {UNUSABLE[flag]}" for flag in flags[unusable]]
                table = flagged(table, name, unusable, reasons)
        return with_aimless_zeros(table)


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return EcccReader
