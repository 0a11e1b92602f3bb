"""A model with the scaling around it. Both are fitted on the rows given, and on no others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nnkit import host
from nnkit.errors import FitError
from nnkit.numerics.scaling import SIMILAR_SPREADS
from nnkit.numerics.types import Array
from nnkit.validation import LARGEST, is_sparse

Change = Callable[[Any], Any]
#: Each transform, its inverse, and the test of its domain.
CURVES: dict[str, tuple[Change, Change, Change]] = {
    "log": (np.log, np.exp, lambda y: y > 0),
    "log1p": (np.log1p, np.expm1, lambda y: y > -1),
    "sqrt": (np.sqrt, lambda root: np.maximum(root, 0) ** 2, lambda y: y >= 0),
}


@dataclass
class Pipeline:
    plugin: str
    parameters: dict[str, Any]
    scale: str
    transform: str
    map_axes: int = 0  # leading columns that are scaled together, so that distances stay true

    def __post_init__(self) -> None:
        self.model = host.create(self.plugin, **self.parameters)

    def fit(self, X: Any, y: np.ndarray, weights: Array | None) -> Self:
        X = self._accepted(X)
        self.shift, self.spread = self._input_scaling(X)
        if not self.model.classifies:
            forward, self.restore = _target_transform(self.transform, y)
            y = forward(y[:, 0] if y.shape[1] == 1 else y)
        self.model.fit(self._scaled(X), y, weights)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Labels, or numbers as (rows, targets)."""
        predicted = self.model.predict(self._scaled(self._accepted(X)))
        if self.model.classifies:
            return predicted
        predicted = self.restore(predicted.reshape(len(predicted), -1))
        if not (np.abs(predicted) < LARGEST).all():
            raise FitError("some predictions are NaN or overflow")
        return predicted

    @property
    def needs_dense(self) -> bool:
        """Sparse rows stay so only where the model takes them and nothing shifts them."""
        return not self.model.accepts_sparse or self.scale != "none"

    def _accepted(self, X: Any) -> Any:
        return X.toarray() if is_sparse(X) and self.needs_dense else X

    def _input_scaling(self, X: Any) -> tuple[Any, Any]:
        if self.scale == "none" or (self.scale == "auto" and not _units_differ(X)):
            return None, None
        extent = np.ptp(X, axis=0)
        shift, spread = (X.min(axis=0), extent)
        if self.scale != "minmax":
            shift, spread = X.mean(axis=0), np.where(extent, X.std(axis=0), 0)
        spread[: self.map_axes] = spread[: self.map_axes].max(initial=0)
        return shift, np.where(spread, spread, 1)

    def _scaled(self, X: Any) -> Any:
        return X if self.shift is None else (X - self.shift) / self.spread


def _units_differ(X: Array) -> bool:
    spreads = X.std(axis=0)[np.ptp(X, axis=0) > 0]
    return spreads.max(initial=0) > SIMILAR_SPREADS * spreads.min(initial=np.inf)


def _target_transform(name: str, y: Array) -> tuple[Change, Change]:
    if name in CURVES:
        return CURVES[name][:2]
    if name == "none":
        return np.asarray, np.asarray
    mean, spread = y.mean(axis=0), np.where(np.ptp(y, axis=0), y.std(axis=0), 1)
    return (lambda y: (y - mean) / spread), (lambda z: z * spread + mean)
