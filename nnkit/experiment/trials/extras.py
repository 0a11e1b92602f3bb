"""What some metrics need besides predictions: spreads, probabilities and the naive error."""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nnkit.contracts.model import Model
from nnkit.experiment.data.dataset import Dataset
from nnkit.experiment.data.series.baselines import seasonal_period
from nnkit.experiment.trials.pipeline import Pipeline
from nnkit.numerics.types import Array, Indices


def offered(model: Model, dataset: Dataset) -> set[str]:
    """The extras that the model gives. A one-step spread does not hold along a chain."""
    is_chain = dataset.windows is not None and dataset.windows.settings.steps > 1
    has = {
        "naive_error": not model.classifies,
        "std": not (model.classifies or is_chain) and model.implements("_predict_std"),
        "probabilities": hasattr(model, "predict_proba"),
        "scores": hasattr(model, "predict_proba") or hasattr(model, "decision_function"),
    }
    return {name for name in has if has[name]}


def of_model(
    wanted: Collection[str], pipeline: Pipeline, dataset: Dataset, test: Indices
) -> dict[str, Array]:
    """Those of the wanted extras that the fitted model gives for the test samples."""
    model, found = pipeline.model, {}
    wanted = offered(model, dataset) & {*wanted}
    if "std" in wanted:  # through any transform of the target, half the span of one either side
        low, high = (
            dataset.predicted(partial(pipeline.predict, deviations=side), test, model.sequential)
            for side in (-1, 1)
        )
        found["std"] = (high - low) / 2
    if shared := wanted & {"probabilities", "scores"}:
        scores = _class_scores(model, pipeline.prepared(dataset.X[test]), dataset.classes)
        found |= dict.fromkeys(shared, scores)
    return found


def of_baseline(
    wanted: Collection[str], name: str, dataset: Dataset, train: Indices, test: Indices
) -> dict[str, Array]:
    """The classes' shares of the training rows, or the baseline's own error on them."""
    if dataset.classes is not None:
        weights = None if dataset.weights is None else dataset.weights[train]
        shares = np.average(dataset.y[train, None] == dataset.classes, 0, weights)
        # Scores that are the same in every fold put no rows in order, even once they are pooled.
        rows = {"probabilities": shares, "scores": 0 * shares}
        return {name: np.tile(rows[name], (len(test), 1)) for name in rows if name in wanted}
    if "std" not in wanted:
        return {}
    fitted = dataset.trivially_predicted(name, train, train)
    errors = dataset.y[train] - fitted[:, : dataset.y.shape[1]]
    spread = np.tile(np.sqrt(np.mean(errors**2, axis=0)), (len(test), 1))
    return {"std": spread} if spread.shape == dataset.observed(test).shape else {}


def of_data(
    wanted: Collection[str], dataset: Dataset, train: Indices, test: Indices
) -> dict[str, Any]:
    """What is the same for every model."""
    if dataset.classes is not None:
        return {"classes": dataset.classes}
    return {"naive_error": _naive_error(dataset, train, test)} if "naive_error" in wanted else {}


def _naive_error(dataset: Dataset, train: Indices, test: Indices) -> Array:
    """The scale of MASE (Hyndman and Koehler, 2006), shaped like the observed values."""
    if not (windows := dataset.windows):
        errors = np.abs(dataset.y[train] - dataset.y[train].mean(axis=0))
        return np.tile(errors.mean(axis=0), (len(test), 1))
    timeline, rows = windows.timeline, windows.origins[train] + windows.settings.horizon
    before = rows - (seasonal_period(windows) or 1)
    has_pair = (before >= 0) & (timeline.runs[np.maximum(before, 0)] == timeline.runs[rows])
    rows, before = rows[has_pair], before[has_pair]
    steps = pd.DataFrame(np.abs(windows.values[rows] - windows.values[before]))
    own = (
        steps.groupby(timeline.series[rows]).mean().reindex(timeline.series[windows.origins[test]])
    )
    return np.tile(own.fillna(steps.mean()).to_numpy(), windows.settings.steps)


def _class_scores(model: Any, X: Any, classes: Any) -> Array:
    """With a column for each of the data set's classes. One that training lacked scores least."""
    has_probabilities = hasattr(model, "predict_proba")
    own = model.predict_proba(X) if has_probabilities else model.decision_function(X)
    own = np.column_stack([-own, own]) if own.ndim == 1 else own
    scores = np.full((len(own), len(classes)), 0.0 if has_probabilities else -np.inf)
    scores[:, (model.classes_[:, None] == classes).argmax(axis=1)] = own
    return scores
