"""The chance that each odd report is right, by Bayes's rule.

Gross errors are independent between stations, times and variables, and weather is not. So whatever
departs with an odd report speaks for an event, and a slip of the pen that explains it for an error.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnkit.gridding.analysis.budgets import ROUNDS
from nnkit.gridding.analysis.network import RING
from nnkit.gridding.analysis.quality.departures import Survey
from nnkit.gridding.analysis.quality.odds import DOUBT, ODD, RARE, as_noise, settled
from nnkit.gridding.analysis.quality.slips import absurd_amounts, slip_odds
from nnkit.gridding.analysis.quality.witnesses import Witnesses, echo_odds
from nnkit.numerics.types import Array

# What no other station sees may be a sensor's fault, however else it shows, so it stays listed.
LIKELY = 1 - DOUBT / 2


class Verdicts(NamedTuple):
    """On one time's reports."""

    #: That each is right: 0 for an error, 1 for one beyond doubt.
    chances: Array
    #: Which are taken as readings of the field.
    fitted: np.ndarray
    #: Which are extremes, and add to the field around them what it misses, times their chance.
    extreme: np.ndarray

    @classmethod
    def ordinary(cls, count: int) -> "Verdicts":
        return cls(np.ones(count), np.ones(count, bool), np.zeros(count, bool))

    def believing(self, believed: np.ndarray | bool) -> "Verdicts":
        return self._replace(chances=np.where(believed, 1.0, self.chances))


def judge(survey: Survey, others: Sequence[Survey]) -> dict[int, Verdicts]:
    """For each time that has reports. `others` are other variables, from the same stations."""
    stations = len(survey.network.places.positions)
    logs, reported, largest = np.zeros(stations), np.zeros(stations), 0.0
    for step, departures in survey.departures.items():
        reports, sizes = survey.reports(step), departures.sizes
        logs[reports.stations] += np.log(np.maximum(sizes, 1))
        reported[reports.stations] += 1
        largest = reports.values[sizes <= ODD].max(initial=largest)
    habits = np.exp(logs / np.maximum(reported, 1))
    return {
        step: _verdicts(survey, step, others, habits[reports.stations], largest)
        for step, reports in enumerate(survey.timeline)
        if reports
    }


def _verdicts(
    survey: Survey, step: int, others: Sequence[Survey], habits: Array, largest: float
) -> Verdicts:
    """`habits` are how far the stations usually depart; `largest` is of all ordinary reports."""
    reports, departures = survey.reports(step), survey.departures.get(step)
    verdicts = Verdicts.ordinary(len(reports.stations))
    if departures is None or not (odd := np.flatnonzero(departures.sizes > ODD)).size:
        return verdicts
    sizes, witnesses = departures.sizes, Witnesses.of(survey, step, odd)
    explained = (slips := slip_odds(survey, step, odd)) > 1
    # A station that always departs does not vouch for itself; two times show no habit.
    vouches = (habits[odd] < ODD) | (len(survey.departures) <= 2)
    noise, local = as_noise(sizes[odd]), RARE * vouches * echo_odds(survey, step, odd, others)
    if survey.scale.rooted:  # showers, plumes and gusts defy their neighbours
        local[departures.residuals[odd, 0] > 0] = np.inf
        explained |= absurd_amounts(survey, step, odd, largest)
    noise[explained] = local[explained] = 0  # then only other stations can vouch for it
    # The range of the errors' logarithms, by a median, so that one vast error cannot stretch it.
    faults, spread = np.zeros(len(sizes)), 1 + np.median(np.log(sizes[odd] / ODD))
    for _ in range(ROUNDS):  # each error that is found makes others likelier, outside its own group
        found = faults.sum() - faults[odd] - np.vecdot(faults[witnesses.around], witnesses.alike)
        errors = RARE + found / len(sizes) / spread
        # Half of all events reach a second station.
        event, wrong = RARE / 2 * witnesses.odds(errors), errors * (1 + slips)
        faults[odd] = wrong / (wrong + noise + event + local)
    confirmed = settled(1 - wrong / (wrong + noise + event))
    verdicts.chances[odd] = np.maximum(confirmed, np.minimum(settled(1 - faults[odd]), LIKELY))
    verdicts.fitted[odd] = storms = settled(event / (event + wrong)) == 1
    verdicts.extreme[witnesses.around[storms, :RING]] = True  # their flanks are no noise either
    verdicts.extreme[odd] = True
    return verdicts
