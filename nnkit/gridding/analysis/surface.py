"""One time's field: a height profile, a sum over scales, extremes, and what is each site's own."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nnkit.gridding.analysis.history.series import Moment
from nnkit.gridding.analysis.levelled import Levelled
from nnkit.gridding.analysis.network import RING, Roster
from nnkit.gridding.analysis.quality.extremes import Extremes
from nnkit.gridding.analysis.quality.verdicts import LIKELY
from nnkit.gridding.analysis.scales import ValueScale
from nnkit.gridding.kinds import Kind
from nnkit.numerics.field.events import with_event
from nnkit.numerics.field.field import Estimate, RandomField
from nnkit.numerics.field.series import SharedWeights
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.field.stencil import Stencil, stencil_at
from nnkit.numerics.types import Array, Indices

SITE = 0.1  # of the gap to the nearest station: farther off, a site says nothing of the field
SCATTERED = 0.25  # of the gauges around the water: with so few wet, the field sees only noise


def level(
    roster: Roster, moment: Moment, kind: Kind, scale: ValueScale, shift: Estimate | None
) -> Levelled:
    """`moment`, and the `shift` that predictors give, are in the roster's order."""
    values, below = moment.values, moment.below & moment.verdicts.fitted
    if scale.rooted:
        below = below | (values[:, 0] == 0)
    added = 0.0 if shift is None else shift.mean
    levelled = Levelled.of(
        roster, values, moment.used, scale, kind.height, below, added, moment.shares
    )
    # Guesses weigh as much as reports, or the map would jump, unless they are as unsure as
    # neighbours are unalike.
    readings = []
    for one in levelled.readings:
        doubts = moment.doubts / one.scale**2
        readings.append(replace(one, known=one.known + doubts**2 / (1 + doubts)))
    return replace(levelled, readings=readings)


class Tile(SharedWeights):
    """Some targets, and what all the times that have the same stations share there."""

    @cached_property
    def beside(self) -> tuple[Indices, Indices, Array]:
        """The targets that are beside a station, which that is, and how much its site counts."""
        rows, squares = self.stencil.nearest
        own = 1 - squares / (SITE**2 * self.stencil.layout.others.scores[rows, 0])
        near = np.flatnonzero(own > 0)
        return near, rows[near], own[near, None] ** 2


class Foretold(NamedTuple):
    """What predictors say at one time, on the Gaussian scale and in the roster's order."""

    #: What they add at the stations, and what more at each if it is held out.
    shift: Estimate | None
    unseen: Estimate | None
    #: What they add at the targets.
    expected: Array | None
    #: Whether a background has a say.
    follows_background: bool


@dataclass(frozen=True)
class Surface:
    """Its estimates are on the Gaussian scale, as (places, components)."""

    #: In the roster's order.
    moment: Moment
    levelled: Levelled
    fields: list[RandomField]
    kind: Kind
    scale: ValueScale
    #: What the profile and the predictors give at the stations; and at each if it is held out.
    trend: Estimate
    unseen: Estimate
    #: Whether a background has a say.
    guided: bool

    @classmethod
    def fit(
        cls,
        roster: Roster,
        moment: Moment,
        kind: Kind,
        scale: ValueScale,
        spectrum: Spectrum,
        foretold: Foretold,
    ) -> Self:
        """`moment` is in the roster's order."""
        if moment.below[moment.used].all():  # each is anywhere from zero to its limit
            scale = replace(scale, step=float(np.nanmax(scale.backward(moment.reports))))
        levelled = level(roster, moment, kind, scale, foretold.shift)
        fields = [field.doubting(moment.doubts) for field in levelled.fields(spectrum)]
        if scale.rooted:  # a margin in the variance would add to the amount
            fields = [replace(field, flattery=1.0) for field in fields]
        fields = [with_event(field, roster.places.positions.shape[1]) for field in fields]
        if foretold.expected is not None:
            scale = scale.expecting(foretold.expected)
        trend = levelled.trend(roster.places, foretold.shift)
        unseen = trend.plus(foretold.unseen) if foretold.unseen else trend
        return cls(
            moment, levelled, fields, kind, scale, trend, unseen, foretold.follows_background
        )

    @property
    def roster(self) -> Roster:
        return self.levelled.roster

    def capped(self, values: Array, estimate: Estimate) -> Array:
        """Doubt alone does not lift an amount above every report."""
        if not self.scale.rooted:
            return values
        return np.minimum(values, np.maximum(estimate.mean, self._largest) ** 2)

    @cached_property
    def _largest(self) -> float:
        return np.nanmax(self.moment.values[self.moment.used])

    def with_showers(self, amounts: Estimate, stencil: Stencil) -> Estimate:
        """Where wet gauges stand alone, the field sees only noise, and spreads their water as
        drizzle everywhere. Then an inverse-distance mean takes over, which keeps it around them.
        """
        if not (share := self._scattered):
            return amounts
        change = share * (stencil.shepard(self._amounts[:, None]) - amounts.mean)
        return Estimate(amounts.mean + change, amounts.variance + change**2)

    @cached_property
    def _amounts(self) -> Array:
        """At each station: its report if that may be right, and else what is expected there."""
        moment = self.moment
        own = np.where(moment.filled, moment.guesses[:, 0], self.leave_one_out.mean[:, 0])
        roots = np.where(moment.verdicts.chances > 0, moment.reports[:, 0], own)
        return self.scale.backward(roots) / (1 + moment.below)

    @cached_property
    def _scattered(self) -> float:
        """1 if at most SCATTERED of the gauges around the water are wet, and 0 at twice that.

        So too for the share of the variance that covariates explain. A background places the water.
        """
        if not self.scale.rooted or self.guided:
            return 0.0
        wet = np.mean(self._amounts[self.roster.neighbours[:, :RING]] > 0, axis=1)
        wet = np.average(wet, weights=self._amounts + 1e-300)
        roots = np.sqrt(self._amounts)
        explained = 1 - np.var(roots - self.trend.mean[:, 0]) / (np.var(roots) + 1e-300)
        return float(np.clip(2 - max(wet, explained) / SCATTERED, 0, 1))

    def smooth(self, stencil: Stencil, trend: Estimate) -> Estimate:
        """The trend and the sum over scales."""
        return self.joined([field.at(stencil) for field in self.fields], trend)

    def held_out(self, stencil: Stencil, trend: Estimate) -> Estimate:
        """Guesses have no say, because they drew on the report that is held out."""
        return self.joined(
            [field.held_out(stencil, self.moment.filled) for field in self.fields], trend
        )

    @cached_property
    def leave_one_out(self) -> Estimate:
        found = [field.leave_one_out(self.moment.filled) for field in self.fields]
        return self.joined(found, self.unseen)

    def joined(self, components: list[Estimate], trend: Estimate) -> Estimate:
        """The components of a vector share one variance, so that no axis is special."""
        mean, variance = np.empty((2, len(components[0].mean), len(components)))
        for column, one in enumerate(components):
            np.add(one.mean, trend.mean[:, column], out=mean[:, column])
            np.add(one.variance, trend.variance[:, column], out=variance[:, column])
        if mean.shape[1] > 1:
            variance[:] = variance.mean(axis=1, keepdims=True)
        if self.scale.rooted:  # limits alone allow any spread, but none is wider than the amounts
            variance = np.minimum(variance, np.maximum(mean, self._largest) ** 2 + self.scale.usual)
        return Estimate(mean, variance)

    def extremes(self, there: Array | None = None) -> Extremes | None:
        """Beyond a field that is `there` at the extreme reports: by default, the smooth one."""
        reports, (chances, _, extreme) = self.moment.reports, self.moment.verdicts
        if not chances[extreme].any():
            return None
        if there is None:
            rows, layout = np.flatnonzero(extreme), self.roster.layout
            there = self.smooth(stencil_at(layout, layout.places[rows]), self.trend.take(rows)).mean
        excess, believed = np.zeros(reports.shape), reports[chances > 0]
        excess[extreme] = reports[extreme] - there
        likely = chances[:, None] * excess
        return Extremes(likely, likely * excess, believed.min(axis=0), believed.max(axis=0))

    def with_sites(self, estimate: Estimate, tile: Tile) -> Estimate:
        """Right beside a station, what is known of its very site takes over."""
        if (sites := self._sites) is None:
            return estimate
        near, rows, own = tile.beside
        if not (known := np.isfinite(sites.mean[:, 0])).all():
            known = known[rows]
            near, rows, own = near[known], rows[known], own[known]
        mean, variance = (part.copy() for part in estimate)
        for whole, site in (mean, sites.mean), (variance, sites.variance):
            there = whole[near]
            whole[near] = there + own * (site[rows] - there)
        return Estimate(mean, variance)

    @cached_property
    def _sites(self) -> Estimate | None:
        """NaN for a station of whose site nothing is known."""
        moment, (chances, _, extreme) = self.moment, self.moment.verdicts
        if self.kind.traces:  # a gauge catches what falls there, and has no noise
            mean = np.where(((chances >= LIKELY) & ~moment.below)[:, None], moment.reports, np.nan)
            return Estimate(mean, np.zeros(mean.shape))
        if np.isnan(moment.variances).all():
            return None
        # The report counts as far as the field follows it, and the history for the rest.
        followed = np.column_stack(
            [one.others.variance / (one.others.variance + one.noise) for one in self.fields]
        )
        mean = moment.guesses + followed * (moment.values - moment.guesses)
        mean[(extreme & (chances > 0)) | np.isnan(moment.variances) | moment.below] = np.nan
        floor = self.fields[0].readings.floor * self.fields[0].readings.scale ** 2
        return Estimate(mean, np.broadcast_to(moment.variances[:, None] + floor, mean.shape))
