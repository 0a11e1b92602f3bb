"""From one time's surface to values in the reports' own units, with or without a model plugin.

A plugin replaces the surface's mean. Its squared error is then the surface's variance plus the
square of their difference, which holds for any model, in gaps as at the stations.
"""

from dataclasses import dataclass
from math import isqrt
from typing import NamedTuple, Self

import numpy as np

from nnkit.contracts.model import Model
from nnkit.gridding.analysis.budgets import BLOCK
from nnkit.gridding.analysis.estimates.checks import Checks, folds, hold_out
from nnkit.gridding.analysis.estimates.method import Method
from nnkit.gridding.analysis.levelled import Trend
from nnkit.gridding.analysis.quality.extremes import Extremes
from nnkit.gridding.analysis.surface import Surface, Tile
from nnkit.gridding.kinds import Bounds
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.field.layout import Layout
from nnkit.numerics.field.stencil import PointStencil, Stencil
from nnkit.numerics.types import Array, Indices


def tile_size(targets: int, times: int = 1) -> int:
    """Few cells straddle wide tiles, but many times would not stay in the cache."""
    return max(BLOCK, isqrt(BLOCK * targets // times) // 2)


class Drawn(NamedTuple):
    """Each array is (places, components)."""

    values: Array
    errors: Array
    #: The distribution on the Gaussian scale.
    latent: Estimate

    @classmethod
    def empty(cls, places: int, components: int, latent: bool) -> Self:
        """Unless the `latent` distribution is wanted, it has no places."""
        values, errors = np.empty((2, places, components))
        return cls(values, errors, Estimate(*np.empty((2, places * latent, components))))

    def put(self, rows: slice, part: "Drawn") -> None:
        self.values[rows], self.errors[rows] = part.values, part.errors
        if len(self.latent.mean):
            self.latent.mean[rows], self.latent.variance[rows] = part.latent


class PluginFit(NamedTuple):
    """A model plugin, fitted to what the trend leaves."""

    method: Method
    model: Model
    #: Its field, trend included.
    at_targets: Array
    extremes: Extremes | None


@dataclass(frozen=True)
class Drawing:
    surface: Surface
    bounds: Bounds
    #: At the targets.
    trend: Trend
    extremes: Extremes | None
    plugin: PluginFit | None

    @classmethod
    def of(
        cls,
        surface: Surface,
        bounds: Bounds,
        method: Method | None,
        trend: Trend,
    ) -> Self:
        plugin = None
        if method is not None:
            model = _fit(method, surface, surface.moment.used)
            rows = np.flatnonzero(surface.moment.verdicts.extreme)
            there = _at_stations(method, model, surface, rows) + surface.trend.mean[rows]
            field = method.predict(model, trend.places) + trend.take(slice(None)).mean
            plugin = PluginFit(method, model, field, surface.extremes(there))
        return cls(surface, bounds, trend, surface.extremes(), plugin)

    @property
    def layout(self) -> Layout:
        return self.surface.roster.layout

    @property
    def components(self) -> int:
        return len(self.surface.fields)

    def at(self, tile: Tile, rows: slice, components: list[Estimate]) -> Drawn:
        """At these rows of the targets, where the surface's fields have these estimates."""
        surface, smooth = self.surface, self.surface.joined(components, self.trend.take(rows))
        stencil = tile.stencil
        own = self.extremes.added_to(smooth, stencil) if self.extremes else smooth
        if self.plugin is None:
            return self._finished(surface.with_sites(own, tile), None, stencil)
        theirs = smooth._replace(mean=self.plugin.at_targets[rows])
        if self.plugin.extremes:
            theirs = self.plugin.extremes.added_to(theirs, stencil)
        if surface.kind.traces:
            own, theirs = surface.with_sites(own, tile), surface.with_sites(theirs, tile)
        return self._finished(theirs, own, stencil)

    def _finished(
        self,
        estimate: Estimate,
        best: Estimate | None,
        stencil: Stencil | None,
    ) -> Drawn:
        """`best` is the surface's estimate, if this one is a plugin's."""
        scale = self.surface.scale
        values, variances = scale.moments(estimate)
        if best is not None:
            variances = variances + (values - scale.moments(best).mean) ** 2
            estimate = Estimate(estimate.mean, estimate.variance + (estimate.mean - best.mean) ** 2)
        values = self.surface.capped(values, estimate)
        if stencil is not None:
            values, variances = self.surface.with_showers(Estimate(values, variances), stencil)
        values = scale.faded(values).clip(*self.bounds)
        return Drawn(values, np.sqrt(variances), estimate)

    def residuals(self) -> Checks:
        """Each report, in their own order, minus the surface's estimate from the other stations."""
        surface = self.surface
        found = self._compared(np.arange(self.layout.size), surface.leave_one_out, None, None)
        made = surface.roster.rising(np.isfinite(surface.moment.reports[:, 0]))
        return Checks(*(surface.roster.rising(part)[made] for part in found))

    def checks(self, targets: Array, times: int, step: int) -> Checks:
        """`targets` are some of them, in the network's frame."""
        surface = self.surface
        reported = (surface.moment.verdicts.chances > 0) & (surface.moment.shares == 1)
        held = hold_out(self.layout, reported, targets, times, step)
        stencil = PointStencil(self.layout, self.layout.places[held.rows], held.radii)
        own = surface.held_out(stencil, surface.unseen.take(held.rows))
        if self.plugin is None:
            return self._compared(held.rows, own, None, stencil)
        theirs, (method, fitted, *_) = np.full(own.mean.shape, np.nan), self.plugin
        for checks, remaining in folds(self.layout, held, times):
            if (remaining := remaining & surface.moment.verdicts.fitted).any():
                model = _fit(method, surface, remaining, fitted)
                theirs[checks] = _at_stations(method, model, surface, held.rows[checks])
        return self._compared(
            held.rows, own._replace(mean=theirs + surface.unseen.mean[held.rows]), own, stencil
        )

    def _compared(
        self, rows: Indices, estimate: Estimate, best: Estimate | None, stencil: Stencil | None
    ) -> Checks:
        values, errors, _ = self._finished(estimate, best, stencil)
        return Checks(
            self.surface.scale.backward(self.surface.moment.reports[rows]) - values, errors
        )


def _fit(method: Method, surface: Surface, rows: np.ndarray, like: Model | None = None) -> Model:
    """An upper limit is given as the value that the surface expects there."""
    values, field = surface.moment.values - surface.trend.mean, surface.fields[0]
    censored = np.flatnonzero(np.isfinite(surface.levelled.limits))
    expected = field.readings.level + field.readings.scale * field.support[censored, -1]
    values[censored, 0] = np.minimum(values[censored, 0], expected)
    return method.fit(surface.roster.places.take(np.flatnonzero(rows)), values[rows], like)


def _at_stations(method: Method, model: Model, surface: Surface, rows: Indices) -> Array:
    return method.predict(model, surface.roster.places.take(rows))
