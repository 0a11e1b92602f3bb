"""Gathers reports into the times that are mapped."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.time.steps import DAY, HOUR, Step
from nnkit.gridding.stations.variables import Variable
from nnkit.tables import time_text
from nnkit.tables.times.zones import users_zone

log = logging.getLogger("nnkit")

USUAL_STEPS = ("1min", "5min", "10min", "15min", "30min", "1h")
STRAGGLERS_STEPS = USUAL_STEPS[:4]
NEARLY_ALL, MOST = 0.9, 0.8


def users_step(
    settings: GridSettings, variables: list[Variable], rows: pd.DataFrame
) -> Step | None:
    """That of `time_step`. All variables share its periods, which only means may centre."""
    if settings.time_step in (None, "none"):
        for name in "aggregate", "day_start", "period_ending":
            if getattr(settings, name):
                raise InputError(Setting(name), " needs ", Setting("time_step", "1D"), setting=name)
        return None
    if "time" not in rows or rows["time"].dtype.kind != "M":
        raise InputError(Setting("time_step"), " needs a time column of dates", setting="time_step")
    step = Step.of(str(settings.time_step), users_zone(settings.time_zone), settings.day_start)
    if (
        settings.aggregate
        or settings.period_ending
        or any(v.aggregate != "mean" for v in variables)
    ):
        return replace(step, centred=False)
    return step


def snapshot(rows: pd.DataFrame, findings: Findings) -> pd.DataFrame | None:
    """The rows of one map, if times only stamp the reports, as along a ship's track.

    Where they are each station's latest, those of other days are left out.
    """
    times, distinct = pd.Index(rows["time"]), rows["time"].nunique()
    if distinct < 2 or not _each_once(rows["site"].to_numpy()):
        return None
    if _mostly_of_one_day(times):
        middle = times.sort_values()[len(times) // 2]
        stale = abs(times - middle) >= DAY
        findings.add("dropped", "a day or more from most of the reports", rows[stale])
        rows, times = rows[~stale], times[~stale]
    elif distinct < 3 or len(times) >= 3 * distinct:
        return None
    message = (
        "Each place reports once, so all times, from %s to %s, make one map. For a cube, name %s."
    )
    log.warning(message, *time_text(pd.Index([times.min(), times.max()])), Setting("time"))
    return rows


def gathering_step(rows: pd.DataFrame) -> Step | None:
    """The shortest step that brings staggered reports together, if they are staggered."""
    times, sites = pd.Index(rows["time"]), rows["site"].to_numpy()
    if not isinstance(times, pd.DatetimeIndex) or _each_once(sites):
        return None
    exact = _reporting_together(times, sites)
    scattered = 2 * exact <= sites.max() + 1
    step = (scattered and _common_step(times, sites, exact)) or _stragglers_step(times, sites)
    if step:
        message = "Stations report at staggered times, which are rounded: %s."
        log.warning(message, Setting("time_step", step.name))
    return step


def _common_step(times: pd.DatetimeIndex, sites: np.ndarray, exact: float) -> Step | None:
    """For a network with no common time, where `exact` sites report together."""
    daily = pd.MultiIndex.from_arrays([times.normalize(), sites]).duplicated().mean() < 0.02
    steps = [Step.of(name) for name in ((*USUAL_STEPS, "1D") if daily else USUAL_STEPS)]
    if (best := _reporting_together(steps[-1].periods(times), sites)) < 2 * exact:
        return None
    return next(
        s for s in steps if _reporting_together(s.periods(times), sites) > NEARLY_ALL * best
    )


def _stragglers_step(times: pd.DatetimeIndex, sites: np.ndarray) -> Step | None:
    """For a few reports at 09:59 among those of 10:00. It never joins two of one site's times."""
    codes, distinct = pd.factorize(times)
    chosen, fewest, few = None, len(distinct), sites < 5  # a few sites usually settle it, quickly
    for step in map(Step.of, STRAGGLERS_STEPS):
        groups, periods = pd.factorize(step.periods(distinct))
        if len(periods) < fewest:
            if _joins(groups, codes[few], sites[few]) or _joins(groups, codes, sites):
                break
            chosen, fewest = step, len(periods)
    return chosen


def _joins(groups: np.ndarray, codes: np.ndarray, sites: np.ndarray) -> bool:
    """Whether some site has two times, given by their `codes`, in one of the times' groups."""
    before, after = (len(pd.unique(sites * len(groups) + at)) for at in (codes, groups[codes]))
    return after < before


def _mostly_of_one_day(times: pd.Index) -> bool:
    """Two times alone are two maps, unless they are as close as 11:53 and 11:56."""
    if not isinstance(times, pd.DatetimeIndex) or times.is_normalized:
        return False
    gaps = abs(times - times.sort_values()[len(times) // 2])
    return np.mean(gaps <= DAY / 2) >= MOST and (times.nunique() > 2 or gaps.max() < 3 * HOUR)


def _each_once(sites: np.ndarray) -> bool:
    return sites.max() + 1 >= NEARLY_ALL * len(sites)


def _reporting_together(times: pd.Index, sites: np.ndarray) -> float:
    """How many sites report at the time of a typical report."""
    count = sites.max() + 1
    sizes = np.bincount(pd.unique(pd.factorize(times)[0] * count + sites) // count)
    return float(np.average(sizes, weights=sizes))
