"""The periods of a time step: where each starts and ends, in the user's days."""

import re
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Self

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.tables.times.written import times_of_day

# Before pandas 3 a duration is in nanoseconds, which cannot be added to times of other centuries.
SECOND = pd.Timedelta(seconds=1).as_unit("us")
HOUR, DAY = 3600 * SECOND, 86_400 * SECOND
LONGEST = 36_600 * DAY
WEEK, TO_MONDAY = 7 * DAY, 4 * DAY  # from 1 January 1970
CALENDAR = re.compile(r"([1-9]\d?)? ?(?:(M[SE]?|(?i:mo|months?))|Y[SE]?|(?i:years?))")


@dataclass(frozen=True)
class Step:
    """Periods that follow each other, each known by one time."""

    #: As the user writes it, such as "3h".
    name: str
    #: Of a period; of one in months, roughly.
    length: pd.Timedelta
    months: int = 0
    #: Whose clocks the periods follow, and when they show the start of a day.
    zone: tzinfo = UTC
    day_start: pd.Timedelta = 0 * HOUR
    #: Whether a period lies around its time. Otherwise it starts then.
    centred: bool = False

    @classmethod
    def of(cls, name: str, zone: tzinfo | None = None, day_start: str | None = None) -> Self:
        """The arguments are the settings. Steps within a day are centred, unless it has a start."""
        months = 0
        if found := CALENDAR.fullmatch(name):
            months = int(found[1] or 1) * (1 if found[2] else 12)
        length = months * 30.5 * DAY if months else _length(name)
        centred = length < DAY and day_start is None
        start = _since_midnight(day_start or "0").as_unit("us")
        return cls(name, length.as_unit("us"), months, zone or UTC, start, centred)

    def __str__(self) -> str:
        return self.name

    def periods(self, times: pd.DatetimeIndex, dates: bool = False) -> pd.DatetimeIndex:
        """The period of each UTC time or, with `dates`, of each of the user's days."""
        if self.centred:
            times = times + self.length / 2
        wall = times if dates and self.length >= DAY else self._wall(times)
        if self.length <= HOUR:  # so the hour that comes twice stays two
            return times - (wall - wall.floor(self.length))
        if not self.months:
            shift = 0 * DAY if self.length % WEEK else TO_MONDAY
            return self._utc((wall - shift).floor(self.length) + shift)
        months = wall.to_numpy().astype("datetime64[M]")
        firsts = months - (months.astype(np.int64) % self.months).astype("timedelta64[M]")
        return self._utc(pd.DatetimeIndex(firsts.astype(wall.dtype)))

    def bounds(self, periods: pd.DatetimeIndex) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
        """When each of these periods starts and ends."""
        # However the clocks change, this long after a period's time is early in the next one.
        slack = (
            min(self.length / 2, 15 * DAY) if self.length > HOUR and not self.centred else 0 * DAY
        )
        ends = self.periods(periods + self.length + slack)
        early = self.length / 2 if self.centred else 0 * DAY
        return periods - early, ends - early

    def _wall(self, times: pd.DatetimeIndex) -> pd.DatetimeIndex:
        return times.tz_localize(UTC).tz_convert(self.zone).tz_localize(None) - self.day_start

    def _utc(self, wall: pd.DatetimeIndex) -> pd.DatetimeIndex:
        first = np.ones(len(wall), bool)
        local = (wall + self.day_start).tz_localize(self.zone, first, "shift_forward")
        return local.tz_convert(None)


def rounded(times: pd.Index, step: Step | None, dates: bool = False) -> pd.Index:
    """The times by which the step's periods are known, if there is a step."""
    return step.periods(times, dates) if step and isinstance(times, pd.DatetimeIndex) else times


def _length(name: str) -> pd.Timedelta:
    if found := re.fullmatch(r"(\d+) ?m", name):
        problem = f" may be minutes or months: write {found[1]}min or {found[1]}month"
        raise InputError(Setting("time_step", name), problem, setting="time_step")
    try:
        length = pd.Timedelta(re.sub(r"(?i)(?<=\d) ?w(eeks?)?$", "W", name))
        if SECOND <= length <= LONGEST and length == length.floor(SECOND):
            return length
    except (ValueError, OverflowError):
        pass
    problem = " is not a duration such as 10min, 1h, 1D, 1week, 1month or 1year"
    raise InputError(Setting("time_step", name), problem, setting="time_step")


def _since_midnight(text: str) -> pd.Timedelta:
    (seconds,), zones = times_of_day([text.strip()])
    if zones is not None or not seconds < DAY.total_seconds():
        problem = " is not a time of day such as 09:00. Its zone is that of "
        raise InputError(
            Setting("day_start", text), problem, Setting("time_zone"), setting="day_start"
        )
    return pd.Timedelta(seconds=int(seconds))
