"""Trains a recipe on some samples and predicts others, for a trial or for tuning."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nnkit.experiment.config import sweeps
from nnkit.experiment.data.dataset import Dataset
from nnkit.experiment.trials import analysis, extras
from nnkit.experiment.trials.pipeline import CURVES, Pipeline, fit_pipeline
from nnkit.experiment.trials.recipes import Recipe
from nnkit.numerics.types import Indices


@dataclass(frozen=True)
class Outcome:
    """The predictions and their extras, named as the fields of `Predictions`."""

    arrays: dict[str, Any]
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    pipeline: Pipeline | None = None  # if there is just one
    adjustment: str | None = None  # what was taken out of a series


@dataclass(frozen=True)
class Entrant:
    """A recipe on its data set, with a seed and the values of its tuned parameters."""

    recipe: Recipe
    dataset: Dataset
    seed: int
    tuned: dict[str, Any]
    wanted: Collection[str]  # the extras

    def run(self, train: Indices, test: Indices) -> Outcome:
        """Train, and predict the test samples."""
        found = self._at_each_time(train, test) if self.recipe.per_time else self._once(train, test)
        found.arrays.update(extras.of_data(self.wanted, self.dataset, train, test))
        found.arrays["observed"] = self.dataset.observed(test)
        return found

    def _at_each_time(self, train: Indices, test: Indices) -> Outcome:
        times = self.dataset.sample_info.time
        known, asked = (pd.Series(part).groupby(times[part]).indices for part in (train, test))
        parts = []
        for step, among_test in asked.items():
            one = self._once(train[known[step]], test[among_test])
            parts.append((one.arrays, one.fit_seconds, one.predict_seconds))
        arrays, fit_seconds, predict_seconds = zip(*parts, strict=True)
        order = np.argsort(np.concatenate([*asked.values()]))
        joined = {name: np.concatenate([one[name] for one in arrays])[order] for name in arrays[0]}
        return Outcome(joined, sum(fit_seconds), sum(predict_seconds))

    def _once(self, train: Indices, test: Indices) -> Outcome:
        recipe, dataset, start = self.recipe, self.dataset, time.perf_counter()
        if recipe.plugin is None:
            arrays = extras.of_baseline(self.wanted, recipe.baseline, dataset, train, test)
            arrays["predicted"] = dataset.trivially_predicted(recipe.baseline, train, test)
            return Outcome(arrays)
        if recipe.plugin == analysis.NAME:  # it fits and predicts in one call
            settings = sweeps.applied(recipe.parameters, self.tuned)
            arrays = analysis.estimates(settings, dataset, train, test)
            return Outcome(arrays, time.perf_counter() - start)
        return self._by_model(train, test)

    def _by_model(self, train: Indices, test: Indices) -> Outcome:
        recipe, curve = self.recipe, CURVES.get(self.recipe.transform)
        dataset = self.dataset.adjusted(train, *curve[:2] if curve else (np.asarray, np.asarray))
        model, start = recipe.new_model(self.seed, self.tuned), time.perf_counter()
        if recipe.raw:
            dataset, model = dataset.numbered(), model.set_params(raw=dataset.raw)
        pipeline = fit_pipeline(
            model,
            dataset.X[train],
            dataset.y[train],
            None if dataset.weights is None else dataset.weights[train],
            scale=recipe.scale,
            transform="none" if curve and dataset.adjustment else recipe.transform,
            map_axes=dataset.map_axes,
            impute=dataset.has_gaps,
            word_columns=[range(*ends) for ends in dataset.word_columns],
        )
        fitted = time.perf_counter()
        arrays = {"predicted": dataset.predicted(pipeline.predict, test, model.sequential)}
        seconds = fitted - start, time.perf_counter() - fitted
        arrays |= extras.of_model(self.wanted, pipeline, dataset, test)
        return Outcome(arrays, *seconds, None if recipe.raw else pipeline, dataset.adjustment)
