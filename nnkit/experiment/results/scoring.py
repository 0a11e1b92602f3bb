"""Scores stored predictions by further metrics, so that adding a metric retrains nothing."""

from typing import Any

import numpy as np

from nnkit.contracts.metric import Predictions
from nnkit.errors import PluginError
from nnkit.experiment.config.metrics import STANDARD, metric_named
from nnkit.experiment.results.store import Store
from nnkit.experiment.trials.plan import Plan


def scored_rows(plan: Plan, saved: Store) -> list[dict[str, Any]]:
    """The plan's rows, with the scores that trials do not work out themselves."""
    further = [
        [name for name in case.metrics if name not in STANDARD[case.dataset.task]]
        for case in plan.cases
    ]
    rows, finished = [], saved.finished()
    for trial, row in zip(plan.trials, plan.rows, strict=True):
        if (names := further[trial.dataset]) and trial.key in finished:
            row = row | _scores(names, saved.predictions(trial.key))
        rows.append(row)
    return rows


def _scores(names: list[str], predictions: Predictions) -> dict[str, Any]:
    """A metric that fails costs only its own score."""
    found: dict[str, Any] = {}
    for name in names:
        try:
            found[name] = metric_named(name).measure(predictions)
        except PluginError as error:
            found |= {name: np.nan, "warnings": str(error)}
    return found
