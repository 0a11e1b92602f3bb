"""Station series of the Deutscher Wetterdienst's Climate Data Center."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import nnkit
from nnkit.tables import Table
from nnkit_plugins.readers.csv import CsvReader
from nnkit_plugins.readers.services._service import (
    CELSIUS,
    DEW_POINT,
    DIRECTION,
    HUMIDITY,
    PRESSURE,
    RAIN,
    SEA_PRESSURE,
    SPEED,
    Quantity,
    ServiceReader,
    beside,
    by_name,
    column,
    described,
    flagged,
    utc,
)

ELEMENTS = {
    "T[MXN]K|TT(_TU|_10|_STD|_TER)?|T[XN]_10|(MO|JA)_T[TXN]|MX_T[XN]": CELSIUS,
    r"TGK|T[MXN]5_10|V_TE\d{3}M?|TF_STD": Quantity("degC"),
    "TD(_10|_STD)?": DEW_POINT,
    "UPM|RF_(TU|10|STD|TER)": HUMIDITY,
    "RSK|RS|R1|RWS_10|RS_0[15]|(MO|JA)_RR": RAIN,
    "MX_RS": Quantity("mm", "amount"),
    "P": SEA_PRESSURE,
    "PM|P0|PP_10|P_STD": PRESSURE,
    "VPM|VP_STD": Quantity("hPa"),
    "F[MXF]?|F[FX]_10|F[MN]X_10|FX_911|MX_FX": SPEED,
    "DD?|D[DX]_10": DIRECTION,
    "SDK|SD_10|SD_STRAHL|(MO|JA)_SD_S": Quantity("h", "amount"),
    "SD_SO|SD_LBERG": Quantity("min", "amount"),
    "N?SHK?_TAG": Quantity("cm", "amount"),
    "NM|V_N|(MO|JA)_N": Quantity(None, "amount"),  # oktas
    "V_VV": Quantity("m"),
    "(ATMO|FD|FG)_(LBERG|STRAHL)|[DGL]S_10": Quantity("J cm-2"),
}
MISSING, OBSCURED = -999, -1
PLACE = {"Geogr.Laenge": "lon", "Geogr.Breite": "lat", "Stationshoehe": "elevation"}
PARTS = {"year": (0, 4), "month": (4, 6), "day": (6, 8), "hour": (8, 10), "minute": (10, 12)}


class DwdReader(ServiceReader):
    """A DWD file such as produkt_klima_tag_*.txt, or the zip that it comes in.

    -999 is missing. Each day's place comes from a Metadaten_Geographie file beside it.
    """

    def read(self, path: Path) -> Table:
        table = self.rows(path)
        frame = table.frame.drop(columns=[name for name in table.names if name.lower() == "eor"])
        station = table.find("STATIONS_ID")
        time = column(table, "MESS_DATUM_BEGINN") or table.find("MESS_DATUM")
        table = replace(table, frame=frame.mask(frame.isin([MISSING])))
        table = described(table, by_name(table.names, ELEMENTS), MISSING)
        for name in table.matching("V_N"):
            table = flagged(table, name, table.frame[name] == OBSCURED, "the sky was invisible")
        return _with_places(_with_clock(table, time), station, time, path)


def _with_clock(table: Table, name: str) -> Table:
    """2024120809 and 2024120809:59 are times, which end rain's intervals. A day stays a day."""
    codes, stamps = pd.factorize(table.texts(name).fillna(""))
    if not len(stamps) or not stamps.str.fullmatch(r"[0-9]{10}(:?[0-9]{2})?").all():
        return table
    digits = stamps.str.replace(":", "").str.pad(12, "right", "0")
    parts = {part: np.asarray(digits.str.slice(*at), int)[codes] for part, at in PARTS.items()}
    times = utc(table, parts, name)
    if any(column.endswith("_10") for column in table.names):  # these were in MEZ until 2000
        times -= pd.to_timedelta((times.year < 2000).astype(int), "h")
    ending = RAIN.kind in table.kinds.values() and "BEGINN" not in name.upper()
    return replace(table, frame=table.frame.assign(**{name: times}), period_ending=ending or None)


def _with_places(table: Table, station: str, time: str, path: Path) -> Table:
    ids = np.unique(table.numbers(station))
    moves = (
        beside(path, f"Metadaten_Geographie_{ids[0]:05.0f}.txt", _moves) if len(ids) == 1 else None
    )
    if moves is None or moves.empty:
        return table
    latest = moves.index.searchsorted(table.times(time), "right") - 1
    places = moves.iloc[np.maximum(latest, 0)].set_axis(table.frame.index)
    return replace(table, frame=table.frame.assign(**places))


def _moves(path: Path) -> pd.DataFrame:
    """Each place of a station, by the day that it came there."""
    table = CsvReader().read(path)
    places = {new: table.measurements(table.find(old)) for old, new in PLACE.items()}
    return pd.DataFrame(places, table.times(table.find("von_datum"))).sort_index()


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return DwdReader
