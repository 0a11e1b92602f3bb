"""What the perceptron and ADALINE share: one layer of linear units."""

from typing import Any, ClassVar

import numpy as np

import nnkit
from nnkit.numerics.trained import LinearInputs
from nnkit.numerics.types import Array, Indices
from nnkit_plugins.models._trained import SHUFFLE_DOC, TrainedNetwork


class LinearNetwork(TrainedNetwork):
    """One unit for each output or class, except that two classes share one."""

    fit_intercept: bool = nnkit.param(True, "Give each unit a bias.")
    shuffle: bool = nnkit.param(True, SHUFFLE_DOC)

    accepts_sparse: ClassVar[bool] = True
    state_shapes: ClassVar[dict[str, str]] = TrainedNetwork.state_shapes | {"units_": "units terms"}

    @property
    def coef_(self) -> Array:
        """The weights in the data's own units: (units, features), or (features,) if y was 1-D."""
        return self._slopes[0] if self.y_was_flat and not self.classifies else self._slopes

    @property
    def intercept_(self) -> Any:
        """The biases in the data's own units."""
        at_origin = self._net(np.zeros((1, self.n_features_in_)))[0]
        return at_origin[0] if self.y_was_flat and not self.classifies else at_origin

    def _initialize(self, X: Array) -> None:
        self.units_ = np.zeros((1 if self._binary else self.n_outputs_, self.n_features_in_ + 1))

    def _moments(self, table: Array, weights: Array, rows: Indices) -> tuple[Array, Array]:
        """Without an intercept they are taken about zero, since centring would bring one back."""
        mean, variance = super()._moments(table, weights, rows)
        return (mean, variance) if self.fit_intercept else (np.zeros_like(mean), variance + mean**2)

    def _predict(self, X: Array) -> Array:
        net = self._net(X)
        return np.hstack([net < 0, net >= 0]).astype(np.float64) if self._binary else net

    def _decision_scores(self, X: Array) -> Array:
        net = self._net(X)
        return np.hstack([np.zeros_like(net), net]) if self._binary else net

    def _gradient(self, X: Array) -> Array:
        slopes = np.vstack([-self._slopes, self._slopes]) if self._binary else self._slopes
        return np.tile(slopes, (X.shape[0], 1, 1))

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
        X = self._as_fitted(X)
        return LinearInputs(X, self.input_mean_, self._input_scaling.scale, self.fit_intercept)
