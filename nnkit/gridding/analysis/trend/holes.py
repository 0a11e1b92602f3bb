"""Fills a predictor's holes from its values at the stations, so that they alone speak there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnkit.gridding.analysis.budgets import BLOCK
from nnkit.gridding.analysis.network import Roster, StationNetwork
from nnkit.gridding.space import Places
from nnkit.numerics.field.field import Estimate, RandomField
from nnkit.numerics.field.readings import Readings
from nnkit.numerics.field.search import fit_spectrum
from nnkit.numerics.field.stencil import stencil_at
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array


@dataclass(frozen=True)
class HoleFiller:
    #: (stations, components): a predictor at the roster's stations, NaN in holes.
    given: Array
    roster: Roster
    network: StationNetwork

    def __call__(self, values: Array, places: Places) -> Estimate:
        """If fewer than two stations have it, it is the same everywhere, and so has no effect."""
        found = Estimate(values.copy(), np.zeros(values.shape))
        if self._known.sum() < 2:
            return found._replace(mean=found.variance)
        holes = np.flatnonzero(np.isnan(values.sum(axis=1)))
        fields = self._fields if holes.size else []  # fitted here, before the threads share them

        def fill(start: int, stop: int) -> None:
            framed = self.network.framed(places.take(rows := holes[start:stop]))
            stencil = stencil_at(self._outside.layout, framed)
            # The analysis takes up what the stations in a hole show, so that is not in doubt.
            unseen = stencil_at(self.roster.layout, framed).shepard(1.0 * self._known[:, None])
            for component, field in enumerate(fields):
                found.mean[rows, component], variance = field.at(stencil)
                found.variance[rows, component] = variance * unseen[:, 0]

        map_blocks(fill, len(holes), BLOCK)
        return found

    @cached_property
    def _known(self) -> np.ndarray:
        return np.isfinite(self.given.sum(axis=1))

    @cached_property
    def _outside(self) -> Roster:
        """Of the stations that have it alone: deep in a hole, none of them is among the nearest."""
        return self.network.roster(np.sort(self.roster.stations[self._known]))

    @cached_property
    def _fields(self) -> list[RandomField]:
        given = self.roster.rising(self.given)[self.roster.rising(self._known)]
        series = [Readings.of(self._outside.layout, one) for one in given[self._outside.order].T]
        spectrum = fit_spectrum(series, self.network.map_axes)
        return [RandomField.fit(readings, spectrum) for readings in series]
