"""Where each row of some series lies in time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nnkit.numerics.types import Array, Indices

DAY = 86_400
CYCLES = (DAY, 7 * DAY, 365.2425 * DAY)  # in seconds
WORKING_CYCLES = (5, 260.89)  # in working days


@dataclass(frozen=True)
class SeriesTimeline:
    """Rows are in order of their series, and then of time."""

    lines: Indices  # in the file, or else positions in the table
    stamps: np.ndarray  # dates or numbers, as a reader of the results knows them
    series: Indices  # a test table's series keeps its number if it goes on from the training rows
    steps: Indices  # usual intervals since the earliest row of all
    runs: Indices  # of evenly spaced rows, in one table and one group
    periods: list[float] | None  # the calendar's cycles in steps, if there are dates

    @classmethod
    def of(
        cls,
        lines: Indices,
        stamps: np.ndarray,
        times: Array,
        series: Indices,
        groups: np.ndarray,
    ) -> Self:
        """`times` rise evenly. An odd `series` is the test table's part of the one before it."""
        intervals, same = np.diff(times), np.diff(series) == 0
        even, usual = _even(intervals, same)
        goes_on = (np.diff(series // 2) == 0) & (intervals > 0)
        numbers = np.append(0, np.cumsum(~goes_on))
        moves = np.cumsum(np.append(0, np.maximum(np.rint(intervals / usual), 1) * goes_on))
        firsts = np.searchsorted(numbers, numbers)
        steps = np.rint((times[firsts] - times.min()) / usual) + moves - moves[firsts]
        periods = None
        if stamps.dtype.kind == "M" and even.any():
            seconds = (np.diff(stamps) / np.timedelta64(1, "s"))[even]
            periods = _periods(seconds)
        return cls(
            lines, stamps, numbers, steps.astype(np.intp), runs(times, series, groups), periods
        )

    def rows_by_series(self) -> list[Indices]:
        """The rows of each series."""
        return np.split(np.arange(len(self.series)), np.flatnonzero(np.diff(self.series)) + 1)


def runs(times: Array, series: Indices, groups: np.ndarray) -> Indices:
    """Numbers the runs of evenly spaced rows. A gap, or another series or group, starts one."""
    even, _ = _even(np.diff(times), np.diff(series) == 0)
    return np.append(0, np.cumsum(~even | (np.diff(groups) != 0)))


def _even(intervals: Array, same_series: np.ndarray) -> tuple[np.ndarray, float]:
    """Which intervals are the usual one, and their mean. The slack lets months differ in length."""
    usual = np.median(intervals[same_series]) if same_series.any() else 1.0
    even = same_series & (np.abs(intervals - usual) <= usual / 2)
    return even, float(intervals[even].mean() if even.any() else usual)


def _periods(seconds: Array) -> list[float]:
    """The steps in a day, a week and a year, where there are at least two."""
    if np.median(seconds) == DAY and seconds.max() == 3 * DAY:
        return list(WORKING_CYCLES)
    periods = [float(cycle / seconds.mean()) for cycle in CYCLES]
    snapped = [round(p) if p < 25 or p != periods[-1] else p for p in periods]  # months are uneven
    return [p for p, exact in zip(snapped, periods, strict=True) if exact > 1.9]
