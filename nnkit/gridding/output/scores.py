"""Reduces held-out checks to sums, so that a long series keeps none of them."""

from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Self

import numpy as np

from nnkit.contracts.gridded import NOMINAL, HeldOutScores
from nnkit.gridding.analysis.estimates.checks import Checks
from nnkit.numerics.types import Array

#: The half-width of each nominal interval, in standard errors.
WIDTHS = np.array([NormalDist().inv_cdf(0.5 + level / 2) for level in NOMINAL])


@dataclass(frozen=True)
class CheckSums:
    """Over every component of every check."""

    count: int = 0
    residuals: float = 0.0
    squares: float = 0.0
    #: How many lay inside each nominal interval.
    inside: Array = field(default_factory=lambda: np.zeros(len(WIDTHS)))

    @classmethod
    def of(cls, checks: Checks) -> Self:
        known = np.isfinite(checks.residuals + checks.errors).all(axis=1)
        residuals, errors = checks.residuals[known].ravel(), checks.errors[known].ravel()
        with np.errstate(divide="ignore", invalid="ignore"):
            sizes = np.where(residuals == 0, 0, np.abs(residuals) / errors)
        inside = np.searchsorted(np.sort(sizes), WIDTHS, side="right").astype(float)
        return cls(len(sizes), float(residuals.sum()), float(np.sum(residuals**2)), inside)

    def __add__(self, other: "CheckSums") -> "CheckSums":
        return CheckSums(
            self.count + other.count,
            self.residuals + other.residuals,
            self.squares + other.squares,
            self.inside + other.inside,
        )

    def scores(self) -> HeldOutScores:
        count = self.count or np.nan
        rmse, bias = (self.squares / count) ** 0.5, -self.residuals / count
        return HeldOutScores(rmse, bias, self.inside / count)
