"""`rbf-lsq` on a map: one kernel is checked against a field that varies from place to place."""

from functools import cached_property
from typing import Any, Self, cast

import numpy as np

import nnkit
from nnkit.contracts.validation import as_finite
from nnkit.numerics.field import MAP_DIMS, Guide, GuideSamples
from nnkit.numerics.lsq import CorrelatedGuide, KernelSettings, RadialKernel
from nnkit.numerics.multilevel import (
    UNRESOLVED,
    GaussianLevel,
    GaussianSum,
    NodeSet,
    bent,
    bent_slopes,
    interpolate,
    limits_around,
    stack,
)
from nnkit.numerics.spatial import NeighborIndex, Sites, axis_scales, rescaled, spatial_order
from nnkit.numerics.statistics import column_ends
from nnkit.numerics.types import Array
from nnkit_plugins.models._guided import GuidedModel
from nnkit_plugins.models._lsq_network import LsqNetwork

#: The most mean squared distance from the field, in its variances; and the most for a network
#: whose leave-one-out variance is under this share of the field's, as on smooth, exact data.
STRAY, STRAY_IF_BETTER, BETTER = 0.15, 2.0, 0.5
FEW = 200  # samples: on so few, the field has little more authority than the kernel
PROBES = 500
MOST_SAMPLES = 20_000  # that a network of few centres keeps for its errors
TOLERANCE, OVERLAP, MOST_SWEEPS = 1e-7, 0.9, 1000
NOT_OF_THE_KERNEL = {"scaling", "map_axes", "random_state"}


class GuidedLsq(GuidedModel, LsqNetwork):
    """It takes its errors from the field, and follows the field where one kernel cannot."""

    # Annotations would make these parameters.
    samples_ = cast("dict[str, Any] | None", None)
    #: For each output, to what accuracy the units follow the field; None if they share a kernel.
    tolerance_ = cast("Array | None", None)
    #: What units that follow the field are bent to stay within.
    limits_ = cast("Array | None", None)
    #: How rows at one point differ, which a field that sees only their mean may miss.
    _repeat_std = cast("Array | float", 0.0)

    def refit(self, y: Any) -> Self:
        if self.tolerance_ is None:
            super().refit(y)
        else:
            self._replace_values(as_finite(y, "y"))
        self._keep_samples()
        if self.tolerance_ is not None:
            self._follow_guide()
        return self

    def _check_against_field(self) -> None:
        self._keep_samples()
        if self.samples_ is not None and self._is_free and self._strays():
            self._follow_guide()

    @property
    def _is_free(self) -> bool:
        return self.changed_params().keys() <= NOT_OF_THE_KERNEL

    def _keep_samples(self) -> None:
        """Except in a table, or where the parameters state the whole covariance."""
        stated = self._width_rule is None and self.smoothing != "auto" and not self.retune
        if self.classifies or self.n_features_in_ > MAP_DIMS or (stated and self._whitener is None):
            return
        (points, values, weights), labels = self._training[:2]
        samples = GuideSamples.of(Sites(points, values, weights, labels))
        if not self._is_free:
            samples = samples.take(slice(None, None, len(points) // (MOST_SAMPLES + 1) + 1))
        self.samples_ = samples._asdict()
        if (scatter := self._training[0].scatter) is not None:
            self._repeat_std = np.sqrt(scatter.squares.sum(axis=0) / weights.sum())
        for cache in "_guide", "_field_scales":
            vars(self).pop(cache, None)

    def _strays(self) -> bool:
        """Whether it is far from the field, at the samples or between, in one output."""
        samples, rng = self._observations(), np.random.default_rng(0)
        points, output = samples.points, int(np.argmax(np.ptp(samples.values, axis=0) > 0))
        first = samples._replace(values=samples.values[:, [output]])
        if not (guide := self._guide if self.n_outputs_ == 1 else Guide(first)).fields:
            return False
        between = rng.uniform(points.min(axis=0), points.max(axis=0), (PROBES, points.shape[1]))
        low, high, room = limits_around(*column_ends(first.values))
        values = self._predict(between * self._field_scales)[:, output]
        swings = ((values < low - room) | (values > high + room)).any()
        if swings and guide.exact[0] and self._misfit(output) > UNRESOLVED**2 * first.values.var():
            return True  # only a kernel that has resolved exact values may go so far beyond them
        # At a sample, the two may differ by as much as either takes for noise.
        distance = max(
            guide.straying(probes, self._predict(probes * self._field_scales)[:, output], noise)
            for probes, noise in [
                (between, 0),
                (rng.choice(points, PROBES), self.noise_std_[output] ** 2),
            ]
        ) / (1 + FEW / len(points))
        if not STRAY < distance <= STRAY_IF_BETTER:
            return distance > STRAY
        return not self._misfit(output) < BETTER * np.mean(
            (guide.leave_one_out.mean - guide.observations.values) ** 2
        )

    def _misfit(self, output: int) -> float:
        """The mean squared leave-one-out error; with few centres, the noise is near it."""
        if self.penalties_ is None:
            return float(self.noise_std_[output] ** 2)
        return float(np.mean(LsqNetwork._left_out(self)[0][:, output] ** 2))

    def _follow_guide(self) -> None:
        """Interpolate the field with Gaussian units on levels, whose widths suit each place."""
        points, values = self._guide.nodes()
        metric = np.diag(1 / self._field_scales)
        settings = KernelSettings(RadialKernel("gaussian"), metric, self.smoothing_)
        self._adopt(settings, self._training[0].points)
        points = self._stretched(points * self._field_scales)
        rows, level = spatial_order(points), values.mean(axis=0)
        tolerance = TOLERANCE * np.ptp(values, axis=0) + 1e-15 * np.abs(level) + 1e-300
        nodes, targets = NodeSet(points[rows]), values[rows] - level
        units = stack(interpolate(nodes, targets, tolerance, None, OVERLAP, MOST_SWEEPS).levels)
        self.centers_ = units.centers @ np.linalg.inv(self.stretch_) + self.origin_
        self.widths_, self.weights_, self.trend_ = units.widths, units.weights, level[None]
        self.tolerance_, self.penalties_, self._whitener = tolerance, None, None
        self.noise_std_ = self._guide.noise_std
        self.limits_ = limits_around(*column_ends(self._observations().values))
        for cache in "_design", "_coefficients", "_kriging", "_levels", "_left_out_cache":
            vars(self).pop(cache, None)

    @cached_property
    def _guide(self) -> CorrelatedGuide:
        return CorrelatedGuide(self._observations())

    @cached_property
    def _levels(self) -> GaussianSum:
        if self.tolerance_ is None or np.shape(self.tolerance_) != (self.n_outputs_,):
            raise nnkit.InputError("the tolerance does not match the outputs")
        if self.limits_ is not None and np.shape(self.limits_) != (3, self.n_outputs_):
            raise nnkit.InputError("the limits do not match the outputs")
        units = GaussianLevel(self._stretched(self.centers_), self.widths_, self.weights_)
        return GaussianSum.to_tolerance(units, self.tolerance_)

    @cached_property
    def _field_scales(self) -> Array:
        samples = super()._observations()
        return axis_scales(samples.points, samples.values, self.scaling)

    def _observations(self) -> GuideSamples:
        samples = super()._observations()
        return samples._replace(points=self._field_inputs(samples.points))

    def _field_inputs(self, X: Array) -> Array:
        return rescaled(X, self._field_scales)

    def _surface(self, Z: Array) -> Array:
        if self.tolerance_ is None:
            return super()._surface(Z)
        return bent(self._levels(Z) + self.trend_, self.limits_)

    def _slopes(self, Z: Array) -> Array:
        if self.tolerance_ is None:
            return super()._slopes(Z)
        slopes = self._levels.gradient(Z)
        if self.limits_ is None:
            return slopes
        return bent_slopes(slopes, self._levels(Z) + self.trend_, self.limits_)

    def _predict_std(self, X: Array) -> tuple[Array, Array]:
        if self.samples_ is None:
            return LsqNetwork._predict_std(self, X)
        values, std = super()._predict_std(X)
        return values, np.maximum(std, self._repeat_std)

    def _error_correlations(self, X: Array) -> Array:
        if self.samples_ is None:
            return LsqNetwork._error_correlations(self, X)
        return self._guide.correlations(self._field_inputs(X))

    def _error_draws(self, X: Array, count: int, seed: int) -> Array:
        if self.samples_ is None:
            return LsqNetwork._error_draws(self, X, count, seed)
        return super()._error_draws(X, count, seed)

    def _left_out(self) -> tuple[Array, Array]:
        if self.tolerance_ is None:
            return super()._left_out()
        samples, sites, Y, _ = self._training
        cells, (mean, variance) = self._guide.observations.points, self._guide.leave_one_out
        own = NeighborIndex(cells).query(self._field_inputs(samples.points), 1)[1][:, 0]
        shifts = mean - self._predict(cells * self._field_scales)
        return Y - (self._predict(samples.points) + shifts[own])[sites], np.sqrt(variance[own])[
            sites
        ]
