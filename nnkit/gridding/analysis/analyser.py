"""Turns one variable's judged reports into a field at each time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np
import pandas as pd

from nnkit.gridding.analysis.checks import CHECKS, Checks
from nnkit.gridding.analysis.departures import Survey
from nnkit.gridding.analysis.drawing import Drawing, Drawn
from nnkit.gridding.analysis.levelled import Levelled, shared_spectrum
from nnkit.gridding.analysis.method import Method
from nnkit.gridding.analysis.network import StationNetwork
from nnkit.gridding.analysis.options import AnalysisOptions
from nnkit.gridding.analysis.series import CompletedSeries
from nnkit.gridding.analysis.surface import Surface, level
from nnkit.gridding.analysis.verdicts import Verdicts
from nnkit.gridding.kinds import Kind
from nnkit.gridding.space import Places
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.field.stencil import Stencil
from nnkit.numerics.spatial.sites import spread_rows
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array

TILE = 4096  # targets: their neighbours stay in the cache
HELD_REPORTS = 200_000  # over the times whose fits are in memory together


@dataclass(frozen=True)
class Analysis:
    """A field, and what cross-validation says of it. What cannot be estimated is NaN."""

    #: (targets, components).
    values: Array
    #: (targets, components): the standard deviation of a new observation about the value.
    errors: Array
    #: (targets, components, quantiles), of a new observation.
    quantiles: Array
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

    network: StationNetwork
    targets: Places
    kind: Kind
    series: CompletedSeries
    #: None if no time has two reports.
    spectrum: Spectrum | None
    method: Method | None
    quantiles: tuple[float, ...]
    #: By the time's number: the chances to list, which the field need not have obeyed.
    listed: dict[int, Array]

    @classmethod
    def of(
        cls,
        survey: Survey,
        verdicts: dict[int, Verdicts],
        targets: Places,
        times: pd.Index | None,
        options: AnalysisOptions,
    ) -> Self:
        network, kind, start = survey.network, survey.kind, survey.spectrum
        # Without terrain, heights serve only to tell a mountain from an error.
        if targets.elevation is None and network.places.elevation is not None:
            network, start = StationNetwork.of(network.places.without_heights()), None
        elif start is not None and network.height_scale:
            network, start = network.stretched(start), None
        network = network.settled(survey.learnt)
        listed, obeyed = {}, {}
        for step, reports in enumerate(survey.timeline):
            if reports:
                believed = options.trusted[reports.stations] | (options.quality_control == "off")
                listed[step] = verdicts[step].believing(believed).chances
                obeyed[step] = verdicts[step].believing(
                    believed | (options.quality_control == "list")
                )
        series = CompletedSeries.of(survey, obeyed, times)

        def levelled(step: int) -> Levelled:
            roster = network.roster((moment := series.moment(step)).stations)
            return level(roster, moment.take(roster.order), kind, series.scale)

        steps = [step for step in obeyed if series.moment(step).used.sum() > 1]
        spectrum = survey.learnt.recall("spectrum", Spectrum)
        if steps and not spectrum:
            spectrum = shared_spectrum(levelled, steps, network.map_axes, start)
            survey.learnt.settle("spectrum", spectrum)
        method = options.model and Method.on_map(options.model, options.parameters, network)
        return cls(
            network, targets, kind, series, spectrum, method or None, options.quantiles, listed
        )

    def analyse(self, steps: Sequence[int]) -> list[Analysis]:
        """Of these numbered times, each of which has reports."""
        analyses = []
        for _, alike in groupby(steps, lambda step: self.series.moment(step).stations.tobytes()):
            run = list(alike)
            size = ceil_div(HELD_REPORTS, len(self.series.moment(run[0]).stations))
            for start in range(0, len(run), size):
                analyses += self._analyse_alike(run[start : start + size])
        return analyses

    def _analyse_alike(self, steps: list[int]) -> list[Analysis]:
        """Times that have the same stations, and so share the search for each target's."""
        drawings = {step: drawing for step in steps if (drawing := self._drawing(step))}
        count = len(self.targets.positions)
        drawn = {
            step: Drawn.empty(count, one.components, len(self.quantiles))
            for step, one in drawings.items()
        }

        def draw(start: int, stop: int) -> None:
            rows = slice(start, stop)
            places = self.targets.take(rows)
            stencil = Stencil(next(iter(drawings.values())).layout, self.network.framed(places))
            for step, drawing in drawings.items():
                found = drawing.at(stencil, places.elevation, rows, self.quantiles)
                for whole, part in zip(drawn[step], found, strict=True):
                    whole[rows] = part

        map_blocks(draw, count if drawings else 0, TILE)
        return [
            self._analysis(step, drawings[step], drawn[step])
            if step in drawn
            else self._alone(step)
            for step in steps
        ]

    def _drawing(self, step: int) -> Drawing | None:
        moment, reports = self.series.moment(step), self.series.timeline[step]
        if reports is None or self.spectrum is None or moment.used.sum() < 2:
            return None
        roster, scale = self.network.roster(moment.stations), self.series.scale
        surface = Surface.fit(roster, moment, self.kind, scale, self.spectrum)
        bounds = self.kind.bounds(reports.values[self.series.verdicts[step].chances > 0])
        return Drawing.of(surface, bounds, self.method, self.targets)

    def _analysis(self, step: int, drawing: Drawing, drawn: Drawn) -> Analysis:
        some = self.targets.take(spread_rows(len(self.targets.positions), CHECKS))
        checks = drawing.checks(self.network.framed(some), len(self.listed), step)
        profile = drawing.surface.levelled.profile
        method = (self.method.name if self.method else "a sum over scales") + profile.description
        return Analysis(
            *drawn, *drawing.residuals(), self.listed[step], profile.mean_rate, method, checks
        )

    def _alone(self, step: int) -> Analysis:
        reports = self.series.timeline[step]
        assert reports is not None
        value, unknown = reports.values[:1], np.full(reports.values.shape, np.nan)
        drawn = Drawn.empty(len(self.targets.positions), value.shape[1], len(self.quantiles))
        drawn.values[:] = value
        checks = Checks(unknown[:0], unknown[:0])
        return Analysis(*drawn, unknown, unknown, self.listed[step], 0.0, "the only report", checks)
