"""What all the times of one variable share: the distances, the spectrum and the slopes' prior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nnkit.gridding.analysis.history.series import CompletedSeries
from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.analysis.levelled import USUAL_TIMES, Levelled, pooled, shared_spectrum
from nnkit.gridding.analysis.network import StationNetwork
from nnkit.gridding.analysis.surface import Surface, level
from nnkit.gridding.analysis.trend.likeness import Likeness
from nnkit.gridding.analysis.trend.regression import Regression, Shift
from nnkit.gridding.predictors import Predictor
from nnkit.numerics.field.spectrum import Spectrum, fit_spectrum

CLEARLY = 2.0  # in log likelihood: Akaike's price of two parameters


@dataclass(frozen=True)
class Tuning:
    network: StationNetwork
    series: CompletedSeries
    #: None if no time has two reports.
    spectrum: Spectrum | None = None
    regression: Regression | None = None
    likeness: Likeness | None = None

    @classmethod
    def fit(
        cls,
        network: StationNetwork,
        series: CompletedSeries,
        predictors: Sequence[Predictor],
        steps: Sequence[int],
        learnt: Learnt,
        start: Spectrum | None = None,
    ) -> Self:
        """To these numbered times, each of which has two reports or more."""
        tuning = cls(network, series)
        if predictors and steps:
            # A few times would tie a cube that grows to the slopes that they happen to have.
            learnt = replace(learnt, sure=learnt.sure and len(steps) >= USUAL_TIMES)
            regression = Regression.fit(
                predictors, network, series, steps, learnt.within("regression")
            )
            likeness = Likeness.of(predictors, regression.network, series, learnt)
            tuning = cls(network, series, None, regression)._likened(likeness, steps, learnt)
            start = None if tuning.likeness else regression.spectrum
        tuning = replace(tuning, network=tuning.network.settled(learnt))
        if (spectrum := learnt.recall("spectrum", Spectrum)) is None and steps:
            spectrum = learnt.settle("spectrum", tuning._spectrum(steps, start, len(steps) > 1))
        return replace(tuning, spectrum=spectrum)

    def _likened(self, likeness: Likeness | None, steps: Sequence[int], learnt: Learnt) -> Self:
        """With those of the predictors as distances that make the reports clearly likelier."""
        if likeness is None:
            return self
        every, useful = self._alike(likeness), learnt.get("useful")
        if useful is not None:  # the frame is settled too
            return self._alike(likeness.only(useful))
        pool, axes = pooled(every._levelled, steps), self.network.map_axes
        spectrum, frame = shared_spectrum(pool, axes), every.network.frame
        series = [part for one in pool for part in one.with_stand_ins(spectrum).readings]
        whole = fit_spectrum(series, axes, spectrum)

        def is_useful(column: int) -> bool:
            both = [column, column + frame.dims - axes]  # as a distance, and for its local slope
            blind = [replace(one, layout=one.layout.ignoring(both)) for one in series]
            return fit_spectrum(blind, axes, whole).loss > whole.loss + CLEARLY

        columns = range(frame.dims - len(likeness.predictors), frame.dims)
        useful = learnt.settle("useful", np.array([is_useful(column) for column in columns]))
        if not useful.all():
            if not useful.any():
                return self
            every = self._alike(likeness.only(useful))
            spectrum = every._spectrum(steps)
        return replace(every, network=every.network.stretched(spectrum))

    def _alike(self, likeness: Likeness) -> Self:
        if not likeness.predictors:
            return self
        return replace(self, network=StationNetwork.of(likeness.of_stations()), likeness=likeness)

    def shift(self, step: int) -> Shift | None:
        return self.regression.shift(step) if self.regression else None

    def surface(self, step: int, shift: Shift | None) -> Surface:
        assert self.spectrum is not None
        (roster, moment), series = self.series.in_order(step, self.network), self.series
        added = shift.at_stations.take(roster.order) if shift else None
        return Surface.fit(roster, moment, series.kind, series.scale, self.spectrum, added)

    def _spectrum(
        self, steps: Sequence[int], start: Spectrum | None = None, usual: bool = False
    ) -> Spectrum:
        return shared_spectrum(pooled(self._levelled, steps), self.network.map_axes, start, usual)

    def _levelled(self, step: int) -> Levelled:
        (roster, moment), shift = self.series.in_order(step, self.network), self.shift(step)
        added = shift.at_stations.take(roster.order) if shift else None
        return level(roster, moment, self.series.kind, self.series.scale, added)
