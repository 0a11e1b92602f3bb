"""Gathers reports into the times that are mapped."""

import numpy as np
import pandas as pd

from nnkit.errors import InputError

USUAL_STEPS = ("1min", "5min", "10min", "15min", "30min", "1h")
DAY = pd.Timedelta(days=1)


def one_snapshot(times: pd.Index, sites: np.ndarray) -> bool:
    """Whether times only stamp the reports, as along a ship's track or at 11:53 and 11:56."""
    distinct = times.nunique()
    if distinct < 3 or not _each_once(sites):
        return False
    brief = isinstance(times, pd.DatetimeIndex) and times.max() - times.min() < pd.Timedelta("1h")
    return brief or len(times) < 3 * distinct


def choose_step(times: pd.Index, sites: np.ndarray, wanted: str | None) -> str | None:
    """The step to round times to: the user's, or one that brings staggered reports together."""
    dated = isinstance(times, pd.DatetimeIndex)
    if wanted and wanted != "none":
        return _checked(wanted, dated)
    if wanted or not dated or _each_once(sites):
        return None
    exact = _company(times, sites)
    if 2 * exact > sites.max() + 1:
        return None
    daily = pd.MultiIndex.from_arrays([rounded(times, "1D"), sites]).duplicated().mean() < 0.02
    steps = (*USUAL_STEPS, "1D") if daily else USUAL_STEPS
    if (best := _company(rounded(times, steps[-1]), sites)) < 2 * exact:
        return None
    return next(step for step in steps if _company(rounded(times, step), sites) > 0.9 * best)


def rounded(times: pd.Index, step: str | None) -> pd.Index:
    """To the nearest step or, for steps of whole days, to the day that they lie in."""
    if not step or not isinstance(times, pd.DatetimeIndex):
        return times
    length = pd.Timedelta(step)
    return (times if length >= DAY else times + length / 2).floor(length)


def _each_once(sites: np.ndarray) -> bool:
    return sites.max() + 1 >= 0.9 * len(sites)


def _company(times: pd.Index, sites: np.ndarray) -> float:
    """How many sites report at the time of a typical report."""
    count = sites.max() + 1
    sizes = np.bincount(pd.unique(pd.factorize(times)[0] * count + sites) // count)
    return float(np.average(sizes, weights=sizes))


def _checked(step: str, dated: bool) -> str:
    if not dated:
        raise InputError("time_step needs a time column of dates")
    try:
        if pd.Timedelta(step) >= pd.Timedelta("1s"):
            return step
    except ValueError:
        pass
    raise InputError(f"time_step {step!r} is not a duration such as 10min, 1h or 1D")
