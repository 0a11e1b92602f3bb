"""Gives a raster's bands their times, and lists how they may match the reports'."""

import logging
import re

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.guidance.periods import DAY, Blend, Matching, duration, matchings, usual_gap
from nnkit.gridding.inputs.rasters import Raster, RasterTimes
from nnkit.gridding.stations.observations import Observations
from nnkit.gridding.stations.time.numbers import as_numbers
from nnkit.tables import time_text

log = logging.getLogger("nnkit")
ENOUGH = 0.5  # of the reports' times; a raster that lacks more is the wrong one


def fixed_band(
    raster: Raster, when: str | None, observed: Observations, first_guess: bool
) -> int | None:
    """The one band that serves all times, unless the raster changes with time."""
    if when == "none" or (raster.bands == 1 and not when):
        own = raster.times() if first_guess and not when else None
        is_timed = own and _dated(own.stamps) and _dated(_wanted(observed))
        return None if is_timed or raster.bands > 1 else 0
    if when and not re.search(r"[/\\]", when) and (own := raster.times()):
        moment = _time(when, raster) if _dated(own.stamps) else pd.to_numeric(when, "coerce")
        if moment not in own.stamps:
            raise InputError(f"{raster.name} has no time {when}: it has {_span(own.stamps)}")
        return int(np.argmax(own.stamps == moment))
    return None


def candidates(
    raster: Raster, when: str | None, observed: Observations, totals: bool
) -> list[Matching]:
    """The matchings that cover enough of the reports' times, the likeliest first."""
    wanted = _wanted(observed)
    if wanted is None:
        own = raster.times()
        example = time_text(own.stamps.dropna())[0] if own else "2024-01-31"
        raise InputError(
            f"{raster.name} has {raster.bands} bands or times, and the reports have no time. "
            f"Give them a column of time, or choose one as in {raster.name}@{example}"
        )
    series = wanted if observed.earlier is None else observed.earlier.append(wanted)
    own = _own_times(raster, when, wanted, series)
    if own.stamps.dropna().has_duplicates:
        repeated = time_text(own.stamps[own.stamps.duplicated() & own.stamps.notna()])[0]
        raise InputError(f"{raster.name} has the time {repeated} more than once")
    if _dated(wanted):
        period = observed.step.length.total_seconds() if observed.step else _period(series)
        edges = observed.time_bounds
        known = (
            None
            if edges is None
            else (as_numbers(pd.Index(edges[:, 0])), as_numbers(pd.Index(edges[:, 1])))
        )
        found = list(matchings(as_numbers(wanted), period, known, own, totals))
    else:
        bands = own.stamps.get_indexer(wanted)
        found = [Matching([Blend(np.array([i]), np.ones(1)) if i >= 0 else None for i in bands])]
    counts = [sum(blend is not None for blend in one.blends) for one in found]
    if max(counts, default=0) < ENOUGH * len(wanted):
        remedy = f". To use it at every time, write {raster.name}@none" if raster.bands == 1 else ""
        raise InputError(
            f"{raster.name} covers {max(counts, default=0) or 'none'} of the reports' times: "
            f"it has {_span(own.stamps)}, and they have {_span(wanted)}{remedy}"
        )
    return [one for one, count in zip(found, counts, strict=True) if count >= ENOUGH * len(wanted)]


def _wanted(observed: Observations) -> pd.Index | None:
    """Reports whose times make one map are of their middle time."""
    rows = observed.histories[0].rows
    if observed.times is None and "time" in rows:
        return pd.Index([rows["time"].quantile(interpolation="lower")])
    return observed.times


def _dated(times: pd.Index | None) -> bool:
    return isinstance(times, pd.DatetimeIndex)


def _period(wanted: pd.Index) -> float:
    """Seconds. Dates that are far apart stand for a day each, unless they start months."""
    gap = usual_gap(as_numbers(wanted))
    days = gap / DAY
    is_series = days <= 1 or (days >= 28 and pd.DatetimeIndex(wanted).day.nunique() <= 4)
    return gap if is_series or np.isnan(gap) else DAY


def _own_times(raster: Raster, when: str | None, wanted: pd.Index, series: pd.Index) -> RasterTimes:
    """The user's, the file's, or else the reports' if there is a band for each.

    `series` has the `wanted` times, after any of a cube's.
    """
    if when and when != "none" and _dated(wanted):
        return RasterTimes(_counted(raster, when, series))
    own = None if when == "none" else raster.times()
    if own and _dated(own.stamps) == _dated(wanted):
        return own
    if raster.bands != len(wanted):
        raise InputError(
            f"{raster.name} has {raster.bands} bands that state no {'dates' if own else 'times'} "
            f"like the reports', which have {_span(wanted)}. Give the first band's time and the "
            f"step, as in {raster.name}@{time_text(wanted)[0]}/1D"
        )
    log.info("The bands of %s state no times, and are taken as the reports' in order.", raster.name)
    return RasterTimes(wanted)


def _counted(raster: Raster, when: str, wanted: pd.Index) -> pd.Index:
    """From "FIRST/STEP", or from the first time alone at the reports' own step."""
    first, _, step = when.replace("\\", "/").partition("/")
    gap = np.nan_to_num(usual_gap(as_numbers(wanted)), nan=DAY)
    step = step or ("1month" if 28 <= gap / DAY <= 31 else duration(gap))
    start, calendar = _time(first, raster), re.fullmatch(r"(\d*)(month|year)s?", step)
    try:
        offset = calendar and pd.DateOffset(**{f"{calendar[2]}s": int(calendar[1] or 1)})
        length = offset or pd.Timedelta(step)
        return pd.DatetimeIndex([start + band * length for band in range(raster.bands)])
    except (ValueError, OverflowError):
        raise InputError(f"{raster.name}: {step!r} is no step such as 5min, 1D or 1month") from None


def _time(text: str, raster: Raster) -> pd.Timestamp:
    time = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    if pd.isna(time):
        raise InputError(f"{raster.name}: {text!r} is no time such as 2024-01-31T18:00")
    return time.tz_localize(None)


def _span(times: pd.Index) -> str:
    texts = time_text(times.dropna().sort_values())
    if len(texts) < 2:
        return f"only {texts[0]}" if len(texts) else "no valid time"
    return f"{len(texts):,} times from {texts[0]} to {texts[-1]}"
