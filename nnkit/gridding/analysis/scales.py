"""The scale on which a kind of variable is a Gaussian field, and the way back from it."""

from dataclasses import dataclass, replace
from decimal import Decimal
from statistics import NormalDist
from typing import Self

import numpy as np

from nnkit.gridding.kinds import Kind
from nnkit.gridding.stations.history import Timeline
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.field.readings import rounding_step, rounding_variance
from nnkit.numerics.types import Array

TRACE = 0.05  # of the median amount: smaller estimates fade to zero, so that dry is dry


@dataclass(frozen=True)
class ValueScale:
    """The values themselves or, if `rooted`, their square roots, which are censored at zero."""

    rooted: bool
    #: What the reports were rounded to, or 0.
    step: float
    #: On a rooted scale, the amount below which estimates fade to zero.
    trace: float = 0.0

    @classmethod
    def of(cls, kind: Kind, timeline: Timeline) -> Self:
        values = np.concatenate([[], *(one.values[one.shares == 1, 0] for one in timeline if one)])
        return cls(kind.skewed, _resolution(values), _trace(values))

    def expecting(self, guesses: Array) -> Self:
        """If every report was dry, then predictors' `guesses` on this scale say what a trace is."""
        if np.isfinite(self.trace):
            return self
        return replace(self, trace=_trace(self.backward(guesses)))

    @property
    def usual(self) -> float:
        """The median amount, or the rounding step if there never was any."""
        return self.trace / TRACE if np.isfinite(self.trace) else self.step

    def forward(self, values: Array) -> Array:
        return np.sqrt(np.maximum(values, 0)) if self.rooted else values

    def backward(self, values: Array) -> Array:
        return np.maximum(values, 0) ** 2 if self.rooted else values

    def step_among(self, values: Array) -> float:
        """The rounding step on this scale, at the largest of these values on it."""
        if not (self.rooted and self.step):
            return self.step
        return float(np.sqrt(values.max() ** 2 + self.step) - values.max())

    def moments(self, estimate: Estimate) -> Estimate:
        """The mean and the variance in the reports' own units."""
        if not self.rooted:
            return estimate
        from scipy.special import ndtr

        mean, variance = estimate
        deviation = np.sqrt(variance) + 1e-100
        z = mean / np.maximum(deviation, 1e-9 * np.abs(mean))
        # The moments of a normal variable's positive part each follow from the two before.
        first = mean * (wet := ndtr(z)) + deviation * np.exp(z**2 / -2) / np.sqrt(2 * np.pi)
        second = mean * first + variance * wet
        third = mean * second + 2 * variance * first
        fourth = mean * third + 3 * variance * second
        spread = np.maximum(fourth - second**2, 0) + rounding_variance(self.step)
        return Estimate(np.maximum(second, 0), spread)

    def faded(self, amounts: Array) -> Array:
        """With traces of an amount fading to zero, so that dry is dry."""
        return amounts * (2 * amounts / self.trace - 1).clip(0, 1) if self.rooted else amounts

    def quantile(self, estimate: Estimate, level: float) -> Array:
        found = self.backward(
            estimate.mean + np.sqrt(estimate.variance) * NormalDist().inv_cdf(level)
        )
        return found * (found > self.trace * 1e-9) if self.rooted else found


def _trace(amounts: Array) -> float:
    wet = amounts[amounts > 0]
    return TRACE * float(np.median(wet)) if wet.size else np.inf


def _resolution(values: Array) -> float:
    """The rounding step. Two values are too few to show one, so it is their last decimal place."""
    if len(distinct := np.unique(values)) > 2:
        return rounding_step(distinct)
    exponents = (Decimal(f"{value:e}").normalize().as_tuple().exponent for value in distinct)
    return float(np.diff(distinct).min(initial=float(f"1e{min([0, *map(int, exponents)])}")))
