"""A predictor is checked against the reports first, and then aimed at the targets."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nnkit.gridding.predictors import Predictor
from nnkit.gridding.space import Space
from nnkit.gridding.stations.history import History
from nnkit.gridding.stations.observations import Observations
from nnkit.gridding.stations.variables import Variable
from nnkit.numerics.types import Array, Indices
from nnkit.tables import Table

SAMPLED_TIMES = 12


class Aim(NamedTuple):
    """The places that are analysed."""

    x: Array
    y: Array
    space: Space
    #: If the user gave points: their table, the rows analysed, and whether rows have times.
    points: Table | None = None
    rows: Indices | None = None
    own_times: bool = False
    #: If those rows are of a curved grid, the longitudes and latitudes of all its cells.
    degrees: tuple[Array, Array] | None = None


@dataclass(kw_only=True, eq=False)
class Draft(Predictor):
    """A predictor that has values at the targets only once it is aimed."""

    @abstractmethod
    def aimed(self, aim: Aim) -> Self: ...

    def covers(self, x: Array, y: Array, space: Space) -> np.ndarray:
        """Which of any places it ever has a value at."""
        return np.zeros(len(x), bool)


@dataclass(frozen=True)
class Reference:
    """The reports with which a predictor is compared."""

    observed: Observations
    space: Space
    history: History
    component: int = 0

    @property
    def variable(self) -> Variable:
        return self.history.variable

    @property
    def places(self) -> tuple[Array, Array, Space]:
        return self.observed.sites["x"].to_numpy(), self.observed.sites["y"].to_numpy(), self.space

    def steps(self, among: Indices | None = None) -> list[int]:
        """A few of the times at which the reports differ most, such as the wettest."""
        spread = self._spread if among is None else self._spread[self._spread.index.isin(among)]
        return sorted(spread.nlargest(SAMPLED_TIMES).index)

    def pairs(self, values_at: Callable[[int], Array], steps: list[int]) -> tuple[Array, Array]:
        """The reports at these times that have a value beside them, and those values."""
        slices, sites = (self.history.rows[key].to_numpy() for key in ("slice", "site"))
        rows = [np.flatnonzero(slices == step) for step in steps]
        reports = np.concatenate([[], *(self.history.values[i, self.component] for i in rows)])
        values = np.concatenate(
            [[], *(values_at(k)[sites[i]] for k, i in zip(steps, rows, strict=True))]
        )
        return reports[np.isfinite(values)], values[np.isfinite(values)]

    @cached_property
    def _spread(self) -> pd.Series:
        values = pd.Series(self.history.values[:, self.component])
        return values.groupby(self.history.rows["slice"].to_numpy()).std().fillna(0)


def correlation(reports: Array, values: Array) -> float:
    """0 if either is constant."""
    if len(reports) < 3 or not (np.ptp(reports) and np.ptp(values)):
        return 0.0
    return float(np.corrcoef(reports, values)[0, 1])
