"""A column of times of day, beside one of dates."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nnkit.numerics.types import Array
from nnkit.tables import cells
from nnkit.tables.times.stamps import DAY_SECONDS, TIME_FORMAT, TimeCells
from nnkit.tables.times.written import from_text, looks_like_time, times_of_day

if TYPE_CHECKING:
    from nnkit.tables.table import Table

LONG_DAY = 25 * 3600  # seconds, on the day that clocks go back


def time_of_day(table: Table, name: str) -> tuple[Array, pd.Categorical | None]:
    """Each row's seconds since midnight, and the zones that they state.

    From hours (6), hours and minutes (0630), a clock (6:30 PM) or a whole date and time.
    """
    if (values := table.column(name)).dtype.kind == "m":
        return values.dt.total_seconds().to_numpy(float), None
    column = TimeCells.of(values, table.where)
    text = cells.without(cells.of_column(pd.Series(column.values)), cells.USUAL_MARKERS)
    texts = [cell or "" for cell in text.to_pylist()]
    if (numbers := cells.plain_numbers(text)) is not None:
        digits = max(map(len, texts), default=0) if values.dtype.kind not in "iuf" else 0
        seconds, zones = _of_numbers(numbers.to_numpy(zero_copy_only=False), digits), None
    elif any(map(looks_like_time, texts)):
        stamps = from_text(texts, column, table.day_first)
        seconds, zones = (stamps.wall - stamps.wall.normalize()).total_seconds(), stamps.zones
    else:
        seconds, zones = times_of_day(texts)
    if (wrong := np.isnan(seconds) & np.array(texts, bool)).any():
        problem = "is not a time of day. Write it like 18:30, or give the date's and its form as "
        raise column.refusal(wrong.argmax(), problem, TIME_FORMAT)
    zones = None if zones is None else zones.take(column.codes, allow_fill=True)
    return np.r_[seconds, np.nan][column.codes], zones


def _of_numbers(numbers: Array, digits: int) -> Array:
    """NaN for one that is no time of day. `digits` is their width, if zeros pad them."""
    numbers = np.where((numbers >= 0) & (numbers <= 240_000), numbers, np.nan)
    high, hundredths = np.nanmax(numbers, initial=0), np.round(100 * (numbers % 1), 6)
    if 0 < high < 1:  # a spreadsheet's share of the day
        return np.round(DAY_SECONDS * numbers)
    fractions = set(hundredths[hundredths > 0])
    if high <= 24 and fractions <= {*range(5, 60, 5)} and fractions - {25, 50}:  # 6.30
        numbers, digits = np.round(100 * numbers), 4
    elif high < 100 and (digits <= 2 or fractions):
        return np.where(numbers <= 25, np.round(3600 * numbers), np.nan)
    packed = numbers if high > 2400 or digits > 4 else 100 * numbers
    minutes, seconds = packed // 100 % 100, packed % 100
    total = 3600 * (packed // 10_000) + 60 * minutes + seconds
    return np.where((minutes < 60) & (seconds < 60) & (numbers % 1 == 0), total, np.nan)
