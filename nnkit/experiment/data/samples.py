"""Decides which rows become samples, and in what order."""

import logging
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nnkit.contracts.splitter import SampleInfo
from nnkit.errors import InputError, Setting, blame
from nnkit.experiment.config.sections import SeriesSection
from nnkit.experiment.data.clock import Clock
from nnkit.experiment.data.series.timeline import SeriesTimeline, runs
from nnkit.experiment.data.series.windows import Windows
from nnkit.experiment.data.stacking import StackedTables
from nnkit.numerics.types import Array, Indices
from nnkit.tables.features import complete_rows
from nnkit.tables.roles import DECLINED

log = logging.getLogger("nnkit")


class SeriesRows(NamedTuple):
    """Rows in order of their series and then of time, with the series and the time of each."""

    rows: Indices
    series: Indices
    times: Array
    stamps: np.ndarray
    lines: Indices


@dataclass(frozen=True)
class Origin:
    """The tables that a data set came from, and what of them did not become samples."""

    stack: StackedTables
    left_out: dict[str, Indices]  # rows, by the reason
    input_columns: list[str]
    unused_columns: dict[str, str]  # each with its reason
    labels: np.ndarray | None  # each row's class


def incomplete_rows(essentials: dict[str, Any]) -> dict[str, Indices]:
    """The rows that lack what cannot be imputed, each under the first thing that it lacks."""
    left_out, earlier = {}, np.False_
    for thing, values in essentials.items():
        if values is not None:
            lacking = pd.isna(values).reshape(len(values), -1).any(axis=1)
            if lacking.all():
                raise InputError(f"every row has a missing value for its {thing}")
            left_out[f"with no {thing}"] = np.flatnonzero(lacking & ~earlier)
            earlier = earlier | lacking
    if earlier.all():
        raise InputError("every row has a missing value that cannot be imputed")
    return left_out


def series_rows(
    stack: StackedTables, usable: np.ndarray, by: str | None, clock: Clock
) -> SeriesRows:
    """The usable rows of each series. Without a `clock`, each row is one step after the last."""
    series = stack.is_test.astype(np.intp)  # a test table never continues a training series
    if by:
        series += 2 * np.nan_to_num(stack.codes(by)[0], nan=-1).astype(np.intp)
    name, times, stamps = clock
    if name is None:
        stamps = pd.Series(series).groupby(series).cumcount().to_numpy()
        times = stamps.astype(float)
    rows = np.flatnonzero(usable)
    rows = rows[np.lexsort((times[rows], series[rows]))]
    series, times = series[rows], times[rows]
    if (repeated := np.flatnonzero((np.diff(times) == 0) & (np.diff(series) == 0))).size:
        raise InputError(
            f"{stack.where(rows[repeated[0] + 1])}: this {name} is repeated. Name the column "
            "that tells series apart as ",
            Setting("series.by"),
            ", or set ",
            Setting("time", DECLINED),
            setting="time",
        )
    return SeriesRows(rows, series, times, stamps[rows], stack.lines[rows])


def series_windows(
    settings: SeriesSection,
    ordered: SeriesRows,
    exogenous: Array,
    values: Array,
    groups: Array | None,
) -> tuple[Windows, Indices, SampleInfo]:
    """The windows, the row of each one's first target, and their times."""
    rows, series, times, stamps, lines = ordered
    timeline = SeriesTimeline.of(
        lines, stamps, times, series, series if groups is None else groups[rows]
    )
    with blame("series"):
        windows = Windows.cut(settings, values[rows], exogenous[rows], timeline)
    starts_run = np.diff(runs(times, series, series)) > 0
    gaps = (starts_run & (np.diff(series) == 0)).sum()
    incomplete = len(values) - complete_rows(values)[rows].sum()
    if gaps or incomplete:
        message = "No sample spans the series' %s gap(s) in time or %s incomplete row(s)."
        log.warning(message, f"{gaps:,}", f"{incomplete:,}")
    origins, steps = windows.origins, np.unique(times, return_inverse=True)[1]
    first, last = origins + settings.horizon, origins + settings.horizon * settings.steps
    info = SampleInfo(time=steps[origins], known_at=steps[first], chain_known_at=steps[last])
    return windows, rows[first], info
