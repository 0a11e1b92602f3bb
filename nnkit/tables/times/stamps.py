"""Times as a clock showed them, before their zone is applied, and the calendar's arithmetic."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.numerics.types import Array, Indices

TIME_FORMAT = Setting("time_format", of="reader")
TIME_ZONE = Setting("time_zone", of="reader")
DAY_SECONDS = 86_400


@dataclass(frozen=True)
class Stamps:
    """What some values say of their times."""

    #: The dates and times of day, with NaT where one is missing.
    wall: pd.DatetimeIndex
    #: The zone that each states, as it is written, if any does.
    zones: pd.Categorical | None = None
    #: Whether they have times of day, rather than dates alone.
    timed: bool = False
    #: Whether some day ends with 24:00, as where each time ends the hour that it stands for.
    ending: bool = False

    @classmethod
    def in_utc(cls, times: pd.DatetimeIndex) -> Self:
        zones = pd.Categorical.from_codes(np.zeros(len(times), np.int8), ["UTC"])
        return cls(times.tz_localize(None), zones, timed=True)

    def take(self, codes: Indices) -> Self:
        """Those at these positions; -1 gives a missing one."""
        zones = None if self.zones is None else self.zones.take(codes, allow_fill=True)
        return replace(self, wall=self.wall.take(codes, fill_value=pd.NaT), zones=zones)


@dataclass(frozen=True)
class TimeCells:
    """A column's distinct values, so that each is parsed once."""

    name: str
    values: pd.Index
    #: Each row's position among the values, or -1.
    codes: Indices
    #: Names the row at a position.
    where: Callable[[int], str]

    @classmethod
    def of(cls, column: pd.Series, where: Callable[[int], str]) -> Self:
        codes, values = pd.factorize(column)
        return cls(str(column.name), values, codes, where)

    def text(self, index: Any) -> str:
        return str(self.values[index]).strip().removesuffix(".0")

    def refusal(self, index: Any, *problem: object) -> InputError:
        """An error that cites the first row with this value."""
        place = self.where(int(np.argmax(self.codes == index)))
        return InputError(f"{place}: {self.text(index)[:60]!r} in column {self.name!r} ", *problem)


def dates_of(year: Array, month: Array, day: Array) -> pd.DatetimeIndex:
    """NaT where the numbers make no date."""
    parts = np.array(np.broadcast_arrays(year, month, day), dtype=float)
    valid = ((parts >= 1) & (parts.T <= [9999, 12, 31]).T & (parts == np.floor(parts))).all(axis=0)
    years, months, days = np.where(valid, parts, 1).astype(np.int64)
    firsts = (12 * (years - 1970) + months - 1).astype("datetime64[M]")
    dates = firsts.astype("datetime64[D]") + (days - 1).astype("timedelta64[D]")
    dates[~valid | (dates.astype("datetime64[M]") != firsts)] = np.datetime64("NaT", "D")
    return pd.DatetimeIndex(dates.astype("datetime64[us]"))


def duration(seconds: Array) -> np.ndarray:
    """To the microsecond, with NaT for NaN."""
    return np.round(1e6 * np.asarray(seconds, float)).astype("timedelta64[us]")


def next_year() -> int:
    """The last year that a guess may give, since reports are of the past."""
    return pd.Timestamp.now().year + 1


def with_century(years: Array, name: str) -> Array:
    """Two-digit years as the latest that are past. An unbroken run of years stays unbroken."""
    if not len(present := np.unique(years[years < 100])):
        return years
    last = next_year()
    while last % 100 in present and (last + 1) % 100 in present and len(present) < 100:
        last -= 1
    full = np.where(years < 100, last - (last - years) % 100, years)
    span = np.min(full[years < 100]), np.max(full[years < 100])
    logging.getLogger("nnkit").info("The two-digit years of %r are taken as %d to %d.", name, *span)
    return full
