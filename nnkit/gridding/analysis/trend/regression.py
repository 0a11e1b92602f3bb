"""What a background and covariates add to a variable's trend, at each time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nnkit.gridding.analysis.history.series import CompletedSeries
from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.analysis.levelled import TURNS, pooled, shared_spectrum
from nnkit.gridding.analysis.network import StationNetwork
from nnkit.gridding.analysis.trend.pairing import Pairing
from nnkit.gridding.analysis.trend.slopes import Slopes, shared_prior
from nnkit.gridding.predictors import Predictor
from nnkit.gridding.space import Places
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.layers import UNTESTED
from nnkit.numerics.types import Array, Indices


@dataclass(frozen=True)
class Shift:
    """The predictors times their slopes, at one time."""

    pairing: Pairing
    slopes: Slopes

    @cached_property
    def at_stations(self) -> Estimate:
        """In the rising order of their numbers."""
        return Estimate(*map(self.pairing.roster.rising, self._sum(self.pairing.at_stations)))

    @property
    def follows_background(self) -> bool:
        return self.pairing.predictors[0].is_background and self.slopes.mean[0] > 0

    def at_targets(self, places: Places, rows: Indices | slice) -> Estimate:
        """`places` are these rows of the targets."""
        return self._sum(self.pairing.at_targets(places, rows))

    def _sum(self, values: Estimate) -> Estimate:
        """Beyond the stations' values, a covariate levels off, and any slope is in doubt."""
        tested, (slopes, doubts) = self.pairing.at_stations.mean, self.slopes
        low, high = tested.min(axis=0), tested.max(axis=0)
        free = np.array([one.is_background for one in self.pairing.predictors])
        room = np.where(free, np.inf, high - low)
        used = values.mean.clip(low - room, high + room)
        untested = (used - used.clip(low, high)) ** 2 @ (doubts**2 + (UNTESTED * slopes) ** 2)
        return Estimate(used @ slopes, values.variance @ slopes**2 + untested)


@dataclass(frozen=True)
class Regression:
    predictors: Sequence[Predictor]
    network: StationNetwork
    series: CompletedSeries
    #: Of what the predictors leave.
    spectrum: Spectrum
    prior: Slopes

    @classmethod
    def fit(
        cls,
        predictors: Sequence[Predictor],
        network: StationNetwork,
        series: CompletedSeries,
        steps: Sequence[int],
        learnt: Learnt,
    ) -> Self:
        network = network.settled(learnt)
        spectrum, prior = learnt.recall("spectrum", Spectrum), learnt.recall("prior", Slopes)
        if spectrum is None or prior is None:
            pool = pooled(lambda step: Pairing.of(predictors, step, network, series), steps)
            spectrum, prior = _fitted_in_turn(pool)
        settled = learnt.settle("spectrum", spectrum), learnt.settle("prior", prior)
        return cls(predictors, network, series, *settled)

    def shift(self, step: int) -> Shift:
        pairing = Pairing.of(self.predictors, step, self.network, self.series)
        return Shift(pairing, self.prior.given(pairing.evidence(self.spectrum)))

    def around(self, step: int, station: int, values: Array) -> Array:
        """A time's only report, at each target, moved as any background differs from there."""
        guess, scale = self.predictors[0], self.series.scale
        if not guess.is_background:
            return values
        there = scale.forward(guess.at_targets(step)).reshape(values.shape)
        change = np.nan_to_num(there - scale.forward(guess.at_stations(step)[station]))
        return scale.backward(scale.forward(values) + self.prior.mean[0] * change)


def _fitted_in_turn(pool: Sequence[Pairing]) -> tuple[Spectrum, Slopes]:
    guessed = np.array([float(one.is_background) for one in pool[0].predictors])
    slopes, spectrum = [guessed] * len(pool), None
    for _ in range(TURNS):
        levelled = list(map(Pairing.levelled, pool, slopes))
        spectrum = shared_spectrum(levelled, pool[0].network.map_axes, spectrum)
        evidence = [one.evidence(spectrum) for one in pool]
        prior = shared_prior(evidence, guessed)
        slopes = [prior.given(one).mean for one in evidence]
    assert spectrum is not None
    return spectrum, prior
