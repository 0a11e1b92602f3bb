"""The parameters of `rbf-lsq`, and what their "auto" values come to on given data."""

from typing import Any, ClassVar, Literal

import numpy as np

import nnkit
from nnkit import Task
from nnkit.numerics.field import MAP_DIMS
from nnkit.numerics.lsq import (
    FreeSettings,
    KernelSettings,
    LsqSamples,
    RadialKernel,
    diameter,
    kmeans,
    tune,
    width_transform,
)
from nnkit.numerics.spatial import axis_scales, farthest_points
from nnkit.numerics.types import Array, InputScaling
from nnkit_plugins.models._classes import CLASS_WEIGHT_DOC, ClassWeight
from nnkit_plugins.models._scaling import SCALING_DOC

ALL_UP_TO, MOST_CENTERS, MANY_CENTERS = 8000, 20_000, 2000
NEAR_EXACT = 1e-6  # noise variance, over the kernel's
MOST_AXES = 50  # for widths of their own by default
MOST_INPUTS = 4000  # the widths are a square matrix of this side, which each step of a fit uses
USUAL_NOISE, USUAL_SMOOTHNESS = 0.01, 1.25  # where a search starts
DEGREES = {"none": -1, "constant": 0, "linear": 1}
MOST_MAP_AXES = 4
LEAST_DEGREE = {"thin-plate": 1, "cubic": 1, "multiquadric": 0}


class LsqParameters(nnkit.Model):
    """The part of `rbf-lsq` that needs no fit."""

    centers: Literal["auto", "all", "kmeans", "farthest"] = nnkit.param(
        "auto",
        f"Where the units go. 'auto' is 'all' for quick training on up to {ALL_UP_TO:,} points "
        "with no n_centers. On more, a self-tuned fit to a table or a near-exact map takes as many "
        "of them as it can solve for; any other takes 'kmeans'.",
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
        le=MOST_MAP_AXES,
    )
    smoothing: float | Literal["auto"] = nnkit.param(
        "auto", "The penalty: 0 interpolates, and 'auto' maximises the likelihood.", ge=0
    )
    retune: bool = nnkit.param(
        False, "Take the width, smoothing and smoothness as a prior from like data, not as fixed."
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
    scaling: InputScaling = nnkit.param("auto", SCALING_DOC)
    task: Task = nnkit.param("regression", "Classification fits one output for each class.")
    class_weight: ClassWeight = nnkit.param(None, CLASS_WEIGHT_DOC, ge=0)
    random_state: int | None = nnkit.param(0, "Seeds subsamples and the order of LMS.", ge=0)

    weighs_classes_last: ClassVar[bool] = True  # here a heavy sample is an exact one
    equivalents: ClassVar = {
        "epsilon": "width = 1 / epsilon",
        "gamma": "width = 1 / sqrt(gamma)",
        "length_scale": "width = sqrt(2) length_scale, for the Gaussian",
        "alpha": "smoothing",
        "degree": "trend",
        "nu": "smoothness",
        "neighbors": "the rbf-local model",
    }

    def check_params(self) -> None:
        super().check_params()
        if self.trend != "auto" and DEGREES[self.trend] < LEAST_DEGREE.get(self.kernel, -1):
            raise nnkit.InputError(f"the {self.kernel} kernel needs more than trend={self.trend!r}")
        if self.centers == "all" and self.n_centers:
            raise nnkit.InputError("n_centers needs centers='kmeans' or 'farthest', not 'all'")

    def memory_needed(self, samples: int, features: int) -> int:
        """Roughly, the bytes that a fit takes."""
        _require_few_inputs(features)
        entries = (1 if self._kriges(samples) else 4) * self._unit_count(samples) ** 2
        if self._places_freely:
            entries = max(entries, min(samples, ALL_UP_TO) ** 2)
        return 8 * (entries + 6 * samples * (features + 2))

    def _map_params(self, axes: int) -> dict[str, Any]:
        if axes > MOST_MAP_AXES:
            return {"scaling": "none"}
        return {"scaling": "none", "map_axes": axes}

    def _learns_input_scales(self) -> bool:
        return self.changed_params().keys().isdisjoint({"width", "anisotropy", "map_axes"})

    def _kriges(self, points: int) -> bool:
        """Whether so many distinct points are fitted directly, with a unit on each."""
        return self.training == "quick" and self._unit_count(points) == points

    @property
    def _places_freely(self) -> bool:
        """A stated width or smoothing is one for few centres, where the samples are many."""
        tuned = self._width_rule == self.smoothing == "auto"
        return tuned and self.centers == "auto" and not self.n_centers and self.training == "quick"

    def _needs_many_units(self, kernel: RadialKernel, noise: float) -> bool:
        """Whether few centres would lose what kriging gives: in a table, or on a near-exact map."""
        exact = noise < NEAR_EXACT and not is_rough(kernel)
        return self._places_freely and (exact or self.n_features_in_ > MAP_DIMS)

    @property
    def _most_kriged(self) -> int:
        return ALL_UP_TO if self.centers == "auto" and not self.n_centers else MOST_CENTERS

    def _unit_count(self, points: int) -> int:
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
    def _width_rule(self) -> str | None:
        """How the width is found, unless it is given."""
        return self.width if isinstance(self.width, str) else None

    @property
    def _degree(self) -> int:
        return LEAST_DEGREE.get(self.kernel, 0) if self.trend == "auto" else DEGREES[self.trend]

    def _settings(
        self, samples: LsqSamples, count: int, rng: np.random.Generator
    ) -> KernelSettings:
        X, tuned = samples.points, self._width_rule == "auto"
        _require_few_inputs(X.shape[1])
        name: str = self.kernel
        if name == "auto":
            name = "matern" if tuned and self.training == "quick" else "gaussian"
        # A width in the inputs' units settles their scales.
        settled = self.scaling == "auto" and self._width_rule not in ("auto", "haykin")
        scales = axis_scales(X, samples.values, "none" if settled else self.scaling)
        # With few centres, `smoothing` is a penalty, and the noise only serves to find the metric.
        noise = self.smoothing if self._kriges(len(X)) else "auto" if tuned else 0.0
        start = KernelSettings(
            RadialKernel(name, USUAL_SMOOTHNESS if self.smoothness == "auto" else self.smoothness),
            self._transform(samples.moved(X / scales), count) / scales[:, None],
            USUAL_NOISE if noise == "auto" else float(noise),
        )
        likely_map_axes = X.shape[1] if X.shape[1] <= 3 and (scales == 1).all() else 0
        blended = self.smoothness == "auto" or (self.retune and self.smoothness <= 1.5)
        free = FreeSettings(
            kernel=name == "matern" and self.kernel == self.smoothness == "auto",
            smoothness=name == "matern" and blended,
            width=tuned or self.retune,
            noise=noise == "auto" or self.retune,
            per_axis=X.shape[1] <= MOST_AXES if self.anisotropy == "auto" else self.anisotropy,
            map_axes=likely_map_axes if self.map_axes == "auto" else self.map_axes,
            informed=self.retune,
        )
        return tune(samples, start, free, self._degree, rng)

    def _transform(self, samples: LsqSamples, count: int) -> Array:
        """The matrix that turns inputs into multiples of the width, given or guessed."""
        X, d = samples.points, samples.points.shape[1]
        widths: Any = self.width
        if self._width_rule == "auto":
            widths = np.sqrt(X.var(axis=0).sum()) or 1.0
        elif self._width_rule == "looney":
            sides = np.ptp(X, axis=0)
            widths = np.where(sides, sides, 1) * 2**0.5 / (2 * count) ** (1 / d)
        elif self._width_rule == "haykin":
            widths = (diameter(self._place(samples, count)) or 1.0) / count**0.5
        return width_transform(widths, d)

    def _place(self, samples: LsqSamples, count: int) -> Array:
        if count == len(samples.points):
            return samples.points
        if self.centers == "farthest":
            return samples.points[farthest_points(samples.points, count)]
        return kmeans(samples, count, np.random.default_rng(self.random_state))


def is_rough(kernel: RadialKernel) -> bool:
    """Whether its matrix is well enough conditioned for conjugate gradients."""
    return kernel.name == "matern" and kernel.smoothness <= 1.5


def _require_few_inputs(count: int) -> None:
    if count > MOST_INPUTS:
        raise nnkit.InputError(
            f"there are {count:,} inputs, and rbf-lsq's limit is {MOST_INPUTS:,}: choose fewer, or "
            "for raw text, where each word is one, use knn, perceptron, adaline or mlp"
        )
