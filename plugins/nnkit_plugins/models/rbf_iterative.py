"""The iteratively trained Gaussian RBF network."""

import warnings
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, cast

import numpy as np

import nnkit
from nnkit.contracts.validation import require_resolvable
from nnkit.numerics.field import MAP_DIMS, Guide, GuideSamples
from nnkit.numerics.multilevel import (
    BoundedTrend,
    GaussianLevel,
    GaussianSum,
    MultilevelFit,
    NodeSet,
    OutputSpan,
    bent,
    bent_slopes,
    equivalent_penalty,
    fit_trend,
    interpolate,
    is_noise_free,
    is_smooth_across_gaps,
    krige_together,
    limits_around,
    plainly_exact,
    pooled_about_draft,
    smooth,
    stack,
    unresolved,
)
from nnkit.numerics.spatial import (
    distance_scales,
    merged_rows,
    rescaled,
    resolved_sites,
    spatial_order,
)
from nnkit.numerics.statistics import column_ends
from nnkit.numerics.types import Array, InputScaling
from nnkit_plugins.models._guided import GuidedModel
from nnkit_plugins.models._scaling import SCALING_DOC

MAX_PAIRS = 2e10
TRIAL_FROM = 200  # nodes: on fewer, a trial on held-out ones tells less than the field does
SHARED_FROM, SHARED_ON = 64, range(8, 1201)  # outputs and nodes, for kriging them together

OutputFits = list[tuple[list[int], MultilevelFit]]


class _IterativeSurface(NamedTuple):
    """What predictions need, made from the fitted attributes."""

    network: GaussianSum
    trend: BoundedTrend
    #: Bounds on queries. An input that never varied is held at its value.
    low: Array
    high: Array


class RBFIterative(GuidedModel):
    """Gaussian units on levels from coarse to fine, trained by sweeps in O(N log N) time.

    By default it finds the noise level itself. With smoothing=0 it interpolates, and with
    levels=1 as well it is the two-phase algorithm of Huan, Hien and Huynh (2007).

    Examples
    --------
    >>> import nnkit
    >>> X = [[step / 10] for step in range(11)]
    >>> model = nnkit.create("rbf-iterative", smoothing=0).fit(X, [x**2 for (x,) in X])
    >>> model.predict([[0.45], [1.0]]).round(2)
    array([0.2, 1. ])
    """

    smoothing: float | Literal["auto"] = nnkit.param(
        "auto",
        "The penalty on the finest units' weights: 0 interpolates, and 'auto' finds the noise.",
        ge=0,
    )
    hurst: float | None = nnkit.param(
        None,
        "How much cheaper wide units are: the penalty goes as width^(-2 hurst). Unset, it is "
        "chosen with smoothing='auto', and 0.75 otherwise.",
        ge=0,
        le=3,
    )
    levels: int | None = nnkit.param(None, "The most levels to use, counted from the finest.", ge=1)
    q: float = nnkit.param(
        0.9,
        "When interpolating, the most that a last-level unit sums to over the other nodes.",
        ge=1e-6,
        le=0.999,
    )
    tol: float = nnkit.param(
        1e-7,
        "The largest error at a node when interpolating; relative to the values' standard "
        "deviation where that is below 1.",
        gt=0,
    )
    max_iter: int = nnkit.param(
        1000, "The most sweeps of the last level, or iterations of a ridge fit.", ge=1
    )
    scaling: InputScaling = nnkit.param("auto", SCALING_DOC)

    state_shapes: ClassVar = {
        "centers_": "units features",
        "widths_": "units",
        "weights_": "units outputs",
        "scales_": "features",
        "tolerance_": "outputs",
        "trend_origin_": "features",
        "trend_offset_": "outputs",
        "trend_slopes_": "features outputs",
        "trend_limit_": "outputs",
    }

    state_version: ClassVar = 2
    #: What rough outputs are bent to stay within. An annotation would make it a parameter.
    limits_ = cast("Array | None", None)

    @classmethod
    def _migrate(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        """Version 1 kept no samples."""
        return state | {"samples_": None}

    def memory_needed(self, samples: int, features: int) -> int:
        return samples * (600 if self.smoothing == 0 else 2000) * min(features, 3) // 2

    def _map_params(self, axes: int) -> dict[str, Any]:
        return {"scaling": "none"}

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        nodes, samples = self._prepare(X, Y, weights)
        Y = observed = samples.values
        weights = np.ones(len(Y)) if samples.weights is None else samples.weights
        weights = weights / weights.mean()
        trend = fit_trend(nodes.points, Y, weights, linear=self.levels != 1)
        self.trend_origin_, self.trend_offset_, self.trend_slopes_, self.trend_limit_ = trend
        self.tolerance_ = self._tolerance(Y)
        self.smoothing_, self.hurst_ = np.zeros((2, self.n_outputs_))
        self.error_bound_: float | None = None
        Y = Y - trend(nodes.points)
        span = OutputSpan.of(samples.values) if self._follows_field else None
        fits = self._krige_together(nodes, Y, weights, span)
        outputs = sorted(set(range(self.n_outputs_)).difference(*(done for done, _ in fits)))
        span = None if fits else span
        judged = span.basis if span else outputs
        exact = self._interpolated(nodes, Y, weights, judged)
        if span:
            exact = list(outputs) if exact == judged else []
        noisy = [o for o in outputs if o not in exact]
        if noisy and self._follows_field:
            samples = pooled_about_draft(samples, nodes)
            fits.append((noisy, self._follow_guide(nodes, samples, trend, noisy, span)))
        else:
            fits += [([o], self._smooth(nodes, Y[:, o], weights, o)) for o in noisy]
        if exact:
            fits.append(
                (exact, self._interpolate(nodes, Y.take(exact, axis=1), self.tolerance_[exact]))
            )
        self.samples_ = samples._asdict()
        if samples.points is nodes.points and exact:  # the last level's centres hold them
            del self.samples_["points"]
        self._keep(fits)
        self.limits_ = self._limits(nodes, observed, fits, exact)
        self._surface = self._new_surface()  # now, so that predicting changes nothing
        if not self.converged_:
            message = f"{self.max_iter} iterations were too few: raise max_iter, or tol"
            warnings.warn(message, nnkit.FitWarning, stacklevel=4)

    def _prepare(self, X: Array, Y: Array, weights: Array | None) -> tuple[NodeSet, GuideSamples]:
        """Scaled, distinct nodes in an order of their own, with their values and weights."""
        require_resolvable(X, Y)
        self.scales_ = distance_scales(X, Y, self.scaling)
        self.scales_ *= max(np.ptp(X) / 1e100 / self.scales_.max(), 1)
        sites = resolved_sites(X / self.scales_, Y, weights)
        self.merged_ = merged_rows(sites.labels)
        rows = spatial_order(sites.points)
        samples = GuideSamples.of(sites).take(rows)
        nodes = NodeSet(samples.points)
        # Neighbourhoods reach the edges, so five dimensions measure about 4.1, and eight 6.1.
        filled = min(round(1.4 * nodes.dimension - 0.6), nodes.dims)
        if nodes.size * min(nodes.size, 100 * 2.5 ** min(filled, 30)) > MAX_PAIRS:
            raise nnkit.InputError(
                f"{nodes.size:,} samples that fill about {filled} dimensions overlap "
                f"in more than {MAX_PAIRS:.0e} pairs: use fewer, or the model rbf-lsq or mlp"
            )
        return nodes, samples

    def _tolerance(self, Y: Array) -> Array:
        """`tol` for each output, but no less than rounding allows."""
        size = np.abs(Y).max(axis=0) + 1e-290
        spread = (Y / size).std(axis=0) * size
        return np.maximum(self.tol * np.minimum(spread, 1), 1e-12 * spread + 1e-15 * size)

    @property
    def _follows_field(self) -> bool:
        free = self.smoothing == "auto" and self.hurst is None and self.levels is None
        return free and self.n_features_in_ <= MAP_DIMS

    def _krige_together(
        self, nodes: NodeSet, Y: Array, weights: Array, span: OutputSpan | None
    ) -> OutputFits:
        """A fit to those of many outputs that need no field of their own, where that is quicker."""
        many = self._follows_field and self.n_outputs_ >= SHARED_FROM and nodes.size in SHARED_ON
        if not many or (span and nodes.size >= TRIAL_FROM):
            return []
        if not (
            shared := krige_together(nodes, Y, weights, self.tolerance_, self.q, self.max_iter)
        ):
            return []
        self.smoothing_[shared.outputs], self.hurst_[shared.outputs] = shared.penalties
        return [(shared.outputs, shared.fit)]

    def _interpolated(
        self, nodes: NodeSet, Y: Array, weights: Array, outputs: list[int]
    ) -> list[int]:
        """Those of these outputs that are to be taken as exact."""
        if self.smoothing != "auto" or self.levels == 1:
            return outputs if self.smoothing == 0 else []
        trial = nodes.size >= TRIAL_FROM or not self._follows_field
        tolerance, plain = self.tolerance_, np.zeros(self.n_outputs_, bool)
        if (hasty := self.n_outputs_ >= SHARED_FROM) and outputs:
            plain[outputs] = plainly_exact(nodes, Y.take(outputs, axis=1), tolerance[outputs])
        return [
            o
            for o in outputs
            if plain[o] or is_noise_free(nodes, Y[:, o], weights, tolerance[o], trial, hasty)
            if not self._follows_field or is_smooth_across_gaps(nodes, Y[:, o], tolerance[o])
        ]

    def _interpolate(self, nodes: NodeSet, Y: Array, tolerance: Array) -> MultilevelFit:
        fit = interpolate(nodes, Y, tolerance, self.levels, self.q, self.max_iter)
        self.error_bound_ = float(np.abs(fit.residual).sum(axis=0).max() / (1 - self.q))
        return fit

    def _follow_guide(
        self,
        nodes: NodeSet,
        samples: GuideSamples,
        trend: BoundedTrend,
        outputs: list[int],
        span: OutputSpan | None,
    ) -> MultilevelFit:
        """Interpolate the field, at the samples and at anchors in the gaps between them.

        With a `span`, only the outputs of its basis need fields; among many, only `outputs`.
        """
        observed, steps = samples.values, samples.steps
        every = list(range(self.n_outputs_))
        fitted = span.basis if span else every if len(every) < SHARED_FROM else outputs
        assert steps is not None
        guide = Guide(samples._replace(values=observed[:, fitted], steps=steps[fitted]))
        for number, output in enumerate(fitted):
            if output in outputs and not guide.exact[number]:
                penalty = equivalent_penalty(nodes, *guide.bands(number))
                self.smoothing_[output], self.hurst_[output] = penalty
        points, values = guide.nodes()
        if span:
            values = span(values)
            values[: len(observed)] += observed - span(observed[:, fitted])
            chief = np.abs(span.mixing.T * np.ptp(observed[:, fitted], axis=0)).argmax(axis=1)
            self.smoothing_, self.hurst_ = (
                self.smoothing_[fitted][chief],
                self.hurst_[fitted][chief],
            )
        elif fitted == every:
            self._guide = guide
        else:
            values = values @ np.eye(len(every))[fitted]
        count = len(guide.observations.points)
        trend = trend.borne_out(points[:count], values[:count], outputs)
        self.trend_slopes_, self.trend_limit_ = trend.slopes, trend.limit
        rows = spatial_order(points)
        noise = (observed - values[: len(observed)])[:, outputs]
        targets = (values - trend(points))[rows][:, outputs]
        fit = self._interpolate(NodeSet(points[rows]), targets, self.tolerance_[outputs])
        return fit._replace(residual=np.vstack([fit.residual, noise]))

    def _smooth(self, nodes: NodeSet, y: Array, weights: Array, output: int) -> MultilevelFit:
        smoothing = None if self.smoothing == "auto" else self.smoothing
        fit, self.smoothing_[output], self.hurst_[output] = smooth(
            nodes, y, weights, smoothing, self.hurst, self.levels, self.max_iter
        )
        return fit

    def _limits(self, nodes: NodeSet, Y: Array, fits: OutputFits, exact: list[int]) -> Array | None:
        """By default, outputs keep near the range of their values and of any plane that they bear
        out. Those that are smooth between the nodes are free.
        """
        if not self._follows_field:
            return None
        low, high = column_ends(Y)
        rough = np.ones(self.n_outputs_, bool)
        for outputs, fit in fits:
            rough[outputs] = unresolved(fit, (high - low)[outputs])
        if not rough.any():
            return None
        _, offset, _, reach = self._trend().borne_out(nodes.points, Y, exact)
        limits = limits_around(np.minimum(low, offset - reach), np.maximum(high, offset + reach))
        limits[:2, ~rough] = [[-np.inf], [np.inf]]
        return limits

    def _trend(self) -> BoundedTrend:
        return BoundedTrend(
            self.trend_origin_, self.trend_offset_, self.trend_slopes_, self.trend_limit_
        )

    def _keep(self, fits: OutputFits) -> None:
        """Join the fits to separate outputs into one network."""
        levels = [
            level.spread_over(outputs, self.n_outputs_)
            for outputs, fit in fits
            for level in fit.levels
        ]
        self.level_sizes_ = [len(level.widths) for level in levels]
        self.centers_, self.widths_, self.weights_ = stack(levels)
        self.centers_ *= self.scales_
        self.converged_ = all(fit.converged for _, fit in fits)
        self.residual_ = max(float(np.abs(fit.residual).max()) for _, fit in fits)
        self.loss_curve_ = max((fit.history for _, fit in fits), key=len)
        self.n_iter_ = max(len(self.loss_curve_), 1)

    @cached_property
    def _surface(self) -> _IterativeSurface:
        return self._new_surface()

    def _new_surface(self) -> _IterativeSurface:
        units = GaussianLevel(self.centers_ / self.scales_, self.widths_, self.weights_)
        if self.limits_ is not None and np.shape(self.limits_) != (3, self.n_outputs_):
            raise nnkit.InputError("the limits do not match the outputs")
        first, limit = self.centers_[0], 1e150 * np.minimum(self.scales_, 1)
        fixed = np.array([column.min() == column.max() for column in self.centers_.T])
        return _IterativeSurface(
            GaussianSum.to_tolerance(units, self.tolerance_),
            self._trend(),
            np.where(fixed, first, -limit),
            np.where(fixed, first, limit),
        )

    def _predict(self, X: Array) -> Array:
        network, trend, low, high = self._surface
        X = _scaled(X, low, high, self.scales_)
        return bent(network.plus(trend.__call__, X), self.limits_)

    def _field_inputs(self, X: Array) -> Array:
        return rescaled(X, self.scales_)

    def _observations(self) -> GuideSamples:
        samples = self._saved_samples()
        samples.setdefault("points", self.centers_[-len(samples["values"]) :] / self.scales_)
        return GuideSamples.restored(samples)

    def _gradient(self, X: Array) -> Array:
        network, trend, low, high = self._surface
        X = _scaled(X, low, high, self.scales_)
        slopes = (network.gradient(X) + trend.gradient(X)) / self.scales_
        if self.limits_ is None:
            return slopes
        return bent_slopes(slopes, network(X) + trend(X), self.limits_)

    def _predict_grid(self, axes: list[Array]) -> Array:
        network, trend, low, high = self._surface
        axes = [_scaled(*each) for each in zip(axes, low, high, self.scales_, strict=True)]
        return bent(network.on_grid(axes, trend.on_grid), self.limits_)


def _scaled(X: Array, low: Array, high: Array, scales: Array) -> Array:
    return np.minimum(np.maximum(X, low[None]), high[None]) / scales[None]


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return RBFIterative
