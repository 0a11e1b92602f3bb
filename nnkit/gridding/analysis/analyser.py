"""Turns one variable's judged reports into a field at each time."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from itertools import groupby, islice
from typing import Any

import numpy as np

from nnkit.gridding.analysis.budgets import HELD, SAMPLED
from nnkit.gridding.analysis.dense import DenseMap
from nnkit.gridding.analysis.estimates.checks import Checks
from nnkit.gridding.analysis.estimates.drawing import Drawing, Drawn, tile_size
from nnkit.gridding.analysis.estimates.ensemble import Ensemble
from nnkit.gridding.analysis.estimates.gains import Gain
from nnkit.gridding.analysis.estimates.method import Method
from nnkit.gridding.analysis.estimates.requests import Requests
from nnkit.gridding.analysis.history.series import CompletedSeries
from nnkit.gridding.analysis.options import Targets
from nnkit.gridding.analysis.surface import Tile
from nnkit.gridding.analysis.tuning import Tuning
from nnkit.gridding.space import Places
from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.field.series import Fields
from nnkit.numerics.field.simulation import Randomness, Simulator
from nnkit.numerics.field.stencil import stencil_at
from nnkit.numerics.spatial.sites import spread_rows
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices

# Stations that report together at so many times repay keeping their weights, up to 240 MB of them.
MANY_TIMES, KEPT_WEIGHTS = 48, 60_000_000


@dataclass(frozen=True)
class Analysis:
    """A field, and what cross-validation says of it. What cannot be estimated is NaN."""

    #: (targets, components).
    values: Array
    #: (targets, components): the standard deviation of a new observation about the value.
    errors: Array
    #: Each requested quantile, chance and member of the first component, as (targets,).
    requested: list[Array]
    #: (reports, components): each report minus its prediction from the other stations.
    residuals: Array
    #: (reports, components): the standard error of that prediction.
    expected_errors: Array
    #: (reports,): the chance that each is right: 1 beyond doubt, and 0 for an error.
    weights: Array
    #: The change of the first component for each metre of height.
    lapse_rate: float
    #: A few words on what was fitted, for the report.
    method: str
    checks: Checks


@dataclass(frozen=True)
class Analyser:
    """Analyses one variable, at any number of times, from one network onto one set of targets.

    Copies go to workers, each of which gets some batches of times. No result depends on which.
    """

    tuning: Tuning
    targets: Targets
    method: Method | None
    requests: Requests
    #: For each time.
    randomness: list[Randomness]
    #: By the time's number: the chances to list, which the field need not have obeyed.
    listed: dict[int, Array]
    gains: list[Gain]
    #: If the series holds only some of the reports.
    dense: DenseMap | None = None

    @property
    def series(self) -> CompletedSeries:
        return self.tuning.series

    def analyse(self, steps: Sequence[int]) -> list[Analysis]:
        """Of these numbered times, each of which has reports."""
        analyses = []
        for _, alike in groupby(steps, lambda step: self.series.stations(step).tobytes()):
            run = list(alike)
            size = ceil_div(HELD, len(self.series.stations(run[0])))
            size = size if self.targets.slices is None else 1
            for start in range(0, len(run), size):
                analyses += self._analyse_alike(run[start : start + size])
        return analyses

    def _analyse_alike(self, steps: list[int]) -> list[Analysis]:
        """Times that have the same stations and targets, and so share the search for neighbours."""
        rows, places = self.targets.at(steps[0])
        fitted = [step for step in steps if self.tuning.spectrum and self.series.count(step) > 1]
        if not fitted:
            return list(map(self._alone, steps))
        drawings = {step: self._drawing(step, places, rows) for step in fitted}
        layout, count = drawings[fitted[0]].layout, len(places.positions)
        wanted = bool(len(self.requests)) or self.targets.means is not None
        drawn = {step: Drawn.empty(count, one.components, wanted) for step, one in drawings.items()}
        every = Fields([field for one in drawings.values() for field in one.surface.fields])
        kept = self._kept  # made here, before the threads share it
        room = KEPT_WEIGHTS // max(count, 1) if self._is_usual(fitted[0]) else 0

        def draw(start: int, stop: int) -> None:
            part = slice(start, stop)
            if not (tile := room and kept.get(start)):
                tile = Tile(stencil_at(layout, self.tuning.network.framed(places.take(part))), room)
            if tile.fits:
                kept[start] = tile
            found = tile.estimates(every)
            for step, one in drawings.items():
                drawn[step].put(part, one.at(tile, part, [*islice(found, one.components)]))

        with one_blas_thread():
            map_blocks(draw, count, tile_size(count, len(self.listed)))
        simulator = cache(lambda: Simulator(layout, self.tuning.network.framed(places)))
        return [
            self._analysis(step, drawings[step], drawn.pop(step), simulator, rows)
            if step in drawings
            else self._alone(step)
            for step in steps
        ]

    def _is_usual(self, step: int) -> bool:
        return self.series.stations(step).tobytes() == self._usual_stations

    @cached_property
    def _usual_stations(self) -> bytes | None:
        """Those of most times, if they are worth keeping weights for."""
        counts = Counter(self.series.stations(step).tobytes() for step in self.listed)
        stations, times = counts.most_common(1)[0]
        return stations if times >= MANY_TIMES and self.targets.slices is None else None

    @cached_property
    def _kept(self) -> dict[int, Tile]:
        """By the first target of each tile."""
        return {}

    @cached_property
    def _checked_targets(self) -> Array:
        """A few of them, in the network's frame."""
        places = self.targets.places
        return self.tuning.network.framed(places.take(spread_rows(len(places.positions), SAMPLED)))

    def __getstate__(self) -> dict[str, Any]:
        """A worker works its weights out again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _drawing(self, step: int, places: Places, rows: Indices | slice) -> Drawing:
        surface, trend = self.tuning.surface(step, places, rows)
        reports = self.series.timeline[step]
        assert reports is not None
        bounds = self.series.kind.bounds(reports.values[self.series.verdicts[step].chances > 0])
        return Drawing.of(surface, bounds, self.method, trend)

    def _analysis(
        self,
        step: int,
        drawing: Drawing,
        drawn: Drawn,
        simulator: Callable[[], Simulator],
        rows: Indices | slice,
    ) -> Analysis:
        targets, requests, surface = self.targets, self.requests, drawing.surface
        members = np.empty((requests.members, 0))
        if len(drawn.values) and (requests.members or targets.means is not None):
            noise = self.tuning.offsets.noise if self.tuning.offsets else 0.0
            ensemble = Ensemble(drawing, drawn, simulator(), self.randomness[step], noise)
            if targets.means is None:
                members = ensemble.members(requests.members)
            else:
                drawn, members = ensemble.of_areas(targets.means, requests.members)
        first = Estimate(*(part[:, 0] for part in drawn.latent))
        requested = [*requests.marginals(first, surface.scale, drawing.bounds), *members]
        values, errors, *requested = (
            targets.spread(part, rows) for part in (drawn.values, drawn.errors, *requested)
        )
        checks = drawing.checks(self._checked_targets, len(self.listed), step)
        profile = surface.levelled.profile
        method = (self.method.name if self.method else "a sum over scales") + profile.description
        of_reports = *drawing.residuals(), self.listed[step]
        of_reports = self.dense.of_all(*of_reports) if self.dense else of_reports
        return Analysis(values, errors, requested, *of_reports, profile.mean_rate, method, checks)

    def _alone(self, step: int) -> Analysis:
        reports = self.series.timeline[step]
        assert reports is not None
        values = reports.values[:1].repeat(len(self.targets.places.positions), axis=0)
        if regression := self.tuning.regression:
            values = regression.around(step, reports.stations[0], values)
        values = values.clip(*self.series.kind.bounds(reports.values))
        values = values if self.targets.means is None else self.targets.means @ values
        errors, unknown = np.full(values.shape, np.nan), np.full(reports.values.shape, np.nan)
        requested, checks = [errors[:, 0]] * len(self.requests), Checks(unknown[:0], unknown[:0])
        of_reports = unknown, unknown, self.listed[step]
        return Analysis(values, errors, requested, *of_reports, 0.0, "the only report", checks)
