"""Turns station reports into a field, with any regressor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nnkit.gridding.analysis import quality
from nnkit.gridding.analysis.constraints import constrain
from nnkit.gridding.analysis.method import Method, default_model
from nnkit.gridding.analysis.neighbours import NetworkCache, StationNetwork, Surroundings
from nnkit.gridding.analysis.options import AnalysisOptions
from nnkit.gridding.analysis.surface import Surface
from nnkit.gridding.analysis.uncertainty import ErrorModel
from nnkit.gridding.kinds import TEMPERATURE, HeightLaw, Kind
from nnkit.gridding.space import Places
from nnkit.gridding.stations.history import Reports, Timeline
from nnkit.numerics.types import Array

RISE = 300.0  # a first guess at the metres of height that count as one gap between stations
# So few stations tell their settings poorly. A long series lends them those of some trial times.
FEW_STATIONS, TRIALS = 300, 12


class Checks(NamedTuple):
    """Held-out reports minus their predictions, and the stated errors: (checks, components)."""

    residuals: Array
    errors: Array


@dataclass(frozen=True)
class Analysis:
    """A field, and what cross-validation says of it. What cannot be estimated is NaN."""

    #: (targets, components).
    values: Array
    #: (targets, components): the standard deviation of a new observation about the value.
    errors: Array
    #: (reports, components): each report minus its prediction from the other stations.
    residuals: Array
    #: (reports, components): the standard error of that prediction.
    expected_errors: Array
    #: (reports,): 1 for a trusted report, less for a suspect, 0 for one left out.
    weights: Array
    #: The change of the first component for each metre of height.
    lapse_rate: float
    #: A few words on what was fitted, for the report.
    method: str
    #: (targets, components, quantiles), of a new observation.
    quantiles: Array
    checks: Checks


@dataclass(frozen=True)
class Analyser:
    """Analyses one variable, at any number of times, from one network onto one set of targets.

    Copies go to workers, each of which gets some batches of times. No result depends on which.
    """

    #: Every station that ever reports. No two share a position.
    network: Places
    targets: Places
    kind: Kind
    method: Method
    timeline: Timeline
    options: AnalysisOptions

    @classmethod
    def for_series(
        cls,
        network: Places,
        targets: Places,
        timeline: Timeline,
        times: pd.Index | None,
        kind: Kind,
        options: AnalysisOptions,
    ) -> Self:
        """With whatever the times of `series` share. Without a `model`, it takes the default."""
        series = [reports for reports in timeline if reports]
        model, parameters = options.model, options.parameters
        fullest = max(series, key=lambda reports: len(reports.stations))
        most, height_scale = len(fullest.stations), 0.0
        name = model or default_model(network.positions[fullest.stations], fullest.values)
        if targets.elevation is not None and most > 1:
            height_scale = StationNetwork(network).gap / RISE
        method = Method.on_map(name, parameters or {}, network.positions.shape[1], height_scale)
        analyser = cls(network, targets, kind, method, timeline, options)
        full = [one for one in series if len(one.stations) > most / 2 and np.ptp(one.values)]
        few = quality.FEWEST <= most <= FEW_STATIONS
        if few and len(full) >= 4 * TRIALS and method.takes_prior and not parameters:
            cache = NetworkCache(network, targets)
            picks = np.random.default_rng(0).choice(len(full), TRIALS, replace=False)
            trials = (analyser._screen(full[pick], cache)[0] for pick in picks)
            method = method.with_prior([(one.model, one.inputs, one.rest) for one in trials])
        return replace(analyser, method=method)

    def analyse(self, steps: Sequence[int]) -> list[Analysis]:
        cache = NetworkCache(self.network, self.targets)
        batch = (self.timeline[step] for step in steps)
        return [self._analyse(reports, cache) for reports in batch if reports]

    def _analyse(self, reports: Reports, cache: NetworkCache) -> Analysis:
        if len(reports.stations) == 1:
            return self._constant(reports.values)
        surface, weights, used = self._screen(reports, cache)
        if self.options.quality_control == "list":
            off = replace(self, options=replace(self.options, quality_control="off"))
            return replace(off._analyse(reports, cache), weights=weights)
        network, observed = surface.network, surface.values
        residuals = np.empty(reports.values.shape)
        held_out = constrain(
            self.kind, observed - surface.residuals, observed, network, network.own
        )
        residuals[used] = observed - held_out
        errors = ErrorModel(network, residuals[used])
        # The unusual part of a report is kept out of the model, and given back beside its station.
        excess = self._excess(surface, weights[used])
        surface, local = surface.withholding(excess), excess * weights[used, None]

        def finish(estimates: Array, points: Surroundings) -> tuple[Array, Array]:
            if local.any():
                estimates = estimates + points.nearest(local) * points.closeness[:, None]
            return constrain(self.kind, estimates, observed, network, points), errors(points)

        expected = np.empty(residuals.shape)
        expected[used] = errors.expected
        if not used.all():
            places = self.network.take(reports.stations[~used])
            estimates, expected[~used] = finish(surface.predict(places), network.around(places))
            residuals[~used] = reports.values[~used] - estimates
        values = surface.predict(self.targets)
        spreads = np.empty(values.shape)
        for rows, points in cache.targets_among(network):
            values[rows], spreads[rows] = finish(values[rows], points)
        spreads = np.sqrt(spreads**2 + surface.height_error(self.targets) ** 2)
        normal = np.array([NormalDist().inv_cdf(level) for level in self.options.quantiles])
        quantiles = (values[..., None] + spreads[..., None] * normal).clip(
            *self.kind.bounds(observed)
        )
        checks = Checks(residuals[weights > 0], expected[weights > 0])
        rate, method = surface.lapse_rate, surface.description
        return Analysis(
            values, spreads, residuals, expected, weights, rate, method, quantiles, checks
        )

    def _screen(self, reports: Reports, cache: NetworkCache) -> tuple[Surface, Array, np.ndarray]:
        """A surface, each report's weight, and which reports the surface used."""
        kind, values, law = self.kind, reports.values, self.kind.height or HeightLaw()
        screened, trusted = (
            self.options.quality_control != "off",
            self.options.trusted[reports.stations],
        )

        def fit(used: np.ndarray, heights: bool = True) -> Surface:
            network = cache.network(reports.stations[used], heights)
            return Surface.fit(self.method, network, values[used], law)

        terrain, weights = self.targets.elevation is not None, np.ones(len(values))
        if screened and kind.traces:
            weights = quality.shower_weights(values)
        elif screened:
            places, plausible = self.network.take(reports.stations), weights > 0
            if kind.evident_units is TEMPERATURE.evident_units or kind.name.endswith("pressure"):
                margin = 20.0 if kind.possible[0] < 0 else 0.6 * float(abs(np.median(values)))
                network = cache.network(reports.stations, True)
                plausible = quality.within_weather(network, values, margin, law)
            surface, weights, used = quality.screen(fit, places, values, plausible)
            # Without terrain, heights serve only to tell a mountain from an error.
            if (terrain or places.elevation is None) and not trusted.any():
                return surface, weights, used
        weights[trusted] = 1
        return fit(weights > 0, terrain), weights, weights > 0

    def _excess(self, surface: Surface, weights: Array) -> Array:
        if self.options.quality_control == "off" or self.kind.traces:
            return np.zeros(surface.values.shape)
        return quality.excess(surface, weights)

    def _constant(self, value: Array) -> Analysis:
        values, unknown = value.repeat(len(self.targets.positions), 0), np.full(value.shape, np.nan)
        errors = np.full(values.shape, np.nan)
        quantiles = np.full((*values.shape, len(self.options.quantiles)), np.nan)
        rest = 0.0, "the only report", quantiles, Checks(unknown[:0], unknown[:0])
        return Analysis(values, errors, unknown, unknown, np.ones(1), *rest)
