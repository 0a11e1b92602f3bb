"""An RBF network whose weights come from regularised least squares."""

import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

import nnkit
from nnkit.numerics.lsq import centers as placing
from nnkit.numerics.lsq import descent
from nnkit.numerics.lsq.cholesky import threads_for
from nnkit.numerics.lsq.condensing import condensed
from nnkit.numerics.lsq.design import Design, Samples, scatter_about
from nnkit.numerics.lsq.kriging import Kriging
from nnkit.numerics.lsq.posterior import NOISE_FLOOR, Settings
from nnkit.numerics.lsq.ridge import Ridge, leverage
from nnkit.numerics.radial import Kernel, Units
from nnkit.numerics.sites import distinct_sites, pooled, sharing
from nnkit.numerics.types import Array, Indices
from nnkit.validation import as_numbers, require_resolvable
from nnkit_plugins.models._lsq_parameters import LsqParameters

MARGIN = 0.25  # the default surface levels off this share of the data's extent beyond it


class LsqNetwork(LsqParameters):
    """All outputs share its kernel, widths and smoothing."""

    state_shapes: ClassVar[dict[str, str]] = {
        "centers_": "units features",
        "widths_": "units",
        "weights_": "units outputs",
        "trend_": "terms outputs",
        "stretch_": "features features",
        "origin_": "features",
        "lowest_": "features",
        "highest_": "features",
        "noise_std_": "outputs",
    }

    def tuned_params(self) -> dict[str, Any]:
        self._check_fitted()
        if self.penalties_ is None:
            return {}
        return {
            "kernel": self.kernel_,
            "smoothness": self.smoothness_,
            "width": (self.widths_[0] * np.linalg.inv(self.stretch_)).tolist(),
            "smoothing": self.smoothing_,
        }

    def refit(self, y: Any) -> Self:
        self._check_fitted()
        samples, sites, Y, weights = self._training
        if self.classifies or self.penalties_ is None or np.size(y) != Y.size:
            raise nnkit.InputError("refit needs regression on all centres, and y shaped as before")
        Y = as_numbers(y, "y").reshape(Y.shape).copy()
        values = pooled(Y, weights, sites)[0]
        level = values.mean(axis=0) * (self._degree >= 0)
        coefficients, self._amplitude = self._kriging.solve(values - level)
        self._keep(coefficients, level)
        self._training = replace(samples, values=values), sites, Y, weights
        vars(self).pop("_leave_one_out", None)
        return self

    @property
    def loo_residuals_(self) -> Array:
        """Each sample minus its prediction from the other points, with the settings held."""
        return self._left_out()[0][:, 0 if self._flat else slice(None)]

    @property
    def loo_std_(self) -> Array:
        """The standard deviation that the model expects of `loo_residuals_`."""
        return self._left_out()[1][:, 0 if self._flat else slice(None)]

    def _left_out(self) -> tuple[Array, Array]:
        return self._leave_one_out

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        require_resolvable(X, Y)
        points, values, totals, sites = merged = distinct_sites(X, Y, weights)
        samples = Samples(points, values, totals, scatter_about(merged, Y, weights))
        self._typical_weight = float(totals.sum()) / len(X)
        self._training = samples, sites, Y.copy(), None if weights is None else weights.copy()
        self.merged_ = sharing(sites)
        count, rng = self._count(len(samples.points)), np.random.default_rng(self.random_state)
        self.origin_ = samples.points.mean(axis=0)
        level = samples.values.mean(axis=0) * (self._degree >= 0)
        centred = replace(samples, points=points - self.origin_, values=values - level)
        with threads_for(count):
            width = self._adopt(self._settings(centred, count, rng), samples.points)
            centred = centred.moved(centred.points @ self.stretch_)
            if self._kriges(len(samples.points)):
                self.centers_, self.widths_ = samples.points, np.full(count, width)
                coefficients = self._krige(centred)
            else:
                coefficients = self._regress(centred, count, width, rng)
        self._keep(coefficients, level)
        self.n_iter_ = len(getattr(self, "loss_curve_", [0]))
        if self.smoothing != "auto" and not self.retune:
            self._warn_of_overshoot(samples, rng)

    def _keep(self, coefficients: Array, level: Array) -> None:
        self.weights_, self.trend_ = np.split(coefficients, [len(self.centers_)])
        self.trend_[:1] += level
        self._coefficients, self.noise_std_ = coefficients, np.sqrt(self._amplitude * self._noise)

    def _adopt(self, settings: Settings, X: Array) -> float:
        """Keep the settings, with the transform as a width and a stretch that keeps volumes."""
        (self.kernel_, self.smoothness_), transform, self.smoothing_ = settings
        width = float(np.exp(-np.linalg.slogdet(transform)[1] / len(transform)))
        self.stretch_ = transform * width
        rates = np.linalg.norm(transform, axis=1)
        sides = np.ptp(X, axis=0)
        margin = MARGIN * (sides * rates).max() / rates * (sides > 0)
        margin[:] = margin if self.trend == "auto" else np.finfo(float).max
        self.lowest_, self.highest_ = X.min(axis=0) - margin, X.max(axis=0) + margin
        return width

    def _krige(self, samples: Samples) -> Array:
        """Solve, with more noise than was asked for only if the arithmetic needs it."""
        self._whitener: Array | None = None
        self._noise = self.smoothing_ / self._typical_weight
        for jitter in NOISE_FLOOR * 30.0 ** np.arange(-1, 12):
            self.penalties_: Array | None = self.smoothing_ / samples.weights + jitter
            with suppress(np.linalg.LinAlgError):
                coefficients, self._amplitude = self._kriging.solve(samples.values)
                return coefficients
        raise nnkit.FitError("the kernel matrix cannot be solved: use a larger width")

    def _regress(
        self, samples: Samples, count: int, width: float, rng: np.random.Generator
    ) -> Array:
        kernel, centers = Kernel(self.kernel_, self.smoothness_), self._place(samples, count)
        penalty = None if self.smoothing == "auto" else self.smoothing
        if self._rule == "auto":
            trial = samples.at_most(max(4 * count, 2000), rng)
            # Wide units overlap so much that LMS would crawl.
            trials = 1 if self.training == "lms" else len(placing.SPACINGS)
            width = placing.likeliest_width(kernel, centers, self._degree, trial, penalty, trials)
        widths = np.full(count, width)
        if self.training == "full":
            design = Design(Units(kernel, centers, width), self._degree, width)
            held = Ridge(design, samples).solve(penalty).penalty
            centers, widths, self.loss_curve_ = descent.train_fully(
                design, width, samples, held, self.max_iter
            )
        self.centers_ = centers @ np.linalg.inv(self.stretch_) + self.origin_
        self.widths_, self.penalties_ = widths, None
        ridge = Ridge(self._design, condensed(self._design, samples, rng))
        _, self.smoothing_, coefficients, noise, factors = ridge.solve(penalty)
        self._amplitude, self._noise = noise, 1 / self._typical_weight
        self._whitener = factors.into_whitener()
        if self.training == "lms":
            coefficients, self.loss_curve_ = descent.lms(
                self._design, samples, self.learning_rate, self.max_iter, rng
            )
            self._amplitude = np.maximum(noise, self.loss_curve_[-1] / self._noise / len(noise))
        return coefficients

    def _warn_of_overshoot(self, samples: Samples, rng: np.random.Generator) -> None:
        X, Y, _ = samples
        one, other = X[rng.integers(len(X), size=(2, 128))]
        probes = self._predict(np.where(rng.random(one.shape) < 0.5, one, other))
        middle = Y.mean(axis=0) * (self._degree >= 0)
        reach = np.abs(Y - middle).max(axis=0) + 1e-6 * np.abs(middle)
        if (np.abs(probes - middle) > 5 * reach).any():
            warnings.warn(
                f"between the samples the surface swings from {probes.min():.3g} to "
                f"{probes.max():.3g}: use smoothing='auto', more smoothing or a smaller width",
                nnkit.FitWarning,
                stacklevel=6,
            )

    def _predict(self, X: Array) -> Array:
        return self._design.predict(self._stretched(self._confined(X)), self._coefficients)

    def _predict_std(self, X: Array) -> tuple[Array, Array]:
        Z = self._stretched(X)
        with threads_for(len(self.centers_)):
            if self._whitener is None:
                variance = self._kriging.variance(Z)
            else:
                variance = leverage(self._design, self._whitener, Z)
        return self._predict(X), np.sqrt(np.outer(variance + self._noise, self._amplitude))

    def _gradient(self, X: Array) -> Array:
        inside = self._confined(X)
        slopes = self._design.gradient(self._stretched(inside), self._coefficients)
        return slopes @ self.stretch_.T * (inside == X)[:, None]

    def _confined(self, X: Array) -> Array:
        return np.minimum(np.maximum(X, self.lowest_), self.highest_)

    def _stretched(self, X: Array) -> Array:
        return (X - self.origin_) @ self.stretch_

    @cached_property
    def _design(self) -> Design:
        kernel = Kernel(self.kernel_, self.smoothness_)
        units = Units(kernel, self._stretched(self.centers_), self.widths_)
        return Design(units, self._degree, float(self.widths_.mean()))

    @cached_property
    def _coefficients(self) -> Array:
        return np.vstack([self.weights_, self.trend_])

    @cached_property
    def _kriging(self) -> Kriging:
        """Too large to save, and rebuilt if a loaded model is asked for standard errors."""
        assert self.penalties_ is not None
        return Kriging(self._design, self.penalties_)

    @cached_property
    def _training(self) -> tuple[Samples, Indices, Array, Array | None]:
        """The merged samples, the one that each row went into, and the rows' values and weights."""
        raise AttributeError("this needs the training samples, which are not saved: fit again")

    @cached_property
    def _leave_one_out(self) -> tuple[Array, Array]:
        if self.training != "quick":
            raise AttributeError(
                "leave-one-out residuals have a closed form only in quick training"
            )
        samples, sites, Y, weights = self._training
        with threads_for(len(self.centers_)):
            if self._whitener is None:
                variance = 1 / self._kriging.precisions()[:, None]
                residuals = self.weights_ * variance
            else:
                own = leverage(self._design, self._whitener, self._stretched(samples.points))
                kept = np.maximum(1 - own * samples.weights, 1e-12)[:, None]
                residuals = (samples.values - self._predict(samples.points)) / kept
                variance = 1 / (kept * samples.weights[:, None])
        # A row is noisier than the mean that it was merged into.
        excess = 1 / (1 if weights is None else weights) - 1 / samples.weights[sites]
        variance = variance[sites] + self._noise * self._typical_weight * excess[:, None]
        return Y - (samples.values - residuals)[sites], np.sqrt(variance * self._amplitude)
