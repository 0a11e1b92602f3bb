"""Scores of a classifier's probabilities or decision scores."""

import numpy as np

import nnkit
from nnkit.contracts.metric import Predictions


class LogLoss(nnkit.Metric):
    """The mean of minus the log of the probability given to the right class."""

    task = "classification"
    bounds = (0, np.inf)
    needs = ("probabilities",)

    def score(self, predictions: Predictions) -> float:
        right = predictions.probabilities[predictions.one_hot]
        return -np.mean(np.log(np.maximum(right, np.finfo(float).eps)))


class _OverThresholds(nnkit.Metric):
    """An area under a curve, for the positive class or for each class against the rest."""

    task = "classification"
    higher_wins = True
    bounds = (0, 1)
    needs = ("scores",)

    def area(self, hits: np.ndarray, false_alarms: np.ndarray) -> float:
        """From the counts at or above each distinct score, highest first."""
        raise NotImplementedError

    def score(self, predictions: Predictions) -> float:
        columns = list(zip(predictions.one_hot.T, predictions.scores.T, strict=True))
        areas = [
            self.area(*_counts(is_member, scores))
            for is_member, scores in (columns[1:] if len(columns) == 2 else columns)
            if is_member.any() and not is_member.all()
        ]
        return float(np.mean(areas)) if areas else np.nan


class RocArea(_OverThresholds):
    """The area under the ROC curve; with over two classes, the mean of each against the rest."""

    def area(self, hits: np.ndarray, false_alarms: np.ndarray) -> float:
        curve = np.append(0, hits) / hits[-1], np.append(0, false_alarms) / false_alarms[-1]
        return float(np.trapezoid(*curve))


class AveragePrecision(_OverThresholds):
    """The precision at each threshold, weighted by the rise in recall; averaged as `roc_auc`."""

    def area(self, hits: np.ndarray, false_alarms: np.ndarray) -> float:
        return np.diff(hits, prepend=0) @ (hits / (hits + false_alarms)) / hits[-1]


def _counts(is_member: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    _, level = np.unique(-scores, return_inverse=True)
    return np.bincount(level, is_member).cumsum(), np.bincount(level, ~is_member).cumsum()
