"""When each row was observed, as a number that rises evenly."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.numerics.types import Array
from nnkit.tables.clock import row_times
from nnkit.tables.names import plain
from nnkit.tables.roles import DECLINED, OF_STATION, Roles, holds_dates
from nnkit.tables.table import Table

CYCLES = ("month", "day", "hour")  # alone, they come round again, and so order nothing
YEAR = r"(?P<year>(?:1[6-9]|2[0-2])\d\d)"
#: Quarters, ISO weeks and months as statistical offices write them: 1990Q1, 1990-W05, 199001.
PERIODS = [
    rf"{YEAR}[-/: ]?Q(?P<quarter>[1-4])",
    rf"Q(?P<quarter>[1-4])[-/ ]?{YEAR}",
    rf"{YEAR}[- ]?W(?P<week>0?[1-9]|[1-4]\d|5[0-3])",
    rf"{YEAR}(?:[- ]?M|(?=\d\d))(?P<month>0?[1-9]|1[0-2])",
]


class Clock(NamedTuple):
    """The time of each row."""

    name: str | None  # of its columns
    times: Array  # numbers that rise evenly
    stamps: np.ndarray  # dates in UTC, or the same numbers

    @classmethod
    def absent(cls, rows: int) -> "Clock":
        """The rows' positions, for want of times."""
        return cls(None, np.arange(rows, dtype=float), np.arange(rows))


def read_clock(
    tables: Sequence[Table],
    targets: Sequence[str],
    named: Sequence[str],
    is_series: bool = False,
    by: str | None = None,
) -> Clock | None:
    """The times of all the rows, if every table has them. `by` tells several series apart."""
    clocks = (_times(Roles(table, targets, named_time=named), is_series, by) for table in tables)
    found = [clock for clock in clocks if clock]
    if len(found) < len(tables):
        return None
    name, parts = found[0][0], [times for _, times in found]
    if len({times.dtype.kind == "M" for times in parts}) > 1:
        raise InputError(f"{name} holds dates in one table, and plain numbers in the other")
    times = parts[0].append(parts[1:])
    if times.dtype.kind == "M":
        return Clock(name, _elapsed(times), times.to_numpy())
    return Clock(name, times.to_numpy(float), times.to_numpy(float))


def _times(roles: Roles, is_series: bool, by: str | None) -> tuple[str, pd.Index] | None:
    """The named columns; or else the usual ones, unless they are only part of a date."""
    names, lone = roles.time, len(roles.time) == 1
    if list(roles.named_time) == [DECLINED]:
        return None
    is_cycle = lone and names[0] in map(roles.usual, CYCLES)
    if not roles.named_time and (not names or is_cycle or names[0] == roles.usual("year")):
        dated = _dated_column(roles, is_series, by)
        if not names or is_cycle:
            return dated
        if dated and dated[1].nunique() > len(roles.table.frame[names].drop_duplicates()):
            return dated
    return " + ".join(names), _read(roles.table, names)


def _read(table: Table, names: list[str]) -> pd.Index:
    first = table.column(names[0])
    if len(names) == 1 and not table.time_format and (periods := _periods(first)) is not None:
        return periods
    try:
        return row_times(table, names)
    except InputError:
        if len(names) > 1 or first.dtype.kind not in "iuf":
            raise
        return pd.Index(first)  # numbers that are no dates count steps


def _dated_column(roles: Roles, is_series: bool, by: str | None) -> tuple[str, pd.Index] | None:
    """Of the columns that hold dates, the one with the most. Its equals must agree on the order."""
    table, found = roles.table, {}
    if isinstance(index := table.frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        return index.name or "the index", row_times(Table(pd.DataFrame({"time": index})), ["time"])
    series = table.frame[by].nunique(dropna=False) if by else 1
    for name, column in table.frame.items():
        if name in (*roles.values, by) or isinstance(column.dtype, pd.SparseDtype):
            continue
        if (is_series or not OF_STATION.search(plain(name))) and _is_dated(column, series):
            within = column.groupby(table.frame[by].to_numpy() if by else np.zeros(len(column)))
            if within.nunique().max() > 1:
                found[name] = _read(table, [name])
    counts = {name: times.nunique() for name, times in found.items()}
    if not (best := [name for name in found if counts[name] == max(counts.values())]):
        return None
    for other in best[1:]:
        if not np.array_equal(*(found[name].argsort(kind="stable") for name in (best[0], other))):
            raise InputError(
                f"{best[0]!r} and {other!r} hold dates in different orders: name one as ",
                Setting("time"),
            )
    return best[0], found[best[0]]


def _is_dated(column: pd.Series, series: int) -> bool:
    if column.dtype.kind not in "iuf":
        return holds_dates(column) or _periods(column) is not None
    # Numbers could be measurements, so they must also be evenly spaced as dates.
    values = pd.Series(np.unique(column.dropna()))
    if len(values) < 3 or (values % 1).any():
        return False
    with suppress(ValueError):
        if values.between(1600, 2299).all():
            return (values.diff() == 1).mean() > 0.8 and column.value_counts().max() <= series
        dates = _periods(values)
        if dates is None and holds_dates(values):
            dates = pd.to_datetime(values.astype("int64").astype(str).str[:8], format="%Y%m%d")
        if dates is not None:
            days = np.diff(dates) / np.timedelta64(1, "D")
            return np.mean(np.abs(days - np.median(days)) <= 0.1 * np.median(days) + 1) > 0.7
    return False


def _periods(column: pd.Series) -> pd.DatetimeIndex | None:
    """The first day of each period, if the whole column is in one form of `PERIODS`."""
    known = column.dropna()
    first = str(known.iloc[0]).strip().removesuffix(".0") if len(known) else ""
    form = next((form for form in PERIODS if re.fullmatch(form, first, re.I)), None)
    if form is None:
        return None
    parts = column.astype(str).str.extract(rf"(?i)^\s*{form}(?:\.0)?\s*$").astype(float)
    if parts["year"].count() < len(known):
        return None
    if "week" in parts:  # the first one holds 4 January
        fourth = pd.to_datetime(parts[["year"]].assign(month=1, day=4))
        days = 7 * (parts["week"] - 1) - fourth.dt.day_of_week
        return pd.DatetimeIndex(fourth + pd.to_timedelta(days, "D"))
    months = parts["month"] if "month" in parts else 3 * parts["quarter"] - 2
    return pd.DatetimeIndex(pd.to_datetime(parts[["year"]].assign(month=months, day=1)))


def _elapsed(times: pd.DatetimeIndex) -> Array:
    """Seconds or, for dates that never fall on a weekend, working days."""
    seconds = ((times - pd.Timestamp(0)) / pd.Timedelta(seconds=1)).to_numpy(float, copy=True)
    known = times.dropna()
    if known.is_normalized and (known.day_of_week < 5).all():
        seconds[times.notna()] = np.busday_count("1970-01-01", known.to_numpy("datetime64[D]"))
    return seconds
