"""What depends on the errors at many places together: members, and the means of areas."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nnkit.errors import InputError
from nnkit.gridding.analysis.budgets import BLOCK
from nnkit.gridding.analysis.estimates.drawing import Drawing, Drawn
from nnkit.gridding.targets.coverage import Coverage
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.field.simulation import FEWEST_DRAWS, Randomness, Scores, Simulator
from nnkit.numerics.types import Array

AREA_DRAWS = 128  # they give an area's standard error to within 6%
MAX_MEMBER_VALUES, MAX_AREA_DRAWS = 250_000_000, 1_500_000_000  # each takes about 10 GB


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
        values, scale = np.empty(draws.shape), self.drawing.surface.scale
        for rows in _blocks(len(values)):
            found = scale.backward(mean[rows] + np.sqrt(variance[rows]) * draws[rows])
            found.clip(*self.drawing.bounds, out=values[rows])
        return values.T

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
        by_place = means.tocsc()
        for rows in _blocks(len(mean)):
            field = mean[rows] + np.sqrt(variance[rows]) * scores.field[rows]
            amounts = self.drawing.surface.scale.moments(
                Estimate(field, variance[rows] * scores.noise[rows] ** 2)
            )
            areas = np.unique((shares := by_place[:, rows]).indices)
            total[areas] += shares.tocsr()[areas] @ amounts.mean.clip(*self.drawing.bounds)
        return total

    def _scores(self, component: int, count: int) -> Scores:
        randomness = self.randomness._replace(seed=[*self.randomness.seed, component])
        scores = self.simulator.scores(self.drawing.surface.fields[component], count, randomness)
        if not self.noise:
            return scores
        rest = 1 - self.noise / np.maximum(self.drawn.latent.variance[:, :1], self.noise)
        noise = np.sqrt(1 - rest * (1 - scores.noise**2), dtype=np.float32)
        np.multiply(scores.field, np.sqrt(rest, dtype=np.float32), out=scores.field)
        return Scores(scores.field, noise)


def _blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, count, BLOCK))


def check_draws(members: int, variables: int, coverage: Coverage) -> None:
    """Refuse a job whose draws at one time, which are in memory together, are too many."""
    if coverage.means is not None:
        places, count = coverage.means.shape[1], max(members, AREA_DRAWS)
        if places * count > MAX_AREA_DRAWS:
            raise InputError(
                f"{count:,} draws at {places:,} samples of the areas make {places * count:,} "
                f"values, and the limit is {MAX_AREA_DRAWS:,}: choose fewer areas or members, or "
                "a coarser resolution",
                setting="areas",
            )
    count, targets = max(members * variables, FEWEST_DRAWS), len(coverage.distance)
    if members and count * targets > MAX_MEMBER_VALUES:
        raise InputError(
            f"members need {count:,} fields of {targets:,} values in memory together, and the "
            f"limit is {MAX_MEMBER_VALUES:,} values: choose a coarser resolution, or draw fewer in "
            "each of several runs, with different seeds",
            setting="members",
        )
