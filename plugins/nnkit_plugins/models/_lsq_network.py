"""An RBF network whose weights come from regularised least squares."""

import warnings
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

import nnkit
from nnkit.contracts.validation import as_finite, require_resolvable
from nnkit.numerics.lsq import (
    Design,
    ErrorFactor,
    IterativeKriging,
    KernelSettings,
    Kriging,
    LsqSamples,
    RadialKernel,
    RadialLayer,
    ThinnedSamples,
    fit_ridge,
    likeliest_width,
    lms,
    thin,
    threads_for,
    train_fully,
)
from nnkit.numerics.spatial import Sites, distinct_sites, merged_rows, pooled
from nnkit.numerics.types import Array, Indices
from nnkit_plugins.models._lsq_parameters import LsqParameters, is_rough

MARGIN = 0.25  # the default surface levels off this share of the data's extent beyond it
MOST_DRAWN = 5000  # points at which to draw from a dense covariance
MOST_ITERATED = 50_000  # centres: each step of conjugate gradients takes their square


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

    #: Whether conjugate gradients solved for the weights, and whether some samples stood for all.
    _iterated = _thinned = False

    def tuned_params(self) -> dict[str, Any]:
        self.check_fitted()
        if self.penalties_ is None or self._iterated or self._thinned:
            return {}
        return {
            "kernel": self.kernel_,
            "smoothness": self.smoothness_,
            "width": (self.widths_[0] * np.linalg.inv(self.stretch_)).tolist(),
            "smoothing": self.smoothing_,
        }

    def refit(self, y: Any) -> Self:
        self.check_fitted()
        if self.classifies or self.penalties_ is None or self._thinned:
            raise nnkit.InputError("refit needs regression on all centres, and y shaped as before")
        values = self._replace_values(as_finite(y, "y"))
        level = self._level(values)
        coefficients, self._amplitude = self._kriging.solve(values - level)
        self._keep(coefficients, level)
        return self

    def _replace_values(self, y: Array) -> Array:
        """Put these in the place of the training values, and return them merged."""
        samples, sites, Y, weights = self._training
        if y.size != Y.size:
            raise nnkit.InputError("refit needs regression on all centres, and y shaped as before")
        Y = y.reshape(Y.shape).copy()
        merged = Sites(samples.points, pooled(Y, weights, sites)[0], samples.weights, sites)
        self._training = LsqSamples.of(merged, Y, weights), sites, Y, weights
        vars(self).pop("_left_out_cache", None)
        return merged.values

    @property
    def loo_residuals_(self) -> Array:
        """Each sample minus its prediction from the other points, with the settings held."""
        residuals, _ = self._left_out()
        return residuals[:, 0] if self.y_was_flat else residuals

    @property
    def loo_std_(self) -> Array:
        """The standard deviation that the model expects of `loo_residuals_`."""
        _, std = self._left_out()
        return std[:, 0] if self.y_was_flat else std

    def _left_out(self) -> tuple[Array, Array]:
        return self._left_out_cache

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        require_resolvable(X, Y)
        points, values, totals, sites = merged = distinct_sites(X, Y, weights)
        samples = LsqSamples.of(merged, Y, weights)
        self._typical_weight = float(totals.sum()) / len(X)
        self._training = samples, sites, Y.copy(), None if weights is None else weights.copy()
        self.merged_ = merged_rows(sites)
        count, rng = self._unit_count(len(samples.points)), np.random.default_rng(self.random_state)
        self.origin_ = samples.points.mean(axis=0)
        level = self._level(samples.values)
        centred = replace(samples, points=points - self.origin_, values=values - level)
        with threads_for(count):
            width = self._adopt(self._settings(centred, count, rng), samples.points)
            centred = centred.moved(centred.points @ self.stretch_)
            kernel, noise = RadialKernel(self.kernel_, self.smoothness_), self.smoothing_
            if self._kriges(len(points)):
                coefficients = self._krige(centred, width, rng)
            elif self._needs_many_units(kernel, noise / self._typical_weight):
                self._iterated = is_rough(kernel) and self.trend == "auto"
                coefficients = self._krige(centred, width, rng)
            else:
                coefficients = self._regress(centred, count, width, rng)
        self._keep(coefficients, level)
        self.n_iter_ = len(getattr(self, "loss_curve_", [0]))
        if self.smoothing != "auto" and not self.retune:
            self._warn_of_overshoot(samples, rng)

    def _level(self, values: Array) -> Array:
        """What is taken off before solving: the mean, if the trend can put it back."""
        return values.mean(axis=0) if self._degree >= 0 else np.zeros(values.shape[1])

    def _keep(self, coefficients: Array, level: Array) -> None:
        self.weights_, self.trend_ = np.split(coefficients, [len(self.centers_)])
        self.trend_[:1] += level
        self._coefficients, self.noise_std_ = coefficients, np.sqrt(self._amplitude * self._noise)

    def _adopt(self, settings: KernelSettings, X: Array) -> float:
        """Keep the settings, with the transform as a width and a stretch that keeps volumes."""
        (self.kernel_, self.smoothness_), transform, self.smoothing_ = settings
        width = float(np.exp(-np.linalg.slogdet(transform)[1] / len(transform)))
        self.stretch_ = transform * width
        rates = np.linalg.norm(transform, axis=1)
        sides = np.ptp(X, axis=0)
        margin = np.where(sides > 0, MARGIN * (sides * rates).max() / rates, 0)
        if self.trend != "auto":  # a named trend extrapolates freely
            margin[:] = np.finfo(float).max
        self.lowest_, self.highest_ = X.min(axis=0) - margin, X.max(axis=0) + margin
        return width

    def _krige(self, samples: LsqSamples, width: float, rng: np.random.Generator) -> Array:
        """With a unit on every sample or, if they are too many, on those that stand for all."""
        self.centers_, (_, values, weights) = self._training[0].points, samples
        most = MOST_ITERATED if self._iterated else self._most_kriged
        if len(values) > most:
            self._thinning = thin(samples, most, partial(self._draft, samples.points, width), rng)
            rows, values, weights = self._thinning[:3]
            self.centers_, self._thinned = self.centers_[rows], True
        self.widths_ = np.full(len(values), width)
        self._whitener: Array | None = None
        self._noise = self.smoothing_ / self._typical_weight
        self._kriging = self._solver.with_jitter(self._design, self.smoothing_ / weights)
        self.penalties_: Array | None = self._kriging.noise
        coefficients, self._amplitude = self._kriging.solve(values)
        return coefficients

    def _draft(self, Z: Array, width: float, some: LsqSamples) -> tuple[Array, Array]:
        units = RadialLayer(RadialKernel(self.kernel_, self.smoothness_), some.points, width)
        design = Design(units, self._degree, width)
        kriging = self._solver.with_jitter(design, self.smoothing_ / some.weights)
        coefficients, amplitude = kriging.solve(some.values)
        return design.predict(Z, coefficients), amplitude * np.median(kriging.noise * some.weights)

    def _regress(
        self, samples: LsqSamples, count: int, width: float, rng: np.random.Generator
    ) -> Array:
        kernel, centers = RadialKernel(self.kernel_, self.smoothness_), self._place(samples, count)
        penalty = None if self.smoothing == "auto" else self.smoothing
        if self._width_rule == "auto":
            trial = samples.at_most(max(4 * count, 2000), rng)
            # Wide units overlap so much that LMS would crawl.
            widen = self.training != "lms"
            width = likeliest_width(kernel, centers, self._degree, trial, penalty, widen)
        widths = np.full(count, width)
        if self.training == "full":
            design = Design(RadialLayer(kernel, centers, width), self._degree, width)
            centers, widths, self.loss_curve_ = train_fully(
                design, width, samples, penalty, self.max_iter
            )
        self.centers_ = centers @ np.linalg.inv(self.stretch_) + self.origin_
        self.widths_, self.penalties_ = widths, None
        ridge = fit_ridge(self._design, samples, penalty, rng)
        self.smoothing_, coefficients, noise = ridge.penalty, ridge.coefficients, ridge.noise
        self._amplitude, self._noise = noise, 1 / self._typical_weight
        self._whitener = ridge.whitener()
        if self.training == "lms":
            coefficients, self.loss_curve_ = lms(
                self._design, samples, self.learning_rate, self.max_iter, rng
            )
            self._amplitude = np.maximum(noise, self.loss_curve_[-1] / self._noise / len(noise))
        return coefficients

    def _warn_of_overshoot(self, samples: LsqSamples, rng: np.random.Generator) -> None:
        X, Y, _ = samples
        one, other = X[rng.integers(len(X), size=(2, 128))]
        probes = self._predict(np.where(rng.random(one.shape) < 0.5, one, other))
        middle = self._level(Y)
        reach = np.abs(Y - middle).max(axis=0) + 1e-6 * np.abs(middle)
        if (np.abs(probes - middle) > 5 * reach).any():
            warnings.warn(
                f"between the samples the surface swings from {probes.min():.3g} to "
                f"{probes.max():.3g}: use smoothing='auto', more smoothing or a smaller width",
                nnkit.FitWarning,
                stacklevel=7,
            )

    def _predict(self, X: Array) -> Array:
        return self._surface(self._stretched(self._confined(X)))

    def _surface(self, Z: Array) -> Array:
        return self._design.predict(Z, self._coefficients)

    def _slopes(self, Z: Array) -> Array:
        return self._design.gradient(Z, self._coefficients)

    def _predict_std(self, X: Array) -> tuple[Array, Array]:
        Z = self._stretched(X)
        with threads_for(len(self.centers_)):
            if self._whitener is None:
                variance = self._kriging.variance(Z)
            else:
                variance = self._design.leverage(Z, self._whitener)
        return self._predict(X), np.sqrt(np.outer(variance + self._noise, self._amplitude))

    def _error_correlations(self, X: Array) -> Array:
        correlations = self._error_factor(X).correlations()[..., None]
        return np.broadcast_to(correlations, (len(X), len(X), self.n_outputs_))

    def _error_draws(self, X: Array, count: int, seed: int) -> Array:
        if len(X) > MOST_DRAWN:
            raise nnkit.InputError(
                f"X has {len(X):,} rows, and this model draws at {MOST_DRAWN:,} at most, "
                "since it factors their covariance"
            )
        if not len(X):
            return np.empty((0, self.n_outputs_, count))
        return self._error_factor(X).draws(self.n_outputs_, count, seed)

    def _error_factor(self, X: Array) -> ErrorFactor:
        """From the posterior covariance of new observations, which all outputs share."""
        Z = self._stretched(X)
        with threads_for(max(len(X), len(self.centers_))):
            if self._whitener is None:
                covariance = self._kriging.covariance(Z)
            else:
                whitened = self._design.matrix(Z) @ self._whitener.T
                covariance = whitened @ whitened.T
            covariance[np.diag_indices(len(X))] += self._noise
            return ErrorFactor.of(covariance)

    def _gradient(self, X: Array) -> Array:
        inside = self._confined(X)
        slopes = self._slopes(self._stretched(inside))
        return slopes @ self.stretch_.T * (inside == X)[:, None]

    def _confined(self, X: Array) -> Array:
        return np.minimum(np.maximum(X, self.lowest_), self.highest_)

    def _stretched(self, X: Array) -> Array:
        return (X - self.origin_) @ self.stretch_

    @cached_property
    def _design(self) -> Design:
        kernel = RadialKernel(self.kernel_, self.smoothness_)
        units = RadialLayer(kernel, self._stretched(self.centers_), self.widths_)
        return Design(units, self._degree, float(self.widths_.mean()))

    @cached_property
    def _coefficients(self) -> Array:
        return np.vstack([self.weights_, self.trend_])

    @cached_property
    def _kriging(self) -> Kriging | IterativeKriging:
        """Too large to save, and rebuilt if a loaded model is asked for standard errors."""
        assert self.penalties_ is not None
        return self._solver(self._design, self.penalties_)

    @property
    def _solver(self) -> type[Kriging | IterativeKriging]:
        return IterativeKriging if self._iterated else Kriging

    @cached_property
    def _thinning(self) -> ThinnedSamples:
        raise AttributeError("this needs the training samples, which are not saved: fit again")

    @cached_property
    def _training(self) -> tuple[LsqSamples, Indices, Array, Array | None]:
        """The merged samples, the one that each row went into, and the rows' values and weights."""
        raise AttributeError("this needs the training samples, which are not saved: fit again")

    @cached_property
    def _left_out_cache(self) -> tuple[Array, Array]:
        """Closed-form leave-one-out: Rippa's (1999) for kriging, Allen's (1974) PRESS for ridge."""
        if self.training != "quick":
            raise AttributeError(
                "leave-one-out residuals have a closed form only in quick training"
            )
        samples, sites, Y, weights = self._training
        with threads_for(len(self.centers_)):
            if self._whitener is None:
                variance = 1 / self._kriging.precisions()[:, None]
                residuals = self.weights_ * variance
                if self._thinned:  # a sample that counts at a centre takes that centre out with it
                    *_, totals, cells, shares = self._thinning
                    shifts = (residuals - self.weights_ * self._kriging.noise[:, None])[cells]
                    residuals = samples.values - self._predict(samples.points)
                    residuals += shares[:, None] * shifts
                    own_noise = self.smoothing_ * (1 / samples.weights - 1 / totals[cells])
                    variance = variance[cells] + own_noise[:, None]
            else:
                own = self._design.leverage(self._stretched(samples.points), self._whitener)
                kept = np.maximum(1 - own * samples.weights, 1e-12)[:, None]
                residuals = (samples.values - self._predict(samples.points)) / kept
                variance = 1 / (kept * samples.weights[:, None])
        # A row is noisier than the mean that it was merged into.
        excess = 1 / (1 if weights is None else weights) - 1 / samples.weights[sites]
        variance = variance[sites] + self._noise * self._typical_weight * excess[:, None]
        return Y - (samples.values - residuals)[sites], np.sqrt(variance * self._amplitude)
