"""Splits of a network's reports, which have a station and a time each."""

import numpy as np
from numpy.random import Generator

from nnkit import param
from nnkit.contracts.splitter import Folds, SampleInfo, group_folds, need_at_least
from nnkit.numerics.statistics import deal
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
    """Stations are drawn afresh at each time: the error in filling single missing reports."""

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        need_at_least(self.folds, len(samples), "reports")
        return Folds(deal(np.lexsort((rng.random(len(samples)), samples.time)), self.folds))


class Outages(ByStation):
    """Stations are hidden for runs of times: the error in filling the gaps in their records."""

    length: int | None = param(
        None, "How many times an outage lasts; by default 14, or fewer in a short record.", ge=1
    )

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        times, step = np.unique(samples.time, return_inverse=True)
        length = self.length or max(min(LONGEST_OUTAGE, len(times) // self.folds), 1)
        need_at_least(length + 1, len(times), "times")
        assert samples.stations is not None
        stations, station = np.unique(samples.stations, return_inverse=True)
        need_at_least(self.folds, len(stations), "stations")
        # Each station passes through the folds in turn. Their starts are spread over one round.
        starts = rng.permutation(len(stations)) * length * self.folds // len(stations)
        return Folds((step + starts[station]) // length % self.folds)
