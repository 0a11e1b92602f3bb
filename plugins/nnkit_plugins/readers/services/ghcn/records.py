"""GHCN-Daily's files of fixed width: the .dly records and the list of stations."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import nnkit
from nnkit.tables import Table
from nnkit_plugins.readers.services.ghcn.elements import MISSING

HEAD, DAY, DAYS = 21, 8, 31  # the widths of a record's parts, and how many days follow the head
VALUE = r"( {4}\d| {3}[-\d]\d| {2}[-\d]\d\d| [-\d]\d{3}|[-\d]\d{4})"
RECORD = (
    rf"^[!-~]{{11}}(1[7-9]|2[01])\d\d(0[1-9]|1[0-2])[A-Z0-9]{{4}}({VALUE}[ -~]{{3}}){{{DAYS}}}$"
)
STATION = r"^\S{11} [ \d-]{2}\d\.\d{4} [ \d-]{3}\d\.\d{4} [ \d-]{3}\d\.\d"
STATION_COLUMNS = {
    "station": (0, 11),
    "lat": (12, 20),
    "lon": (21, 30),
    "elevation": (31, 37),
    "state": (38, 40),
    "name": (41, 71),
    "wmo_id": (80, 85),
}


def daily_values(text: str) -> pd.DataFrame:
    """A row for each value of a .dly file: station, date, element, value and its two flags."""
    lines, numbers = _lines(text, HEAD + DAYS * DAY, RECORD, "a .dly record")
    chars = np.frombuffer("".join(lines.to_pylist()).encode(), "S1").reshape(len(lines), -1)
    days = chars[:, HEAD:].reshape(len(lines), DAYS, DAY)
    values = np.ascontiguousarray(days[..., :5]).view("S5")[..., 0].astype(np.int64)
    row, day = np.nonzero(values != MISSING)
    year, month = (np.asarray(_cut(lines, *span).cast(pa.int64())) for span in [(11, 15), (15, 17)])
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")[row]
    dates = months.astype("datetime64[D]") + day.astype("timedelta64[D]")
    if (late := dates.astype("datetime64[M]") != months).any():
        raise nnkit.InputError(f"line {numbers[row[late][0]]} has a value after its month's end")
    columns = {
        "station": _cut(lines, 0, 11).take(row).to_pandas().array,
        "date": dates.astype("datetime64[s]"),
        "element": _cut(lines, 17, HEAD).take(row).to_pandas().array,
        "value": values[row, day],
        "measurement": days[row, day, 5].astype("U1"),
        "quality": days[row, day, 6].astype("U1"),
    }
    return pd.DataFrame(columns, pd.Index(numbers[row], name="line"))


def stations(text: str) -> Table:
    """The rows of ghcnd-stations.txt."""
    lines, numbers = _lines(text, 0, STATION, "a row of ghcnd-stations.txt")
    cells = {name: _cut(lines, *span) for name, span in STATION_COLUMNS.items()}
    table = Table(pa.table(cells).to_pandas().set_axis(pd.Index(numbers, name="line")))
    for name in ("lat", "lon", "elevation"):
        table.frame[name] = table.numbers(name)
    return Table(table.frame.replace({"elevation": {-999.9: np.nan}}), units={"elevation": "m"})


def _lines(text: str, width: int, form: str, what: str) -> tuple[Any, np.ndarray]:
    """The lines that are not blank, padded if an editor has trimmed them, and their numbers."""
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    lines = pc.utf8_rtrim(lines, " \t\x1a")
    numbers = np.flatnonzero(np.asarray(pc.binary_length(lines))) + 1
    lines = lines.take(numbers - 1)
    short = np.asarray(pc.binary_length(lines)) < width - 3  # only flags may be trimmed
    lines = pc.if_else(short, lines, pc.utf8_rpad(pc.if_else(short, None, lines), width))
    if (wrong := pc.index(pc.match_substring_regex(lines, form), False).as_py()) >= 0:
        raise nnkit.InputError(f"line {numbers[wrong]} is not {what}")
    return lines, numbers


def _cut(lines: Any, start: int, stop: int) -> Any:
    return pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(lines, start, stop))
