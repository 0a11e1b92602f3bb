"""The contract of a model plugin: scikit-learn's estimator interface, without scikit-learn."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np

from nnkit.contracts import scikit_learn
from nnkit.contracts.class_weights import class_factors
from nnkit.contracts.parameters import Configurable
from nnkit.contracts.validation import (
    as_finite,
    as_inputs,
    as_labels,
    as_targets,
    as_weights,
    check_axes,
)
from nnkit.errors import FitError, InputError, PluginError, Setting, listing
from nnkit.numerics.statistics import r_squared
from nnkit.numerics.types import Array

Task = Literal["regression", "classification"]
MAX_GRID_VALUES = 500_000_000
MAX_COVARIANCE_ROWS = 5000
GRID_TILE = 1 << 18


class Model(Configurable, scikit_learn.MetadataRequests):
    """Subclass it, declare parameters with `nnkit.param`, and implement `_fit` and `_predict`.

    A plugin implements the methods that start with an underscore and have a docstring here; all
    but those two are optional. The public methods check and shape the data, so these see finite,
    C-ordered float64 arrays: X is (samples, features) and Y is (samples, outputs). A model that
    classifies declares a `task` parameter; Y is then one-hot, and the largest output wins. If it
    also declares `class_weight`, that is multiplied into the weights.

    Whatever `_fit` assigns is saved, so keep it to arrays, numbers, text, lists and dicts. Put
    anything else, such as a search tree, in a `functools.cached_property`.
    """

    #: X may be a CSR array.
    accepts_sparse: ClassVar[bool] = False
    #: It does no scaling of its own, so experiments standardise inputs whose spreads differ.
    needs_scaled_inputs: ClassVar[bool] = False
    #: Rows are consecutive time steps, and must not be shuffled.
    sequential: ClassVar[bool] = False
    #: Rows of zero weight reach `_fit` too, as the steps of a sequence must.
    keeps_zero_weights: ClassVar[bool] = False
    #: Its outputs estimate probabilities, and `class_weight` multiplies them, not the weights.
    weighs_classes_last: ClassVar[bool] = False
    #: Names the axes of fitted arrays, as in {"weights_": "units outputs"}, to check saved files.
    state_shapes: ClassVar[dict[str, str]] = {}
    #: Raise it when the fitted attributes change, and convert older ones in `_migrate`.
    state_version: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for public in ("fit", "predict"):
            if public in vars(cls) and not cls.implements(f"_{public}"):
                raise PluginError(
                    f"{cls.__name__} defines {public}: implement _fit(X, Y, weights) and "
                    "_predict(X) instead, and nnkit.Model supplies the public methods"
                )

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        """Learn from at least one sample. Weights, if given, are positive."""
        raise PluginError(f"{type(self).__name__} must implement _fit(X, Y, weights)")

    def _predict(self, X: Array) -> Array:
        """Outputs, as (samples, outputs)."""
        raise PluginError(f"{type(self).__name__} must implement _predict(X)")

    def _predict_std(self, X: Array) -> tuple[Array, Array]:
        """Optional: outputs, and the standard deviation of a new observation about them."""
        raise InputError(f"{type(self).__name__} gives no standard errors")

    def _error_correlations(self, X: Array) -> Array:
        """Optional: those between new observations' errors, as (samples, samples, outputs)."""
        raise InputError(f"{type(self).__name__} gives no covariances")

    def _error_draws(self, X: Array, count: int, seed: int) -> Array:
        """Optional: joint draws of the errors over their deviations, (samples, outputs, count)."""
        raise InputError(f"{type(self).__name__} draws no samples")

    def _predict_proba(self, X: Array) -> Array:
        """Optional: class probabilities, as (samples, classes)."""
        raise NotImplementedError

    def _decision_scores(self, X: Array) -> Array:
        """Optional: scores as (samples, classes), where `_predict` gives only the winner."""
        return self._checked_predict(X)

    def _gradient(self, X: Array) -> Array:
        """Optional: derivatives, as (samples, outputs, features)."""
        raise InputError(f"{type(self).__name__} gives no gradients")

    def _predict_grid(self, axes: list[Array]) -> Array:
        """Outputs on a grid, as (*shape, outputs). Override it where a grid can be faster."""
        shape = tuple(len(axis) for axis in axes)
        values = np.empty((math.prod(shape), self.n_outputs_))
        for start in range(0, len(values), GRID_TILE):
            cells = np.unravel_index(np.arange(start, min(start + GRID_TILE, len(values))), shape)
            points = np.column_stack([axis[i] for axis, i in zip(axes, cells, strict=True)])
            values[start : start + GRID_TILE] = self._checked_predict(points)
        return values.reshape(*shape, self.n_outputs_)

    def _map_params(self, axes: int) -> dict[str, Any]:
        """Optional: the parameters that say that the first `axes` inputs are a map position.

        Distances there are already true, so the model must not scale those inputs apart.
        """
        return {}

    def _learns_input_scales(self) -> bool:
        """Optional: whether, as it is set, the model finds how much each further input matters.

        Gridding then gives it height as an input, after the position.
        """
        return False

    def _tuned_params(self) -> dict[str, Any]:
        """Optional: the parameters that repeat this fit, or fit like data, without a search."""
        return {}

    def memory_needed(self, samples: int, features: int) -> int:
        """Optional: roughly the bytes that `fit` needs. Raises where `fit` would refuse."""
        return 0

    @classmethod
    def _migrate(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        """Convert the fitted attributes that an earlier `state_version` saved."""
        raise InputError(f"{cls.__name__} cannot read its state version {version}")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train from the parameters alone: nothing of an earlier fit remains.

        Parameters
        ----------
        X : (samples, features)
            Finite numbers. A DataFrame's column names are kept, and matched when predicting.
        y : (samples,) or (samples, outputs)
            Numbers or, for a classifier, one label a sample.
        sample_weight : (samples,), optional
            How much each sample counts. None is negative.
        """
        return self._start(self._fit, X, y, sample_weight)

    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False) -> Any:
        """Values shaped like y, or class labels.

        Parameters
        ----------
        X : (samples, features)
            Where to predict.
        return_std : default False
            Also return the standard deviation of a new observation, if the model has one.
        return_cov : default False
            Or their covariance, as (samples, samples), with a last axis of outputs if y had one.
        """
        X = self.checked_inputs(X)
        if return_std and return_cov:
            raise InputError("give return_std or return_cov, not both")
        if not (return_std or return_cov):
            return self.shaped_like_y(self._checked_predict(X))
        if self.classifies:
            raise InputError("standard deviations need ", Setting("task", "regression", "model"))
        values, std = (self._checked("_predict_std", part, X) for part in self._predict_std(X))
        spread = self._covariance(X, std) if return_cov else std
        return self.shaped_like_y(values), self.shaped_like_y(spread)

    def _covariance(self, X: Any, std: Array) -> Array:
        # Made from the deviations, so that its diagonal is always their square.
        shape = (len(std), *std.shape)
        if len(std) > MAX_COVARIANCE_ROWS or math.prod(shape) > MAX_GRID_VALUES:
            raise InputError(
                f"the covariance would have shape {shape}; the limits are "
                f"{MAX_COVARIANCE_ROWS:,} rows and {MAX_GRID_VALUES:,} values"
            )
        correlations = self._error_correlations(X) if len(std) else np.empty(shape)
        self._check_shape("_error_correlations", correlations, shape)
        return correlations * (std[:, None] * std)

    def sample_y(self, X: Any, n_samples: int = 1, random_state: int | None = 0) -> Array:
        """Equally likely sets of new observations, with the texture of the data.

        At each point they have the mean and the standard deviation that `predict` gives.

        Parameters
        ----------
        X : (samples, features)
            Where to draw.
        n_samples : default 1
            How many sets. They are the result's last axis; the others are shaped like y.
        random_state : default 0
            The seed, or None for a fresh one.
        """
        X = self.checked_inputs(X)
        if not isinstance(n_samples, Integral) or n_samples < 1:
            raise InputError(f"n_samples must be a whole number, 1 or more, not {n_samples!r}")
        if (size := X.shape[0] * self.n_outputs_ * n_samples) > MAX_GRID_VALUES:
            raise InputError(f"the draws have {size:,} values; the limit is {MAX_GRID_VALUES:,}")
        if self.classifies:
            raise InputError("draws need ", Setting("task", "regression", "model"))
        seed = int(np.random.default_rng(random_state).integers(2**63))
        draws = self._checked("_error_draws", self._error_draws(X, n_samples, seed), X, n_samples)
        values, std = (part[..., None] for part in self._predict_std(X))
        return (values + std * draws)[:, 0 if self._flat else slice(None)]

    def predict_grid(self, axes: Sequence[Any]) -> np.ndarray:
        """Predictions at every combination of the axes' values, as (len(axes[0]), ...)."""
        self.check_fitted()
        axes = [as_finite(axis, f"axis {number}") for number, axis in enumerate(axes)]
        if len(axes) != self.n_features_in_ or any(axis.ndim != 1 for axis in axes):
            raise InputError(f"predict_grid needs {self.n_features_in_} one-dimensional axes")
        shape = (*(len(axis) for axis in axes), self.n_outputs_)
        if (size := math.prod(shape)) > MAX_GRID_VALUES:
            raise InputError(f"the grid has {size:,} values; the limit is {MAX_GRID_VALUES:,}")
        values = self._predict_grid(list(axes)) if size else np.empty(shape)
        self._check_shape("_predict_grid", values, shape)
        return self.shaped_like_y(values)

    def gradient(self, X: Any) -> Array:
        """Derivatives, as (samples, features), or (samples, outputs, features) if y was 2-D."""
        X = self.checked_inputs(X)
        slopes = self._checked("_gradient", self._gradient(X), X, self.n_features_in_)
        return slopes[:, 0] if self._flat and not self.classifies else slopes

    @property
    def predict_proba(self) -> Callable[[Any], Array]:
        """Class probabilities, in the order of `classes_`. Only some classifiers have it."""
        if not (self.classifies and self.implements("_predict_proba")):
            raise AttributeError(f"{self!r} gives no probabilities")

        def predict_proba(X: Any) -> Array:
            X = self.checked_inputs(X)
            return self._checked("_predict_proba", self._predict_proba(X), X)

        return predict_proba

    @property
    def decision_function(self) -> Callable[[Any], Array]:
        """A classifier's score for each class; for two, one that is positive for the second."""
        if not self.classifies:
            raise AttributeError("decision_function needs task='classification'")

        def decision_function(X: Any) -> Array:
            scores = self._favoured(self._decision_scores(self.checked_inputs(X)))
            return scores[:, 1] - scores[:, 0] if self.n_outputs_ == 2 else scores

        return decision_function

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy for a classifier; otherwise R^2, averaged over the outputs."""
        predicted = self.predict(X)
        y = as_labels(y) if self.classifies else as_finite(y, "y")
        if y.size != predicted.size or len(y) != len(predicted):
            raise InputError(f"y has shape {y.shape}, and the predictions {predicted.shape}")
        if self.classifies:
            return float(np.average(predicted == y, weights=sample_weight))
        y = y.reshape(predicted.shape)
        scores = r_squared(y, predicted, sample_weight)
        exact = np.average(y != predicted, 0, sample_weight) == 0  # decides for a constant output
        return float(np.mean(np.where(np.isnan(scores), exact, scores)))

    @property
    def classifies(self) -> bool:
        """Whether the `task` parameter asks for classes."""
        return getattr(self, "task", None) == "classification"

    @property
    def y_was_flat(self) -> bool:
        """Whether y was given as (samples,), so that results have no axis of outputs."""
        return self._flat

    @classmethod
    def implements(cls, method: str) -> bool:
        """Whether the class has its own version of an optional method, such as "_gradient"."""
        return getattr(cls, method) is not getattr(Model, method)

    def _start(
        self, train: Callable[..., None], X: Any, y: Any, weights: Any, classes: Any = None
    ) -> Self:
        self.check_params()
        blank = type(self)(**self.get_params())
        with undone_on_failure(self):
            self.__dict__ = {**vars(blank), **scikit_learn.own_attributes(self)}
            if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
                self.feature_names_in_ = np.array(X.columns, dtype=object)
            X = as_inputs(X, self.accepts_sparse)
            self.n_features_in_: int = X.shape[1]
            if classes is not None:
                self.classes_ = np.unique(as_labels(classes))
            train(*self._samples(X, y, weights))
        return self

    def _samples(self, X: Any, y: Any, weights: Any) -> tuple[Any, Array, Array | None]:
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        y = as_labels(y) if self.classifies else as_targets(y)
        if not X.shape[0]:
            raise InputError("X has 0 samples, and training needs at least 1")
        if y.ndim > 2 or len(y) != X.shape[0] or not y.size:
            raise InputError(f"X has {X.shape[0]} rows, but y has shape {y.shape}")
        Y = self._one_hot(y) if self.classifies else y.reshape(len(y), -1)
        if not hasattr(self, "n_outputs_"):
            self.n_outputs_: int = Y.shape[1]
            self._flat = y.ndim == 1
        if Y.shape[1] != self.n_outputs_:
            raise InputError(f"y has {Y.shape[1]} outputs, and the model has {self.n_outputs_}")
        weights = None if weights is None else as_weights(weights, len(Y))
        if class_weight := getattr(self, "class_weight", None):
            weights = self._weigh_classes(class_weight, Y, weights)
        if weights is None or self.keeps_zero_weights or weights.all():
            return X, Y, weights
        return X[weights > 0], Y[weights > 0], weights[weights > 0]

    def _weigh_classes(self, class_weight: Any, Y: Array, weights: Array | None) -> Array | None:
        if not self.classifies:
            remedy = Setting("task", "classification", "model")
            raise InputError("class_weight needs ", remedy, setting="class_weight")
        own = np.ones(len(Y)) if weights is None else weights
        factors = class_factors(class_weight, self.classes_, own @ Y)
        if self.weighs_classes_last:
            self.class_factors_ = factors
            return weights
        return own * (Y @ factors)

    def _favoured(self, outputs: Array) -> Array:
        return outputs * self.class_factors_ if hasattr(self, "class_factors_") else outputs

    def _one_hot(self, labels: np.ndarray) -> Array:
        if not hasattr(self, "classes_"):
            self.classes_ = np.unique(labels)
        if len(labels) * len(self.classes_) > MAX_GRID_VALUES:
            raise InputError(
                f"y has {len(self.classes_):,} classes: use ",
                Setting("task", "regression", "model"),
            )
        hot = labels[:, None] == self.classes_
        if np.count_nonzero(hot) < len(labels):
            unknown = listing(np.unique(labels[~hot.any(axis=1)]).tolist())
            raise InputError(f"y has labels that were not among the first classes: {unknown}")
        return hot.astype(np.float64)

    def checked_inputs(self, X: Any) -> Any:
        """X as `_predict` takes it, for a plugin's own public methods. Columns match by name."""
        self.check_fitted()
        if hasattr(X, "columns") and hasattr(self, "feature_names_in_"):
            names = list(self.feature_names_in_)
            if missing := [name for name in names if name not in X.columns]:
                raise InputError(
                    f"X lacks columns that the model was fitted on: {listing(missing)}"
                )
            X = X if list(X.columns) == names else X[names]
        X = as_inputs(X, self.accepts_sparse)
        if X.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return X

    def _checked_predict(self, X: Any) -> Array:
        if not X.shape[0]:
            return np.empty((0, self.n_outputs_))
        return self._checked("_predict", self._predict(X), X)

    def _checked(self, method: str, result: Array, X: Any, *more_axes: int) -> Array:
        # What a plugin's method returned for X must be finite, and (samples, outputs, ...).
        self._check_shape(method, result, (X.shape[0], self.n_outputs_, *more_axes))
        if np.count_nonzero(finite := np.isfinite(result)) < result.size:
            rows = listing(np.unique(np.nonzero(~finite)[0]).tolist())
            raise FitError(f"{type(self).__name__}.{method} gave NaN or infinity, in rows {rows}")
        return result

    def _check_shape(self, method: str, result: Any, shape: tuple[int, ...]) -> None:
        if not isinstance(result, np.ndarray) or result.shape != shape:
            found = result.shape if isinstance(result, np.ndarray) else type(result).__name__
            raise PluginError(
                f"{type(self).__name__}.{method} must return an array of shape {shape}, not {found}"
            )

    def shaped_like_y(self, outputs: Array) -> np.ndarray:
        """What `_predict` returned, as `predict` returns it."""
        if self.classifies:
            return self.classes_[self._favoured(outputs).argmax(axis=-1)]
        return outputs[..., 0] if self._flat else outputs

    def record_columns(self, inputs: dict[str, Any], targets: list[str], **more: Any) -> None:
        """Keep, as `columns_`, how a table's columns became X and y. The next `fit` drops it."""
        self.columns_: dict[str, Any] = {"inputs": inputs, "targets": targets, **more}

    def check_fitted(self) -> None:
        """Raise, as scikit-learn's estimators do, unless `fit` has run."""
        if not hasattr(self, "n_outputs_"):
            raise scikit_learn.not_fitted(
                f"this {type(self).__name__} is not fitted: call fit first"
            )

    def check_state(self) -> None:
        """Raise `InputError` if the fitted arrays disagree with `state_shapes`."""
        sizes = {"features": self.n_features_in_, "outputs": self.n_outputs_}
        named = {"feature_names_in_": "features", "classes_": "outputs", **self.state_shapes}
        named["class_factors_"] = "outputs"
        check_axes([(name, getattr(self, name, None), named[name]) for name in named], sizes)

    def _is_cache(self, name: str) -> bool:
        return isinstance(getattr(type(self), name, None), cached_property)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not self._is_cache(name)}

    def __sklearn_tags__(self) -> Any:
        return scikit_learn.tags(self.classifies, self.accepts_sparse)


@contextmanager
def undone_on_failure(model: Model) -> Iterator[None]:
    """After a failure, the model has its earlier attributes. Changes within them are not undone."""
    before = dict(vars(model))
    try:
        yield
    except BaseException:
        model.__dict__ = before
        raise
