"""The chance that each odd report is right.

Gross errors are independent between stations, times and variables, and weather is not. So an odd
report is weather if something else departs with it, and an error if a slip of the pen explains it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnkit.gridding.analysis.network import NEIGHBOURS, RING
from nnkit.gridding.analysis.quality.departures import NOTABLE, ODD, Departures, Survey
from nnkit.gridding.space import nearest
from nnkit.gridding.stations.history import Reports
from nnkit.numerics.types import Array, Indices

# Deviations: from ODD to here, a lone report's chance falls to nothing. Were it rejected at once,
# a real extreme just past ODD would lie far outside the stated interval.
GROSS = 1.5 * ODD
# The least share of an extreme that a witness sees, or noise would vouch for a vast error.
ECHO = 0.1
SYSTEMS = 1.0  # how many extremes that several stations see to expect on a map
LIKELY = 0.95  # the chance of an extreme that cannot be confirmed, but is what weather does
SLIPS = (10.0, 100.0, 1000.0, 0.1, 0.01, 0.001, -1.0)
# An amount is absurd at so many times the largest other: where it falls all around, and in showers.
ABSURD_IF_WIDESPREAD, ABSURD = 15.0, 40.0
SLIGHT = 30  # rounding steps: drizzle sets no limit on a shower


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
        reports, sizes = _reports(survey, step), departures.sizes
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
    reports, departures = _reports(survey, step), survey.departures.get(step)
    verdicts = Verdicts.ordinary(len(reports.stations))
    if departures is None or not (odd := np.flatnonzero(departures.sizes > ODD)).size:
        return verdicts
    slipped = _slipped(survey, reports.values, departures)
    chances = ((GROSS - departures.sizes[odd]) / (GROSS - ODD)).clip(0, 1)
    wrong = slipped[odd]
    # A station that always departs does not vouch for itself; two times show no habit.
    plausible = _echoed(survey, step, odd, others) & (
        (habits[odd] < ODD) | (len(survey.departures) <= 2)
    )
    if survey.scale.rooted:  # showers, plumes and gusts defy their neighbours
        plausible |= departures.residuals[odd, 0] > 0
        usual = max(np.delete(reports.values, odd).max(), SLIGHT * survey.scale.step)
        widespread = _clear_of_zero(survey, reports.values, departures)[odd]
        absurd = usual * np.where(widespread, ABSURD_IF_WIDESPREAD, ABSURD)
        wrong |= reports.values[odd, 0] > np.maximum(absurd, largest)
    chances[plausible] = LIKELY
    chances[wrong] = 0
    positions = survey.network.places.positions[reports.stations]
    around = nearest(positions, positions[odd], NEIGHBOURS + 1)[1][:, 1:]
    together = _chance_of_weather(survey, step, odd, around, slipped)
    verdicts.chances[odd] = np.maximum(chances, together)
    verdicts.fitted[odd] = together == 1
    verdicts.extreme[around[together == 1, :RING]] = True  # the storm's flanks are no noise either
    verdicts.extreme[odd] = True
    return verdicts


def _chance_of_weather(
    survey: Survey, step: int, odd: Indices, around: Indices, slipped: np.ndarray
) -> Array:
    """From the adjacent stations that depart with each odd report, and how often errors would."""
    departures, extremes = survey.departures[step], survey.departures[step].residuals[odd]
    positions = survey.network.places.positions[_reports(survey, step).stations]
    witnesses = _sees(extremes[:, None], departures, around)
    if not (survey.kind.skewed or survey.kind.vector):  # whose weather can be tenfold
        witnesses &= ~(slipped[odd, None] & slipped[around])
    # Two are adjacent if no other lies in the circle between them (Gabriel and Sokal, 1969).
    offsets = positions[around] - positions[odd, None]
    products = np.einsum("oia,oja->oij", offsets, offsets)
    between = products > np.einsum("oii->oi", products)[:, None] * (1 + 1e-9)
    counts = (witnesses & ~(between & ~witnesses[:, None]).any(axis=2)).sum(axis=1)
    counts += _sees(extremes, survey.rings[step], np.arange(len(odd)))
    lone = np.sum(counts == 0)
    # A station has four adjacent ones, and half of their errors go its way.
    coincidences = lone / 2 * (2 * lone / len(positions)) ** counts
    chances = np.where(counts > 0, SYSTEMS / (SYSTEMS + coincidences), 0)
    # A likely system is fitted. Below that, errors that cluster make these chances too high.
    return np.where(coincidences < SYSTEMS / 4, np.ceil(chances), chances / 2)


def _sees(extremes: Array, departures: Departures, rows: Indices) -> np.ndarray:
    """Whether each of these reports departs notably, in the direction of its extreme."""
    shares = np.sum(extremes * departures.residuals[rows], axis=-1) / np.sum(extremes**2, axis=-1)
    return (departures.sizes[rows] > NOTABLE) & (shares > ECHO)


def _echoed(survey: Survey, step: int, odd: Indices, others: Sequence[Survey]) -> np.ndarray:
    """Whether each odd report's station departs at an adjacent time too, or in another variable."""
    reports, echoed = _reports(survey, step), np.zeros(len(odd), bool)
    for source, when in [(survey, step - 1), (survey, step + 1), *((one, step) for one in others)]:
        if when not in source.departures:
            continue
        there, departures = _reports(source, when), source.departures[when]
        rows = np.searchsorted(there.stations, reports.stations[odd]).clip(
            0, len(there.stations) - 1
        )
        seen = departures.sizes[rows] > NOTABLE
        if source is survey:  # a stuck sensor repeats itself
            seen = _sees(survey.departures[step].residuals[odd], departures, rows)
            seen &= (there.values[rows] != reports.values[odd]).any(axis=1)
        seen &= ~_slipped(source, there.values, departures)[rows]
        echoed |= seen & (there.stations[rows] == reports.stations[odd])
    return echoed


def _slipped(survey: Survey, values: Array, departures: Departures) -> np.ndarray:
    """Whether each report is odd, and a slipped digit, sign or unit would make it ordinary."""
    odd, scale = departures.sizes > ODD, survey.scale
    # Any number, made small enough, matches an expectation that is near zero.
    clear = _clear_of_zero(survey, values, departures)[odd]
    values, (residuals, deviations) = values[odd], (part[odd] for part in departures)
    expected = scale.forward(values) - residuals

    def explains(factor: float, offset: float = 0.0) -> np.ndarray:
        misses = np.linalg.norm(scale.forward(values * factor + offset) - expected, axis=1)
        return misses < NOTABLE * deviations

    slips = [clear & explains(factor) for factor in SLIPS]
    odd[odd] = np.any(slips + [explains(*unit) for unit in survey.kind.other_units], axis=0)
    return odd


def _clear_of_zero(survey: Survey, values: Array, departures: Departures) -> np.ndarray:
    expected = survey.scale.forward(values) - departures.residuals
    return np.linalg.norm(expected, axis=1) > ODD * departures.deviations


def _reports(survey: Survey, step: int) -> Reports:
    reports = survey.timeline[step]
    assert reports is not None
    return reports
