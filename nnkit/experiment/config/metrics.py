"""The metrics that a config may name. Regression arrays are (rows, values); labels are flat."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nnkit.contracts.model import Task
from nnkit.numerics.statistics import r_squared

MetricName = Literal["rmse", "mae", "max_error", "r2", "accuracy", "balanced_accuracy", "f1_macro"]


@dataclass(frozen=True)
class Metric:
    """A score of predictions, and how to read it."""

    task: Task
    score: Callable[[np.ndarray, np.ndarray], float]  # of (observed, predicted)
    higher_wins: bool = False
    bounds: tuple[float, float] = (0, np.inf)

    def loss(self, score: float) -> float:
        """A score as something to minimise."""
        return -score if self.higher_wins else score


def confusion(observed: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and counts with a row for each observed class."""
    classes, (rows, columns) = _codes(observed, predicted)
    counts = np.bincount(rows * len(classes) + columns, minlength=len(classes) ** 2)
    return classes, counts.reshape(len(classes), -1)


def _codes(observed: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    classes, codes = np.unique(np.concatenate([observed, predicted]), return_inverse=True)
    return classes, codes.reshape(2, -1)


def _tallies(observed: np.ndarray, predicted: np.ndarray) -> list[np.ndarray]:
    """For each class: how often it is predicted rightly, observed, and predicted."""
    classes, (truth, guess) = _codes(observed, predicted)
    return [np.bincount(c, minlength=len(classes)) for c in (truth[truth == guess], truth, guess)]


def _balanced_accuracy(observed: np.ndarray, predicted: np.ndarray) -> float:
    right, seen, _ = _tallies(observed, predicted)
    return np.mean(right[seen > 0] / seen[seen > 0])


def _f1_macro(observed: np.ndarray, predicted: np.ndarray) -> float:
    right, seen, guessed = _tallies(observed, predicted)
    return np.mean(2 * right / (seen + guessed))


def _r2(observed: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(r_squared(observed, predicted)))


METRICS = {
    "rmse": Metric("regression", lambda o, p: np.sqrt(np.mean((o - p) ** 2))),
    "mae": Metric("regression", lambda o, p: np.mean(np.abs(o - p))),
    "max_error": Metric("regression", lambda o, p: np.max(np.abs(o - p))),
    "r2": Metric("regression", _r2, True, (-np.inf, 1)),
    "accuracy": Metric("classification", lambda o, p: np.mean(o == p), True, (0, 1)),
    "balanced_accuracy": Metric("classification", _balanced_accuracy, True, (0, 1)),
    "f1_macro": Metric("classification", _f1_macro, True, (0, 1)),
}
DEFAULT_METRIC = {"regression": "rmse", "classification": "accuracy"}


def scores(task: Task, observed: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Every metric of the task."""
    metrics = {name: metric for name, metric in METRICS.items() if metric.task == task}
    return {name: float(metric.score(observed, predicted)) for name, metric in metrics.items()}
