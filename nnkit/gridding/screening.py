"""Reads a variable's values, and drops those that cannot be measurements."""

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.findings import Findings
from nnkit.gridding.markers import looks_like_marker, undeclared_markers
from nnkit.gridding.quantities import ANY, BOUNDS, TRACE_AMOUNT
from nnkit.gridding.sources import Source
from nnkit.gridding.variables import Variable
from nnkit.numerics.types import Array

TRACE_WORDS = ("t", "tr", "trace")
COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW"
CIRCLE = (0, 360)
BEARINGS = {point: 22.5 * step for step, point in enumerate(COMPASS.split())}


def screened(
    source: Source, variable: Variable, rows: pd.DataFrame, findings: Findings, guess: bool
) -> Array:
    """The rows' values as (rows, components), NaN where unusable. `guess` finds markers."""
    bounds = [(0, np.inf), CIRCLE] if variable.polar else [BOUNDS.get(variable.kind, ANY)] * 2
    bounds = bounds[-len(variable.columns) :]
    columns = [
        _column(source, name, variable, limits, rows, findings, guess)
        for name, limits in zip(variable.columns, bounds, strict=True)
    ]
    if variable.polar:
        speed, direction = columns[0] if columns[1:] else 1, columns[-1]
        angle = np.radians(np.where(speed == 0, 0, direction))  # a calm needs no direction
        columns = [-speed * np.sin(angle), -speed * np.cos(angle)]
    return np.column_stack(columns)


def _read(
    source: Source, name: str, variable: Variable, angles: bool, rows: pd.Index, findings: Findings
) -> Array:
    """A column's numbers, and those that its words stand for. Other words are counted."""
    values, words = source.numbers(name)[rows], source.words(name).reindex(rows)
    if variable.kind in ("rain", "amount"):
        trace = words.str.lower().isin(TRACE_WORDS).to_numpy() | (values == TRACE_AMOUNT)
        findings.count("changed", "a trace of rain counts as 0", trace.sum(), name)
        values[trace], words = 0, words.where(~trace)
    if variable.polar or variable.kind == "speed":
        spelt = _compass_points(words) if angles else _calms(words)
        values, words = np.where(spelt.isna(), values, spelt), words.where(spelt.isna())
    if angles and len(np.unique(values[signed := (values >= -180) & (values < 0)])) > 3:
        values[signed] += 360  # fewer would be markers, such as -9
    findings.count("dropped", "no value", (np.isnan(values) & words.isna()).sum(), name)
    for word, count in words.value_counts().items():
        findings.count("dropped", f"{word!r} is not a number", count, name)
    return values


def _compass_points(words: pd.Series) -> pd.Series:
    """Compass points as degrees. O is east (Ost) beside a W, and west (ouest, oeste) otherwise."""
    points = words.dropna().str.upper()
    points = points.str.replace("O", "E" if points.str.fullmatch("[NSW]*W").any() else "W")
    return points.map(BEARINGS).astype(float).reindex(words.index)


def _calms(words: pd.Series) -> pd.Series:
    return words.str.lower().map({"calm": 0}).astype(float)


def _column(
    source: Source,
    name: str,
    variable: Variable,
    bounds: tuple[float, float],
    rows: pd.DataFrame,
    findings: Findings,
    guess: bool,
) -> Array:
    values = _read(source, name, variable, bounds == CIRCLE, rows.index, findings)

    def drop(wrong: np.ndarray, reason: str) -> None:
        findings.add("dropped", reason, rows[wrong], variable=name, value=values[wrong])
        values[wrong] = np.nan

    drop(np.isinf(values), "not a finite number")
    impossible = (values < bounds[0]) | (values > bounds[1])
    if guess:
        markers = undeclared_markers(values) | (impossible & looks_like_marker(values))
        for marker, count in zip(*np.unique(values[markers], return_counts=True), strict=True):
            findings.count("dropped", f"{marker:g} is taken as a missing value", count, name)
        values[markers], impossible = np.nan, impossible & ~markers
    if len(np.unique(values[impossible])) > max(3, len(np.unique(values)) / 2):
        raise InputError(
            f"{source.where(rows.index[impossible.argmax()])}: {name} is "
            f"{values[impossible][0]:g}, and like most of its values is impossible for "
            f"{variable.kind}. Is --kind right?"
        )
    drop(impossible, f"impossible for {variable.kind}")
    return values
