"""What depends on the errors at many places together: members, and the means of areas."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nnkit.gridding.analysis.results.drawing import Drawing, Drawn
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.field.simulation import Randomness, Scores, Simulator
from nnkit.numerics.types import Array

AREA_DRAWS = 128  # they give an area's standard error to within 6%
BLOCK = 8192  # places whose draws are turned into amounts together


class Ensemble(NamedTuple):
    """Of one time's drawing at the simulator's places."""

    drawing: Drawing
    drawn: Drawn
    simulator: Simulator
    randomness: Randomness
    #: Variance that is each place's own, besides the field's noise.
    noise: float

    def members(self, count: int) -> np.ndarray:
        """(count, places), of the first component. Each place's follow its quantiles."""
        draws = self._scores(0, count).with_noise(self.randomness)
        mean, variance = (part[:, :1] for part in self.drawn.latent)
        values = self.drawing.surface.scale.backward(mean + np.sqrt(variance) * draws)
        return values.clip(*self.drawing.bounds, out=values).T

    def of_areas(self, means: csr_array, count: int) -> tuple[Drawn, np.ndarray]:
        """Each area's mean, and so many members of its first component."""
        values, scale = means @ self.drawn.values, self.drawing.surface.scale
        made = max(count, AREA_DRAWS)
        draws = np.stack([self._area_draws(means, c, made) for c in range(values.shape[1])], axis=1)
        errors, centres = draws.std(axis=2, ddof=1), draws.mean(axis=2)
        if scale.rooted:
            draws *= (values / np.where(centres > 0, centres, np.inf))[..., None]
        else:
            draws += (values - centres)[..., None]
        roots = scale.forward(draws)
        latent = Estimate(roots.mean(axis=2), roots.var(axis=2, ddof=1))
        members = draws[:, 0, :count].clip(*self.drawing.bounds).T
        return Drawn(values, errors, latent), members

    def _area_draws(self, means: csr_array, component: int, count: int) -> Array:
        """(areas, count). Noise averages out, but on a rooted scale it adds to the mean."""
        scores, total = self._scores(component, count), np.zeros((means.shape[0], count))
        mean, variance = (part[:, component, None] for part in self.drawn.latent)
        for start in range(0, len(mean), BLOCK):
            rows = slice(start, start + BLOCK)
            field = mean[rows] + np.sqrt(variance[rows]) * scores.field[rows]
            amounts = self.drawing.surface.scale.moments(
                Estimate(field, variance[rows] * scores.noise[rows] ** 2)
            )
            total += means[:, rows] @ amounts.mean.clip(*self.drawing.bounds)
        return total

    def _scores(self, component: int, count: int) -> Scores:
        randomness = self.randomness._replace(seed=[*self.randomness.seed, component])
        scores = self.simulator.scores(self.drawing.surface.fields[component], count, randomness)
        if not self.noise:
            return scores
        rest = 1 - self.noise / np.maximum(self.drawn.latent.variance[:, :1], self.noise)
        noise = np.sqrt(1 - rest * (1 - scores.noise**2), dtype=np.float32)
        return Scores(scores.field * np.sqrt(rest, dtype=np.float32), noise)
