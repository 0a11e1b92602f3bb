"""Scores of a normal distribution about each predicted number."""

from typing import ClassVar

import numpy as np
from scipy.special import erf, ndtri

import nnkit
from nnkit.contracts.metric import Predictions

TINY = 1e-100  # stands for a standard deviation of zero


class RankedProbabilityScore(nnkit.Metric):
    """The continuous ranked probability score of a normal distribution.

    For a model without standard deviations it is the mean absolute error.
    """

    bounds = (0, np.inf)
    wants = ("std",)

    def score(self, predictions: Predictions) -> float:
        if predictions.std is None:
            return np.mean(np.abs(predictions.errors))
        std, z = _standardized(predictions)
        density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
        return np.mean(std * (z * erf(z / np.sqrt(2)) + 2 * density - 1 / np.sqrt(np.pi)))


class LogLikelihood(nnkit.Metric):
    """The mean log of the predicted normal density at each observation."""

    higher_wins = True
    needs = ("std",)

    def score(self, predictions: Predictions) -> float:
        std, z = _standardized(predictions)
        return -np.mean(z**2 / 2 + np.log(std * np.sqrt(2 * np.pi)))


class IntervalCoverage(nnkit.Metric):
    """The share of observations within the predicted 95% interval."""

    ideal: ClassVar[float] = 0.95
    bounds = (0, 1)
    needs = ("std",)

    def score(self, predictions: Predictions) -> float:
        return np.mean(np.abs(predictions.errors) <= ndtri((1 + self.ideal) / 2) * predictions.std)


def _standardized(predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
    std = np.maximum(predictions.std, TINY)
    return std, predictions.errors / std
