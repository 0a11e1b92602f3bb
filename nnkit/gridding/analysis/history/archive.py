"""The reports that stations' histories are learnt from, and the sample that a cube keeps."""

from math import sqrt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nnkit.gridding.analysis.budgets import POOLED_TIMES
from nnkit.gridding.stations.time.numbers import as_dates, as_numbers
from nnkit.numerics.types import Array, Indices

#: Times to keep: the latest, for today's offsets, and a sample of the rest, for the lasting ones.
LATEST = EARLIER = POOLED_TIMES // 2
GOLDEN = (sqrt(5) - 1) / 2


class Archive(NamedTuple):
    """Reports that the field was fitted to, on the Gaussian scale, in order of time."""

    #: For each time: its number in the cube, its seconds since 1970 or NaN, and how many reports.
    numbers: Indices
    seconds: Array
    counts: Indices
    #: For each report, its station, and one after another its components.
    stations: Indices
    values: Array

    @classmethod
    def of(cls, fitted: list[tuple[Indices, Array]], times: pd.Index | None) -> "Archive":
        """From each time's stations and values."""
        dated = isinstance(times, pd.DatetimeIndex)
        seconds = as_numbers(times) if dated else np.full(len(fitted), np.nan)
        stations, values = zip(*fitted, strict=True)
        counts = np.array([len(part) for part in stations])
        flat = np.concatenate([part.ravel() for part in values])
        return cls(np.arange(len(fitted)), seconds, counts, np.concatenate(stations), flat)

    def after(self, earlier: "Archive | None") -> "Archive":
        if earlier is None:
            return self
        later = self._replace(numbers=self.numbers + earlier.numbers[-1] + 1)
        return Archive._make(map(np.concatenate, zip(earlier, later, strict=True)))

    def thinned(self) -> "Archive":
        """Each time has a fixed rank, so the sample stays evenly spread as the cube grows."""
        kept = np.ones(len(self.numbers), bool)
        ranks = self.numbers[:-LATEST] * GOLDEN % 1
        kept[np.argsort(ranks, kind="stable")[EARLIER:]] = False
        rows = kept.repeat(self.counts)
        reports: Any = (
            self.stations[rows].astype(np.int32),
            self.vectors[rows].ravel().astype(np.float32),
        )
        return Archive(self.numbers[kept], self.seconds[kept], self.counts[kept], *reports)

    @property
    def vectors(self) -> Array:
        """The values as (reports, components)."""
        return self.values.reshape(len(self.stations), -1 if len(self.stations) else 1)

    @property
    def times(self) -> pd.Index | None:
        return None if np.isnan(self.seconds).any() else as_dates(self.seconds)

    def table(self, stations: Indices) -> Array:
        """(times, these stations, components), NaN where there is no report."""
        values = np.full((len(self.counts), len(stations), self.vectors.shape[1]), np.nan)
        steps, rows = np.arange(len(values)).repeat(self.counts), np.isin(self.stations, stations)
        values[steps[rows], np.searchsorted(stations, self.stations[rows])] = self.vectors[rows]
        return values
