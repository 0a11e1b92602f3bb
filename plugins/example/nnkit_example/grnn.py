from typing import ClassVar, Literal

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

import nnkit


class GRNN(nnkit.Model):
    """A general regression network: the mean of the samples, weighted by a Gaussian of distance."""

    width: float | Literal["auto"] = nnkit.param(
        "auto", "The Gaussian's width, in input units; 'auto' follows the sample spacing.", gt=0
    )

    state_shapes: ClassVar = {
        "centers_": "units features",
        "values_": "units outputs",
        "log_weights_": "units",
    }

    def _fit(self, X, Y, weights):
        self.centers_, self.values_ = X.copy(), Y.copy()
        self.log_weights_ = np.zeros(len(X)) if weights is None else np.log(weights)
        spacing = np.ptp(X, axis=0).max() / len(X) ** (1 / X.shape[1])
        self.width_ = (spacing or 1.0) if self.width == "auto" else self.width

    def _predict(self, X):
        blocks = np.array_split(X, 1 + len(X) * len(self.centers_) // 1_000_000)  # bounds memory
        return np.vstack([self._shares(block) @ self.values_ for block in blocks])

    def _shares(self, X):
        squares = cdist(X, self.centers_, "sqeuclidean") / self.width_**2
        return softmax(self.log_weights_ - squares, axis=1)


@nnkit.hookimpl
def nnkit_model():
    return GRNN
