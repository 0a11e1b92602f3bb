"""Sums reports that accumulate, such as rain, over a time step that is longer than theirs."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.history import History
from nnkit.gridding.stations.schedule import DAY
from nnkit.numerics.types import Array

FEWEST_GAPS = 3  # a gauge with fewer is taken to report as often as the network does
#: The hours that each report covers, where a name states them: "rr24" or "precip_6h".
STATED_HOURS = re.compile(r"(?<=^rr)[1-9]\d?$|[1-9]\d?(?=[ _-]?h(ours?|rs?)?(?![a-z]))", re.I)


def with_totals(
    found: list[History], times: pd.Index, step: str, findings: Findings
) -> tuple[list[History], pd.Index]:
    """The histories, with totals for those that accumulate, and the times that they then have."""
    summed = {
        number: _totals(one, step, findings)
        for number, one in enumerate(found)
        if one.variable.accumulates
    }
    if not summed:
        return found, times
    kept = times
    if len(summed) == len(found):  # rounding may have added a time that no period starts at
        kept = times[times <= max(one.rows["time"].max() for one in found)]
    for _, periods in summed.values():
        kept = kept.union(periods)
    histories = []
    for number, one in enumerate(found):
        if number in summed:
            one = summed[number][0]
        starts = one.rows["period"] if number in summed else times[one.rows["slice"]]
        histories.append(replace(one, rows=one.rows.assign(slice=kept.get_indexer(starts))))
    return histories, kept


def _totals(history: History, step: str, findings: Findings) -> tuple[History, pd.Index]:
    """Each gauge's total for each `period` that it covers whole, and the start of every period."""
    length, rows, name = pd.Timedelta(step), history.rows, history.variable.name
    gauge = list(rows.columns.intersection(["site", "station"]))
    history = replace(history, rows=rows.assign(gauge=_numbered(rows, gauge)))
    history, repeats = history.averaged(_numbered(history.rows, ["gauge", "time"]))
    reason = "averaged with other reports at the same place"
    findings.add_stations("merged", reason, rows[np.bincount(repeats)[repeats] > 1], variable=name)

    rows = history.rows
    intervals = np.fmin(_intervals(rows), length.total_seconds())
    # As in rounding, a report at 11:53 is the one of 12:00.
    early = pd.to_timedelta(np.round(intervals / 2) if length < DAY else 0, unit="s")
    expected = np.round(length.total_seconds() / intervals)
    multiple = expected
    if stated := STATED_HOURS.search(name):  # such reports may overlap, or leave hours out
        multiple = np.where(expected > 1, max(length / pd.Timedelta(hours=int(stated[0])), 1), 1)
    rows = rows.assign(period=(pd.DatetimeIndex(rows["time"]) + early).floor(length))
    rows = rows.assign(needed=np.maximum(expected, multiple), multiple=multiple)
    means, groups = replace(history, rows=rows).averaged(_numbered(rows, ["gauge", "period"]))
    needed, multiple = means.rows[["needed", "multiple"]].to_numpy().T
    whole = np.bincount(groups) >= needed
    if not whole.any():
        problem = f" is longer than any unbroken run of {name}, so there is no total"
        raise InputError(Setting("time_step", step), problem, setting="time_step")
    short, summed = ~whole[groups], whole[groups] & (multiple[groups] > 1)
    findings.count("dropped", f"part of an incomplete total over {step}", int(short.sum()), name)
    findings.count("merged", f"summed over {step}", int(summed.sum()), name)
    totals = replace(means, values=means.values * multiple[:, None]).where(whole)
    return totals, pd.DatetimeIndex(rows["period"].unique()).sort_values()


def _numbered(rows: pd.DataFrame, keys: list[str]) -> np.ndarray:
    return rows.groupby(keys, dropna=False).ngroup().to_numpy()


def _intervals(rows: pd.DataFrame) -> Array:
    """The usual seconds between the reports of each row's gauge. Rows are in order of time."""
    gauges = rows["gauge"].to_numpy()
    gaps = rows["time"].groupby(gauges).diff().dt.total_seconds()

    def usual(groups: np.ndarray) -> pd.Series:
        """The mean of the gaps in which no report was missed."""
        short = gaps.groupby(groups).transform("quantile", 0.25, interpolation="lower")
        return gaps.where(gaps < 1.5 * short).groupby(groups).transform("mean")

    enough = gaps.groupby(gauges).transform("count") >= FEWEST_GAPS
    return usual(gauges).where(enough, usual(np.zeros_like(gauges))).to_numpy()
