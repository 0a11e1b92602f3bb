"""The simple forecasts that a model must beat.

Each reads no value after its origin, but an unknown period is sought in the whole series.
"""

import numpy as np

from nnkit.experiment.data.series.windows import Windows
from nnkit.numerics.series.seasons import guess_season
from nnkit.numerics.types import Array, Indices

MOST_CYCLES_BACK = 10


def seasonal_period(windows: Windows) -> int | None:
    """The shortest period that is given or in the calendar, or else one in the longest series."""
    timeline, periods = windows.timeline, windows.periods
    rows = max(timeline.rows_by_series(), key=len)
    if periods is None:
        rows = rows[np.isfinite(windows.values[rows, 0])]
        season = guess_season(timeline.steps[rows], windows.values[rows, 0])
        periods = [season.period] if season else []
    return round(min(periods)) if periods and min(periods) < len(rows) else None


def persistence(windows: Windows, origins: Indices) -> Array:
    """The latest value, as (origins, steps, targets)."""
    return np.repeat(windows.values[origins, None], windows.settings.steps, axis=1)


def drift(windows: Windows, origins: Indices) -> Array:
    """The line through the series' first value and its latest."""
    whole, timeline = _whole_rows(windows), windows.timeline
    firsts = whole[np.searchsorted(timeline.series[whole], timeline.series[origins])]
    elapsed = np.maximum(timeline.steps[origins] - timeline.steps[firsts], 1)
    slopes = (windows.values[origins] - windows.values[firsts]) / elapsed[:, None]
    return persistence(windows, origins) + windows.ahead[:, None] * slopes[:, None]


def seasonal_naive(windows: Windows, origins: Indices) -> Array:
    """The latest value at the same point of the cycle or, if there is none, the latest of all."""
    period, whole, timeline = seasonal_period(windows), _whole_rows(windows), windows.timeline
    assert period is not None
    span = timeline.steps.max() + 1
    keys = timeline.series * span + timeline.steps
    rows = np.repeat(origins[:, None], windows.settings.steps, axis=1)
    for cycles in reversed(range(MOST_CYCLES_BACK)):
        back = -windows.ahead % period + cycles * period
        wanted = keys[origins, None] - back
        found = whole[np.searchsorted(keys[whole], wanted)]
        rows = np.where(
            (keys[found] == wanted) & (back <= timeline.steps[origins, None]), found, rows
        )
    return windows.values[rows]


def _whole_rows(windows: Windows) -> Indices:
    return np.flatnonzero(np.isfinite(windows.values).all(axis=1))


FORECASTS = {"persistence": persistence, "drift": drift, "seasonal naive": seasonal_naive}


def names(windows: Windows) -> list[str]:
    """Those of `FORECASTS` that apply."""
    return [*FORECASTS] if seasonal_period(windows) else [*FORECASTS][:2]
