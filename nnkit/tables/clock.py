"""Each row's time, from one column or from several."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.tables import cells
from nnkit.tables.table import Table
from nnkit.tables.times import parse_times

PARTS = ("year", "month", "day", "hour", "minute")
MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec"
MONTHS = {name: number for number, name in enumerate(MONTH_NAMES.split(), 1)}
ANY_DAY = "2000-01-01"
FIRST_YEAR = 1000  # smaller numbers count steps, such as months of the year or lead times


def row_times(table: Table, names: Sequence[str]) -> pd.Index:
    """Each row's time in UTC, or its number if time is counted in steps.

    The columns are a whole date or its parts, and then perhaps the time of day.
    """
    try:
        return _combined(table, list(names))
    except InputError as error:
        remedy = ". If the column is not time, give ", Setting("time", "none")
        raise InputError(*error.args, *remedy, setting="time") from None


def _combined(table: Table, names: list[str]) -> pd.Index:
    first = _retyped(table.column(names[0]))
    numeric = first.dtype.kind in "iuf"
    if len(names) == 1 and numeric and first.min() < FIRST_YEAR:
        return pd.Index(first.to_numpy(np.float64, na_value=np.nan))
    if len(names) > 1 and numeric and first.max() <= 9999:
        dates, rest = _from_parts(table, names[:3]), names[3:]
    else:
        dates, rest = table.times(names[0]), names[1:]
    if rest and not (dates > dates.normalize()).any():  # else the hour is already in the dates
        dates += _time_of_day(table, rest[0])
    if rest[1:]:
        dates += pd.to_timedelta(table.measurements(rest[1]), "min")
    return dates


def _retyped(column: pd.Series) -> pd.Series:
    """As numbers, if it is text that holds nothing else, as it may once its markers are out."""
    if column.dtype.kind != "O" or not column.hasnans:
        return column
    numbers = cells.plain_numbers(cells.of_column(column))
    return column if numbers is None else pd.Series(np.asarray(numbers, float), column.index)


def _from_parts(table: Table, names: list[str]) -> pd.DatetimeIndex:
    given = dict(zip(PARTS, map(table.measurements, names), strict=False))
    parts = pd.DataFrame({"day": 1, **given})
    parts["month"] = parts["month"].fillna(table.words(names[1]).str[:3].str.lower().map(MONTHS))
    dates = pd.DatetimeIndex(pd.to_datetime(parts.astype(float), errors="coerce"))
    complete = np.all([table.column(name).notna() for name in names], axis=0)
    if (wrong := dates.isna() & complete).any():
        raise InputError(f"{table.where(wrong.argmax())}: {', '.join(names)} give no date")
    return dates


def _time_of_day(table: Table, name: str) -> pd.TimedeltaIndex:
    """From hours (6), hours and minutes (0630), a clock (6:30 PM) or a whole date and time."""
    column = table.column(name)
    if column.dtype.kind == "m":
        return pd.TimedeltaIndex(column)
    numbers = pd.to_numeric(column, errors="coerce")
    if column.dtype.kind != "M" and numbers.count() == column.count():
        hours = numbers if numbers.max() <= 24 else numbers // 100 + numbers % 100 / 60
        if hours.max() > 24:
            raise InputError(f"{table.where(hours.argmax())}: {name} is not a time of day")
        return pd.to_timedelta(np.round(3600 * hours.to_numpy(float, na_value=np.nan)), "s")
    text = column.astype("string")
    bare = text.str.match(r"\s*\d\d?:", na=True)
    times = parse_times(text.mask(bare, f"{ANY_DAY} " + text), table.day_first, table.where)
    return times - (pd.Timestamp(ANY_DAY) if bare.all() else times.normalize())
