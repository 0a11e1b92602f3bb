"""One time's reports beside the predictors' values at the stations."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nnkit.gridding.analysis.history.series import CompletedSeries, Moment
from nnkit.gridding.analysis.levelled import Levelled
from nnkit.gridding.analysis.network import Roster, StationNetwork
from nnkit.gridding.analysis.trend.fillings import Fillings
from nnkit.gridding.analysis.trend.holes import HoleFiller
from nnkit.gridding.analysis.trend.lapse import Profile, fit_profile
from nnkit.gridding.analysis.trend.slopes import SlopeEvidence
from nnkit.gridding.predictors import Predictor
from nnkit.gridding.space import Places
from nnkit.numerics.field.field import Estimate, left_out
from nnkit.numerics.field.readings import ABSENT, EXACT, rounding_variance
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.types import Array, Indices


@dataclass(frozen=True)
class Pairing:
    """Stations are in the roster's order. Predictors are as (places, components, predictors)."""

    predictors: Sequence[Predictor]
    step: int
    network: StationNetwork
    series: CompletedSeries
    roster: Roster
    moment: Moment

    @classmethod
    def of(
        cls,
        predictors: Sequence[Predictor],
        step: int,
        network: StationNetwork,
        series: CompletedSeries,
    ) -> Self:
        return cls(predictors, step, network, series, *series.in_order(step, network))

    @property
    def varies(self) -> bool:
        return bool(np.ptp(self.moment.values[self.moment.used], axis=0).any())

    @cached_property
    def at_stations(self) -> Estimate:
        return _stacked([filled for _, filled in self._fillers])

    def at_targets(self, places: Places, rows: Indices | slice) -> Estimate:
        """`places` are these rows of the targets."""
        columns = [
            self._column(
                one, one.at_targets(self.step)[rows], places, one.ground and one.ground[1][rows]
            )
            for one in self.predictors
        ]
        each = zip(self.predictors, self._fillers, columns, strict=True)
        return _stacked(
            [Fillings.of(one).at_targets(fill, column, places) for one, (fill, _), column in each]
        )

    def levelled(self, slopes: Array) -> Levelled:
        """What the predictors leave, at these slopes."""
        moment, series, shift = self.moment, self.series, self.at_stations.mean @ slopes
        return Levelled.of(
            self.roster, moment.values, moment.used, series.scale, series.kind.height, shift=shift
        )

    def evidence(self, spectrum: Spectrum) -> SlopeEvidence:
        """By generalised least squares: each report is compared with its nearest earlier ones."""
        layout, moment, (terms, rows) = self.roster.layout, self.moment, self.roster.earlier
        used, values = moment.used, moment.values - self._profile(self.roster.places.elevation)
        heights = self.roster.places.elevation
        heights = np.zeros(len(values)) if heights is None else heights
        columns = np.dstack(
            [values, self.at_stations.mean, np.broadcast_to(heights, values.T.shape).T]
        )
        columns = np.where(used[:, None, None], columns - columns[used][0], 0)
        noise = np.where(used, spectrum.noise + EXACT, ABSENT)
        places, amplitudes = spectrum.stretch(layout.places), np.exp(spectrum.amplitudes[None])
        mean, variance = left_out(layout, places, columns, amplitudes, noise, terms, rows)
        fitted, variance = moment.verdicts.fitted[terms], variance + noise[terms]
        whitened = ((columns[terms] - mean) / np.sqrt(variance)[:, None, None])[fitted]
        # The profile is fitted again afterwards, so what goes with height is no evidence.
        whitened, climbs = whitened[..., :-1], whitened[:, 0, -1]
        rates = np.tensordot(climbs, whitened, 1) / (climbs @ climbs + 1e-300)
        whitened = (whitened - climbs[:, None, None] * rates).reshape(-1, whitened.shape[2])
        rounding = rounding_variance(self.series.scale.step_among(moment.values[used]))
        return SlopeEvidence.of(whitened[:, 0], whitened[:, 1:], rounding / np.median(variance))

    @cached_property
    def _profile(self) -> Profile:
        moment = self.moment
        return fit_profile(self.roster, moment.values, moment.used, self.series.kind.height)

    @cached_property
    def _given(self) -> list[Array]:
        rows, places = self.roster.stations, self.roster.places
        return [
            self._column(
                one, one.at_stations(self.step)[rows], places, one.ground and one.ground[0][rows]
            )
            for one in self.predictors
        ]

    def _column(
        self, predictor: Predictor, values: Array, places: Places, ground: Array | None
    ) -> Array:
        """A background goes on the Gaussian scale, reduced from its own ground to one level."""
        values, heights = values.reshape(len(values), -1), places.elevation
        if not predictor.is_background:
            return values
        if ground is not None and heights is not None:
            heights = np.where(np.isnan(ground), heights, ground)
        if (scale := self.series.scale).rooted:  # a gauge cannot deny what it cannot measure
            values = values * ~(values < scale.step / 2)
        return scale.forward(values) - self._profile(heights)

    @cached_property
    def _fillers(self) -> list[tuple[HoleFiller, Estimate]]:
        each = zip(self.predictors, self._given, strict=True)
        return [Fillings.of(one).at_stations(own, self.roster, self.network) for one, own in each]


def _stacked(found: list[Estimate]) -> Estimate:
    return Estimate(*(np.stack(parts, axis=2) for parts in zip(*found, strict=True)))
