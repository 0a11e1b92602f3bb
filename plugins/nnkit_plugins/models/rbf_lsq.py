"""`rbf-lsq`: an RBF network whose weights come from regularised least squares."""

import warnings
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

import nnkit
from nnkit.model import Task
from nnkit.numerics.lsq import centers as placing
from nnkit.numerics.lsq.cholesky import threads_for
from nnkit.numerics.lsq.design import DEGREES, Design, Samples
from nnkit.numerics.lsq.kriging import Kriging
from nnkit.numerics.lsq.ridge import Ridge, leverage
from nnkit.numerics.lsq.tuning import NOISE_FLOOR, Search, Settings
from nnkit.numerics.radial import Kernel, Units
from nnkit.numerics.scaling import SCALING_DOC, Scaling, axis_scales
from nnkit.numerics.types import Array, Indices

ALL_UP_TO, MOST_CENTERS, MANY_CENTERS = 8000, 20_000, 2000
MOST_AXES = 50  # for widths of their own by default
MARGIN = 0.25  # the default surface levels off this share of the data's extent beyond it
LEAST_DEGREE = {"thin-plate": 1, "cubic": 1, "multiquadric": 0}


class RbfLsq(nnkit.Model):
    """A least-squares RBF network that tunes itself. With every sample a centre, it is kriging."""

    centers: Literal["auto", "all", "kmeans", "farthest"] = nnkit.param(
        "auto",
        f"Where the units go. 'auto' is 'all' for quick training on up to {ALL_UP_TO:,} points "
        "with no n_centers, and otherwise 'kmeans'.",
    )
    n_centers: int | None = nnkit.param(
        None, "How many centres to place; by default, more for more samples.", ge=1, le=MOST_CENTERS
    )
    kernel: Literal["auto", "gaussian", "matern", "thin-plate", "cubic", "multiquadric"] = (
        nnkit.param(
            "auto",
            "The units' shape. 'auto' is the likelier of Matern and Gaussian, and Gaussian if "
            "the width is given or the training is not quick.",
        )
    )
    smoothness: float | Literal["auto"] = nnkit.param(
        "auto", "A Matern's order: 0.5, 1.5, 2.5, or a blend between.", ge=0.5, le=2.5
    )
    width: float | list[float] | list[list[float]] | Literal["auto", "looney", "haykin"] = (
        nnkit.param(
            "auto",
            "In the inputs' units: one number, one for each input, a matrix whose rows are the "
            "semi-axes of an ellipsoid, or a classical rule. 'auto' maximises the likelihood.",
        )
    )
    anisotropy: bool | Literal["auto"] = nnkit.param(
        "auto", f"Whether an automatic width differs by axis; 'auto' does up to {MOST_AXES} inputs."
    )
    map_axes: int | Literal["auto"] = nnkit.param(
        "auto",
        "How many leading inputs are map coordinates, whose ellipse stays nearly round but may "
        "turn. 'auto' takes up to three unscaled inputs for a map.",
        ge=0,
        le=4,
    )
    smoothing: float | Literal["auto"] = nnkit.param(
        "auto", "The penalty: 0 interpolates, and 'auto' maximises the likelihood.", ge=0
    )
    trend: Literal["auto", "none", "constant", "linear"] = nnkit.param(
        "auto",
        "The polynomial fitted with the units. 'auto' is constant, or linear if the kernel needs "
        "it, and levels the surface off far from the data.",
    )
    training: Literal["quick", "lms", "full"] = nnkit.param(
        "quick", "Solve for the weights; learn them by LMS; or also move centres and widths."
    )
    max_iter: int = nnkit.param(200, "Epochs of LMS, or steps of full training.", ge=1)
    learning_rate: float = nnkit.param(
        1.0, "The largest share of a sample's error that one LMS step removes.", gt=0, lt=2
    )
    scaling: Scaling = nnkit.param("auto", SCALING_DOC)
    task: Task = nnkit.param("regression", "Classification fits one output for each class.")
    random_state: int | None = nnkit.param(0, "Seeds subsamples and the order of LMS.", ge=0)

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

    def check_params(self) -> None:
        super().check_params()
        if self.trend != "auto" and DEGREES[self.trend] < LEAST_DEGREE.get(self.kernel, -1):
            raise nnkit.InputError(f"the {self.kernel} kernel needs more than trend={self.trend!r}")
        if self.centers == "all" and self.n_centers:
            raise nnkit.InputError("n_centers needs centers='kmeans' or 'farthest', not 'all'")

    def memory_needed(self, samples: int, features: int) -> int:
        """Roughly, the bytes that a fit takes."""
        matrices = 1 if self._kriges(samples) else 4
        return 8 * (matrices * self._count(samples) ** 2 + 6 * samples * (features + 2))

    def tuned_params(self) -> dict[str, Any]:
        """Parameters that repeat a fit on all centres, or fit like data, without a search."""
        self._check_fitted()
        if self.penalties_ is None:
            return {}
        return {
            "kernel": self.kernel_,
            "smoothness": self.smoothness_,
            "width": (self.widths_[0] * np.linalg.inv(self.stretch_)).tolist(),
            "smoothing": self.smoothing_,
        }

    @property
    def loo_residuals_(self) -> Array:
        """Each sample minus its prediction from the other points, with the settings held."""
        return self._leave_one_out[0][:, 0] if self._flat else self._leave_one_out[0]

    @property
    def loo_std_(self) -> Array:
        """The standard deviation that the model expects of `loo_residuals_`."""
        return self._leave_one_out[1][:, 0] if self._flat else self._leave_one_out[1]

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        samples, sites = Samples(X, Y, np.ones(len(X)) if weights is None else weights).merged()
        self._training = samples, sites, Y - samples.values[sites]
        self.merged_rows_ = np.flatnonzero(np.bincount(sites)[sites] > 1)
        count, rng = self._count(len(samples.points)), np.random.default_rng(self.random_state)
        self.origin_ = samples.points.mean(axis=0)
        level = samples.values.mean(axis=0) * (self._degree >= 0)
        centred = Samples(samples.points - self.origin_, samples.values - level, samples.weights)
        with threads_for(count):
            width = self._adopt(self._search(centred, count, rng).run(centred, rng), samples.points)
            centred = centred.moved(centred.points @ self.stretch_)
            if self._kriges(len(samples.points)):
                self.centers_, self.widths_ = samples.points, np.full(count, width)
                coefficients = self._krige(centred)
            else:
                coefficients = self._regress(centred, count, width, rng)
        self.weights_, self.trend_ = coefficients[:count], coefficients[count:]
        self.trend_[:1] += level
        self._coefficients, self.n_iter_ = coefficients, len(getattr(self, "loss_curve_", [0]))
        if self.smoothing != "auto":
            self._warn_of_overshoot(samples, rng)

    def _kriges(self, points: int) -> bool:
        return self.training == "quick" and self._count(points) == points

    def _count(self, points: int) -> int:
        """How many units there are for this many distinct points."""
        if self.centers == "all" and points > MOST_CENTERS:
            raise nnkit.InputError(
                f"centers='all' on {points:,} points needs {8 * points**2 / 2**30:,.0f} GiB, and "
                f"the limit is {MOST_CENTERS:,} points: use centers='kmeans', or rbf-iterative"
            )
        if self.n_centers or self.centers == "all":
            return min(self.n_centers or points, points)
        if self.training != "quick":
            return min(int(2 * points**0.5), max(points // 3, 1), MANY_CENTERS // 10)
        if self.centers == "auto" and points <= ALL_UP_TO:
            return points
        return min(max(points // 3, 1), MANY_CENTERS)

    @property
    def _rule(self) -> str | None:
        """How the width is found, unless it is given."""
        return self.width if isinstance(self.width, str) else None

    @property
    def _degree(self) -> int:
        return LEAST_DEGREE.get(self.kernel, 0) if self.trend == "auto" else DEGREES[self.trend]

    def _search(self, samples: Samples, count: int, rng: np.random.Generator) -> Search:
        X, tuned = samples.points, self._rule == "auto"
        name: str = self.kernel
        if name == "auto":
            name = "matern" if tuned and self.training == "quick" else "gaussian"
        scales = axis_scales(X, samples.values, self.scaling if tuned else self._given_scaling)
        on_map = X.shape[1] <= 3 and (scales == 1).all()
        return Search(
            Settings(
                Kernel(name, 1.5 if self.smoothness == "auto" else self.smoothness),
                self._transform(samples.moved(X / scales), count, rng) / scales[:, None],
                0.0 if self.smoothing == "auto" else self.smoothing,
            ),
            self._degree,
            free_kernel=name == "matern" and self.kernel == self.smoothness == "auto",
            free_smoothness=name == "matern" and self.smoothness == "auto",
            free_width=tuned,
            free_noise=self.smoothing == "auto" if self._kriges(len(X)) else tuned,
            per_axis=X.shape[1] <= MOST_AXES if self.anisotropy == "auto" else self.anisotropy,
            map_axes=X.shape[1] * on_map if self.map_axes == "auto" else self.map_axes,
        )

    @property
    def _given_scaling(self) -> Scaling:
        """A width in the inputs' units settles their scales."""
        return "none" if self.scaling == "auto" and self._rule != "haykin" else self.scaling

    def _transform(self, samples: Samples, count: int, rng: np.random.Generator) -> Array:
        """The matrix that turns inputs into multiples of the width, given or guessed."""
        X, d = samples.points, samples.points.shape[1]
        widths: Any = self.width
        if self._rule == "auto":
            widths = np.sqrt(X.var(axis=0).sum()) or 1.0
        elif self._rule == "looney":
            widths = (
                np.where(np.ptp(X, axis=0), np.ptp(X, axis=0), 1) * 2**0.5 / (2 * count) ** (1 / d)
            )
        elif self._rule == "haykin":
            widths = (placing.diameter(self._place(samples, count, rng)) or 1.0) / count**0.5
        return placing.transform_for(widths, d)

    def _adopt(self, settings: Settings, X: Array) -> float:
        """Keep the settings, with the transform as a width and a stretch that keeps volumes."""
        (self.kernel_, self.smoothness_), transform, self.smoothing_ = settings
        width = float(np.exp(-np.linalg.slogdet(transform)[1] / len(transform)))
        self.stretch_ = transform * width
        rates = np.linalg.norm(transform, axis=1)
        margin = MARGIN * (np.ptp(X, axis=0) * rates).max() / rates
        margin[:] = margin if self.trend == "auto" else np.finfo(float).max
        self.lowest_, self.highest_ = X.min(axis=0) - margin, X.max(axis=0) + margin
        return width

    def _krige(self, samples: Samples) -> Array:
        """Solve, with more noise than was asked for only if the arithmetic needs it."""
        self._whitener: Array | None = None
        jitter = NOISE_FLOOR / 100
        while not hasattr(self, "noise_std_"):
            self.penalties_: Array | None = self.smoothing_ / samples.weights + jitter
            try:
                coefficients, self._amplitude = self._kriging.solve(samples.values)
                self._noise = self.smoothing_ / samples.weights.mean()
                self.noise_std_ = np.sqrt(self._amplitude * self._noise)
            except np.linalg.LinAlgError as error:
                if not np.isfinite(jitter := jitter * 30):
                    raise nnkit.FitError("the kernel overflows: use a larger width") from error
        return coefficients

    def _place(self, samples: Samples, count: int, rng: np.random.Generator) -> Array:
        if count == len(samples.points):
            return samples.points
        if self.centers == "farthest":
            return placing.farthest(samples, count)
        return placing.kmeans(samples, count, np.random.default_rng(self.random_state))

    def _regress(
        self, samples: Samples, count: int, width: float, rng: np.random.Generator
    ) -> Array:
        from nnkit.numerics.lsq import descent

        kernel, centers = Kernel(self.kernel_, self.smoothness_), self._place(samples, count, rng)
        penalty = None if self.smoothing == "auto" else self.smoothing
        if self._rule == "auto":
            trial = samples.at_most(max(4 * count, 2000), rng)
            widest = 1 + (self.training != "lms") * len(placing.SPACINGS)
            width = placing.likeliest_width(kernel, centers, self._degree, trial, penalty, widest)
        widths = np.full(count, width)
        if self.training == "full":
            design = Design(Units(kernel, centers, width), self._degree)
            held = Ridge(design, samples).solve(penalty).penalty
            centers, widths, self.loss_curve_ = descent.train_fully(
                design, width, samples, held, self.max_iter
            )
        self.centers_ = centers @ np.linalg.inv(self.stretch_) + self.origin_
        self.widths_, self.penalties_ = widths, None
        _, self.smoothing_, coefficients, noise, factors = Ridge(self._design, samples).solve(
            penalty
        )
        self._amplitude, self._noise = noise, 1 / samples.weights.mean()
        self._whitener = factors.into_whitener()
        if self.training == "lms":
            coefficients, self.loss_curve_ = descent.lms(
                self._design, samples, self.learning_rate, self.max_iter, rng
            )
            self._amplitude = np.maximum(noise, self.loss_curve_[-1] / self._noise / len(noise))
        self.noise_std_ = np.sqrt(self._amplitude * self._noise)
        return coefficients

    def _warn_of_overshoot(self, samples: Samples, rng: np.random.Generator) -> None:
        X, Y, _ = samples
        ends = X[rng.integers(len(X), size=(2, 256))]
        probes = self._predict(np.where(rng.random(ends[0].shape) < 0.5, ends[0], ends[1]))
        if (
            np.abs(probes - Y.mean(axis=0)) > 3 * np.ptp(Y, axis=0) + 1e-6 * np.abs(Y[0])
        ).any() and self._degree >= 0:
            warnings.warn(
                f"between the samples the surface swings from {probes.min():.3g} to "
                f"{probes.max():.3g}: use smoothing='auto', more smoothing or a smaller width",
                nnkit.FitWarning,
                stacklevel=5,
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
        return Design(Units(kernel, self._stretched(self.centers_), self.widths_), self._degree)

    @cached_property
    def _coefficients(self) -> Array:
        return np.vstack([self.weights_, self.trend_])

    @cached_property
    def _kriging(self) -> Kriging:
        """Too large to save, and rebuilt if a loaded model is asked for standard errors."""
        assert self.penalties_ is not None
        return Kriging(self._design, self.penalties_)

    @cached_property
    def _training(self) -> tuple[Samples, Indices, Array]:
        """The merged samples, the one that each row went into, and the row's offset from it."""
        raise AttributeError("leave-one-out residuals come with a fit, and are not saved")

    @cached_property
    def _leave_one_out(self) -> tuple[Array, Array]:
        samples, sites, offsets = self._training
        with threads_for(len(self.centers_)):
            if self._whitener is None:
                variance = 1 / self._kriging.precisions()[:, None]
                residuals = self.weights_ * variance
            else:
                own = leverage(self._design, self._whitener, self._stretched(samples.points))
                kept = np.maximum(1 - own * samples.weights, 1e-12)[:, None]
                residuals = (samples.values - self._predict(samples.points)) / kept
                variance = 1 / (kept * samples.weights[:, None])
        return residuals[sites] + offsets, np.sqrt(variance * self._amplitude)[sites]


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return RbfLsq
