"""What departs together with an odd report: other stations, other times and other variables."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from nnkit.gridding.analysis.network import NEIGHBOURS
from nnkit.gridding.analysis.quality.departures import Survey
from nnkit.gridding.analysis.quality.odds import ODD, RARE, as_mean_noise, as_noise, as_witness
from nnkit.gridding.analysis.quality.slips import slip_odds
from nnkit.gridding.space import nearest
from nnkit.numerics.types import Array, Indices


class Witnesses(NamedTuple):
    """Each array has a row for each odd report of one time."""

    #: The nearest other reports, and which of them are odd in the same direction.
    around: Indices
    alike: np.ndarray
    #: For each of those and then for their ring: its departure's density in an event and as noise,
    #: and that as an error, in multiples of the errors' own.
    seen: Array
    noise: Array
    faulty: Array

    @classmethod
    def of(cls, survey: Survey, step: int, odd: Indices) -> Self:
        departures, ring = survey.departures[step], survey.rings[step]
        positions = survey.network.places.positions[survey.reports(step).stations]
        distances, around = nearest(positions, positions[odd], NEIGHBOURS + 1)
        distances, around = distances[:, 1:], around[:, 1:]
        extremes, others = departures.residuals[odd], departures.take(around)
        seen = as_witness(extremes[:, None], others.residuals)
        alike = (seen > 0) & (others.sizes > ODD)
        adjacent = _adjacent(positions[around] - positions[odd, None], ~alike)
        seen *= adjacent / adjacent.sum(axis=1, keepdims=True)
        # An event must fit between the stations that miss it, and a small one seldom hits any.
        clear = np.where(alike, distances[:, -1:], distances).min(axis=1, keepdims=True)
        room = np.minimum(clear / survey.spacings[step], 1) ** 2
        return cls(
            around,
            alike,
            room * np.column_stack([seen, as_witness(extremes, ring.residuals)]),
            np.column_stack([as_noise(others.sizes), as_mean_noise(ring.sizes)]),
            np.column_stack([1 + slip_odds(survey, step, around), np.ones(len(odd))]),
        )

    def odds(self, errors: Array) -> Array:
        """That some of them see an event, against chance, where errors have these densities."""
        return np.prod(1 + self.seen / (self.noise + errors[:, None] * self.faulty), axis=1) - 1


def _adjacent(offsets: Array, barring: np.ndarray) -> np.ndarray:
    """Marks those with no barring one in the circle between (Gabriel and Sokal, 1969)."""
    products = np.einsum("oia,oja->oij", offsets, offsets)
    between = products > np.einsum("oii->oi", products)[:, None] * (1 + 1e-9)
    return ~(between & barring[:, None]).any(axis=2)


def echo_odds(survey: Survey, step: int, odd: Indices, others: Sequence[Survey]) -> Array:
    """That each odd report's station sees an event at an adjacent time or in another variable."""
    reports, own, odds = survey.reports(step), survey.departures[step].take(odd), np.zeros(len(odd))
    # A fault lasts too, and may be of any size. What is so local is not much beyond the whole map.
    ordinary = survey.scale.forward(reports.values[survey.departures[step].sizes <= ODD])
    reach = np.hypot(
        np.ptp(ordinary, axis=0).max() / 2 if len(ordinary) else 0, ODD * own.deviations
    )
    credible = np.exp((own.sizes * own.deviations / reach) ** 2 / -2)
    for source, when in [(survey, step - 1), (survey, step + 1), *((one, step) for one in others)]:
        if when not in source.departures:
            continue
        there = source.reports(when)
        rows = np.searchsorted(there.stations[:-1], reports.stations[odd])
        echoes = source.departures[when].take(rows)
        if source is survey:  # a stuck sensor repeats itself
            seen = as_witness(own.residuals, echoes.residuals)
            seen *= (there.values[rows] != reports.values[odd]).any(axis=1)
        else:  # in either direction
            seen = as_witness(own.sizes[:, None], echoes.sizes[:, None]) / 2
        seen *= there.stations[rows] == reports.stations[odd]
        seen *= 1 if source.is_background else credible
        odds += seen / (as_noise(echoes.sizes) + RARE * (1 + slip_odds(source, when, rows)))
    return odds
