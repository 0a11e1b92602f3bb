"""What is asked of each estimate's distribution, besides its mean and its standard error."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nnkit.gridding.analysis.scales import ValueScale
from nnkit.gridding.kinds import Bounds
from nnkit.gridding.settings import GridSettings
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.types import Array


@dataclass(frozen=True)
class Requests:
    #: Probabilities and values, each in rising order.
    quantiles: tuple[float, ...] = ()
    thresholds: tuple[float, ...] = ()
    members: int = 0

    @classmethod
    def of(cls, settings: GridSettings) -> Self:
        return cls(tuple(settings.quantiles), tuple(settings.thresholds), settings.members)

    def marginals(self, latent: Estimate, scale: ValueScale, bounds: Bounds) -> list[Array]:
        """Each quantile, and then the chance of exceeding each threshold."""
        quantiles = [scale.quantile(latent, level).clip(*bounds) for level in self.quantiles]
        return quantiles + [_exceedance(latent, scale, bounds, value) for value in self.thresholds]

    def __len__(self) -> int:
        return len(self.quantiles) + len(self.thresholds) + self.members


def _exceedance(latent: Estimate, scale: ValueScale, bounds: Bounds, threshold: float) -> Array:
    from scipy.special import ndtr

    if not bounds[0] <= threshold < bounds[1]:
        return np.full(latent.mean.shape, float(threshold < bounds[0]))
    excess = latent.mean - scale.forward(np.array(threshold))
    return ndtr((excess - 1e-12 * np.abs(latent.mean) - 1e-140) / np.sqrt(latent.variance + 1e-300))
