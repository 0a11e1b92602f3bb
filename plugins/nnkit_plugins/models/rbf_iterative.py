"""The iteratively trained Gaussian RBF network."""

import math
import warnings
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

import nnkit
from nnkit import param
from nnkit.numerics.multilevel.interpolation import FLOOR, Cascade, last_level, within
from nnkit.numerics.multilevel.lattice import lattice_steps, lattice_width
from nnkit.numerics.multilevel.network import Level, Network, stack
from nnkit.numerics.multilevel.nodes import Nodes
from nnkit.numerics.multilevel.noise import is_noise_free
from nnkit.numerics.multilevel.ridge import ROUNDS, Penalty
from nnkit.numerics.multilevel.smoothing import finest_width, smooth
from nnkit.numerics.multilevel.trend import Trend, fit_trend
from nnkit.numerics.ordering import spatial_order
from nnkit.numerics.scaling import SCALING_DOC, Scaling, distance_scales
from nnkit.numerics.sites import distinct_sites, sharing
from nnkit.numerics.types import Array

DEFAULT_HURST = 0.75
RESOLUTION = 2.0**-40  # nodes closer than this share of the data's extent are one node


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
    max_iter: int = param(1000, "The most sweeps of the last level.", ge=1)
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

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        nodes, Y, weights = self._prepare(X, Y, weights)
        trend = fit_trend(nodes.points, Y, weights, linear=self.levels != 1)
        self.trend_origin_, self.trend_offset_, self.trend_slopes_, self.trend_limit_ = trend
        residual = Y - trend(nodes.points)
        spread = Y.std(axis=0)
        rounding = 1e-13 * spread + 4 * np.spacing(np.abs(Y).max(axis=0)) + 1e-300
        self.tolerance_ = np.maximum(self.tol * np.minimum(spread, 1), rounding)
        self.smoothing_, self.hurst_ = np.zeros((2, self.n_outputs_))
        self.loss_curve_: list[float] = []
        self.converged_, self.n_iter_, self.residual_, self.error_bound_ = True, 0, 0.0, 0.0

        exact = np.array(
            [
                self._interpolates(nodes, *each, weights)
                for each in zip(residual.T, self.tolerance_, strict=True)
            ]
        )
        levels = []
        for output in np.flatnonzero(~exact).tolist():
            levels += self._placed(
                self._smooth(nodes, residual[:, output], weights, output), [output]
            )
        if exact.any():
            levels += self._placed(
                self._interpolate(nodes, residual[:, exact], self.tolerance_[exact]), exact
            )
        self.level_sizes_ = [len(level.widths) for level in levels]
        self.centers_, self.widths_, self.weights_ = stack(levels)
        self.centers_ *= self.scales_

    def _prepare(self, X: Array, Y: Array, weights: Array | None) -> tuple[Nodes, Array, Array]:
        """Scaled, distinct nodes in an order of their own, with their values and weights."""
        self.scales_ = distance_scales(X, Y, self.scaling)
        sites = distinct_sites(X / self.scales_, Y, weights)
        self.merged_ = sharing(sites.labels)
        rows = spatial_order(sites.points)
        return (
            Nodes(sites.points[rows]),
            sites.values[rows],
            sites.weights[rows] / sites.weights.mean(),
        )

    def _interpolates(self, nodes: Nodes, y: Array, tolerance: float, weights: Array) -> bool:
        if self.smoothing == "auto":
            return self.levels != 1 and is_noise_free(nodes, y, weights, tolerance)
        return self.smoothing == 0

    def _interpolate(self, nodes: Nodes, residual: Array, tolerance: Array) -> list[Level]:
        single = self.levels == 1
        sizes = [] if single else nodes.level_sizes(self.levels and self.levels - 1)
        levels = Cascade(nodes, residual, tolerance, sizes).levels
        steps = lattice_steps(nodes.points) if single else None
        if steps is None:
            widths = nodes.widths(self.q, exact=True)
        else:
            widths = np.full(nodes.size, steps.min() * lattice_width(self.q, nodes.dims))
        last, self.loss_curve_ = last_level(
            nodes, widths, residual, tolerance, self.max_iter, jacobi=single
        )
        self.converged_, self.n_iter_ = within(residual, tolerance), len(self.loss_curve_)
        self.residual_ = max(self.residual_, float(np.abs(residual).max()))
        self.error_bound_ = float(np.abs(residual).sum(axis=0).max() / (1 - self.q))
        if not self.converged_:
            warnings.warn(
                f"after {self.n_iter_} sweeps a node is still off by {self.residual_:.3g}: "
                "raise max_iter or tol, or lower q",
                nnkit.FitWarning,
                stacklevel=5,
            )
        return [*levels, last]

    def _smooth(self, nodes: Nodes, y: Array, weights: Array, output: int) -> list[Level]:
        width, penalty = finest_width(nodes), None
        if self.smoothing != "auto":
            hurst = DEFAULT_HURST if self.hurst is None else self.hurst
            penalty = Penalty(math.log(self.smoothing) + 2 * hurst * math.log(width), hurst)
        fit = smooth(nodes, y, weights, nodes.level_sizes(self.levels), penalty, self.hurst)
        self.smoothing_[output], self.hurst_[output] = (
            np.exp(fit.penalty.log_at(width)),
            fit.penalty.hurst,
        )
        self.n_iter_ = 2 * ROUNDS
        return fit.levels

    def _placed(self, levels: list[Level], outputs: list[int] | np.ndarray) -> list[Level]:
        """Levels fitted to some outputs, with zero weights for the others."""
        columns = np.eye(self.n_outputs_)[outputs]
        return [
            level._replace(weights=np.einsum("ij,jk->ik", level.weights, columns))
            for level in levels
        ]

    @cached_property
    def _network(self) -> Network:
        return Network(
            Level(self.centers_ / self.scales_, self.widths_, self.weights_),
            FLOOR * self.tolerance_,
        )

    @cached_property
    def _trend(self) -> Trend:
        return Trend(self.trend_origin_, self.trend_offset_, self.trend_slopes_, self.trend_limit_)

    def _predict(self, X: Array) -> Array:
        X = X / self.scales_
        return self._network(X) + self._trend(X)

    def _gradient(self, X: Array) -> Array:
        X = X / self.scales_
        return (self._network.gradient(X) + self._trend.gradient(X)) / self.scales_

    def _predict_grid(self, axes: list[Array]) -> Array:
        axes = [axis / scale for axis, scale in zip(axes, self.scales_, strict=True)]
        values = self._trend.on_grid(axes)
        self._network.add_on_grid(axes, values)
        return values


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return RBFIterative
