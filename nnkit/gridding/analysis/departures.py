"""How far each report lies from what the ordinary reports around it suggest.

Deviations are scaled by medians, so that an error cannot hide by inflating them.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from nnkit.gridding.analysis.lapse import fit_profile
from nnkit.gridding.analysis.levelled import Levelled, shared_spectrum
from nnkit.gridding.analysis.network import Roster, StationNetwork
from nnkit.gridding.analysis.scales import ValueScale
from nnkit.gridding.kinds import Kind
from nnkit.gridding.stations.history import Reports, Timeline
from nnkit.numerics.field.field import left_out
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.types import Array

ODD = 6.0  # deviations: the tails of real residuals reach about so far
FEWEST = 4  # among three reports, any one may be the odd one out
ROUNDS = 4  # each uncovers the reports that a worse neighbour hid
SMALL_SAMPLE = 6.0  # the median of so many residuals may be half of what it should
NEGLIGIBLE = 0.05  # of the field's spread: else a smooth field has errors in its sixth digit
MEDIAN_TO_DEVIATION = 1.4826  # of normal errors


class Departures(NamedTuple):
    """Of one time's reports, in their own order and on their Gaussian scale."""

    #: (reports, components): each report minus what the ordinary others suggest.
    residuals: Array
    deviations: Array

    @property
    def sizes(self) -> Array:
        return _lengths(self.residuals) / self.deviations


@dataclass(frozen=True)
class Survey:
    """One variable's reports at all times, each compared with the others at its time."""

    network: StationNetwork
    timeline: Timeline
    kind: Kind
    scale: ValueScale
    #: By the time's number. A time with too few reports, or with equal ones, has none.
    departures: dict[int, Departures]
    spectrum: Spectrum | None

    @classmethod
    def of(cls, network: StationNetwork, timeline: Timeline, kind: Kind) -> Self:
        scale = ValueScale.of(kind, timeline)
        judged = {
            step: reports
            for step, reports in enumerate(timeline)
            if reports and len(reports.stations) >= FEWEST and np.ptp(reports.values, axis=0).any()
        }
        if not judged:
            return cls(network, timeline, kind, scale, {}, None)

        @lru_cache(1)
        def comparison(step: int) -> Comparison:
            return Comparison(network.roster(judged[step].stations), judged[step], kind, scale)

        spectrum = shared_spectrum(lambda step: comparison(step).first, [*judged], network.map_axes)
        departures = {step: comparison(step).departures(spectrum) for step in judged}
        return cls(network, timeline, kind, scale, departures, spectrum)


class Comparison:
    """Starts from the neighbours' medians, which many errors together cannot move."""

    def __init__(self, roster: Roster, reports: Reports, kind: Kind, scale: ValueScale) -> None:
        self._roster, self._scale, self._law = roster, scale, kind.height
        self._values = values = scale.forward(reports.values[roster.order])
        profile = fit_profile(roster, values, np.ones(len(values), bool), kind.height)
        rest = values - profile(roster.places.elevation)
        # A report that equals its neighbours, as in fog or a dry spell, says nothing of the spread.
        self._telling = (values != np.median(values[roster.neighbours], axis=1)).any(axis=1)
        spread = np.subtract(*np.quantile(rest, [0.75, 0.25], axis=0)).max()
        self._least = max(
            NEGLIGIBLE * spread, _resolution(values, scale) / 2, 1e-9 * np.ptp(values)
        )
        residuals = rest - np.median(rest[roster.neighbours], axis=1)
        self._aside = self._compared(residuals, np.ones(len(values))).sizes > ODD
        self.first = self._levelled(self._aside)

    def departures(self, spectrum: Spectrum) -> Departures:
        levelled, aside = self.first, self._aside
        for _ in range(ROUNDS):
            found = self._against(levelled, spectrum)
            sizes = found.sizes
            # An error spoils its neighbours' residuals too, but by less than its own.
            worst = sizes >= np.where(aside, 0, sizes)[self._roster.neighbours].max(axis=1)
            if np.array_equal(aside, aside := (sizes > ODD) & (aside | worst)):
                break
            levelled = self._levelled(aside)
        return Departures(*map(self._roster.rising, found))

    def _levelled(self, aside: np.ndarray) -> Levelled:
        return Levelled.of(self._roster, self._values, ~aside, self._scale, self._law)

    def _against(self, levelled: Levelled, spectrum: Spectrum) -> Departures:
        first, layout, heights = (
            levelled.readings[0],
            self._roster.layout,
            self._roster.places.elevation,
        )
        uplift, noise = levelled.profile(heights), spectrum.noise + first.floor
        places, amplitudes = spectrum.stretch(layout.places), np.exp(spectrum.amplitudes[None])
        rest = np.column_stack([one.level + one.scale * one.values for one in levelled.readings])
        mean, variance = left_out(layout, places, rest, amplitudes, noise + first.known)
        expected = np.maximum(mean + uplift, 0 if self._scale.rooted else -np.inf)
        residuals, deviations = self._compared(self._values - expected, np.sqrt(variance + noise))
        return Departures(residuals, np.hypot(deviations, self._height_error(levelled)))

    def _height_error(self, levelled: Levelled) -> Array | float:
        """Nothing nearby tells what the air is like far above or below all the neighbours."""
        if (heights := self._roster.places.elevation) is None or self._law is None:
            return 0.0
        around = heights[self._roster.neighbours]
        climb = np.abs(heights - heights.clip(around.min(axis=1), around.max(axis=1)))
        typical = np.sqrt(np.mean((around - heights[:, None]) ** 2)) or 1.0
        rate = self._law.spread or max(one.scale for one in levelled.readings) / typical / 2
        return climb * rate

    def _compared(self, residuals: Array, shapes: Array) -> Departures:
        """With deviations that are `shapes` times what the residuals are, nearby or everywhere."""
        sizes = _lengths(residuals) / shapes
        everywhere = np.quantile(np.append(sizes[self._telling], 0), 0.5, method="lower")
        typical = np.maximum(np.median(sizes[self._roster.neighbours], axis=1), everywhere)
        typical *= MEDIAN_TO_DEVIATION * (1 + SMALL_SAMPLE / len(sizes))
        return Departures(residuals, np.hypot(typical * shapes, self._least))


def _resolution(values: Array, scale: ValueScale) -> float:
    """The rounding step. Two values are too few to show one, so it is their last decimal place."""
    if scale.step or len(distinct := np.unique(scale.backward(values))) > 2:
        return scale.step_among(values)
    decimals = next((n for n in range(6) if np.allclose(distinct.round(n), distinct, 1e-9, 0)), 99)
    return ValueScale(scale.rooted, 10.0**-decimals).step_among(values)


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
