"""Station series of the Deutscher Wetterdienst's Climate Data Center."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import nnkit
from nnkit import param
from nnkit.reader import read_lines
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
    log,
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
#: What is summed over the interval up to its time, and what only series by the minute have.
TOTALS = re.compile("R1|RWS_10|RS_0[15]|SD_(10|SO|LBERG)|(ATMO|FD|FG)_LBERG|[DGL]S_10", re.I)
BY_MINUTE = re.compile(r"\w+_(10|0[15])")
ZONE_ROW = re.compile(r"(?m)^ *\d+; *(\d{8});(?:[^;\n]*;){6}[^;\n]*?(MEZ|UTC)")
MISSING, OBSCURED = -999, -1
PLACE = {"Geogr.Laenge": "lon", "Geogr.Breite": "lat", "Stationshoehe": "elevation"}
PARTS = {"year": (0, 4), "month": (4, 6), "day": (6, 8), "hour": (8, 10), "minute": (10, 12)}


class DwdReader(ServiceReader):
    """A DWD file such as produkt_klima_tag_*.txt, or the zip that it comes in.

    -999 is missing. Each day's place and zone come from the Metadaten files beside it.
    """

    mez: bool = param(True, "Whether times that DWD says are in MEZ are converted to UTC.")

    def read(self, path: Path) -> Table:
        table = self.rows(path)
        frame = table.frame.drop(columns=[name for name in table.names if name.lower() == "eor"])
        station = table.find("STATIONS_ID")
        time = column(table, "MESS_DATUM_BEGINN") or table.find("MESS_DATUM")
        table = replace(table, frame=frame.mask(frame.isin([MISSING])))
        table = described(table, by_name(table.names, ELEMENTS), MISSING)
        for name in table.matching("V_N"):
            table = flagged(table, name, table.frame[name] == OBSCURED, "the sky was invisible")
        table = _with_places(_with_clock(table, time), station, time, path)
        if table.frame[time].dtype.kind != "M":
            return table
        ending = "BEGINN" not in time.upper() and any(map(TOTALS.fullmatch, table.names))
        table = replace(table, period_ending=ending or None)
        return _from_mez(table, time, path) if self.mez else table


def _with_clock(table: Table, name: str) -> Table:
    """2024120809 and 2024120809:59 are times. A day stays as it is written."""
    codes, stamps = pd.factorize(table.texts(name).fillna(""))
    if not len(stamps) or not stamps.str.fullmatch(r"[0-9]{10}(:?[0-9]{2})?").all():
        return table
    digits = stamps.str.replace(":", "").str.pad(12, "right", "0")
    parts = {part: np.asarray(digits.str.slice(*at), int)[codes] for part, at in PARTS.items()}
    return replace(table, frame=table.frame.assign(**{name: utc(table, parts, name)}))


def _from_mez(table: Table, time: str, path: Path) -> Table:
    """Series by the minute are in MEZ before 2000. An hourly one's metadata gives its periods."""
    times, listed = table.times(time), path.name.replace("produkt", "Metadaten_Parameter")
    zones = (
        beside(path, re.sub(r"_\d{8}_\d{8}", "", listed), _zones) if listed != path.name else None
    )
    if any(map(BY_MINUTE.fullmatch, table.names)):
        in_mez = np.asarray(times.year < 2000)
    elif zones is not None and not zones.empty:
        in_mez = zones.to_numpy()[np.maximum(zones.index.searchsorted(times, "right") - 1, 0)]
    else:
        if (times.year < 2000).any():
            message = "Warning: without its Metadaten_Parameter file, %s is taken to be in UTC."
            log.warning(f"{message} Before 2000 it may be in MEZ.", path.name)
        return table
    if in_mez.any():
        log.info("%s: %s times are converted from MEZ.", path.name, f"{in_mez.sum():,}")
    shifted = table.frame[time] - in_mez * np.timedelta64(1, "h")
    return replace(table, frame=table.frame.assign(**{time: shifted}))


def _zones(path: Path) -> pd.Series:
    """Whether a period is in MEZ, by its first day. The ninth cell of its row names the zone."""
    rows = ZONE_ROW.findall(read_lines(path))
    days = pd.to_datetime([day for day, _ in rows], format="%Y%m%d", errors="coerce")
    zones = pd.Series([zone == "MEZ" for _, zone in rows], days, bool)
    return zones[days.notna()].sort_index(kind="stable")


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
