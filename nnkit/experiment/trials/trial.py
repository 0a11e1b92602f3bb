"""One trial: a model on one fold of one data set. The same code runs in every kind of worker."""

import sys
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nnkit.contracts.metric import Predictions
from nnkit.errors import FitError, NnkitError, Terminated
from nnkit.experiment.config import sweeps
from nnkit.experiment.config.metrics import STANDARD, extras_for, metric_named, scores
from nnkit.experiment.config.spelling import message_of
from nnkit.experiment.data import splits
from nnkit.experiment.data.dataset import Dataset
from nnkit.experiment.trials.pipeline import Pipeline
from nnkit.experiment.trials.recipes import Recipe
from nnkit.experiment.trials.runs import Entrant
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array, Indices

RETIME_SECONDS = 10.0
SURFACE_SIDE = {1: 300, 2: 48}
SURFACE_SAMPLES = 400
CURVE_POINTS = 10_000


@dataclass(frozen=True)
class Trial:
    """A recipe on one fold of one data set."""

    key: str  # a hash of everything that decides the result
    dataset: int  # the position of its case in the plan
    recipe: Recipe
    seed: int
    fold: int
    illustrated: bool  # keeps a loss curve and a surface for the report


@dataclass(frozen=True)
class TrialResult:
    """What one trial gave: `facts` are its columns in the results, and `arrays` its predictions."""

    key: str
    facts: dict[str, Any]
    arrays: dict[str, np.ndarray] = field(default_factory=dict)


def run_trial(datasets: Sequence[Dataset], trial: Trial) -> TrialResult:
    """The trial's scores and predictions, or the cause of its failure."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        try:
            result = _attempt(datasets[trial.dataset], trial)
        except Terminated:
            raise
        except (Exception, SystemExit) as error:
            result = failure(trial, _cause(error))
    if messages := dict.fromkeys(str(warning.message).strip() for warning in caught):
        return replace(result, facts=result.facts | {"warnings": "; ".join(list(messages)[:3])})
    return result


def failure(trial: Trial, cause: str = "it killed each worker that ran it") -> TrialResult:
    """The result of a trial that failed."""
    return TrialResult(trial.key, {"status": "failed", "error": cause})


def _cause(error: BaseException) -> str:
    return (
        message_of(error) if isinstance(error, NnkitError) else f"{type(error).__name__}: {error}"
    )


def _attempt(dataset: Dataset, trial: Trial) -> TrialResult:
    recipe, facts = trial.recipe, dict[str, Any]()
    train, test = dataset.folds(trial.seed)[trial.fold]
    start = time.perf_counter()
    if tuned := _tuned(dataset, recipe, train, trial.seed):
        facts = {"tune_seconds": time.perf_counter() - start, "tuned": sweeps.described(tuned)}
    entrant, modules = Entrant(recipe, dataset, trial.seed, tuned, recipe.extras), len(sys.modules)
    found = entrant.run(train, test)
    # A first use that imported libraries runs again, so that they are not in its time.
    if len(sys.modules) > modules and 0 < found.fit_seconds < RETIME_SECONDS:
        found = entrant.run(train, test)
    facts |= {"fit_seconds": found.fit_seconds, "predict_seconds": found.predict_seconds}
    facts |= scores(STANDARD[dataset.task], Predictions(**found.arrays))
    arrays = found.arrays | {"rows": dataset.rows[test]}
    if dataset.reports:
        arrays |= dataset.reports.labels(test)
    if dataset.windows:
        arrays |= dataset.windows.whereabouts(test)
        arrays |= dataset.windows.history(test[0]) if trial.illustrated else {}
    if found.adjustment:
        facts["removed"] = found.adjustment
    if trial.illustrated and found.pipeline:
        arrays |= _illustrations(
            found.pipeline, None if found.adjustment else dataset.plane, dataset, train
        )
    return TrialResult(trial.key, {"status": "ok", **facts}, arrays)


def inner_folds(
    dataset: Dataset, recipe: Recipe, train: Indices, seed: int
) -> list[tuple[Indices, Indices]]:
    """The inner folds of nested cross-validation, for tuning. They hold training rows alone."""
    info = dataset.sample_info
    if info.chain_known_at is not None:  # a chain of forecasts must not run into the test rows
        train = train[info.chain_known_at[train] <= info.known_at[train].max()]
    info = info[train]
    ordered = bool(dataset.windows) or recipe.sequential
    split = splits.inner_split(dataset.split, info, recipe.tune_folds, ordered)
    return [(train[fit], train[check]) for fit, check in splits.divide(split, info, seed)]


def _tuned(dataset: Dataset, recipe: Recipe, train: Indices, seed: int) -> dict[str, Any]:
    """Grid search: the choice of parameters that scores best within the training rows."""
    if not recipe.tune:
        return {}
    folds, metric = inner_folds(dataset, recipe, train, seed), metric_named(recipe.tune_metric)
    wanted = extras_for([recipe.tune_metric])

    def loss(choice: dict[str, Any], fit: Indices, check: Indices) -> float:
        found = Entrant(recipe, dataset, seed, choice, wanted).run(fit, check)
        return metric.loss(metric.measure(Predictions(**found.arrays)))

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


def _illustrations(
    pipeline: Pipeline, plane: Array | None, dataset: Dataset, train: Indices
) -> dict[str, np.ndarray]:
    arrays = {}
    if len(curve := np.ravel(getattr(pipeline.model, "loss_curve_", []))) > 1:
        arrays["loss_curve"] = curve[:CURVE_POINTS].astype(float)
    if plane is None or pipeline.model.sequential or not np.ptp(plane, axis=0).all():
        return arrays
    axes = np.linspace(plane.min(axis=0), plane.max(axis=0), SURFACE_SIDE[plane.shape[1]]).T
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))
    try:
        values = pipeline.predict(dataset.from_plane(points))
    except Exception as error:  # a picture is no reason to lose the scores
        warnings.warn(f"no surface was drawn: {_cause(error)}", stacklevel=1)
        return arrays
    shown = train[evenly(len(train), SURFACE_SAMPLES)]
    return arrays | {
        "surface_axes": axes,
        "surface": values.reshape(len(points), -1)[:, 0],
        "sample_inputs": plane[shown],
        "sample_values": dataset.y[shown].reshape(len(shown), -1)[:, 0],
    }
