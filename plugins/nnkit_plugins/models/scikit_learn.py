"""Any scikit-learn regressor or classifier, as an outside baseline."""

from functools import cache, cached_property
from typing import Any, ClassVar

import numpy as np

import nnkit
from nnkit import Task
from nnkit.errors import require, suggestion
from nnkit.numerics.types import Array
from nnkit_plugins.models._classes import CLASS_WEIGHT_DOC, ClassWeight

LINEAR = {"regression": "LinearRegression", "classification": "LogisticRegression"}
#: Estimators that hold several matrices of samples by samples.
DENSE = ("GaussianProcessRegressor", "GaussianProcessClassifier", "KernelRidge")


class ScikitLearn(nnkit.Model):
    """A scikit-learn estimator, by its name in scikit-learn's own list.

    A saved or pickled model holds the training data, and fits again on first use.

    Examples
    --------
    >>> import nnkit
    >>> model = nnkit.create("sklearn", estimator="Ridge", options={"alpha": 1e-9})
    >>> model.fit([[0], [1], [2]], [1, 3, 5]).predict([[10]]).round(2)
    array([21.])
    """

    estimator: str | None = nnkit.param(
        None, "Its class name, such as 'SVR'; by default, linear or logistic regression."
    )
    options: dict[str, Any] | None = nnkit.param(None, "The estimator's own parameters.")
    task: Task = nnkit.param("regression", "Whether to predict numbers or classes.")
    class_weight: ClassWeight = nnkit.param(None, CLASS_WEIGHT_DOC, ge=0)
    random_state: int = nnkit.param(0, "The seed, for an estimator that takes one.", ge=0)

    accepts_sparse = True
    needs_scaled_inputs = True
    state_shapes: ClassVar = {"X_": "samples features", "Y_": "samples outputs"}

    def check_params(self) -> None:
        super().check_params()
        estimator = self._unfitted()
        if hasattr(estimator, "_parameter_constraints"):  # what `fit` would check first
            try:
                estimator._validate_params()
            except ValueError as error:
                raise nnkit.InputError(str(error)) from error

    def memory_needed(self, samples: int, features: int) -> int:
        return 3 * 8 * samples**2 if self.estimator in DENSE else 0

    def _unfitted(self) -> Any:
        name, options = self.estimator or LINEAR[self.task], self.options or {}
        known = _estimators(self.task)
        if name not in known:
            raise nnkit.InputError(
                f"scikit-learn has no {self.task} estimator {name!r}. {suggestion(name, known)}"
            )
        try:
            estimator = known[name]()
        except TypeError as error:
            raise nnkit.InputError(f"{name} wraps another estimator: name that one") from error
        parameters = estimator.get_params()
        for option in options.keys() - parameters.keys():
            hint = suggestion(option, parameters)
            raise nnkit.InputError(f"{name} has no option {option!r}. {hint}")
        seed = {"random_state": self.random_state} if "random_state" in parameters else {}
        return estimator.set_params(**seed | options)

    def _fit(self, X: Any, Y: Array, weights: Array | None) -> None:
        self.X_, self.Y_ = X.copy(), Y.copy()
        self.sample_weight_ = None if weights is None else weights.copy()
        if hasattr(self._estimator, "loss_curve_"):
            self.loss_curve_ = np.array(self._estimator.loss_curve_)

    @cached_property
    def _estimator(self) -> Any:
        """The fitted scikit-learn estimator."""
        from sklearn.multioutput import MultiOutputRegressor
        from sklearn.utils import get_tags
        from sklearn.utils.validation import has_fit_parameter

        estimator, y = self._unfitted(), self.Y_
        name = type(estimator).__name__
        weights = {} if self.sample_weight_ is None else {"sample_weight": self.sample_weight_}
        if weights and not has_fit_parameter(estimator, "sample_weight"):
            raise nnkit.InputError(f"{name} takes no sample weights")
        targets = get_tags(estimator).target_tags
        if self.classifies:
            y = y.argmax(axis=1)
        elif y.shape[1] == 1 and targets.single_output:
            y = y[:, 0]
        elif not targets.multi_output:
            estimator = MultiOutputRegressor(estimator)
        try:
            return estimator.fit(self._for_estimator(self.X_), y, **weights)
        except (ValueError, TypeError) as error:
            raise nnkit.InputError(f"{name}: {error}") from error

    def _for_estimator(self, X: Any) -> Any:
        """X, made dense if the estimator needs that."""
        from sklearn.utils import get_tags

        dense = hasattr(X, "toarray") and not get_tags(self._unfitted()).input_tags.sparse
        return X.toarray() if dense else X

    def _predict(self, X: Any) -> Array:
        predicted = self._estimator.predict(self._for_estimator(X))
        if self.classifies:
            return (predicted[:, None] == np.arange(self.n_outputs_)).astype(float)
        return np.asarray(predicted, dtype=float).reshape(X.shape[0], -1)

    @property
    def predict_proba(self) -> Any:
        """Class probabilities, if the estimator has them."""
        if not (self.classifies and hasattr(self._unfitted(), "predict_proba")):
            raise AttributeError(f"{self!r} gives no probabilities")
        return super().predict_proba

    def _predict_proba(self, X: Any) -> Array:
        return self._by_class(self._estimator.predict_proba(self._for_estimator(X)), 0)

    def _decision_scores(self, X: Any) -> Array:
        if not hasattr(self._estimator, "decision_function"):
            return self._predict_proba(X) if hasattr(self, "predict_proba") else self._predict(X)
        scores = self._estimator.decision_function(self._for_estimator(X))
        scores = np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
        return self._by_class(scores, scores.min() - 1)

    def _by_class(self, columns: Array, otherwise: float) -> Array:
        """With a column too for each class whose samples all had no weight."""
        full = np.full((len(columns), self.n_outputs_), otherwise, dtype=float)
        full[:, self._estimator.classes_] = columns
        return full


@cache
def _estimators(task: Task) -> dict[str, type]:
    kind = "classifier" if task == "classification" else "regressor"
    return dict(require("sklearn.utils", "sklearn").all_estimators(kind))


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return ScikitLearn
