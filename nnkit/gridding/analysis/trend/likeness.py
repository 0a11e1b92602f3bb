"""Predictors that do not change with time make places more or less alike, as distance does.

A covariate counts by its rank among the stations, so that no skew or unit matters: the first
kilometres from a coast then weigh as much as the next hundred.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import isqrt
from typing import Self

import numpy as np

from nnkit.gridding.analysis.history.series import CompletedSeries
from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.analysis.network import StationNetwork
from nnkit.gridding.analysis.trend.holes import HoleFiller
from nnkit.gridding.predictors import Predictor
from nnkit.gridding.space import Places
from nnkit.numerics.types import Array

FINEST = 0.01  # of the median amount: what gauges are taken to resolve, if they show no rounding


@dataclass(frozen=True)
class Likeness:
    predictors: Sequence[Predictor]
    network: StationNetwork
    series: CompletedSeries
    #: (predictors, levels): even quantiles, between which a rank is interpolated.
    quantiles: Array

    @classmethod
    def of(
        cls,
        predictors: Sequence[Predictor],
        network: StationNetwork,
        series: CompletedSeries,
        learnt: Learnt,
    ) -> Self | None:
        """None if there is no such predictor. In a single map, nothing changes with time."""
        single = len(series.timeline) == 1
        levels = np.linspace(0, 1, isqrt(len(network.places.positions)) + 1)
        quantiles = np.full((len(predictors), len(levels)), np.nan)
        for own, one in zip(quantiles, predictors, strict=True):
            if (single or not one.timed) and (values := one.at_stations(0)).ndim == 1:
                known = values[np.isfinite(values)]
                own[:] = np.quantile(known, levels) if known.size else np.nan
        quantiles = learnt.settle("quantiles", quantiles)
        fixed = np.ptp(quantiles, axis=1) > 0
        return cls(predictors, network, series, quantiles).only(fixed) if fixed.any() else None

    def only(self, chosen: np.ndarray) -> Self:
        kept = list(compress(self.predictors, chosen))
        return replace(self, predictors=kept, quantiles=self.quantiles[chosen])

    def of_stations(self) -> Places:
        return self._placed(self.network.places, [one.at_stations(0) for one in self.predictors])

    def of_targets(self, targets: Places) -> Places:
        return self._placed(targets, [one.at_targets(0) for one in self.predictors])

    def _placed(self, places: Places, values: list[Array]) -> Places:
        roster = self.network.roster(np.arange(len(self.network.places.positions)))
        columns = []
        for one, column, quantiles in zip(self.predictors, values, self.quantiles, strict=True):
            own, given = (
                self._scaled(part) if one.is_background else _ranks(part, quantiles)
                for part in (column, one.at_stations(0)[roster.stations])
            )
            fill = HoleFiller(given[:, None], roster, self.network)
            columns.append(fill(own[:, None], places).mean)
        return replace(places, covariates=np.hstack(columns))

    def _scaled(self, background: Array) -> Array:
        """Amounts go no finer than a gauge, or their traces would seem to explain every dry one."""
        if (scale := self.series.scale).rooted and (step := scale.step or FINEST * scale.usual):
            background = np.round(background / step) * step
        return scale.forward(background)


def _ranks(values: Array, quantiles: Array) -> Array:
    """Ties share their mean rank."""
    knots, labels = np.unique(quantiles, return_inverse=True)
    ranks = np.bincount(labels, np.linspace(0, 1, len(labels))) / np.bincount(labels)
    return np.interp(values, knots, ranks)
