"""Each row's time, from one column or from several."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.numerics.types import Array
from nnkit.tables.names import plain, recognise, words
from nnkit.tables.table import Table
from nnkit.tables.times import stamps_of
from nnkit.tables.times.hours import LONG_DAY, time_of_day
from nnkit.tables.times.local import in_utc
from nnkit.tables.times.stamps import (
    DAY_SECONDS,
    TIME_FORMAT,
    TIME_ZONE,
    Stamps,
    TimeCells,
    dates_of,
    duration,
    with_century,
)
from nnkit.tables.times.written import MONTHS

PARTS = ("year", "month", "day", "hour", "minute")
DAY_OF_YEAR = re.compile("doy|yday|jday|dayofyear|julianday|jul(ian)?")
OTHER_PERIODS = re.compile("week|woche|quarter|season|dekad|pentad")


class RowTimes(NamedTuple):
    """When each row of a table was observed."""

    #: UTC times, or numbers if time is counted in steps.
    times: pd.Index
    #: Whether they are dates, without times of day.
    dates: bool = False
    #: Whether each time closes an interval: its reader says so, or its days end with 24:00.
    ending: bool = False


def row_times(table: Table, names: Sequence[str]) -> pd.Index:
    """Each row's time in UTC, or its number if time is counted in steps."""
    return read_times(table, names).times


def read_times(table: Table, names: Sequence[str], series: pd.DataFrame | None = None) -> RowTimes:
    """The columns are a whole date or its parts, and then perhaps the time of day.

    The columns of `series` tell apart the stations, where the table's usual columns might not tell.
    """
    try:
        found = _combined(table, list(names), series)
        return found._replace(ending=found.ending or bool(table.period_ending))
    except InputError as error:
        if error.args[0] in (TIME_FORMAT, TIME_ZONE):
            raise InputError(*error.args, setting=error.args[0].name) from None
        remedy = ". If the column is not time, give ", Setting("time", "none")
        raise InputError(*error.args, *remedy, setting="time") from None


def is_day_of_year(name: str) -> bool:
    """Whether a column of this name counts the days of the year."""
    return bool(DAY_OF_YEAR.fullmatch(plain(name)))


def _combined(table: Table, names: list[str], series: pd.DataFrame | None) -> RowTimes:
    stamps, rest = _dates(table, names)
    if not isinstance(stamps, Stamps):
        return RowTimes(pd.Index(stamps))
    if not rest or not stamps.wall.dropna().is_normalized:  # the hour is already in the dates
        if rest[1:]:
            stamps = replace(stamps, wall=stamps.wall + duration(_minutes(table, rest[1:], stamps)))
        return RowTimes(in_utc(stamps, table, names, series), not stamps.timed, stamps.ending)
    seconds, zones = time_of_day(table, rest[0])
    seconds = seconds + _minutes(
        table, rest[1:], replace(stamps, wall=stamps.wall + duration(seconds))
    )
    days = Stamps(stamps.wall, stamps.zones if zones is None else zones, timed=True)
    ending = bool((seconds >= DAY_SECONDS).any() and not (seconds == 0).any())
    return RowTimes(_on_days(days, seconds, table, names, series), False, ending)


def _dates(table: Table, names: list[str]) -> tuple[Stamps | Array, list[str]]:
    """The dates, and the columns that are left for the time of day."""
    form, first = table.time_format, table.column(names[0])
    if len(names) > 1 and form and len(form.split()) >= len(names):
        columns = [table.texts(name) for name in names]
        joined = columns[0].str.cat(columns[1:], sep=" ").rename(" + ".join(names))
        return stamps_of(TimeCells.of(joined, table.where), None, form), []
    if len(names) > 1 and not form and first.dtype.kind != "M" and _are_parts(table, names):
        return _from_parts(table, names)
    return table.stamps(names[0]), names[1:]


def _are_parts(table: Table, names: list[str]) -> bool:
    if _part(names[0]) == "month":
        return True
    values = pd.Series(table.column(names[0]).dropna().unique())
    return pd.to_numeric(values, errors="coerce").astype(float).max() <= 9999


def _part(name: str) -> str | None:
    """The part of a date that a name such as "LOCAL_YEAR" states."""
    if is_day_of_year(name):
        return "day"
    return next((part for part in PARTS[:4] if recognise([name, *words(name)], part)), None)


def _from_parts(table: Table, names: list[str]) -> tuple[Stamps, list[str]]:
    """Their names say which is which, or else their order. Without a month, a day is the year's."""
    given = {_part(name): name for name in names[:3] if _part(name) in PARTS[:3]}
    free = [name for name in names if name not in given.values()]
    for part in PARTS[:3]:
        if part not in given and free and not _part(free[0]) and "day" not in given:
            given[part] = free.pop(0)
    if (
        "year" not in given
        or (free and "day" not in given)
        or OTHER_PERIODS.search(str(names).lower())
    ):
        raise InputError(
            f"{table.path}: {', '.join(names)} are not a year, month and day. Give ",
            TIME_FORMAT._replace(value="%Y %j"),
        )
    one = np.ones(len(table))
    year = with_century(table.measurements(given["year"]), given["year"])
    day = table.measurements(given["day"]) if "day" in given else one
    if "month" in given:
        named = table.words(given["month"]).str[:3].str.lower()
        month = pd.Series(table.measurements(given["month"]))
        month = month.fillna(named.map({name: n for n, name in enumerate(MONTHS, 1)}).astype(float))
        dates = dates_of(year, month.to_numpy(float), day)
    else:
        dates = dates_of(year, one, one) + duration(
            np.round(DAY_SECONDS * (np.clip(day, 0, 400) - 1))
        )
        dates = dates.where(dates.year == year)
    complete = np.all([table.column(name).notna() for name in given.values()], axis=0)
    if (wrong := dates.isna() & complete).any():
        raise InputError(f"{table.where(wrong.argmax())}: {', '.join(given.values())} give no date")
    return Stamps(dates, timed=not dates.dropna().is_normalized), free


def _minutes(table: Table, names: list[str], stamps: Stamps) -> Array:
    """The seconds that columns of minutes and seconds add, unless the stamps already have them."""
    seconds = np.zeros(len(table))
    for name, unit in zip(
        [] if stamps.wall.dropna().minute.any() else names, (60, 1), strict=False
    ):
        if (wrong := ((values := table.measurements(name)) < 0) | (values > 60)).any():
            raise InputError(f"{table.where(wrong.argmax())}: {name} is not between 0 and 60")
        seconds += unit * values
    return seconds


def _on_days(
    days: Stamps, seconds: Array, table: Table, names: list[str], series: pd.DataFrame | None
) -> pd.DatetimeIndex:
    """Hours that run from 1 to 23 or 25 on the day that clocks change count from its midnight."""
    of_day = pd.Series(seconds).groupby(days.wall.to_numpy())
    first, last = (of_day.transform(how).to_numpy() for how in ("min", "max"))
    counted = (last == LONG_DAY) | ((first == 3600) & (last == 23 * 3600))
    wall = days.wall + duration(np.where(counted, 0, seconds))
    times = in_utc(replace(days, wall=wall), table, names, series)
    times += duration(np.where(counted, seconds, 0))
    if (last_hour := seconds == LONG_DAY).any():
        clashes = last_hour & times.isin(times[~last_hour])
        if clashes.any():
            raise InputError(
                f"{table.where(clashes.argmax())}: hour 25 is also the next day's first. If ",
                *(
                    "clocks went back that day, name their zone with ",
                    TIME_ZONE,
                    ", as in 'Europe/Madrid'",
                ),
            )
    return times
