"""A map of very many reports, analysed through a few that say as much."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nnkit.gridding.kinds import Kind
from nnkit.gridding.space import Places
from nnkit.gridding.stations.history import Reports, Timeline
from nnkit.numerics.field.thinning import Thinning, thinned
from nnkit.numerics.types import Array

MANY = 120_000  # reports: fewer are analysed in about a second as they are


@dataclass(frozen=True)
class DenseMap:
    reports: Reports
    thinning: Thinning

    @classmethod
    def of(cls, timeline: Timeline, kind: Kind, stations: Places) -> Self | None:
        """None unless it is one large map of a variable whose reports may be averaged."""
        reports, plain = timeline[0], len(timeline) == 1 and not (kind.skewed or kind.vector)
        if not (plain and reports and reports.below is None and len(reports.stations) >= MANY):
            return None
        places = stations.take(reports.stations)
        heights = places.elevation if kind.height else None
        return cls(reports, thinned(places.positions, reports.values[:, 0], heights))

    @property
    def timeline(self) -> Timeline:
        """Of the reports that stay."""
        counts, values, *_ = self.thinning
        kept = counts > 0
        return [Reports(self.reports.stations[kept], values[kept, None], None, counts[kept])]

    def of_all(self, residuals: Array, errors: Array, chances: Array) -> tuple[Array, Array, Array]:
        """From the analysis of those. One that was pooled or left out is beyond doubt."""
        counts, _, *own = self.thinning
        whole = own[0][:, None].copy(), own[1][:, None].copy(), np.ones(len(counts))
        for every, some in zip(whole, (residuals, errors, chances), strict=True):
            every[counts == 1] = some[counts[counts > 0] == 1]
        return whole
