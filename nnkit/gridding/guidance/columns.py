"""Predictors that are columns of the stations and of the points."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting, suggestion
from nnkit.gridding.guidance.aim import Aim, Draft, Reference
from nnkit.gridding.inputs.locations import locate
from nnkit.gridding.inputs.opening import GridInputs
from nnkit.gridding.kinds import GENERIC
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.space import nearest
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.observations import Observations, observe
from nnkit.gridding.stations.rows import PlacedRows
from nnkit.gridding.stations.variables import Variable
from nnkit.numerics.types import Array, Indices
from nnkit.tables import Table
from nnkit.tables.markers import undeclared_markers
from nnkit.tables.units import Conversion

SAME_PLACE = 1e-6


@dataclass(kw_only=True, eq=False)
class Tabulated(Draft):
    #: (steps, sites); with one row unless it is timed.
    stations: Array
    targets: Array | None = None
    conversion: Conversion = field(default_factory=Conversion)

    def at_stations(self, step: int) -> Array:
        return self.conversion(self.stations[step if self.timed else 0])

    def at_targets(self, step: int) -> Array:
        return self.conversion(self.targets)

    def aimed(self, aim: Aim) -> Self:
        if aim.points is None:
            raise InputError(
                f"the column {self.name!r} has values only at the stations. A grid needs a raster ",
                *("of it; or give points that have the column, with ", Setting("at")),
            )
        if self.timed and not aim.own_times:
            problem = (
                f"{self.name!r} changes with time, so {aim.points.path} needs a column of time"
            )
            raise InputError(problem)
        return replace(self, targets=_numbers(aim.points, aim.points.find(self.name))[aim.rows])


@dataclass(frozen=True)
class ColumnFinder:
    """The columns of the reports and of the list of stations."""

    inputs: GridInputs
    settings: GridSettings
    placed: PlacedRows

    def find(self, name: str) -> tuple[Table, str]:
        tables = [roles.table for roles in (self.inputs.reports, self.inputs.station_list) if roles]
        for table in tables:
            with suppress(InputError):
                return table, table.find(name)
        hint = suggestion(name, [column for table in tables for column in table.names])
        raise InputError(f"{name!r} is neither a file nor a column of the stations. {hint}")

    def tabulated(self, name: str, reference: Reference, is_background: bool) -> Tabulated:
        table, column = self.find(name)
        if column in reference.variable.columns and table is self.inputs.reports.table:
            raise InputError(f"the column {column!r} is what is gridded, and cannot predict itself")
        if table is self.inputs.reports.table:
            like = reference.variable if is_background else None
            values = self._reported(table, column, reference, like)
        else:
            values = self._listed(table, column, reference)
        if np.isnan(values).all():
            raise InputError(f"{table.path}: column {column!r} has no value at any station in use")
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        timed = bool((high - low > 1e-9 * np.abs(high)).any())
        stations = values if timed else low[None]
        return Tabulated(name=column, is_background=is_background, timed=timed, stations=stations)

    def _reported(
        self, table: Table, column: str, reference: Reference, like: Variable | None
    ) -> Array:
        """A background is combined over a time step as the reports are."""
        variable = Variable((column,), GENERIC, aggregate=like.aggregate if like else "mean")
        frame = table.frame.assign(**{column: _numbers(table, column)})
        own, observed = self._observed(replace(table, frame=frame), variable), reference.observed
        rows = own.histories[0].rows
        sites = _sites(own.sites["x"].to_numpy(), own.sites["y"].to_numpy(), reference)[
            rows["site"]
        ]
        steps = np.zeros(len(rows), np.intp)
        if observed.times is not None and own.times is not None:
            steps = observed.times.get_indexer(own.times)[rows["slice"]]
        values, used = (
            np.full((observed.slices, len(observed.sites)), np.nan),
            (sites >= 0) & (steps >= 0),
        )
        values[steps[used], sites[used]] = own.histories[0].values[used, 0]
        return values

    def _observed(self, table: Table, column: Variable) -> Observations:
        """Gathered as the reports were, but unscreened, and without repeating what was said."""
        roles = replace(self.inputs.reports, table=table, values=column.columns)
        settings = self.settings.model_copy(update={"quality_control": False})
        log = logging.getLogger("nnkit")
        log.addFilter(silence := lambda _: False)
        try:
            return observe(roles, [column], self.placed, settings, Findings())
        finally:
            log.removeFilter(silence)

    def _listed(self, table: Table, column: str, reference: Reference) -> Array:
        assert self.inputs.station_list
        rows, space, _ = locate(self.inputs.station_list, self.settings.crs)
        x, y = space.convert(
            rows["x"].to_numpy(), rows["y"].to_numpy(), reference.space, table.path
        )
        means = pd.Series(_numbers(table, column)).groupby(_sites(x, y, reference)).mean()
        return means.reindex(range(len(reference.observed.sites))).to_numpy()[None]


def _numbers(table: Table, column: str) -> Array:
    values = table.measurements(column)
    if np.isnan(values).all() and (words := table.words(column)).nunique() > 1:
        raise InputError(
            f"{table.path}: column {column!r} holds words such as {words.iloc[0]!r}, and a "
            "predictor is a number. Give each class a column of 0 and 1"
        )
    return np.where(undeclared_markers(values) | np.isinf(values), np.nan, values)


def _sites(x: Array, y: Array, reference: Reference) -> Indices:
    """The site at each place, or -1."""
    placed, (site_x, site_y, space) = np.isfinite(x + y), reference.places
    places = space.positions(np.where(placed, x, 0), np.where(placed, y, 0))
    distance, found = nearest(space.positions(site_x, site_y), places)
    return np.where(placed & (distance[:, 0] < SAME_PLACE), found[:, 0], -1)
