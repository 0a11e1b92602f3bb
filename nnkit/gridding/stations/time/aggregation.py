"""Combines each station's reports over the periods of a time step: their mean, sum or extreme."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.history import History
from nnkit.gridding.stations.time.steps import DAY, Step
from nnkit.numerics.types import Array, Indices

FEWEST_GAPS = 3  # a gauge with fewer is taken to report as often as the network does
ENOUGH = 0.75  # of a period's reports, for a mean or an extreme
#: The hours that each report covers, where a name states them: "rr24" or "precip_6h".
STATED_HOURS = re.compile(r"(?<=^rr)[1-9]\d?$|[1-9]\d?(?=[ _-]?h(ours?|rs?)?(?![a-z]))", re.I)
#: As the CF conventions name each in `cell_methods`.
CELL_METHODS = {"mean": "mean", "sum": "sum", "min": "minimum", "max": "maximum"}


class Aggregated(NamedTuple):
    """One variable, with one report for each station and `period`."""

    history: History
    #: Every period with a report, complete or not.
    periods: pd.DatetimeIndex
    #: One of `CELL_METHODS`, or "point" if the times were only rounded.
    method: str


@dataclass(frozen=True)
class Aggregator:
    """Combines reports over the periods of one step."""

    step: Step
    #: Whether the times are dates alone, and whether each ends the interval that it stands for.
    dates: bool
    ending: bool
    findings: Findings

    def __call__(self, history: History) -> Aggregated:
        if history.rows.empty:  # as when a run that appends lacks one of its variables
            rows, method = history.rows, CELL_METHODS[history.variable.aggregate]
            history = replace(history, rows=rows.assign(period=rows["time"]))
            return Aggregated(history, pd.DatetimeIndex(rows["time"]), method)
        history, how = self._without_repeats(history), history.variable.aggregate
        rows = self._with_periods(history.rows)
        _, first, groups = np.unique(
            _numbered(rows, ["gauge", "period"]), return_index=True, return_inverse=True
        )
        history, counts = replace(history, rows=rows), np.bincount(groups)
        expected = rows["expected"].to_numpy()[first]
        if how == "sum":
            combined, whole = self._totals(history, groups, counts, expected)
        else:
            combined = history.averaged(groups)[0] if how == "mean" else _extremes(history, groups)
            whole = self._enough(counts / expected)
        self._report(history, counts, whole, counts < expected)
        method = "point" if how == "mean" and counts.max() == 1 else CELL_METHODS[how]
        return Aggregated(combined.where(whole), pd.DatetimeIndex(rows["period"].unique()), method)

    def periods(self, times: pd.DatetimeIndex, intervals: Array | float = 2) -> pd.DatetimeIndex:
        """The period of each report, given the seconds between its gauge's reports."""
        if not (self.step.centred or self.dates) and (self.ending or self.step.length < DAY):
            # The middle of its interval places a report, so one at 11:53 is that of 12:00.
            times += pd.to_timedelta(np.round(intervals / (-2 if self.ending else 2)), unit="s")
        return self.step.periods(times, self.dates)

    def _without_repeats(self, history: History) -> History:
        """In order of gauge and time. A gauge is one station at one site."""
        rows = history.rows
        rows = rows.assign(gauge=_numbered(rows, [*rows.columns.intersection(["site", "station"])]))
        history, repeats = replace(history, rows=rows).averaged(_numbered(rows, ["gauge", "time"]))
        reason, repeated = "averaged with other reports at the same place", np.bincount(repeats) > 1
        self.findings.add_stations(
            "merged", reason, rows[repeated[repeats]], variable=history.variable.name
        )
        return history

    def _with_periods(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With each row's `period`, its `seconds`, and how many reports are `expected` in it."""
        step, times = self.step, pd.DatetimeIndex(rows["time"])
        intervals = np.fmin(_intervals(rows), step.length.total_seconds())
        codes, periods = pd.factorize(self.periods(times, intervals))
        starts, ends = step.bounds(periods)
        seconds = (ends - starts).total_seconds().to_numpy()[codes]
        expected = np.maximum(np.round(seconds / intervals), 1)
        return rows.assign(period=periods[codes], seconds=seconds, expected=expected)

    def _totals(
        self, history: History, groups: Indices, counts: Indices, expected: Array
    ) -> tuple[History, np.ndarray]:
        """Each gauge's total for each period, and whether its reports cover that period whole."""
        means, name = history.averaged(groups)[0], history.variable.name
        needed, values = expected, np.bincount(groups, history.values[:, 0]).astype(float)[:, None]
        if stated := STATED_HOURS.search(name):  # such reports may overlap, or leave hours out
            spans = np.maximum(means.rows["seconds"].to_numpy() / 3600 / int(stated[0]), 1)
            multiple = np.where(expected > 1, spans, 1)
            values = means.values * multiple[:, None]
            needed = np.maximum(expected, np.round(multiple))
        if not (whole := counts >= needed).any():
            problem = f" is longer than any unbroken run of {name}, so there is no total"
            raise InputError(Setting("time_step", self.step.name), problem, setting="time_step")
        return replace(means, values=values), whole

    def _enough(self, shares: Array) -> np.ndarray:
        """A night's hours make no daily mean. A network that always reports so is its own norm."""
        if self.step.centred:
            return np.ones(len(shares), bool)
        return shares >= ENOUGH * min(np.quantile(shares, 0.75, method="higher"), 1)

    def _report(
        self, history: History, counts: Indices, whole: np.ndarray, short: np.ndarray
    ) -> None:
        name, how = history.variable.name, history.variable.aggregate
        result = f"{'total' if how == 'sum' else CELL_METHODS[how]} over {self.step}"
        short = short & (not self.step.centred)
        for action, reason, chosen in (
            ("dropped", f"part of an incomplete {result}", ~whole),
            ("merged", f"part of a {result} that lacks some reports", whole & short),
            ("merged", f"part of a {result}", whole & ~short & (counts > 1)),
        ):
            self.findings.count(action, reason, int(counts[chosen].sum()), name)


def _extremes(history: History, groups: Indices) -> History:
    """The lowest or highest report of each group; of winds, by their speed."""
    sizes = history.values[:, -1] * (1 if history.variable.aggregate == "min" else -1)
    order = np.lexsort((sizes, groups))
    chosen = order[np.searchsorted(groups[order], np.arange(groups.max() + 1))]
    rows, values, below = history.rows.iloc[chosen], history.values[chosen], history.below[chosen]
    return replace(history, rows=rows, values=values, below=below)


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
