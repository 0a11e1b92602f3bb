"""A model with the imputing, TF-IDF and scaling around it, all fitted on the rows given alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nnkit.contracts.model import Model
from nnkit.contracts.validation import LARGEST, is_sparse
from nnkit.errors import FitError
from nnkit.numerics.standardize import Standardizer, spreads_differ
from nnkit.numerics.types import Array
from nnkit.tables.imputing import Imputer
from nnkit.tables.text import TfIdf


class TargetTransform(NamedTuple):
    """A change of the target for training, and the way back to its own units."""

    forward: Callable[[Any], Any]
    inverse: Callable[[Any], Any]
    is_defined: Callable[[Any], Any] = np.isfinite


#: The transforms that need no fitting, and take only some values.
CURVES = {
    "log": TargetTransform(np.log, np.exp, lambda y: y > 0),
    "log1p": TargetTransform(np.log1p, np.expm1, lambda y: y > -1),
    "sqrt": TargetTransform(np.sqrt, lambda root: np.maximum(root, 0) ** 2, lambda y: y >= 0),
}


@dataclass(frozen=True)
class Pipeline:
    """A fitted model, with what was done to its inputs and its target."""

    model: Model
    dense: bool  # whether sparse rows are made dense
    scaling: Standardizer | None
    transform: TargetTransform
    imputer: Imputer | None = None
    weighting: TfIdf | None = None

    def prepared(self, X: Any) -> Any:
        """Inputs as the model takes them."""
        X = self.imputer.apply(X) if self.imputer else X
        X = self.weighting.apply(X) if self.weighting else X
        X = X.toarray() if self.dense and is_sparse(X) else X
        return _scaled(X, self.scaling)

    def predict(self, X: Any, deviations: float = 0) -> np.ndarray:
        """Labels, or numbers as (rows, targets), perhaps moved by some standard deviations."""
        if deviations:
            mean, std = self.model.predict(self.prepared(X), return_std=True)
            predicted = mean + deviations * std
        else:
            predicted = self.model.predict(self.prepared(X))
        if self.model.classifies:
            return predicted
        predicted = self.transform.inverse(predicted.reshape(len(predicted), -1))
        if not (np.abs(predicted) < LARGEST).all():
            raise FitError("some predictions are NaN or overflow")
        return predicted


def fit_pipeline(
    model: Model,
    X: Any,
    y: np.ndarray,
    weights: Array | None,
    *,
    scale: str,
    transform: str,
    map_axes: int,
    impute: bool = False,
    word_columns: Sequence[range] = (),
) -> Pipeline:
    """Fit the scaling, the transform and the model. The first `map_axes` inputs are a position."""
    dense, imputer = needs_dense(model, scale), Imputer.of(X) if impute else None
    X = imputer.apply(X) if imputer else X
    weighting = TfIdf.of(X, word_columns) if word_columns else None
    X = weighting.apply(X) if weighting else X
    X = X.toarray() if dense and is_sparse(X) else X
    scaling, target_transform = _input_scaling(X, scale, map_axes), _target_transform(transform, y)
    if not model.classifies:
        y = target_transform.forward(y[:, 0] if y.shape[1] == 1 else y)
    model.fit(_scaled(X, scaling), y, weights)
    return Pipeline(model, dense, scaling, target_transform, imputer, weighting)


def needs_dense(model: Model, scale: str) -> bool:
    """Sparse rows stay so only where the model takes them and nothing shifts them."""
    return not model.accepts_sparse or scale != "none"


def _input_scaling(X: Any, scale: str, map_axes: int) -> Standardizer | None:
    """A position's axes share one spread, so that distances stay true."""
    if scale == "none":
        return None
    shift, spread = (X.min(axis=0), np.ptp(X, axis=0)) if scale == "minmax" else Standardizer.of(X)
    if scale == "auto" and not spreads_differ(spread):
        return None
    spread[:map_axes] = spread[:map_axes].max(initial=0)
    return Standardizer(shift, spread)


def _scaled(X: Any, scaling: Standardizer | None) -> Any:
    return X if scaling is None else scaling.apply(X)


def _target_transform(name: str, y: Array) -> TargetTransform:
    if name in CURVES:
        return CURVES[name]
    if name == "none":
        return TargetTransform(np.asarray, np.asarray)
    found = Standardizer.of(y)
    scaling = Standardizer(found.shift, found.scale)
    return TargetTransform(scaling.apply, scaling.undo)
