"""Reads a variable's values, and drops those that cannot be measurements."""

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.gridding import wind
from nnkit.gridding.kinds import NOT_NEGATIVE, TRACE_AMOUNT, Bounds, Kind
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.variables import Variable
from nnkit.numerics.types import Array
from nnkit.tables import Table
from nnkit.tables.markers import looks_like_marker, undeclared_markers

TRACE_WORDS = ("t", "tr", "trace")
CIRCLE = (0.0, 360.0)


def screened(
    table: Table, variable: Variable, rows: pd.DataFrame, find_markers: bool, findings: Findings
) -> Array:
    """The rows' values as (rows, components), NaN where unusable."""

    def column(name: str, possible: Bounds) -> Array:
        values = _read(table, name, variable.kind, possible == CIRCLE, rows.index, findings)
        _drop(values, np.isinf(values), "not a finite number", name, rows, findings)
        if find_markers:
            _drop_markers(values, possible, name, findings)
        impossible = _outside(values, possible)
        if len(np.unique(values[impossible])) > max(3, len(np.unique(values)) / 2):
            raise InputError(
                f"{table.where(rows.index[impossible.argmax()])}: {name} is "
                f"{values[impossible][0]:g}, and like most of its values is impossible for "
                f"{variable.kind}. Is ",
                Setting("kind"),
                " right?",
                setting="kind",
            )
        _drop(values, impossible, f"impossible for {variable.kind}", name, rows, findings)
        return values

    if not variable.polar:
        return np.column_stack([column(name, variable.kind.possible) for name in variable.columns])
    *speeds, direction = variable.columns
    speed = column(speeds[0], NOT_NEGATIVE) if speeds else np.ones(len(rows))
    return wind.components(speed, column(direction, CIRCLE))


def _read(
    table: Table, name: str, kind: Kind, angles: bool, rows: pd.Index, findings: Findings
) -> Array:
    """A column's numbers, and those that its words stand for. Other words are counted."""
    values, words = table.measurements(name)[rows], table.words(name).reindex(rows)
    if kind.intermittent:
        trace = words.str.lower().isin(TRACE_WORDS).to_numpy() | (values == TRACE_AMOUNT)
        findings.count("changed", "a trace of rain counts as 0", trace.sum(), name)
        values[trace], words = 0, words.where(~trace)
    if kind.word_values:
        spelt = wind.compass_points(words) if angles else words.str.lower().map(kind.word_values)
        values, words = (
            np.where(spelt.isna(), values, spelt.astype(float)),
            words.where(spelt.isna()),
        )
    if angles and len(np.unique(values[signed := (values >= -180) & (values < 0)])) > 3:
        values[signed] += 360  # fewer would be markers, such as -9
    findings.count("dropped", "no value", (np.isnan(values) & words.isna()).sum(), name)
    for word, count in words.value_counts().items():
        findings.count("dropped", f"{word!r} is not a number", count, name)
    return values


def _outside(values: Array, bounds: Bounds) -> np.ndarray:
    return (values < bounds[0]) | (values > bounds[1])


def _drop(
    values: Array, wrong: np.ndarray, reason: str, name: str, rows: pd.DataFrame, findings: Findings
) -> None:
    findings.add("dropped", reason, rows[wrong], variable=name, value=values[wrong])
    values[wrong] = np.nan


def _drop_markers(values: Array, possible: Bounds, name: str, findings: Findings) -> None:
    markers = undeclared_markers(values) | (_outside(values, possible) & looks_like_marker(values))
    for marker, count in zip(*np.unique(values[markers], return_counts=True), strict=True):
        findings.count("dropped", f"{marker:g} is taken as a missing value", count, name)
    values[markers] = np.nan
