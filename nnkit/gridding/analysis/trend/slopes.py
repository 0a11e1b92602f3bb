"""How far to trust each predictor: its slope at each time, under a prior that all the times share.

The prior is the likeliest one (MacKay's automatic relevance determination, 1994). So a predictor
that does no better than chance gets a slope of zero, and a steady slope is pooled over the times.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.types import Array


class SlopeEvidence(NamedTuple):
    """The normal equations of one time's slopes, or a stack of them, at unit error variance."""

    information: Array
    pull: Array

    @classmethod
    def of(cls, values: Array, predictors: Array, least: float = 0.0) -> Self:
        """From whitened terms, as (terms,) and (terms, predictors), with at `least` this variance.

        Each slope's error is taken where its predictor varies, as by White's (1980) estimator.
        """
        slopes, _, rank, _ = np.linalg.lstsq(predictors, values, rcond=1e-9)
        count = predictors.shape[1]
        if not 0 < rank < len(values) - 1:
            return cls(np.zeros((count, count)), np.zeros(count))
        squares = (values - predictors @ slopes) ** 2 * len(values) / (len(values) - rank - 1)
        variances = squares @ predictors**2 / (np.sum(predictors**2, axis=0) + 1e-300)
        variance = max(variances.max(), squares.mean(), least, 1e-12 * np.mean(values**2)) or 1e-60
        return cls(predictors.T @ predictors / variance, predictors.T @ values / variance)

    def widened(self, spreads: Array) -> tuple[Self, Array]:
        """The evidence on the centre that slopes have these deviations about, and its log odds."""
        system = self.information * np.outer(spreads, spreads) + np.eye(len(spreads))
        covariance = np.linalg.inv(system) * np.outer(spreads, spreads)
        explained = self.information @ covariance
        shifts = np.einsum("...ij,...j->...i", covariance, self.pull)
        odds = (np.sum(shifts * self.pull, axis=-1) - np.linalg.slogdet(system)[1]) / 2
        left = self.pull - np.einsum("...ij,...j->...i", explained, self.pull)
        return type(self)(self.information - explained @ self.information, left), odds

    def about(self, centre: Array) -> tuple[Self, Array]:
        """The evidence on the slopes less `centre`, and the log odds of that centre against 0."""
        expected = self.information @ centre
        return type(self)(self.information, self.pull - expected), (
            self.pull - expected / 2
        ) @ centre


class Slopes(NamedTuple):
    """A normal distribution of each predictor's slope."""

    mean: Array
    deviation: Array

    def given(self, evidence: SlopeEvidence) -> Self:
        scales = np.outer(self.deviation, self.deviation)
        covariance = np.linalg.inv(evidence.information * scales + np.eye(len(scales))) * scales
        mean = self.mean + covariance @ evidence.about(self.mean)[0].pull
        return type(self)(mean, np.sqrt(covariance.diagonal()))


def shared_prior(times: Sequence[SlopeEvidence], guessed: Array) -> Slopes:
    """Of any time's slopes. Each is expected near its `guessed` value, or else is zero."""
    stack = SlopeEvidence(*map(np.array, zip(*times, strict=True)))
    errors = np.einsum("tii->i", stack.information) / len(times)
    errors = 1 / np.sqrt(np.where(errors > 0, errors, np.inf))
    # The candidate deviations double, from what all the times resolve to the steepest slope.
    scaled = np.linalg.pinv(stack.information * np.outer(errors, errors), 1e-9)
    steepest = np.abs(np.vecdot(scaled, (stack.pull * errors)[:, None])).max(initial=1)
    powers = np.arange(np.floor(-np.log2(len(times)) / 2) - 1, np.log2(steepest) + 2)
    deviations = np.append(0, 2**powers)

    def fitted(centre: Array, overall: Array, by_time: Array) -> tuple[float, Slopes]:
        each, odds = stack.widened(by_time)
        total = SlopeEvidence(each.information.sum(axis=0), each.pull.sum(axis=0))
        rest, centred = total.about(centre)
        mean, doubt = Slopes(centre, overall).given(total)
        score = odds.sum() + centred + rest.widened(overall)[1]
        return float(score), Slopes(mean, np.hypot(by_time, doubt * (len(times) > 1)))

    chosen = np.array([guessed, errors, 0 * errors])
    for column, row in product(range(len(guessed)), (1, 2)[: len(times)]):
        trials = np.repeat(chosen[None], len(deviations) + 1, axis=0)
        trials[:-1, row, column], trials[-1, :, column] = deviations * errors[column], 0
        trials[:-1, 0, column] = guessed[column]
        chosen = max(trials, key=lambda trial: fitted(*trial)[0])
    return fitted(*chosen)[1]
