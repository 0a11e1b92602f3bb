"""Turns station reports into a field, with any regressor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nnkit.gridding.analysis import quality
from nnkit.gridding.analysis.kinds import constrain
from nnkit.gridding.analysis.method import Method, default_model
from nnkit.gridding.analysis.neighbours import Geometry, Network, Surroundings
from nnkit.gridding.analysis.surface import Surface
from nnkit.gridding.analysis.types import Analysis, Places, Reports
from nnkit.gridding.analysis.uncertainty import ErrorModel
from nnkit.numerics.types import Array

RISE = 300.0  # a first guess at the metres of height that count as one gap between stations
# So few stations tell their settings poorly. A long series lends them those of some trial times.
FEW_STATIONS, TRIALS = 300, 12


@dataclass
class Analyser:
    """Analyses one variable, at any number of times, from one network onto one set of targets.

    `prepare` runs once. Copies are then pickled to workers, where `analyse` gets batches of
    consecutive times; a result must not depend on which batches a copy saw before.
    """

    #: Every station that ever reports. No two share a position.
    network: Places
    targets: Places
    kind: str = "generic"
    #: A model plugin, or None for the default.
    model: str | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    #: Whether to look for gross errors.
    quality_control: bool = True

    def prepare(self, series: Sequence[Reports]) -> None:
        """Learn whatever the times share. `series` holds every time that has a report."""
        if not series:
            return
        fullest = max(series, key=lambda reports: len(reports.stations))
        most, scale = len(fullest.stations), 0.0
        name = self.model or default_model(self.network.positions[fullest.stations], fullest.values)
        if self.targets.elevation is not None and most > 1:
            scale = Network(self.network).gap / RISE
        self._method = Method.suited(name, self.parameters, self.network, scale)
        full = [one for one in series if len(one.stations) > most / 2 and np.ptp(one.values)]
        few = quality.FEWEST <= most <= FEW_STATIONS
        if few and len(full) >= 4 * TRIALS and self._method.can_retune and not self.parameters:
            geometry = Geometry(self.network, self.targets)
            picks = np.random.default_rng(0).choice(len(full), TRIALS, replace=False)
            trials = (self._screen(full[pick], geometry)[0] for pick in picks)
            self._method = self._method.informed([(s.model, s.inputs, s.rest) for s in trials])

    def analyse(self, batch: Sequence[Reports]) -> list[Analysis]:
        geometry = Geometry(self.network, self.targets)
        return [self._analyse(reports, geometry) for reports in batch]

    def _analyse(self, reports: Reports, geometry: Geometry) -> Analysis:
        if len(reports.stations) == 1:
            return self._constant(reports.values)
        surface, weights, used = self._screen(reports, geometry)
        network, observed = surface.network, surface.values
        residuals = np.empty(reports.values.shape)
        held_out = constrain(
            self.kind, observed - surface.cross_validation[0], observed, network, network.own
        )
        residuals[used] = observed - held_out
        errors = ErrorModel(network, residuals[used])
        local = self._temper(surface, weights[used])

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
        for rows, points in geometry.targets_among(network):
            values[rows], spreads[rows] = finish(values[rows], points)
        spreads = np.sqrt(spreads**2 + surface.height_error(self.targets) ** 2)
        return Analysis(
            values, spreads, residuals, expected, weights, surface.lapse_rate, surface.description
        )

    def _screen(self, reports: Reports, geometry: Geometry) -> tuple[Surface, Array, np.ndarray]:
        """A surface, each report's weight, and which reports the surface used."""

        def fit(used: np.ndarray, heights: bool = True) -> Surface:
            network = geometry.network(reports.stations[used], heights)
            return Surface(self._method, network, reports.values[used], self.kind)

        terrain, weights = self.targets.elevation is not None, np.ones(len(reports.values))
        if self.quality_control and self.kind == "rain":
            weights = quality.rain_trust(reports.values)
        elif self.quality_control:
            places = self.network.take(reports.stations)
            plausible = weights > 0
            if self.kind in ("temperature", "pressure"):
                network = geometry.network(reports.stations, True)
                plausible = quality.within_weather(network, reports.values, self.kind)
            surface, weights, used = quality.screen(fit, places, reports.values, plausible)
            # Without terrain, heights serve only to tell a mountain from an error.
            if terrain or places.elevation is None:
                return surface, weights, used
        return fit(weights > 0, terrain), weights, weights > 0

    def _temper(self, surface: Surface, weights: Array) -> Array:
        """Keep unusual reports from spreading. Returns what to give back beside each station."""
        if not self.quality_control or self.kind == "rain":
            return np.zeros(surface.values.shape)
        excess = quality.excess(surface, weights)
        surface.withhold(excess)
        return excess * weights[:, None]

    def _constant(self, value: Array) -> Analysis:
        values, unknown = value.repeat(len(self.targets.positions), 0), np.full(value.shape, np.nan)
        errors = np.full(values.shape, np.nan)
        return Analysis(values, errors, unknown, unknown, np.ones(1), 0.0, "the only report")
