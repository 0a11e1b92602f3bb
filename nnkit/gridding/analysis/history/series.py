"""A variable's judged reports at all times, completed from the stations' histories."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nnkit.gridding.analysis.history.archive import Archive
from nnkit.gridding.analysis.history.filling import cycles, hindcast
from nnkit.gridding.analysis.network import Roster, StationNetwork
from nnkit.gridding.analysis.quality.departures import Survey
from nnkit.gridding.analysis.quality.verdicts import Verdicts
from nnkit.gridding.analysis.scales import ValueScale
from nnkit.gridding.kinds import GENERIC, Kind
from nnkit.gridding.stations.history import Reports, Timeline
from nnkit.numerics.types import Array, Indices

REGULAR = 0.05  # of the times: filling in rarer stations, such as ships, would cost too much
TOLERATED = 2.0  # times the map's squared error: histories that miss by more would blur it


class Moment(NamedTuple):
    """One time's stations. Values are on the Gaussian scale."""

    stations: Indices
    #: (stations, components): the reports, and NaN for a station that made none.
    reports: Array
    below: np.ndarray
    #: Of a single report's noise variance.
    shares: Array
    verdicts: Verdicts
    #: (stations, components) and (stations,): what the station's history suggests, or NaN.
    guesses: Array
    variances: Array

    def take(self, rows: Indices) -> "Moment":
        verdicts = Verdicts(*(part[rows] for part in self.verdicts))
        own = self.stations[rows], self.reports[rows], self.below[rows], self.shares[rows]
        return Moment(*own, verdicts, self.guesses[rows], self.variances[rows])

    @property
    def filled(self) -> np.ndarray:
        return ~self.verdicts.fitted & np.isfinite(self.variances)

    @property
    def doubts(self) -> Array:
        """The variance of each guess that stands in for a report; 0 for the rest."""
        return np.where(self.filled, self.variances, 0)

    @property
    def used(self) -> np.ndarray:
        return self.verdicts.fitted | self.filled

    @property
    def values(self) -> Array:
        return np.where(self.filled[:, None], self.guesses, self.reports)


@dataclass(frozen=True)
class CompletedSeries:
    timeline: Timeline
    kind: Kind
    scale: ValueScale
    verdicts: dict[int, Verdicts]
    #: The stations with a history, and its guesses: (times, those, components) and (times, those).
    regulars: Indices
    guesses: Array
    variances: Array

    @classmethod
    def of(cls, survey: Survey, verdicts: dict[int, Verdicts], times: pd.Index | None) -> Self:
        timeline, scale, learnt = survey.timeline, survey.scale, survey.learnt
        archive = Archive.of(_fitted(survey, verdicts), times)
        archive = archive.after(learnt.recall("archive", Archive))
        learnt.keep("archive", archive.thinned())
        misses = _misses(survey, verdicts) + learnt.get("misses", 0)
        learnt["misses"] = misses
        reported = archive.counts > 0
        regulars = np.flatnonzero(np.bincount(archive.stations) >= max(REGULAR * reported.sum(), 2))
        values = archive.table(regulars)
        none = values[-len(timeline) :, :0]
        unused = cls(timeline, survey.kind, scale, verdicts, regulars[:0], none, none.sum(axis=2))
        if len(regulars) < 2 or np.isfinite(values[reported]).all():
            return unused
        places = survey.network.framed(survey.network.places.take(regulars))[
            :, : survey.network.frame.dims
        ]
        terms = cycles(archive.times, len(values))
        found = [
            hindcast(places, part, archive.numbers, terms, scale.rooted)
            for part in np.moveaxis(values, 2, 0)
        ]
        guesses, variances = (np.stack(parts, axis=2) for parts in zip(*found, strict=True))
        total, count = misses
        if count and np.nanmean(variances[np.isfinite(values)]) > TOLERATED * total / count:
            return unused
        guesses, variances = guesses[-len(timeline) :], variances[-len(timeline) :]
        if scale.rooted:  # a guess within its own error of zero says that it was dry
            guesses[guesses < np.sqrt(variances)] = 0
            guesses = np.minimum(guesses, np.nanmax(values))
        return cls(
            timeline, survey.kind, scale, verdicts, regulars, guesses, variances.mean(axis=2)
        )

    @classmethod
    def of_one_map(cls, values: Array) -> Self:
        """Of a generic variable, as (stations, 1) with NaN for a station that has no value."""
        known, none = np.isfinite(values[:, 0]), np.empty((1, 0, 1))
        timeline: Timeline = [Reports(np.arange(len(values)), np.nan_to_num(values))]
        verdicts = {0: Verdicts(1.0 * known, known, known & False)}
        scale = ValueScale(rooted=False, step=0.0)
        return cls(timeline, GENERIC, scale, verdicts, np.arange(0), none, none[..., 0])

    def stations(self, step: int) -> Indices:
        """Those that have a report or a guess at this time."""
        reports = self.timeline[step]
        assert reports is not None
        guessed = self.regulars[np.isfinite(self.variances[step])]
        return np.union1d(reports.stations, guessed) if guessed.size else reports.stations

    def count(self, step: int) -> int:
        """How many of them the field is fitted to."""
        reports, guessed = self.timeline[step], self.regulars[np.isfinite(self.variances[step])]
        assert reports is not None
        unguessed = ~np.isin(reports.stations, guessed)
        return len(guessed) + int(np.sum(self.verdicts[step].fitted & unguessed))

    def in_order(self, step: int, network: StationNetwork) -> tuple[Roster, Moment]:
        """Their roster, and the time in its order."""
        roster = network.roster((moment := self._moment(step)).stations)
        return roster, moment.take(roster.order)

    def _moment(self, step: int) -> Moment:
        reports, stations = self.timeline[step], self.stations(step)
        assert reports is not None
        guessed = np.isfinite(self.variances[step])
        made = np.searchsorted(stations, reports.stations)
        regular = np.searchsorted(stations, self.regulars[guessed])

        def spread(rows: Indices, values: np.ndarray, blank: float) -> np.ndarray:
            whole = np.full((len(stations), *values.shape[1:]), blank, values.dtype)
            whole[rows] = values
            return whole

        below = np.zeros(len(made), bool) if reports.below is None else reports.below
        return Moment(
            stations,
            spread(made, self.scale.forward(reports.values), np.nan),
            spread(made, below, False),
            spread(made, reports.shares, 1),
            Verdicts(*(spread(made, part, 0) for part in self.verdicts[step])),
            spread(regular, self.guesses[step, guessed], np.nan),
            spread(regular, self.variances[step, guessed], np.nan),
        )


def _fitted(survey: Survey, verdicts: dict[int, Verdicts]) -> list[tuple[Indices, Array]]:
    """At each time, the stations that the field is fitted to, and their values on its scale."""
    found = []
    for step, one in enumerate(survey.timeline):
        if one:
            rows = verdicts[step].fitted
            found.append((one.stations[rows], survey.scale.forward(one.values[rows])))
        else:
            found.append((np.arange(0), np.empty(0)))
    return found


def _misses(survey: Survey, verdicts: dict[int, Verdicts]) -> Array:
    """The sum over the times of the map's mean squared error, and the number of those times."""
    each = [
        np.mean(one.residuals[verdicts[step].fitted] ** 2)
        for step, one in survey.departures.items()
        if verdicts[step].fitted.any()
    ]
    return np.array([sum(each), len(each)])
