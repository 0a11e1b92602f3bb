"""Airports' reports in WMO's METAR and SPECI code."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from metar.Metar import Metar

import nnkit
from nnkit import param
from nnkit.errors import listing
from nnkit.reader import read_lines
from nnkit.tables import Table
from nnkit_plugins.readers.services._service import (
    CELSIUS,
    DEW_POINT,
    DIRECTION,
    NO_DIRECTION,
    SEA_PRESSURE,
    TRACE,
    Quantity,
    described,
    flagged,
)

log = logging.getLogger("nnkit")

KNOTS = Quantity("knot", "speed")
#: For each column: the decoder's attribute and units, the quantity, and the group that must be
#: there in full, since the decoder guesses at a garbled one.
COLUMNS = {
    "temperature": ("temp", "C", CELSIUS, r" M?\d\d/| T[01]\d{3}"),
    "dew_point": ("dewpt", "C", DEW_POINT, r"/M?\d\d | T\d{8} "),
    "wind_direction": ("wind_dir", None, DIRECTION, r" \d{5,6}(G\d+)?(KT|MPS|KMH) "),
    "wind_speed": ("wind_speed", "KT", KNOTS, r"\d(KT|MPS|KMH) "),
    "gust": ("wind_gust", "KT", KNOTS, r"G\d+(KT|MPS|KMH) "),
    "visibility": ("vis", "M", Quantity("m"), r"^(?!.* //// )"),
    "altimeter": ("press", "HPA", SEA_PRESSURE, r" [AQ]\d{4} "),
    "sea_level_pressure": ("press_sea_level", "HPA", SEA_PRESSURE, r" SLP\d{3} "),
    "precipitation_1h": ("precip_1hr", "IN", Quantity("mm", "amount"), r" P\d{4} "),
}
STAMP = re.compile(r"\s*(\d{4})[-/]?(\d\d)[-/]?(\d\d)[ T]?\d\d:?\d\d(?::\d\d)?Z?(?: +|$)")
START = re.compile(r"\s*(?:(?:METAR|SPECI|COR) +)*([A-Z][A-Z0-9]{3}) +(\d\d)(\d\d)(\d\d)Z\b")
FORECAST = re.compile(r"\s*TAF\b|.{,24} \d{4}/\d{4} ")
GROUPS = re.compile(r"\d(KT|MPS) .*\d\d/M?\d\d")
LONGEST = 1000  # characters of a report
SNAPSHOT = timedelta(hours=3)


class CodedReport(NamedTuple):
    line: int
    text: str
    #: The last day that it can be of, if the file says.
    last_day: datetime | None


class MetarReader(nnkit.Reader):
    """Raw METAR, a report on each line or in bulletins, perhaps each after its date.

    Of a station's reports for one time, the last counts, since it may be a correction.
    """

    last_day: str | None = param(
        None, "Where the file has no dates: the day or month that it ends in, such as 2024-01-31."
    )

    def check_params(self) -> None:
        super().check_params()
        if self.last_day and not _day(self.last_day):
            problem = f"last_day must be like 2024-01-31 or 2024-01, not {self.last_day!r}"
            raise nnkit.InputError(problem, setting="last_day")

    def read(self, path: Path) -> Table:
        given = _day(self.last_day or "")
        reports = list(_reports(read_lines(path), path))
        if not reports:
            raise nnkit.InputError("it has no report such as 'EDDF 151150Z 24008KT 9999 12/07'")
        if undated := not given and not all(report.last_day for report in reports):
            given = _any_last_day(reports)
        with warnings.catch_warnings(action="ignore"):  # of groups that the decoder passes over
            rows = [_decoded(one, (not undated and one.last_day) or given) for one in reports]
        frame = pd.DataFrame(rows, pd.Index([report.line for report in reports], name="line"))
        if (timeless := frame["time"].isna()).any():
            log.warning(
                "%s: no time is like that of line %s.",
                path,
                listing(frame.index[timeless].tolist()),
            )
        frame = frame[~timeless].drop_duplicates(["station", "time"], keep="last")
        frame["time"] = pd.to_datetime(frame["time"], utc=True)
        return _described(_snapshot(frame) if undated else frame)


def _reports(text: str, path: Path) -> Iterator[CodedReport]:
    """A report runs on over indented lines or, where they are in use, up to its equals sign."""
    report, last_day, unread, signed = None, None, [], "=" in text
    for number, line in enumerate(re.sub('[\x01\x03\x1e"]', "", text).split("\n"), 1):
        if stamp := STAMP.match(line):
            day = _day("-".join(stamp.groups()))
            line, last_day = line[stamp.end() :], day and day + timedelta(days=1)
        for part in filter(str.strip, re.split("(?<==)", line)):
            forecast, starts = FORECAST.match(part), START.match(part)
            if report and (stamp or forecast or starts or not (signed or part[0].isspace())):
                yield report
                report = None
            if report:
                report = report._replace(text=f"{report.text} {part}"[:LONGEST])
            elif starts and not forecast:
                report = CodedReport(number, part[:LONGEST], last_day)
            elif GROUPS.search(part[:LONGEST]):
                unread.append(number)
            if report and part.endswith("="):
                yield report
                report = None
    yield from filter(None, [report])
    if unread:
        log.warning("%s: no station and time begin line %s.", path, listing(unread))


def _decoded(report: CodedReport, last_day: Any) -> dict[str, Any]:
    start: Any = START.match(report.text)
    groups = report.text[start.end() :].replace("=", " ").split()
    body, _, remarks = f" {' '.join(groups)} ".partition(" RMK ")
    body = re.split(" (?:TEMPO|BECMG|NOSIG) ", body)[0]
    text = f"{body.rstrip()} RMK {remarks}"
    decoded = Metar(f"{start[1]} 010000Z{text}", month=1, year=2000, strict=False)
    row = {"station": start[1], "time": _time(last_day, *map(int, start.groups()[1:]))}
    for name, (attribute, units, _, group) in COLUMNS.items():
        found = getattr(decoded, attribute) if re.search(group, text) else None
        row[name] = np.nan if found is None else found.value(*filter(None, [units]))
    row["precipitation_1h"] *= 25.4  # the decoder has no millimetres
    if re.search(r" VRB\d", body):
        row["wind_direction"] = NO_DIRECTION
    if " AO2 " in text and not re.search(r" (PNO|P[\d/]{4}) ", text):
        row["precipitation_1h"] = 0.0  # a working gauge leaves out the group when it is dry
    return row | {"trace": " P0000 " in text}


def _described(frame: pd.DataFrame) -> Table:
    table = Table(frame.drop(columns="trace"))
    table = described(table, {name: column[2] for name, column in COLUMNS.items()})
    return flagged(table, "precipitation_1h", frame["trace"], TRACE, 0)


def _time(last_day: datetime, day: int, hour: int, minute: int) -> datetime | None:
    """In the latest month that has this day by `last_day`."""
    for _ in range(3):
        if day <= last_day.day:
            with suppress(ValueError):
                return last_day.replace(day=day, hour=hour, minute=minute)
        last_day = last_day.replace(day=1) - timedelta(days=1)
    return None


def _day(text: str) -> datetime | None:
    """The day, or the last of the month."""
    with suppress(ValueError):
        if re.fullmatch(r"(19|20)\d\d-\d\d(-\d\d)?", text):
            return pd.Period(text).end_time.normalize().to_pydatetime()
    return None


def _any_last_day(reports: list[CodedReport]) -> datetime:
    """One that keeps the reports in their order, even over the end of a month."""
    days = {int(start[2]) for report in reports if (start := START.match(report.text))}
    month_after = {28: "2001-03", 29: "2000-03", 30: "2000-05", 31: "2000-01"}
    turning = 1 in days and max(days) in month_after
    return datetime.fromisoformat(f"{month_after[max(days)]}-01" if turning else "2000-01-31")


def _snapshot(frame: pd.DataFrame) -> pd.DataFrame:
    """Each station's latest report. Without the month, only reports of one time can be used."""
    if frame["time"].max() - frame["time"].min() > SNAPSHOT:
        raise nnkit.InputError(
            "its reports span hours, and METAR names no month. Give the file's last day, as in ",
            nnkit.Setting("last_day", "2024-01-31", of="reader"),
        )
    latest = frame["time"] == frame.groupby("station")["time"].transform("max")
    return frame[latest].drop(columns="time")


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return MetarReader
