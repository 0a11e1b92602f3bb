"""Decides which rows become samples, and in what order. It reports those that it leaves out."""

import logging
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nnkit.contracts.splitter import SampleInfo
from nnkit.errors import InputError, Setting, blame
from nnkit.experiment.config.sections import SeriesSection
from nnkit.experiment.data import repeats
from nnkit.experiment.data.series import Windows, runs
from nnkit.experiment.data.stacking import StackedTables
from nnkit.numerics.types import Array, Indices
from nnkit.tables.features import complete_rows
from nnkit.tables.roles import DECLINED

log = logging.getLogger("nnkit")

REPEATS_TRAINING = "these repeat the training rows: give another file, or another random_state"


class SeriesRows(NamedTuple):
    """Rows in order of their series and then of time, with the series and the time of each."""

    rows: Indices
    series: Indices
    times: Array


def in_order(stack: StackedTables, complete: np.ndarray, times: Array) -> Indices:
    """The complete rows, in order of time."""
    if not complete.any():
        raise InputError(
            "every row has a missing value: choose other columns with ", Setting("inputs")
        )
    if not complete.all():
        _report_left_out(stack, np.flatnonzero(~complete), "with a missing value")
    rows = np.flatnonzero(complete)
    return rows[np.argsort(times[rows], kind="stable")]


def without_copies_of_training(
    stack: StackedTables, rows: Indices, X: Any, y: np.ndarray, on_map: bool
) -> Indices:
    """The rows, less the test rows that are training rows again."""
    if (same_inputs := repeats.same_inputs(X[rows], on_map)) is None:
        return rows
    tested = stack.is_test[rows]
    copies = repeats.copies_of_training(same_inputs, y[rows], tested)
    if not copies.any():
        return rows
    if copies.sum() == tested.sum():
        raise InputError(REPEATS_TRAINING, setting="test")
    _report_left_out(stack, rows[copies], "of the test set that repeat a training row")
    return rows[~copies]


def series_rows(
    stack: StackedTables, usable: np.ndarray, by: str | None, clock: str | None, times: Array
) -> SeriesRows:
    """The usable rows of each series. Without a `clock`, each row is one step after the last."""
    series = stack.is_test.astype(np.intp)  # a test table never continues a training series
    if by:
        series += 2 * np.nan_to_num(stack.codes(by)[0], nan=-1).astype(np.intp)
    if clock is None:
        times = pd.Series(series).groupby(series).cumcount().to_numpy(float)
    rows = np.flatnonzero(usable)
    rows = rows[np.lexsort((times[rows], series[rows]))]
    series, times = series[rows], times[rows]
    if (repeated := np.flatnonzero((np.diff(times) == 0) & (np.diff(series) == 0))).size:
        raise InputError(
            f"{stack.where(rows[repeated[0] + 1])}: this {clock} is repeated. Name the column "
            "that tells series apart as ",
            Setting("series.by"),
            ", or set ",
            Setting("time", DECLINED),
            setting="time",
        )
    return SeriesRows(rows, series, times)


def series_windows(
    settings: SeriesSection,
    ordered: SeriesRows,
    exogenous: Array,
    values: Array,
    groups: Array | None,
) -> tuple[Windows, Indices, SampleInfo]:
    """The windows, the row of each one's first target, and their times."""
    rows, series, times = ordered
    unbroken = runs(times, series, series if groups is None else groups[rows])
    with blame("series"):
        windows = Windows.cut(settings, values[rows], exogenous[rows], unbroken)
    starts_run = np.diff(runs(times, series, series)) > 0
    gaps = (starts_run & (np.diff(series) == 0)).sum()
    incomplete = len(values) - complete_rows(exogenous, values)[rows].sum()
    if gaps or incomplete:
        message = "No sample spans the series' %s gap(s) in time or %s incomplete row(s)."
        log.warning(message, f"{gaps:,}", f"{incomplete:,}")
    origins, steps = windows.origins, np.unique(times, return_inverse=True)[1]
    first, last = origins + settings.horizon, origins + settings.horizon * settings.steps
    info = SampleInfo(time=steps[origins], known_at=steps[first], chain_known_at=steps[last])
    return windows, rows[first], info


def _report_left_out(stack: StackedTables, rows: Indices, reason: str) -> None:
    first = stack.where(int(rows.min()))
    log.warning("Left out %s row(s) %s; the first is %s.", f"{len(rows):,}", reason, first)
