"""How far each report lies from what the ordinary reports around it suggest.

Deviations are scaled by medians, so that an error cannot hide by inflating them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from nnkit.gridding.analysis.budgets import ROUNDS, SAMPLED
from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.analysis.levelled import Levelled, pooled, shared_spectrum
from nnkit.gridding.analysis.network import FEWEST, RING, Roster, StationNetwork
from nnkit.gridding.analysis.quality.odds import ODD
from nnkit.gridding.analysis.scales import ValueScale
from nnkit.gridding.analysis.trend.lapse import fit_profile
from nnkit.gridding.kinds import Kind
from nnkit.gridding.predictors import Predictor
from nnkit.gridding.stations.history import Reports, Timeline
from nnkit.numerics.field.field import Estimate, left_out
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array, Indices
from nnkit.progress import track

NEGLIGIBLE = 0.1  # of the median deviation: else a smooth field has errors in its sixth digit
MEDIAN_TO_DEVIATION = 1.4826  # of normal errors


class Departures(NamedTuple):
    """Of one time's reports or their surroundings, in the reports' order, on the Gaussian scale."""

    #: (reports, components).
    residuals: Array
    deviations: Array

    @property
    def sizes(self) -> Array:
        return _lengths(self.residuals) / self.deviations

    def take(self, rows: Indices) -> "Departures":
        return Departures(self.residuals[rows], self.deviations[rows])


@dataclass(frozen=True)
class Survey:
    """One variable's reports at all times, each compared with the others at its time."""

    network: StationNetwork
    timeline: Timeline
    kind: Kind
    scale: ValueScale
    #: By the time's number: each report minus what the ordinary others suggest. A time with too few
    #: reports, or with equal ones, has none.
    departures: dict[int, Departures]
    #: For the odd reports alone: how far the ring of stations around each moves that suggestion.
    rings: dict[int, Departures]
    #: The gap at which each time's stations fill the map, in the units of their positions.
    spacings: dict[int, float]
    spectrum: Spectrum | None
    #: This variable's part of what the cube remembers.
    learnt: Learnt
    #: Whether these are a background's values, which share no fault with a station.
    is_background: bool = False

    @classmethod
    def of(cls, network: StationNetwork, timeline: Timeline, kind: Kind, learnt: Learnt) -> Self:
        learnt = learnt.given(timeline)
        scale = learnt.settle("scale", ValueScale.of(kind, timeline))
        judged = {
            step: reports
            for step, reports in enumerate(timeline)
            if reports and len(reports.stations) >= FEWEST and np.ptp(reports.values, axis=0).any()
        }
        if not judged:
            return cls(network, timeline, kind, scale, {}, {}, {}, None, learnt)
        network = network.settled(own := learnt.within("survey"))

        made: dict[int, Comparison] = {}

        def comparison(step: int) -> Comparison:
            if step not in made:
                roster = network.roster(judged[step].stations)
                made[step] = Comparison(roster, judged[step], kind, scale)
            return made[step]

        spectrum = own.recall("spectrum", Spectrum) or own.settle(
            "spectrum",
            shared_spectrum(
                pooled(lambda step: comparison(step).first, [*judged]), network.map_axes
            ),
        )
        departures, rings, spacings = {}, {}, {}
        for step in track(judged, "Checking reports", len(judged)):
            departures[step], rings[step] = comparison(step).departures(spectrum)
            spacings[step] = made.pop(step).first.roster.layout.spacing / network.map_scale
        return cls(network, timeline, kind, scale, departures, rings, spacings, spectrum, learnt)

    def reports(self, step: int) -> Reports:
        """Of a time that has some."""
        reports = self.timeline[step]
        assert reports is not None
        return reports

    @property
    def lasting(self) -> float:
        """The share of the departures' variance that each station keeps from time to time."""
        sums, squares, counts = np.zeros((3, len(self.network.places.positions)))
        for step, one in self.departures.items():
            scores = (one.residuals[:, 0] / one.deviations).clip(-ODD, ODD)
            for total, part in (sums, scores), (squares, scores**2), (counts, 1):
                total[self.reports(step).stations] += part
        if not (pairs := squares @ (counts - 1)):
            return float(self.learnt.get("lasting", 0.0))
        share = np.clip(np.sum(sums**2 - squares) / pairs, 0, 1)
        return float(self.learnt.settle("lasting", np.array(share)))


def background_surveys(survey: Survey, predictors: Sequence[Predictor]) -> list[Survey]:
    """Of a background at the stations, as a witness, at the times that have odd reports."""
    odd = {step for step, one in survey.departures.items() if (one.sizes > ODD).any()}

    def seen(predictor: Predictor, step: int, reports: Reports | None) -> Reports | None:
        if reports is None or step not in odd:
            return None
        values = predictor.at_stations(step)[reports.stations].reshape(reports.values.shape)
        known = np.isfinite(values).all(axis=1)
        return Reports(reports.stations[known], values[known]) if known.any() else None

    backgrounds = [one for one in predictors if one.is_background and odd]
    timelines = ([seen(one, *each) for each in enumerate(survey.timeline)] for one in backgrounds)
    surveys = (Survey.of(survey.network, one, survey.kind, Learnt()) for one in timelines)
    return [replace(one, is_background=True) for one in surveys]


class Comparison:
    """Starts from the neighbours' medians, which many errors together cannot move."""

    def __init__(self, roster: Roster, reports: Reports, kind: Kind, scale: ValueScale) -> None:
        self._roster, self._scale, self._law = roster, scale, kind.height
        self._values = values = scale.forward(reports.values[roster.order])
        self._shares = reports.shares[roster.order]
        profile = fit_profile(roster, values, np.ones(len(values), bool), kind.height)
        rest = values - profile(roster.places.elevation)
        # A report that equals its neighbours, as in fog or a dry spell, says nothing of the spread.
        self._telling = (values != roster.medians(values)).any(axis=1)
        self._telling &= self._shares == 1  # nor does a mean of many
        apart = _lengths(rest - np.median(rest, axis=0))
        self._least = max(NEGLIGIBLE * float(np.median(apart)), scale.step_among(values) / 2)
        self._least += 1e-9 * np.ptp(values)
        residuals = rest - roster.medians(rest)
        self._aside = self._compared(residuals, np.ones(len(values))).sizes > ODD
        if not scale.rooted:  # where errors cluster, only the whole map's median is safe
            self._aside |= apart > ODD * max(self._typical(apart), self._least)
        self.first = self._levelled(self._aside)

    def departures(self, spectrum: Spectrum) -> tuple[Departures, Departures]:
        """Of every report, and of the ring around each odd one."""
        roster, levelled, aside = self._roster, self.first, self._aside
        mean, variance = self._suggested(levelled, spectrum)
        for _ in range(ROUNDS):  # each uncovers the reports that a worse neighbour hid
            residuals, shapes = self._values - mean, np.sqrt(variance)
            deviations = self._compared(residuals, shapes).deviations
            found = Departures(residuals, np.hypot(deviations, self._height_error(levelled)))
            rows = np.flatnonzero(found.sizes > ODD)
            contrast = self._contrast(levelled, residuals, aside, rows)
            # A report that goes only as far as a neighbour stays clear of being odd.
            found.deviations[rows] = np.maximum(found.deviations[rows], contrast / (ODD - 1))
            sizes, plain = found.sizes, _lengths(residuals) / shapes
            # An error spoils its neighbours' residuals too, but by less than its own.
            worst = self._highest(sizes, np.where(aside, 0, sizes), ODD)
            # So a peak that would be odd elsewhere on the map is judged without its own effect.
            peaks = self._highest(plain, plain, ODD * self._typical(plain))
            changed = aside ^ (aside := (sizes > ODD) & aside | worst | peaks)
            if not changed.any():
                break
            levelled = self._levelled(aside)
            rows = np.flatnonzero(changed[roster.layout.others.rows].any(axis=1))
            mean[rows], variance[rows] = self._suggested(levelled, spectrum, rows)
        odd = roster.rising(np.arange(len(sizes)))[roster.rising(sizes) > ODD]
        ring = self._ring(odd, levelled, spectrum, self._typical(plain))
        return Departures(*map(roster.rising, found)), ring

    def _highest(self, sizes: Array, rivals: Array, least: float) -> np.ndarray:
        """Marks the sizes over `least` that no neighbour's rival exceeds."""
        high = sizes > least
        high[high] = sizes[high] >= rivals[self._roster.neighbours[high]].max(axis=1)
        return high

    def _ring(
        self, odd: Indices, levelled: Levelled, spectrum: Spectrum, size: float
    ) -> Departures:
        """Stations that all see a storm agree with one another, so they are weighed together."""
        if not odd.size:
            return Departures(self._values[odd], np.ones(0))
        rows = self._roster.layout.others.rows[odd]
        near, far = (
            self._suggested(levelled, spectrum, odd, rows[:, skipped:])
            for skipped in (0, min(RING, rows.shape[1] // 2))
        )
        deviations = size * np.sqrt(np.maximum(far.variance - near.variance, 0))
        return Departures(near.mean - far.mean, np.hypot(deviations, self._least))

    def _levelled(self, aside: np.ndarray) -> Levelled:
        """If every report seems odd, none is."""
        used = ~aside | aside.all()
        return Levelled.of(
            self._roster, self._values, used, self._scale, self._law, shares=self._shares
        )

    def _suggested(
        self,
        levelled: Levelled,
        spectrum: Spectrum,
        at: Indices | slice = slice(None),
        rows: Indices | None = None,
    ) -> Estimate:
        """These reports, from those rows or else the nearest. Variances have no true size."""
        first, layout = levelled.readings[0], self._roster.layout
        noise, amplitudes = spectrum.noise + first.floor, np.exp(spectrum.amplitudes[None])
        rest = np.column_stack([one.level + one.scale * one.values for one in levelled.readings])
        places, known = spectrum.stretch(layout.places), spectrum.noise * first.shares + first.known
        mean, variance = left_out(layout, places, rest, amplitudes, known + first.floor, at, rows)
        mean += levelled.profile(self._roster.places.take(at).elevation)
        return Estimate(np.maximum(mean, 0) if self._scale.rooted else mean, variance + noise)

    def _contrast(
        self, levelled: Levelled, residuals: Array, aside: np.ndarray, rows: Indices
    ) -> Array:
        """How far an ordinary report nearby lies from these suggestions, along their residuals.

        A report that goes no farther may be just across a front.
        """
        ring, residuals = self._roster.neighbours[rows, :RING], residuals[rows]
        rest = self._values - levelled.profile(self._roster.places.elevation)
        along = np.einsum("inc,ic->in", rest[ring] - (rest[rows] - residuals)[:, None], residuals)
        return np.where(aside[ring], 0, along).max(axis=1) / (_lengths(residuals) + 1e-300)

    def _height_error(self, levelled: Levelled) -> Array | float:
        """Nothing nearby tells what the air is like far above or below all the neighbours."""
        if (heights := self._roster.places.elevation) is None or self._law is None:
            return 0.0
        around = heights[self._roster.neighbours]
        climb = np.abs(heights - heights.clip(around.min(axis=1), around.max(axis=1)))
        typical = np.sqrt(np.mean((around - heights[:, None]) ** 2)) or 1.0
        # At the whole rate, a wrong report on a summit would excuse itself.
        return climb * (
            self._law.spread or max(one.scale for one in levelled.readings) / typical / 2
        )

    def _compared(self, residuals: Array, shapes: Array) -> Departures:
        """With deviations that are `shapes` times what the residuals are, nearby or everywhere."""
        sizes = _lengths(residuals) / shapes
        typical = np.full(len(sizes), self._typical(sizes))
        rows = np.flatnonzero(sizes > typical)
        nearby = MEDIAN_TO_DEVIATION * self._roster.medians(sizes, rows)
        typical[rows] = np.maximum(nearby, typical[rows])
        # A sparse station's nearest may all be in a dense, quiet network.
        if (rows := np.flatnonzero((sizes > ODD * typical) & self._roster.sparse)).size:
            alike = np.median(sizes[self._roster.peers(rows)], axis=1)
            typical[rows] = np.maximum(MEDIAN_TO_DEVIATION * alike, typical[rows])
        return Departures(residuals, np.hypot(typical * shapes, self._least))

    def _typical(self, sizes: Array) -> float:
        """The zero lets a single departure among equal reports stand out."""
        telling = sizes[self._telling]
        telling = np.sort(np.append(telling[evenly(len(telling), SAMPLED)], 0))
        return MEDIAN_TO_DEVIATION * float(telling[(len(telling) - 1) // 2])


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...j,...j->...", vectors, vectors))
