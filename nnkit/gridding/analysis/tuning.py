"""What all the times of one variable share, from which each time's surface is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnkit.gridding.analysis.history.series import CompletedSeries
from nnkit.gridding.analysis.levelled import Levelled, Trend, pooled, shared_spectrum
from nnkit.gridding.analysis.network import Roster, StationNetwork
from nnkit.gridding.analysis.surface import Foretold, Surface, level
from nnkit.gridding.analysis.trend.likeness import Likeness
from nnkit.gridding.analysis.trend.regression import Regression, Shift
from nnkit.gridding.space import Places
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.types import Array, Indices


class Offsets(NamedTuple):
    """What lasts from time to time at each place. Every array has one column."""

    at_stations: Array
    #: Each station's from the others', less its own.
    unseen: Estimate
    at_targets: Estimate
    #: The variance of what is each site's own.
    noise: float


@dataclass(frozen=True)
class Tuning:
    network: StationNetwork
    series: CompletedSeries
    #: None if no time has two reports.
    spectrum: Spectrum | None = None
    regression: Regression | None = None
    likeness: Likeness | None = None
    offsets: Offsets | None = None

    def placed(self, targets: Places) -> Places:
        """With what the network needs to know of them."""
        return self.likeness.of_targets(targets) if self.likeness else targets

    def surface(
        self, step: int, targets: Places, rows: Indices | slice = slice(None)
    ) -> tuple[Surface, Trend]:
        """A time's surface, and its trend at some places, which are these rows of the targets."""
        assert self.spectrum is not None
        (roster, moment), series = self.series.in_order(step, self.network), self.series
        shift = self.regression.shift(step) if self.regression else None
        there = shift.at_targets(targets, rows) if shift and len(targets.positions) else None
        expected = there.mean if there else None
        unseen = self.offsets.unseen.take(roster.stations) if self.offsets else None
        foretold = Foretold(
            self._at_stations(shift, roster),
            unseen,
            expected,
            bool(shift and shift.follows_background),
        )
        surface = Surface.fit(roster, moment, series.kind, series.scale, self.spectrum, foretold)
        if there and self.offsets:
            there = there.plus(self.offsets.at_targets.take(rows))
        return surface, Trend(surface.levelled, targets, there)

    def fitted_spectrum(
        self, steps: Sequence[int], start: Spectrum | None = None, usual: bool = False
    ) -> Spectrum:
        """A `start` is one that was fitted to nearly the same values."""
        pool, axes = pooled(self.levelled, steps), self.network.map_axes
        return shared_spectrum(pool, axes, start, usual, settled=start is not None)

    def levelled(self, step: int) -> Levelled:
        roster, moment = self.series.in_order(step, self.network)
        added = self._at_stations(self.regression.shift(step) if self.regression else None, roster)
        return level(roster, moment, self.series.kind, self.series.scale, added)

    def _at_stations(self, shift: Shift | None, roster: Roster) -> Estimate | None:
        if shift is None:
            return None
        mean, variance = shift.at_stations.take(roster.order)
        lasting = self.offsets.at_stations[roster.stations] if self.offsets else np.zeros(1)
        return Estimate(mean + lasting, variance)
