"""Reads a variable's values, and drops those that cannot be measurements."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.gridding import wind
from nnkit.gridding.kinds import NOT_NEGATIVE, TRACE_AMOUNTS, Bounds, Kind
from nnkit.gridding.settings import Screening
from nnkit.gridding.stations import directions
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.flags import flagged_rows
from nnkit.gridding.stations.markers import find_markers
from nnkit.gridding.stations.variables import Variable
from nnkit.numerics.types import Array
from nnkit.tables import Table
from nnkit.tables.markers import looks_like_marker

TRACE_WORDS = ("t", "tr", "trace")
CIRCLE = (0.0, 360.0)


@dataclass(frozen=True)
class Screen:
    """Reads the values of a table's placed rows."""

    table: Table
    rows: pd.DataFrame
    #: Of the sites, as the rows number them.
    positions: Array
    mode: Screening
    findings: Findings
    #: The setting of that name.
    direction_as: str | None = None

    def read(self, variable: Variable) -> tuple[Array, np.ndarray]:
        """The values, NaN where unusable, and which rows are only upper limits.

        There is one column or, for wind, three: east, north and speed.
        """
        values, below = self._as_written(variable)
        return values * variable.scale, below

    def _as_written(self, variable: Variable) -> tuple[Array, np.ndarray]:
        """Markers and traces are known by the numbers in the table, before any scale."""
        kind = variable.kind
        if not kind.vector:
            low, high = (bound / variable.scale for bound in kind.possible)
            values, below = self._column(variable.name, kind, (low, high))
            return values[:, None], below
        speed, below = np.ones(len(self.rows)), np.zeros(len(self.rows), bool)
        if not variable.polar:
            east, north = (self._column(name, kind, kind.possible)[0] for name in variable.columns)
            if variable.along_axes:
                east, north = wind.turned(east, north, self.rows["bearing"].to_numpy())
            return np.column_stack([east, north, np.hypot(east, north)]), below
        if not variable.is_direction_alone:
            speed, below = self._column(variable.columns[0], kind, NOT_NEGATIVE)
        return np.column_stack([self._components(variable, speed), speed]), below

    def _components(self, variable: Variable, speed: Array) -> Array:
        """A variable wind keeps its speed, and takes the direction of the winds around it."""
        name, rows = variable.columns[-1], self.rows
        degrees = self._column(name, variable.kind, CIRCLE)[0]
        aimless = (degrees == 0) & (speed > 0)
        degrees[(degrees == 0) | (speed == 0)] = np.nan
        stated = self.table.standard_names.get(name) or name
        if self.direction_as == "to" or (not self.direction_as and wind.is_towards(stated)):
            degrees += 180
        if variable.is_direction_alone or not aimless.any():
            self.findings.count("dropped", "a calm or variable wind", aimless.sum(), name)
            return wind.components(speed, degrees)
        reason = "a variable wind takes its neighbours' direction"
        self.findings.count("changed", reason, aimless.sum(), name)
        places = rows["slice"].to_numpy(), self.positions[rows["site"]]
        degrees[aimless] = directions.borrowed(degrees, aimless, *places)
        return wind.components(np.where(aimless & np.isnan(degrees), 0, speed), degrees)

    def _column(self, name: str, kind: Kind, possible: Bounds) -> tuple[Array, np.ndarray]:
        values, below = self._numbers(name, kind, possible)
        self._drop(values, np.isinf(values), "not a finite number", name)
        impossible = (values < possible[0]) | (values > possible[1])
        if self.mode != "off":
            self._drop_markers(values, impossible & looks_like_marker(values), name)
            if possible != CIRCLE:  # no direction is far from the others
                measured = np.where(below, np.nan, values)
                markers = find_markers(measured, kind, self.rows, self.positions)
                self._drop_markers(values, markers & (impossible | (self.mode == "reject")), name)
                self._count(values[markers], "suspect", "looks like a missing value", name)
        impossible &= ~np.isnan(values)
        if (wrong := len(np.unique(values[impossible]))) > 3 and wrong > len(np.unique(values)) / 2:
            raise InputError(
                f"{self.table.where(self.rows.index[impossible.argmax()])}: {name} is "
                f"{values[impossible][0]:g}, and like most of its values is impossible for "
                f"{kind}. Is ",
                Setting("kind"),
                " right?",
                setting="kind",
            )
        self._drop(values, impossible, f"impossible for {kind}", name)
        limits = int((below & ~np.isnan(values)).sum())
        self.findings.count("censored", "only an upper limit is given", limits, name)
        return values, below

    def _numbers(self, name: str, kind: Kind, possible: Bounds) -> tuple[Array, np.ndarray]:
        """A column's numbers, and those that its words stand for. Other words are counted."""
        rows, findings, angles = self.rows.index, self.findings, possible == CIRCLE
        if kind.vector and possible != NOT_NEGATIVE:  # of a wind, only the speed can have a limit
            values, below = self.table.measurements(name)[rows], np.zeros(len(rows), bool)
        else:
            values, below = (column[rows] for column in self.table.readings(name))
        words = self._words(name)
        if kind.traces:
            trace = np.isin(values, TRACE_AMOUNTS)
            trace[words.index[words.str.lower().isin(TRACE_WORDS)]] = True
            findings.count("changed", "a trace of rain counts as 0", trace.sum(), name)
            values[trace] = 0
        if angles:
            values = directions.in_degrees(values, self.table, name, self.direction_as)
            every = words.reindex(range(len(rows)))
            values = directions.as_wmo_codes(values, every.rename(name))
        elif kind.word_values:
            spelt = words.str.lower().map(kind.word_values).dropna()
            values[spelt.index] = spelt.to_numpy(float)
        words = words[np.isnan(values[words.index])]
        blank = np.isnan(values) & ~flagged_rows(self.table, name, values, self.rows, findings)
        findings.count("dropped", "no value", blank.sum() - blank[words.index].sum(), name)
        for word, count in words.value_counts().items():
            findings.count("dropped", f"{word!r} is not a number", count, name)
        return values, below

    def _words(self, name: str) -> pd.Series:
        """Those among a column's numbers, by their positions among the rows."""
        if (words := self.table.words(name)).empty:
            return words
        return words.reindex(self.rows.index).reset_index(drop=True).dropna()

    def _drop(self, values: Array, wrong: np.ndarray, reason: str, name: str) -> None:
        self.findings.add("dropped", reason, self.rows[wrong], variable=name, value=values[wrong])
        values[wrong] = np.nan

    def _drop_markers(self, values: Array, markers: np.ndarray, name: str) -> None:
        self._count(values[markers], "dropped", "is taken as a missing value", name)
        values[markers] = np.nan

    def _count(self, values: Array, action: str, reason: str, name: str) -> None:
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        for value, count in zip(distinct, counts, strict=True):
            self.findings.count(action, f"{value:g} {reason}", count, name)
