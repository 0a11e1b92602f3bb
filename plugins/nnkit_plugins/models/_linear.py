"""What the perceptron and ADALINE share: one layer of linear units."""

import warnings
from typing import Any, ClassVar, cast

import numpy as np

import nnkit
from nnkit.contracts.validation import require_resolvable
from nnkit.numerics.trained import LinearInputs, inputs, sparse
from nnkit.numerics.types import Array, Indices
from nnkit_plugins.models._trained import SHUFFLE_DOC, TrainedNetwork


class LinearNetwork(TrainedNetwork):
    """One unit for each output or class, except that two classes share one."""

    fit_intercept: bool = nnkit.param(True, "Give each unit a bias.")
    shuffle: bool = nnkit.param(True, SHUFFLE_DOC)

    accepts_sparse: ClassVar[bool] = True
    state_shapes: ClassVar[dict[str, str]] = TrainedNetwork.state_shapes | {
        "units_": "units terms",
        "markers_": "4 features",
    }

    #: The lowest and highest values that are not wild, and what stands in below and above them.
    markers_ = cast("Array | None", None)  # an annotation would make it a parameter

    @property
    def coef_(self) -> Array:
        """The weights in the data's own units: (units, features), or (features,) if y was 1-D."""
        return self._slopes[0] if self.y_was_flat and not self.classifies else self._slopes

    @property
    def intercept_(self) -> Any:
        """The biases in the data's own units."""
        at_origin = self._net(super()._as_fitted(np.zeros((1, self.n_features_in_))))[0]
        return at_origin[0] if self.y_was_flat and not self.classifies else at_origin

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        self._find_markers(X, Y, weights)
        super()._fit(X, Y, weights)

    def _partial_fit(self, X: Array, Y: Array, weights: Array | None, first: bool) -> None:
        if first:
            self._find_markers(X, Y, weights)
        super()._partial_fit(X, Y, weights, first)

    def _find_markers(self, X: Array, Y: Array, weights: Array | None) -> None:
        if not self.standardize or sparse.worth_keeping_sparse(X):
            return
        require_resolvable(X, Y)
        X = sparse.dense_rows(X)
        if found := inputs.WildBounds.of(X, Y, np.ones(len(Y)) if weights is None else weights):
            self.markers_, wild = np.array(found), found.wild(X)
            message = (
                f"wild values such as {X[wild][0]:g} are replaced, in the columns "
                f"{np.flatnonzero(wild.any(axis=0)).tolist()}: standardize=False fits them"
            )
            warnings.warn(message, nnkit.FitWarning, stacklevel=5)

    def _as_fitted(self, X: Any) -> Any:
        X = super()._as_fitted(X)
        return X if self.markers_ is None else inputs.WildBounds(*self.markers_).apply(X)

    def _initialize(self, X: Array) -> None:
        self.units_ = np.zeros((1 if self._binary else self.n_outputs_, self.n_features_in_ + 1))

    def _moments(self, table: Array, weights: Array, rows: Indices) -> tuple[Array, Array]:
        """Without an intercept they are taken about zero, since centring would bring one back."""
        mean, variance = super()._moments(table, weights, rows)
        return (mean, variance) if self.fit_intercept else (np.zeros_like(mean), variance + mean**2)

    def _predict(self, X: Array) -> Array:
        net = self._net(self._as_fitted(X))
        return np.hstack([net < 0, net >= 0]).astype(np.float64) if self._binary else net

    def _decision_scores(self, X: Array) -> Array:
        net = self._net(self._as_fitted(X))
        return np.hstack([np.zeros_like(net), net]) if self._binary else net

    def _gradient(self, X: Array) -> Array:
        slopes = np.vstack([-self._slopes, self._slopes]) if self._binary else self._slopes
        if self.markers_ is None:
            return np.tile(slopes, (X.shape[0], 1, 1))
        return slopes * ~inputs.WildBounds(*self.markers_).wild(sparse.dense_rows(X))[:, None]

    @property
    def _binary(self) -> bool:
        return self.classifies and self.n_outputs_ == 2

    @property
    def _slopes(self) -> Array:
        slopes = self.units_[:, :-1] / self._input_scaling.scale
        return slopes if self.classifies else slopes * self._target_scaling.spread[:, None]

    def _net(self, X: Array) -> Array:
        net = self._inputs(X).net(self.units_)
        return net if self.classifies else self._target_scaling.undo(net)

    def _inputs(self, X: Array) -> LinearInputs:
        """Of rows that have been through `_as_fitted`."""
        return LinearInputs(X, self.input_mean_, self._input_scaling.scale, self.fit_intercept)
