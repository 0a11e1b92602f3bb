"""Splits of a network's reports, which have a station and a time each."""

import numpy as np
from numpy.random import Generator

from nnkit import param
from nnkit.contracts.splitter import Folds, SampleInfo, group_folds, need_at_least
from nnkit.numerics.types import Indices
from nnkit_plugins.splits.rows import InFolds

LONGEST_OUTAGE = 14


class ByStation(InFolds):
    """Whole stations are hidden at all times: the error where nothing has been measured."""

    needs = ("stations",)
    nests = True

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        assert samples.stations is not None
        return Folds(group_folds(samples.stations, self.folds, rng, "stations"))


class ByTime(ByStation):
    """Other stations are hidden at each time: the error in filling single missing reports."""

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        return Folds(_staggered(samples, samples.time, self.folds, rng))


class Outages(ByStation):
    """Stations are hidden for runs of times: the error in filling the gaps in their records."""

    length: int | None = param(
        None, "How many times an outage lasts; by default 14, or fewer in a short record.", ge=1
    )

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        times, step = np.unique(samples.time, return_inverse=True)
        length = self.length or max(min(LONGEST_OUTAGE, len(times) // self.folds), 1)
        need_at_least(length + 1, len(times), "times")
        return Folds(_staggered(samples, step // length, self.folds, rng))


def _staggered(samples: SampleInfo, periods: Indices, folds: int, rng: Generator) -> Indices:
    """The stations are dealt to folds, and move on by one fold in each period."""
    assert samples.stations is not None
    turns = np.unique(periods, return_inverse=True)[1]
    return (group_folds(samples.stations, folds, rng, "stations") + turns) % folds
