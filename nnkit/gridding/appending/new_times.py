"""Chooses the times that a cube lacks."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.gridding.appending.cube import Cube
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.observations import Observations
from nnkit.gridding.stations.rows import PlacedRows
from nnkit.gridding.stations.time.numbers import as_dates, as_numbers
from nnkit.gridding.stations.time.steps import Step, rounded
from nnkit.tables import time_text

log = logging.getLogger("nnkit")
LATEST = 24  # times of a cube, which show how often they come
LATEST_START = 0.25  # of a period: reports that start later do not stand for it


def on_schedule(
    cube: Cube, placed: PlacedRows, settings: GridSettings
) -> tuple[PlacedRows, GridSettings]:
    """With staggered reports rounded as the cube's were, and settings that round no further."""
    if not cube.path or "time" not in (rows := placed.rows):
        return placed, settings
    times = pd.Index(rows["time"])
    if isinstance(times, pd.DatetimeIndex) != cube.notes["dated"]:
        kind = "dates" if cube.notes["dated"] else "numbered steps"
        cube.refuse(f"its times are {kind}, unlike those of the reports", setting="time")
    if settings.time_step:
        return placed, settings
    if step := cube.notes["step"]:
        times = rounded(times, Step.of(step))
    elif cube.notes["dated"] and times.nunique() > 1 and np.isnan(usual_interval(rows)):
        times = _gathered(times, cube.arrays["times"][-LATEST:])
    exact = settings.model_copy(update={"time_step": "none"})
    return replace(placed, rows=rows.assign(time=times)), exact


def _gathered(times: pd.DatetimeIndex, held: np.ndarray) -> pd.DatetimeIndex:
    """Each station's one report, as at 11:53 or 12:00, at the cube's time that it is nearest to."""
    if len(held) < 2:
        return times
    gap = np.median(np.diff(held))
    return as_dates(held[-1] + np.round((as_numbers(times) - held[-1]) / gap) * gap)


def usual_interval(rows: pd.DataFrame) -> float:
    """The seconds between a place's reports, or NaN if hardly any has several."""
    ordered = rows[["x", "y"]].assign(time=as_numbers(pd.Index(rows["time"]))).sort_values("time")
    gaps = ordered.groupby(["x", "y"])["time"].diff()
    return float(gaps[gaps > 0].median()) if (gaps > 0).mean() > 0.1 else np.nan


def new_steps(
    cube: Cube, observations: Observations, placed: PlacedRows, settings: GridSettings
) -> range:
    """The numbers of the times to add. Those at the end that may still get reports wait."""
    if (times := observations.times) is None:
        raise InputError(
            *(Setting("append"), " needs times. Name their column with ", Setting("time")),
            *(" or, to round staggered ones, give ", Setting("time_step", "1h")),
            setting="append",
        )
    numbers, held = as_numbers(times), cube.arrays.get("times", np.empty(0))
    first = int(np.searchsorted(numbers, held[-1], "right")) if cube.path else 0
    if (earlier := times[:first][~np.isin(numbers[:first], held)]).size:
        cube.refuse(
            f"it lacks {time_text(earlier)[0]}, but already goes on to {cube.notes['last']}. Leave "
            "out the earlier reports, or grid all times again"
        )
    reported = np.unique(np.concatenate([one.rows["slice"] for one in observations.histories]))
    if observations.step and observations.time_methods:
        reported = reported[_are_over(cube, observations, placed, settings, first)[reported]]
    steps = range(first, reported.max(initial=-1) + 1)
    if waiting := time_text(times[max(first, steps.stop) :]).tolist():
        if not (steps or cube.path):
            raise InputError(f"the first period, {waiting[0]}, is not over", setting="append")
        log.info("%s waits for more reports.", waiting[0])
    return steps


def _are_over(
    cube: Cube, observations: Observations, placed: PlacedRows, settings: GridSettings, first: int
) -> np.ndarray:
    """Whether the next report that is due would fall after each period of the time step."""
    assert observations.step and observations.times is not None
    starts, ends = map(as_numbers, observations.step.bounds(observations.times))
    stamps, interval = as_numbers(pd.Index(placed.rows["time"])), usual_interval(placed.rows)
    if np.isnan(interval := np.fmin(interval, cube.notes.get("interval", np.nan))):
        return np.ones(len(ends), bool)
    ending = placed.ending if settings.period_ending is None else settings.period_ending
    over = stamps.max() + (0.5 if ending else 1.5) * interval > ends
    late = stamps.min() - interval * ending > starts + LATEST_START * (ends - starts)
    if cube.path and not observations.step.centred and (over & late)[first:].any():
        period = time_text(observations.times)[first]
        cube.refuse(f"the reports cover no whole period from {period}: give all of its reports")
    return over


def only(observations: Observations, steps: range, findings: Findings) -> Observations:
    """At these times alone. The findings lose those of earlier times."""
    assert observations.times is not None
    histories = [
        one.where(one.rows["slice"].between(steps[0], steps[-1]).to_numpy())
        for one in observations.histories
    ]
    histories = [
        replace(one, rows=one.rows.assign(slice=one.rows["slice"] - steps[0])) for one in histories
    ]
    if steps.start:
        last = observations.times[steps.start - 1]
        findings.parts[:] = [
            part[~(part["time"] <= last)] if "time" in part else part for part in findings.parts
        ]
    times = observations.times[steps.start : steps.stop]
    return replace(observations, times=times, histories=histories)
