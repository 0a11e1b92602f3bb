"""Finds each row's time, in one column or in several."""

from itertools import takewhile

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.sources import Source
from nnkit.tables import as_times

PARTS = ("year", "month", "day", "hour", "minute")
MONTH_NAMES = "jan feb mar apr may jun jul aug sep oct nov dec"
MONTHS = {name: number for number, name in enumerate(MONTH_NAMES.split(), 1)}
ANY_DAY = "2000-01-01"
FIRST_YEAR = 1000  # smaller numbers count steps, such as months of the year or lead times


def read_times(source: Source, settings: GridSettings) -> pd.Index | None:
    """Each row's time in UTC, or its number if time is counted in steps; None if there is none."""
    if not (names := _time_columns(source, settings.time)):
        return None
    source.chosen["time"] = " + ".join(names)
    try:
        return _combined(source, names, settings.day_first)
    except InputError as error:
        raise InputError(f"{error}. If the column is not time, give --time none") from None


def _combined(source: Source, names: list[str], day_first: bool | None) -> pd.Index:
    first = source.table[names[0]]
    numeric = first.dtype.kind in "iuf"
    if len(names) == 1 and numeric and first.min() < FIRST_YEAR:
        return pd.Index(first.to_numpy(np.float64, na_value=np.nan))
    if len(names) > 1 and numeric and first.max() <= 9999:
        dates, rest = _from_parts(source, names[:3]), names[3:]
    else:
        dates, rest = pd.DatetimeIndex(as_times(first, day_first)), names[1:]
    if rest and not (dates > dates.normalize()).any():  # else the hour is already in the dates
        dates += _time_of_day(source, rest[0], day_first)
    if rest[1:]:
        dates += pd.to_timedelta(source.numbers(rest[1]), "min")
    return dates


def time_text(times: pd.Index) -> pd.Index:
    """Times as ISO 8601 text, without the parts that are zero in all of them."""
    if not isinstance(times, pd.DatetimeIndex):
        return times.map("{:g}".format)
    if (times == times.normalize()).all():
        return times.strftime("%Y-%m-%d")
    return times.strftime("%Y-%m-%dT%H:%M" + (":%SZ" if times.second.any() else "Z"))


def _time_columns(source: Source, named: list[str]) -> list[str]:
    """A whole date or its parts, and then perhaps the time of day."""
    if named:
        found = [source.find("time", name) for name in source.split(named)]
        if all(found) or named == ["none"]:
            return list(filter(None, found))
    usual = [source.find(part, None) for part in PARTS]
    parts = list(filter(None, takewhile(bool, usual)))
    whole, clock = source.find("time", None), source.find("clock", None)
    if not whole:
        if len(parts) == 3 and clock:
            return [*parts, clock]
        # Alone, a column called "tag" is more likely English than German.
        return parts or [name for name in usual[1:4] if name and name.lower() != "tag"][:1]
    if whole == clock:
        return [*parts, whole] if len(parts) == 3 else [whole]
    return [whole, clock] if clock else [whole, *filter(None, takewhile(bool, usual[3:]))]


def _from_parts(source: Source, names: list[str]) -> pd.DatetimeIndex:
    parts = pd.DataFrame({"day": 1, **dict(zip(PARTS, map(source.numbers, names), strict=False))})
    parts["month"] = parts["month"].fillna(source.words(names[1]).str[:3].str.lower().map(MONTHS))
    dates = pd.DatetimeIndex(pd.to_datetime(parts.astype(float), errors="coerce"))
    if (wrong := dates.isna() & source.table[names].notna().all(axis=1).to_numpy()).any():
        raise InputError(f"{source.where(wrong.argmax())}: {', '.join(names)} give no date")
    return dates


def _time_of_day(source: Source, name: str, day_first: bool | None) -> pd.TimedeltaIndex:
    """From hours (6), hours and minutes (0630), a clock (6:30 PM) or a whole date and time."""
    column = source.table[name]
    if column.dtype.kind == "m":
        return pd.TimedeltaIndex(column)
    numbers = pd.to_numeric(column, errors="coerce")
    if column.dtype.kind != "M" and numbers.count() == column.count():
        hours = numbers if numbers.max() <= 24 else numbers // 100 + numbers % 100 / 60
        if hours.max() > 24:
            raise InputError(f"{source.where(hours.argmax())}: {name} is not a time of day")
        return pd.to_timedelta(np.round(3600 * hours.to_numpy(float, na_value=np.nan)), "s")
    text = column.astype("string")
    bare = text.str.match(r"\s*\d\d?:", na=True)
    dated = text.mask(bare, f"{ANY_DAY} " + text)
    dated.attrs = column.attrs
    times = pd.DatetimeIndex(as_times(dated, day_first))
    return times - (pd.Timestamp(ANY_DAY) if bare.all() else times.normalize())
