"""One trial: a model on one fold of one data set. The same code runs in every kind of worker."""

import sys
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nnkit.errors import FitError, NnkitError
from nnkit.experiment import splits, sweeps
from nnkit.experiment.dataset import Dataset
from nnkit.experiment.metrics import METRICS, scores
from nnkit.experiment.pipeline import Pipeline
from nnkit.experiment.store import Outcome
from nnkit.numerics.types import Indices

RETIME_SECONDS = 10.0
SURFACE_SIDE = {1: 300, 2: 48}
SURFACE_SAMPLES = 400
CURVE_POINTS = 10_000


@dataclass(frozen=True)
class Recipe:
    """How to train a model. With no plugin, it is the data set's trivial baseline."""

    plugin: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    seeded: bool = False  # whether `random_state` follows the trial's seed
    sequential: bool = False
    scale: str = "none"
    transform: str = "none"
    tune: dict[str, list[Any]] = field(default_factory=dict)
    tune_folds: int = 0
    tune_metric: str = ""

    def pipeline(self, dataset: Dataset, seed: int, choice: dict[str, Any]) -> Pipeline:
        parameters = sweeps.applied(self.parameters, choice)
        parameters |= {"random_state": seed} if self.seeded else {}
        return Pipeline(str(self.plugin), parameters, self.scale, self.transform, dataset.map_axes)


@dataclass(frozen=True)
class Trial:
    key: str
    dataset: int
    recipe: Recipe
    seed: int
    fold: int
    illustrated: bool  # keeps a loss curve and a surface for the report


def run_trial(datasets: Sequence[Dataset], trial: Trial) -> Outcome:
    """The trial's scores and predictions, or the cause of its failure."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        try:
            outcome = _attempt(datasets[trial.dataset], trial)
        except (Exception, SystemExit) as error:
            outcome = failure(trial, _cause(error))
    if messages := dict.fromkeys(str(warning.message).strip() for warning in caught):
        outcome.facts["warnings"] = "; ".join(list(messages)[:3])
    return outcome


def failure(trial: Trial, cause: str = "it killed each worker that ran it") -> Outcome:
    return Outcome(trial.key, {"status": "failed", "error": cause})


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, NnkitError) else f"{type(error).__name__}: {error}"


def _attempt(dataset: Dataset, trial: Trial) -> Outcome:
    train, test = dataset.folds(trial.seed)[trial.fold]
    facts: dict[str, Any] = {"fit_seconds": 0.0, "predict_seconds": 0.0}
    arrays = {"rows": dataset.rows[test], "observed": dataset.observed(test)}
    if trial.recipe.plugin is None:
        arrays["predicted"] = dataset.trivially_predicted(train, test)
    else:
        start = time.perf_counter()
        if choice := _tuned(dataset, trial, train):
            facts |= {
                "tuned": sweeps.described(choice),
                "tune_seconds": time.perf_counter() - start,
            }
        modules = len(sys.modules)
        for _ in range(2):
            pipeline = trial.recipe.pipeline(dataset, trial.seed, choice)
            start = time.perf_counter()
            _fit(pipeline, dataset, train)
            fitted = time.perf_counter()
            arrays["predicted"] = dataset.predicted(pipeline, test)
            facts |= {
                "fit_seconds": fitted - start,
                "predict_seconds": time.perf_counter() - fitted,
            }
            # A first use that imported libraries runs again, so that they are not in its time.
            if len(sys.modules) == modules or fitted - start > RETIME_SECONDS:
                break
        arrays |= _illustrations(pipeline, dataset, train) if trial.illustrated else {}
    found = scores(dataset.task, arrays["observed"], arrays["predicted"])
    return Outcome(trial.key, {"status": "ok", **found, **facts}, arrays)


def _fit(pipeline: Pipeline, dataset: Dataset, rows: Indices) -> Pipeline:
    weights = None if dataset.weights is None else dataset.weights[rows]
    return pipeline.fit(dataset.X[rows], dataset.y[rows], weights)


def inner_folds(
    dataset: Dataset, recipe: Recipe, train: Indices, seed: int
) -> list[tuple[Indices, Indices]]:
    """The splits that tuning uses. They hold training rows alone."""
    if (scored := dataset.layout.scored) is not None:  # a chain must not run into the test rows
        train = train[scored[train] <= dataset.layout.known[train].max()]
    layout = dataset.layout[train]
    ordered = bool(dataset.windows) or recipe.sequential
    split = splits.inner_split(dataset.split, layout, recipe.tune_folds, ordered)
    return [(train[fit], train[check]) for fit, check in splits.divide(split, layout, seed)]


def _tuned(dataset: Dataset, trial: Trial, train: Indices) -> dict[str, Any]:
    """The choice of parameters that scores best within the training rows."""
    recipe = trial.recipe
    if not recipe.tune:
        return {}
    folds, metric = inner_folds(dataset, recipe, train, trial.seed), METRICS[recipe.tune_metric]

    def loss(choice: dict[str, Any], fit: Indices, check: Indices) -> float:
        pipeline = _fit(recipe.pipeline(dataset, trial.seed, choice), dataset, fit)
        predicted = dataset.predicted(pipeline, check)
        return metric.loss(metric.score(dataset.observed(check), predicted))

    best, least, cause = None, np.inf, f"{recipe.tune_metric} is undefined on the inner folds"
    for choice in sweeps.combinations(recipe.tune):
        try:
            if (mean := np.mean([loss(choice, *fold) for fold in folds])) < least:
                best, least = choice, float(mean)
        except Exception as error:
            cause = _cause(error)
            warnings.warn(f"tuning skipped {sweeps.described(choice)}: {cause}", stacklevel=1)
    if best is None:
        raise FitError(f"every choice failed in tuning: {cause}")
    return best


def _illustrations(pipeline: Pipeline, dataset: Dataset, train: Indices) -> dict[str, np.ndarray]:
    arrays = {}
    if len(curve := np.ravel(getattr(pipeline.model, "loss_curve_", []))) > 1:
        arrays["loss_curve"] = curve[:CURVE_POINTS].astype(float)
    plane = dataset.plane
    if plane is None or pipeline.model.sequential or not np.ptp(plane, axis=0).all():
        return arrays
    axes = np.linspace(plane.min(axis=0), plane.max(axis=0), SURFACE_SIDE[plane.shape[1]]).T
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))
    try:
        values = pipeline.predict(dataset.from_plane(points))
    except Exception as error:  # a picture is no reason to lose the scores
        warnings.warn(f"no surface was drawn: {_cause(error)}", stacklevel=1)
        return arrays
    shown = train[:: -(-len(train) // SURFACE_SAMPLES)]
    return arrays | {
        "surface_axes": axes,
        "surface": values.reshape(len(points), -1)[:, 0],
        "sample_inputs": plane[shown],
        "sample_values": dataset.y[shown].reshape(len(shown), -1)[:, 0],
    }
