"""Lets a script enter a scikit-learn estimator, or any object with that interface, in a study."""

import hashlib
import inspect
from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np

from nnkit import host
from nnkit.contracts.model import Model, Task
from nnkit.contracts.parameters import param
from nnkit.errors import InputError, require
from nnkit.host.identity import class_identity
from nnkit.numerics.types import Array


class EstimatorEntrant(Model):
    """An unfitted estimator, as a model. It is given the labels themselves."""

    estimator: Any = param(None, "The estimator.")
    raw: Any = param(None, "A DataFrame whose rows it takes; X then holds their positions.")
    task: Task = param("regression", "Whether it predicts numbers or classes.")

    accepts_sparse = True

    def check_params(self) -> None:
        """The estimator checks its own."""

    def _fit(self, X: Any, Y: Array, weights: Array | None) -> None:
        from sklearn.multioutput import MultiOutputRegressor

        estimator, y = self.estimator, Y
        if self.classifies:
            y = self.classes_[Y.argmax(axis=1)]
        elif Y.shape[1] == 1:
            y = Y[:, 0]
        elif (tags := _tags(estimator)) and not tags.target_tags.multi_output:
            estimator = MultiOutputRegressor(estimator)
        routed = {} if weights is None else {_weights_keyword(estimator): weights}
        estimator.fit(self._taken(X), y, **routed)
        self.fitted_ = estimator

    def _taken(self, X: Any) -> Any:
        if self.raw is not None:
            return self.raw.iloc[X[:, 0].astype(int)]
        takes_sparse = (tags := _tags(self.estimator)) and tags.input_tags.sparse
        return X.toarray() if hasattr(X, "toarray") and not takes_sparse else X

    def _predict(self, X: Any) -> Array:
        predicted = np.asarray(self.fitted_.predict(self._taken(X))).reshape(X.shape[0], -1)
        return (predicted == self.classes_ if self.classifies else predicted).astype(float)

    def _predict_std(self, X: Any) -> tuple[Array, Array]:
        mean, std = self.fitted_.predict(self._taken(X), return_std=True)
        return mean.reshape(X.shape[0], -1), std.reshape(X.shape[0], -1)

    def implements(self, method: str) -> bool:  # type: ignore[override]
        if method != "_predict_std":
            return super().implements(method)
        return "return_std" in inspect.signature(_last_step(self.estimator).predict).parameters

    @property
    def predict_proba(self) -> Callable[[Any], Array]:
        return self._passed_on("predict_proba")

    @property
    def decision_function(self) -> Callable[[Any], Array]:
        return self._passed_on("decision_function")

    def _passed_on(self, name: str) -> Callable[[Any], Array]:
        method = getattr(self.estimator, name)
        return lambda X: method(self._taken(X))


#: What stands for the plugin of a section that names none.
PLUGIN = host.Plugin(
    "model", "estimator", "script", "", lambda: host.offering("model", EstimatorEntrant)
)


def entered(estimator: Any, parameters: dict[str, Any], seed: int) -> Model:
    """A fresh copy with these parameters. Each `random_state` that is None follows the seed."""
    copy, own = _clone(estimator), dict(parameters)
    task = own.pop("task")
    if tags := _tags(copy):
        task = {"classifier": "classification", "regressor": "regression"}.get(
            tags.estimator_type, task
        )
    try:
        copy.set_params(**own)
    except ValueError as error:
        raise InputError(str(error)) from error
    unset = [name for name, value in copy.get_params().items() if value is None]
    copy.set_params(**{name: seed for name in unset if name.rpartition("__")[2] == "random_state"})
    return EstimatorEntrant(estimator=copy, task=task)


def identity(estimator: Any) -> list[str]:
    """Changes with the estimator's parameters, and with the code of its parts."""
    parts = [estimator, *estimator.get_params().values()]
    owners = [part if inspect.isfunction(part) else type(part) for part in parts]
    code = {class_identity(owner) for owner in dict.fromkeys(owners)}
    return [hashlib.sha256(cloudpickle.dumps(_clone(estimator))).hexdigest(), *sorted(code)]


def _clone(estimator: Any) -> Any:
    return require("sklearn.base", "sklearn").clone(estimator)


def _tags(estimator: Any) -> Any:
    return estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator.steps[-1][1]) if hasattr(estimator, "steps") else estimator


def _weights_keyword(estimator: Any) -> str:
    """A pipeline passes them to its last step."""
    if not hasattr(estimator, "steps"):
        return "sample_weight"
    name, last = estimator.steps[-1]
    return f"{name}__{_weights_keyword(last)}"
