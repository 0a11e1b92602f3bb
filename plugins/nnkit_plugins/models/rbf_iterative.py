"""The iteratively trained Gaussian RBF network."""

import math
import warnings
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

import nnkit
from nnkit import param
from nnkit.numerics.multilevel.cascade import Cascade
from nnkit.numerics.multilevel.interpolation import FLOOR, last_level
from nnkit.numerics.multilevel.lattice import lattice_steps, lattice_width
from nnkit.numerics.multilevel.network import Fit, Level, Network, stack
from nnkit.numerics.multilevel.nodes import Nodes
from nnkit.numerics.multilevel.noise import is_noise_free
from nnkit.numerics.multilevel.ridge import Penalty
from nnkit.numerics.multilevel.smoothing import Settings, finest_width, smooth
from nnkit.numerics.multilevel.trend import Trend, fit_trend
from nnkit.numerics.ordering import spatial_order
from nnkit.numerics.scaling import SCALING_DOC, Scaling, distance_scales
from nnkit.numerics.sites import resolved_sites, sharing
from nnkit.numerics.types import Array
from nnkit.validation import require_resolvable

DEFAULT_HURST = 0.75
MAX_PAIRS = 2e10


class RBFIterative(nnkit.Model):
    """Gaussian units on levels from coarse to fine, trained by sweeps in O(N log N) time.

    By default it finds the noise level itself. With smoothing=0 it interpolates, and with
    levels=1 as well it is the two-phase algorithm of Huan, Hien and Huynh (2007).
    """

    smoothing: float | Literal["auto"] = param(
        "auto",
        "The penalty on the finest units' weights: 0 interpolates, and 'auto' cross-validates.",
        ge=0,
    )
    hurst: float | None = param(
        None,
        "How much cheaper wide units are: the penalty goes as width^(-2 hurst). Unset, it is "
        "chosen with smoothing='auto', and 0.75 otherwise.",
        ge=0,
        le=3,
    )
    levels: int | None = param(None, "The most levels to use, counted from the finest.", ge=1)
    q: float = param(
        0.9,
        "When interpolating, the most that a last-level unit sums to over the other nodes.",
        ge=1e-6,
        le=0.999,
    )
    tol: float = param(
        1e-7,
        "The largest error at a node when interpolating; relative to the values' standard "
        "deviation where that is below 1.",
        gt=0,
    )
    max_iter: int = param(
        1000, "The most sweeps of the last level, or iterations of a ridge fit.", ge=1
    )
    scaling: Scaling = param("auto", SCALING_DOC)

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

    def memory_needed(self, samples: int, features: int) -> int:
        return samples * (600 if self.smoothing == 0 else 2000) * min(features, 3) // 2

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        nodes, Y, weights = self._prepare(X, Y, weights)
        trend = fit_trend(nodes.points, Y, weights, linear=self.levels != 1)
        self.trend_origin_, self.trend_offset_, self.trend_slopes_, self.trend_limit_ = trend
        self.tolerance_ = self._tolerance(Y)
        self.smoothing_, self.hurst_ = np.zeros((2, self.n_outputs_))
        self.error_bound_: float | None = None
        Y = Y - trend(nodes.points)
        outputs = range(self.n_outputs_)
        exact = [o for o in outputs if self._interpolates(nodes, Y[:, o], weights, o)]
        fits = [([o], self._smooth(nodes, Y[:, o], weights, o)) for o in outputs if o not in exact]
        if exact:
            fits.append((exact, self._interpolate(nodes, Y[:, exact], self.tolerance_[exact])))
        self._keep(fits)
        _ = self._network, self._trend, self._frame  # built now, so that predicting changes nothing
        if not self.converged_:
            message = f"{self.max_iter} iterations were too few: raise max_iter, or tol"
            warnings.warn(message, nnkit.FitWarning, stacklevel=4)

    def _prepare(self, X: Array, Y: Array, weights: Array | None) -> tuple[Nodes, Array, Array]:
        """Scaled, distinct nodes in an order of their own, with their values and weights."""
        require_resolvable(X, Y)
        self.scales_ = distance_scales(X, Y, self.scaling)
        self.scales_ *= max(np.ptp(X) / 1e100 / self.scales_.max(), 1)
        sites = resolved_sites(X / self.scales_, Y, weights)
        self.merged_ = sharing(sites.labels)
        rows = spatial_order(sites.points)
        nodes = Nodes(sites.points[rows])
        if nodes.size * min(nodes.size, 100 * 2.5 ** min(nodes.dimension, 30)) > MAX_PAIRS:
            raise nnkit.InputError(
                f"{nodes.size:,} samples that fill about {nodes.dimension:.0f} dimensions overlap "
                f"in more than {MAX_PAIRS:.0e} pairs: use fewer, or the model rbf-lsq or mlp"
            )
        return nodes, sites.values[rows], sites.weights[rows] / sites.weights.mean()

    def _tolerance(self, Y: Array) -> Array:
        """`tol` for each output, but no less than rounding allows."""
        size = np.abs(Y).max(axis=0) + 1e-290
        spread = (Y / size).std(axis=0) * size
        return np.maximum(self.tol * np.minimum(spread, 1), 1e-12 * spread + 1e-15 * size)

    def _interpolates(self, nodes: Nodes, y: Array, weights: Array, output: int) -> bool:
        if self.smoothing == "auto":
            return self.levels != 1 and is_noise_free(nodes, y, weights, self.tolerance_[output])
        return self.smoothing == 0

    def _interpolate(self, nodes: Nodes, residual: Array, tolerance: Array) -> Fit:
        single = self.levels == 1
        sizes = nodes.level_sizes(self.levels, 1 if nodes.dimension < 2.5 else 2, share=0.8)
        if len(sizes) == self.levels:  # no room for a second level on all the nodes
            sizes.pop()
        levels = Cascade(nodes, residual, tolerance, sizes).levels
        if single and (steps := lattice_steps(nodes.points)) is not None:
            widths = np.full(nodes.size, steps.min() * lattice_width(self.q, nodes.dims))
        else:
            widths = nodes.widths(self.q, exact=True)
        last = last_level(nodes, widths, residual, tolerance, self.max_iter, jacobi=single)
        self.error_bound_ = float(np.abs(residual).sum(axis=0).max() / (1 - self.q))
        return last._replace(levels=levels + last.levels)

    def _smooth(self, nodes: Nodes, y: Array, weights: Array, output: int) -> Fit:
        width, penalty = finest_width(nodes), None
        if self.smoothing != "auto":
            hurst = DEFAULT_HURST if self.hurst is None else self.hurst
            penalty = Penalty(math.log(self.smoothing) + 2 * hurst * math.log(width), hurst)
        settings = Settings(self.levels, penalty, self.hurst, self.max_iter)
        fit, blend = smooth(nodes, y, weights, settings)
        best = blend.penalties[0]
        self.smoothing_[output], self.hurst_[output] = np.exp(best.log_at(width)), best.hurst
        return fit

    def _keep(self, fits: list[tuple[list[int], Fit]]) -> None:
        """Join the fits to separate outputs into one network."""
        columns = np.eye(self.n_outputs_)
        levels = [
            level._replace(weights=np.einsum("ij,jk->ik", level.weights, columns[outputs]))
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
    def _network(self) -> Network:
        return Network(
            Level(self.centers_ / self.scales_, self.widths_, self.weights_),
            FLOOR * self.tolerance_,
        )

    @cached_property
    def _trend(self) -> Trend:
        return Trend(self.trend_origin_, self.trend_offset_, self.trend_slopes_, self.trend_limit_)

    @cached_property
    def _frame(self) -> tuple[Array, Array, Array]:
        """Bounds on queries, and the scales. An input that never varied is held at its value."""
        first, limit = self.centers_[0], 1e150 * np.minimum(self.scales_, 1)
        fixed = np.array([column.min() == column.max() for column in self.centers_.T])
        return np.where(fixed, first, -limit), np.where(fixed, first, limit), self.scales_

    def _predict(self, X: Array) -> Array:
        X = _scaled(X, *self._frame)
        return self._network(X) + self._trend(X)

    def _gradient(self, X: Array) -> Array:
        X = _scaled(X, *self._frame)
        return (self._network.gradient(X) + self._trend.gradient(X)) / self.scales_

    def _predict_grid(self, axes: list[Array]) -> Array:
        axes = [_scaled(*each) for each in zip(axes, *self._frame, strict=True)]
        return self._network.on_grid(axes, self._trend.on_grid)


def _scaled(X: Array, low: Array, high: Array, scales: Array) -> Array:
    return np.minimum(np.maximum(X, low[None]), high[None]) / scales[None]


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return RBFIterative
