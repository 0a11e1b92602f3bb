"""The metrics that a config may name, which are plugins."""

from collections.abc import Iterable

import numpy as np

from nnkit import host
from nnkit.contracts.metric import Metric, Predictions

#: What every trial is scored by. The first ranks the models, unless the config names another.
STANDARD = {
    "regression": ["rmse", "mae", "max_error", "r2"],
    "classification": ["accuracy", "balanced_accuracy", "f1_macro"],
}


def metric_named(name: str) -> Metric:
    """The metric that a config calls so. No other plugin takes the place of a standard one."""
    is_standard = any(name in names for names in STANDARD.values())
    return host.find(f"nnkit:{name}" if is_standard else name, "metric").cls()


def extras_for(names: Iterable[str]) -> list[str]:
    """The optional fields of `Predictions` that these metrics read."""
    return sorted({extra for m in map(metric_named, names) for extra in (*m.needs, *m.wants)})


def scores(names: Iterable[str], predictions: Predictions) -> dict[str, float]:
    """The score by each of these metrics."""
    return {name: metric_named(name).measure(predictions) for name in names}


def confusion(
    observed: np.ndarray, predicted: np.ndarray, *others: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The classes, with any others, and counts with a row for each observed class."""
    classes = np.unique(np.concatenate([observed, predicted, *others]))
    rows, columns = np.searchsorted(classes, [observed, predicted])
    counts = np.bincount(rows * len(classes) + columns, minlength=len(classes) ** 2)
    return classes, counts.reshape(len(classes), -1)
