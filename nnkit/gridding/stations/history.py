"""One variable's reports, at one time and at all times."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from nnkit.gridding.stations.places import order_if_distinct, reordered
from nnkit.gridding.stations.variables import Variable
from nnkit.numerics.spatial.sites import pooled
from nnkit.numerics.types import Array, Indices


@dataclass(frozen=True)
class Reports:
    """One variable at one time, from at least one station."""

    #: Which stations of the network reported, in rising order.
    stations: Indices
    #: (reports, components).
    values: Array
    #: (reports,): where the value is only an upper limit, written "<0.5". None if none is.
    below: np.ndarray | None = None
    #: (reports,): how many reports each is the mean of. None if each is a single one.
    counts: Indices | None = None

    @property
    def shares(self) -> Array:
        """Of a single report's noise variance."""
        return np.ones(len(self.stations)) if self.counts is None else 1 / self.counts


#: One variable's reports at each time; None at a time that has none.
Timeline = list[Reports | None]


@dataclass(frozen=True)
class History:
    """One variable at all times. Once merged, it is ordered by time and then by site."""

    variable: Variable
    #: Each report's `slice` and `site` numbers, and whatever names it in a finding.
    rows: pd.DataFrame
    #: One column or, for wind, three: east, north and speed.
    values: Array
    #: Where the value is only an upper limit.
    below: np.ndarray

    def by_time(self, slices: int) -> Timeline:
        sites = self.rows["site"].to_numpy()
        edges = np.searchsorted(self.rows["slice"].to_numpy(), np.arange(slices + 1))

        def reports(part: slice) -> Reports:
            below = self.below[part]
            return Reports(sites[part], self.values[part], below if below.any() else None)

        return [reports(slice(a, b)) if b > a else None for a, b in pairwise(edges)]

    def where(self, kept: Any) -> Self:
        if kept.all():
            return self
        return replace(self, rows=self.rows[kept], values=self.values[kept], below=self.below[kept])

    def averaged(self, keys: np.ndarray) -> tuple[Self, Indices]:
        """The mean of the reports with each key, in the keys' order; and each report's mean's row.

        A mean of upper limits is one too. Beside a measurement, a limit counts as half of itself.
        """
        if (order := order_if_distinct(keys)) is not None:
            groups = np.empty_like(order)
            groups[order] = np.arange(len(order))
            parts = reordered(self.rows, order), self.values[order], self.below[order]
            return type(self)(self.variable, *parts), groups
        _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
        below = np.bincount(groups, ~self.below) == 0
        halved = self.below & ~below[groups] & (self.values[:, -1] > 0)
        means = pooled(np.where(halved[:, None], self.values / 2, self.values), None, groups)[0]
        return replace(self, rows=self.rows.iloc[first], values=means, below=below), groups
