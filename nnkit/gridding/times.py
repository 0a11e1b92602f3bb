"""Finds each row's time, in one column or in several."""

from itertools import takewhile

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.sources import Source
from nnkit.tables import as_times

PARTS = ("year", "month", "day", "hour", "minute")
FIRST_YEAR = 1000  # smaller numbers count steps, such as months of the year or lead times


def read_times(source: Source, settings: GridSettings) -> pd.Index | None:
    """Each row's time in UTC, or its number if time is counted in steps; None if there is none."""
    if not (names := _time_columns(source, settings.time)):
        return None
    source.chosen["time"] = " + ".join(names)
    return pd.Index(_combined(source, names, settings.day_first), name=None)


def _combined(source: Source, names: list[str], day_first: bool | None) -> pd.Series:
    first, *rest = (source.table[name] for name in names)
    numeric = first.dtype.kind in "iuf"
    if not rest:
        steps = numeric and first.min() < FIRST_YEAR
        return first if steps else as_times(first, day_first)
    if numeric and first.max() <= 9999:
        return _from_parts(source, names)
    return as_times(first, day_first) + _time_of_day(source, names[1])


def time_text(times: pd.Index) -> pd.Index:
    """Times as ISO 8601 text, without the parts that are zero in all of them."""
    if not isinstance(times, pd.DatetimeIndex):
        return times.map("{:g}".format)
    if (times == times.normalize()).all():
        return times.strftime("%Y-%m-%d")
    return times.strftime("%Y-%m-%dT%H:%M" + (":%SZ" if times.second.any() else "Z"))


def _time_columns(source: Source, named: list[str]) -> list[str]:
    if named:
        found = [source.find("time", name) for name in source.split(named)]
        if all(found) or named == ["none"]:
            return list(filter(None, found))
    parts = [name for name in takewhile(bool, (source.find(p, None) for p in PARTS)) if name]
    whole = source.find("time", None)
    clock = source.find("clock", None) or source.find("hour", None)
    if whole and not (len(parts) > 2 and whole == clock):
        return [whole, clock] if clock and clock != whole else [whole]
    lone = next(filter(None, (source.find(part, None) for part in PARTS[1:4])), None)
    return [*parts, whole] if whole else parts or list(filter(None, [lone]))


def _from_parts(source: Source, names: list[str]) -> pd.Series:
    dates = zip(PARTS[:3], names, strict=False)
    parts = pd.DataFrame({"day": 1, **{part: source.numbers(name) for part, name in dates}})
    times = pd.to_datetime(parts, errors="coerce")
    if (wrong := times.isna() & parts.notna().all(axis=1)).any():
        raise InputError(f"{source.where(wrong.argmax())}: {', '.join(names[:3])} give no date")
    if len(names) > 3:
        times += _time_of_day(source, names[3])
    return times + pd.to_timedelta(source.numbers(names[4]), "min") if len(names) > 4 else times


def _time_of_day(source: Source, name: str) -> np.ndarray:
    """From hours (6), hours and minutes (0630) or a clock (6:30, 6:30 PM)."""
    column = source.table[name]
    numbers = pd.to_numeric(column, errors="coerce")
    if numbers.count() == column.count() and column.dtype.kind != "M":
        hours = numbers if numbers.max() <= 24 else numbers // 100 + numbers % 100 / 60
        return pd.to_timedelta(np.round(hours * 3600), "s").to_numpy()
    if column.dtype.kind != "M":
        dated = "2000-01-01 " + column.astype("string")
        dated.attrs = column.attrs
        return (as_times(dated) - pd.Timestamp("2000-01-01")).to_numpy()
    return (column - column.dt.normalize()).to_numpy()
