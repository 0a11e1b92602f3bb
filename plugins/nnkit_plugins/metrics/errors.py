"""Scores of predicted numbers."""

import numpy as np

import nnkit
from nnkit.contracts.metric import Predictions
from nnkit.numerics.statistics import r_squared


class RootMeanSquaredError(nnkit.Metric):
    """The root of the mean squared error."""

    bounds = (0, np.inf)

    def score(self, predictions: Predictions) -> float:
        return np.sqrt(np.mean(predictions.errors**2))


class MeanAbsoluteError(nnkit.Metric):
    """The mean absolute error."""

    bounds = (0, np.inf)

    def score(self, predictions: Predictions) -> float:
        return np.mean(np.abs(predictions.errors))


class LargestError(nnkit.Metric):
    """The largest absolute error."""

    bounds = (0, np.inf)

    def score(self, predictions: Predictions) -> float:
        return np.max(np.abs(predictions.errors))


class RSquared(nnkit.Metric):
    """The coefficient of determination, averaged over the targets."""

    higher_wins = True
    bounds = (-np.inf, 1)

    def score(self, predictions: Predictions) -> float:
        return float(np.mean(r_squared(predictions.observed, predictions.predicted)))


class MeanBias(nnkit.Metric):
    """The mean of predicted less observed."""

    ideal = 0

    def score(self, predictions: Predictions) -> float:
        return np.mean(predictions.errors)


class MeanAbsoluteScaledError(nnkit.Metric):
    """The mean absolute error, over that of the naive prediction on the training rows.

    In a series that is the value one season before, or else one step; otherwise it is the mean.
    """

    bounds = (0, np.inf)
    needs = ("naive_error",)

    def score(self, predictions: Predictions) -> float:
        scale = np.where(predictions.naive_error > 0, predictions.naive_error, np.nan)
        return np.mean(np.abs(predictions.errors) / scale)
