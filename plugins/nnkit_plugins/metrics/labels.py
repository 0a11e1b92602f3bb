"""Scores of predicted labels. A class that is never predicted has a precision of 0."""

from typing import ClassVar

import numpy as np

import nnkit
from nnkit.contracts.metric import Predictions


class Accuracy(nnkit.Metric):
    """The share of labels that are right."""

    task = "classification"
    higher_wins = True
    bounds = (0, 1)

    def score(self, predictions: Predictions) -> float:
        return np.mean(predictions.observed == predictions.predicted)


class BalancedAccuracy(Accuracy):
    """The mean recall of the classes that are observed."""

    def score(self, predictions: Predictions) -> float:
        _, (right, observed, _) = _tallies(predictions)
        return np.mean(right[observed > 0] / observed[observed > 0])


class _ByClass(Accuracy):
    """Each class's right predictions, over a blend of how often it is observed and predicted."""

    observed_share: ClassVar[float]
    always_averaged: ClassVar[bool] = False

    def score(self, predictions: Predictions) -> float:
        labels, (right, observed, predicted) = _tallies(predictions)
        totals = self.observed_share * observed + (1 - self.observed_share) * predicted
        scores = right / np.where(totals > 0, totals, 1)
        if self.always_averaged or len(predictions.classes) != 2:
            return scores.mean()
        positive = scores[labels == predictions.classes[-1]]
        return positive[0] if positive.size else np.nan


class Precision(_ByClass):
    """The precision of the positive class; with over two classes, the mean of all."""

    observed_share = 0


class Recall(_ByClass):
    """The recall of the positive class; with over two classes, the mean of all."""

    observed_share = 1

    def score(self, predictions: Predictions) -> float:
        of_positive = len(predictions.classes) == 2 and not self.always_averaged
        undefined = of_positive and predictions.classes[-1] not in predictions.observed
        return np.nan if undefined else super().score(predictions)


class F1(_ByClass):
    """The F1 score of the positive class; with over two classes, the mean of all."""

    observed_share = 0.5


class MacroPrecision(Precision):
    """The mean precision of the classes."""

    always_averaged = True


class MacroRecall(Recall):
    """The mean recall of the classes."""

    always_averaged = True


class MacroF1(F1):
    """The mean F1 score of the classes."""

    always_averaged = True


def _tallies(predictions: Predictions) -> tuple[np.ndarray, list[np.ndarray]]:
    """The labels met, and how often each is predicted rightly, observed, and predicted."""
    both = np.concatenate([predictions.observed, predictions.predicted])
    labels, codes = np.unique(both, return_inverse=True)
    truth, guess = codes.reshape(2, -1)
    counted = truth[truth == guess], truth, guess
    return labels, [np.bincount(part, minlength=len(labels)) for part in counted]
