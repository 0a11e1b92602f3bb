"""What the user asks of an analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nnkit.gridding.analysis.estimates.requests import Requests
from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.settings import Screening
from nnkit.gridding.space import Places
from nnkit.numerics.types import Array, Indices


@dataclass(frozen=True)
class Targets:
    """Where values are wanted."""

    places: Places
    #: (areas, places): the weights of the means that are wanted in place of the places' values.
    means: csr_array | None = None
    #: The number of the one time that each place is wanted at, if they have times of their own.
    slices: Indices | None = None

    @property
    def count(self) -> int:
        return len(self.places.positions) if self.means is None else self.means.shape[0]

    def at(self, step: int) -> tuple[Indices | slice, Places]:
        """The rows that are wanted at a time, and their places."""
        if self.slices is None:
            return slice(None), self.places
        return (rows := np.flatnonzero(self.slices == step)), self.places.take(rows)

    def spread(self, values: Array, rows: Indices | slice) -> Array:
        """The values of those rows, among NaN for the others."""
        if self.slices is None:
            return values
        whole = np.full((self.count, *values.shape[1:]), np.nan)
        whole[rows] = values
        return whole


@dataclass(frozen=True)
class AnalysisOptions:
    #: The model plugin, or None for the default, and its parameters.
    model: str | None
    parameters: Mapping[str, Any]
    #: "reject" leaves errors out of the field; "list" judges the reports, but uses them all.
    quality_control: Screening
    #: For each station of the network, whether its reports are never rejected.
    trusted: np.ndarray
    requests: Requests
    seed: int
    #: What earlier runs on the same cube learnt, to which this one adds.
    learnt: Learnt
