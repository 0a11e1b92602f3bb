"""A network's scores at each station and at each time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from nnkit.contracts.metric import Predictions
from nnkit.experiment.config.metrics import metric_named
from nnkit.experiment.results.store import Store

#: What scores can be broken down by, and the trials' array of it.
ARRAYS = {"station": "station", "time": "report_time"}


def scores_by(
    part: str, trials: pd.DataFrame, metrics: dict[str, str], saved: Store
) -> pd.DataFrame:
    """A row for each data set, model and station or time, over all folds and seeds."""
    columns = ["data", "model", part, "predictions", "metric", "score"]
    rows = [
        (data, model, label, count, metrics[data], score)
        for (data, model), own in trials.groupby(["data", "model"], sort=False)
        if (own["status"] == "ok").all()
        for label, count, score in _scores(ARRAYS[part], list(own["trial"]), metrics[data], saved)
    ]
    return pd.DataFrame(rows, columns=columns)


def _scores(
    array: str, keys: list[str], metric: str, saved: Store
) -> Iterator[tuple[Any, int, float]]:
    if saved.array(keys[0], array) is None:
        return
    labels = pd.Series(np.concatenate([np.asarray(saved.array(key, array)) for key in keys]))
    found, scorer = Predictions.joined([*map(saved.predictions, keys)]), metric_named(metric)
    for label, rows in labels.groupby(labels).indices.items():
        yield label, len(rows), scorer.measure(found[rows])
