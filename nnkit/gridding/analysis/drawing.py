"""From one time's surface to values in the reports' own units, with or without a model plugin.

A plugin replaces the surface's mean. Its squared error is then the surface's variance plus the
square of their difference, which holds for any model, in gaps as at the stations.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nnkit.contracts.model import Model
from nnkit.gridding.analysis.checks import Checks, folds, hold_out
from nnkit.gridding.analysis.method import Method
from nnkit.gridding.analysis.surface import Surface
from nnkit.gridding.kinds import Bounds
from nnkit.gridding.space import Places
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.field.layout import Layout
from nnkit.numerics.field.stencil import Stencil
from nnkit.numerics.types import Array, Indices


class Drawn(NamedTuple):
    """As in `Analysis`."""

    values: Array
    errors: Array
    quantiles: Array

    @classmethod
    def empty(cls, places: int, components: int, levels: int) -> Self:
        values, errors = np.full((2, places, components), np.nan)
        return cls(values, errors, np.full((places, components, levels), np.nan))


class PluginFit(NamedTuple):
    """A model plugin, fitted to what the height profile leaves."""

    method: Method
    model: Model
    #: Its field at the targets and at the stations with extreme reports, profile included.
    at_targets: Array
    at_extremes: Array


@dataclass(frozen=True)
class Drawing:
    surface: Surface
    bounds: Bounds
    plugin: PluginFit | None

    @classmethod
    def of(
        cls,
        surface: Surface,
        bounds: Bounds,
        method: Method | None,
        targets: Places,
    ) -> Self:
        if method is None:
            return cls(surface, bounds, None)
        model = _fit(method, surface, surface.moment.used)
        extremes = surface.roster.places.take(np.flatnonzero(surface.moment.verdicts.extreme))
        fields = (_predict(method, model, surface, places) for places in (targets, extremes))
        return cls(surface, bounds, PluginFit(method, model, *fields))

    @property
    def layout(self) -> Layout:
        return self.surface.roster.layout

    @property
    def components(self) -> int:
        return len(self.surface.fields)

    def at(
        self, stencil: Stencil, heights: Array | None, rows: slice, levels: tuple[float, ...]
    ) -> Drawn:
        """At these rows of the targets."""
        surface, smooth = self.surface, self.surface.smooth(stencil, heights)
        own = smooth
        if self._extreme:
            own = surface.with_extremes(smooth, stencil, surface.at_extremes)
        if self.plugin is None:
            return self._finished(surface.with_sites(own, stencil), None, stencil, levels)
        theirs = smooth._replace(mean=self.plugin.at_targets[rows])
        if self._extreme:
            theirs = surface.with_extremes(theirs, stencil, self.plugin.at_extremes)
        if surface.kind.traces:
            own, theirs = surface.with_sites(own, stencil), surface.with_sites(theirs, stencil)
        return self._finished(theirs, own, stencil, levels)

    @cached_property
    def _extreme(self) -> bool:
        verdicts = self.surface.moment.verdicts
        return bool(verdicts.chances[verdicts.extreme].any())

    def _finished(
        self,
        estimate: Estimate,
        best: Estimate | None,
        stencil: Stencil | None,
        levels: tuple[float, ...] = (),
    ) -> Drawn:
        """`best` is the surface's estimate, if this one is a plugin's."""
        scale = self.surface.scale
        values, variances = scale.moments(estimate)
        if best is not None:
            variances = variances + (values - scale.moments(best).mean) ** 2
            estimate = Estimate(estimate.mean, estimate.variance + (estimate.mean - best.mean) ** 2)
        if scale.rooted:  # doubt alone does not lift an estimate above every report
            largest = np.nanmax(self.surface.moment.values[self.surface.moment.used])
            values = np.minimum(values, np.maximum(estimate.mean, largest) ** 2)
        if stencil is not None:
            values, variances = self.surface.with_showers(Estimate(values, variances), stencil)
        values = scale.faded(values).clip(*self.bounds)
        return Drawn(
            values, np.sqrt(variances), scale.quantiles(estimate, levels).clip(*self.bounds)
        )

    def residuals(self) -> Checks:
        """Each report, in their own order, minus the surface's estimate from the other stations."""
        surface = self.surface
        found = self._compared(np.arange(self.layout.size), surface.leave_one_out, None, None)
        made = surface.roster.rising(np.isfinite(surface.moment.reports[:, 0]))
        return Checks(*(surface.roster.rising(part)[made] for part in found))

    def checks(self, targets: Array, times: int, step: int) -> Checks:
        """`targets` are some of them, in the network's frame."""
        surface, places = self.surface, self.surface.roster.places
        held = hold_out(self.layout, surface.moment.verdicts.chances > 0, targets, times, step)
        stencil = Stencil(self.layout, self.layout.places[held.rows], held.radii)
        own = surface.held_out(stencil, places.take(held.rows).elevation)
        if self.plugin is None:
            return self._compared(held.rows, own, None, stencil)
        theirs, (method, fitted, *_) = np.full(own.mean.shape, np.nan), self.plugin
        for checks, remaining in folds(self.layout, held, times):
            if (remaining := remaining & surface.moment.verdicts.fitted).any():
                model = _fit(method, surface, remaining, fitted)
                theirs[checks] = _predict(method, model, surface, places.take(held.rows[checks]))
        return self._compared(held.rows, own._replace(mean=theirs), own, stencil)

    def _compared(
        self, rows: Indices, estimate: Estimate, best: Estimate | None, stencil: Stencil | None
    ) -> Checks:
        values, errors, _ = self._finished(estimate, best, stencil)
        return Checks(
            self.surface.scale.backward(self.surface.moment.reports[rows]) - values, errors
        )


def _fit(method: Method, surface: Surface, rows: np.ndarray, like: Model | None = None) -> Model:
    """An upper limit is given as the value that the surface expects there."""
    places = surface.roster.places.take(np.flatnonzero(rows))
    values = surface.moment.values[rows] - surface.levelled.profile(places.elevation)
    field, censored = surface.fields[0], np.isfinite(surface.levelled.limits)
    expected = (
        field.readings.level
        + field.readings.scale * field.support[np.flatnonzero(rows & censored), -1]
    )
    values[censored[rows], 0] = np.minimum(values[censored[rows], 0], expected)
    return method.fit(places, values, like)


def _predict(method: Method, model: Model, surface: Surface, places: Places) -> Array:
    return method.predict(model, places) + surface.levelled.profile(places.elevation)
