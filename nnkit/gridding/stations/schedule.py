"""Gathers reports into the times that are mapped."""

import logging

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting

log = logging.getLogger("nnkit")

USUAL_STEPS = ("1min", "5min", "10min", "15min", "30min", "1h")
DAY = pd.Timedelta(days=1)


def assign_slices(
    times: pd.Index, sites: np.ndarray, named: bool, step: str | None
) -> tuple[np.ndarray | int, pd.Index | None, str | None]:
    """Each row's slice number, the time of each slice, and the step that times were rounded to.

    `named` says that the user named the column of time, and `step` is the user's.
    """
    if not (named or step) and _one_snapshot(times, sites):
        message = "Each place reports once, so all times make one map. For a cube, name %s."
        log.warning(message, Setting("time"))
        return 0, None, None
    chosen = _choose_step(times, sites, step)
    if chosen and not step:
        message = "Stations report at staggered times, which are rounded: %s."
        log.warning(message, Setting("time_step", chosen))
    slices, distinct = pd.factorize(rounded(times, chosen), sort=True)
    return slices, distinct, chosen


def _one_snapshot(times: pd.Index, sites: np.ndarray) -> bool:
    """Whether times only stamp the reports, as along a ship's track or at 11:53 and 11:56."""
    distinct = times.nunique()
    if distinct < 3 or not _each_once(sites):
        return False
    brief = isinstance(times, pd.DatetimeIndex) and times.max() - times.min() < pd.Timedelta("1h")
    return brief or len(times) < 3 * distinct


def _choose_step(times: pd.Index, sites: np.ndarray, wanted: str | None) -> str | None:
    """The step to round times to: the user's, or one that brings staggered reports together."""
    dated = isinstance(times, pd.DatetimeIndex)
    if wanted and wanted != "none":
        return _checked(wanted, dated)
    if wanted or not dated or _each_once(sites):
        return None
    exact = _reporting_together(times, sites)
    if 2 * exact > sites.max() + 1:
        return None
    daily = pd.MultiIndex.from_arrays([rounded(times, "1D"), sites]).duplicated().mean() < 0.02
    steps = (*USUAL_STEPS, "1D") if daily else USUAL_STEPS
    if (best := _reporting_together(rounded(times, steps[-1]), sites)) < 2 * exact:
        return None
    return next(
        step for step in steps if _reporting_together(rounded(times, step), sites) > 0.9 * best
    )


def rounded(times: pd.Index, step: str | None) -> pd.Index:
    """To the nearest step or, for steps of whole days, to the day that they lie in."""
    if not step or not isinstance(times, pd.DatetimeIndex):
        return times
    length = pd.Timedelta(step)
    return (times if length >= DAY else times + length / 2).floor(length)


def _each_once(sites: np.ndarray) -> bool:
    return sites.max() + 1 >= 0.9 * len(sites)


def _reporting_together(times: pd.Index, sites: np.ndarray) -> float:
    """How many sites report at the time of a typical report."""
    count = sites.max() + 1
    sizes = np.bincount(pd.unique(pd.factorize(times)[0] * count + sites) // count)
    return float(np.average(sizes, weights=sizes))


def _checked(step: str, dated: bool) -> str:
    if not dated:
        raise InputError(Setting("time_step"), " needs a time column of dates", setting="time_step")
    try:
        if pd.Timedelta(step) >= pd.Timedelta("1s"):
            return step
    except ValueError:
        pass
    problem = " is not a duration such as 10min, 1h or 1D"
    raise InputError(Setting("time_step", step), problem, setting="time_step")
