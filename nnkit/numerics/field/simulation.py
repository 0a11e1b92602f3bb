"""Draws of a field's error at many places together, by sequential Gaussian simulation.

The error is drawn on the support first. Each place then follows from its nearest earlier ones, in
farthest-point order, so the draws have the field's texture at every scale and cost O(places).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnkit.numerics.field.conditionals import Conditionals, table
from nnkit.numerics.field.field import RandomField
from nnkit.numerics.field.hierarchy import Hierarchy
from nnkit.numerics.field.latent import LatentField
from nnkit.numerics.field.layout import TERM_NEIGHBOURS, Layout
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array
from nnkit_ext.sequential import accumulate

FEWEST_DRAWS = 32  # that are made, so that they can be scaled by their own spread
BLOCK = 8192  # rows that share a stream of random numbers


class Randomness(NamedTuple):
    """Standard normals. The share `lasting` of their variance is the same at every `time`."""

    seed: Sequence[int]
    time: int = 0
    lasting: float = 0.0

    def normals(self, purpose: int, rows: int, count: int) -> np.ndarray:
        """(rows, count), in single precision."""
        return self.fill(purpose, np.empty((rows, count), np.float32))

    def fill(self, purpose: int, out: np.ndarray) -> np.ndarray:
        """The same, in an array that exists."""

        def draw(start: int, stop: int) -> None:
            key, block = [*self.seed, purpose, start], out[start:stop]
            np.random.default_rng([*key, 1, self.time]).standard_normal(None, np.float32, block)
            if self.lasting:
                shared = np.random.default_rng(key).standard_normal(block.shape, np.float32)
                block[:] = (1 - self.lasting) ** 0.5 * block + self.lasting**0.5 * shared

        map_blocks(draw, len(out), BLOCK)
        return out


class Scores(NamedTuple):
    """Errors in units of each place's standard error."""

    #: (places, draws): the field's.
    field: np.ndarray
    #: (places, 1): the deviation of the noise, which is independent from place to place.
    noise: np.ndarray

    def with_noise(self, randomness: Randomness) -> np.ndarray:
        """Those of new observations."""
        draws = randomness.normals(3, *self.field.shape)
        draws *= self.noise
        return np.add(draws, self.field, out=draws)


class Simulator:
    """For any number of fields on one layout. `places` are in its frame."""

    def __init__(self, layout: Layout, places: Array) -> None:
        self._places, self._from_knots = places, layout.blend_knots(places)
        points, first = np.ascontiguousarray(places[:, : layout.dims]), layout.support.size
        hierarchy, rows = Hierarchy.of(points)
        self._order = rows[hierarchy.in_turn]
        # Only their order matters among these gaps: the support comes before every place.
        gaps = np.full(first + len(points), 2.0)
        gaps[first + self._order] = np.linspace(1, 0.5, len(points))
        joint = Hierarchy(np.vstack([layout.support.points, points]), gaps)
        self._rows = joint.earlier(slice(first, None), TERM_NEIGHBOURS).rows

    def scores(self, field: RandomField, count: int, randomness: Randomness) -> Scores:
        layout, first, made = field.readings.layout, len(field.support), max(count, FEWEST_DRAWS)
        amplitudes, noise = field.locality.variances(self._from_knots)
        joint = np.vstack([field.support, table(field.spectrum.stretch(self._places))])
        terms = Conditionals(joint, joint[first:], self._rows, amplitudes, layout.dims)
        weights, variances = terms.weights()
        on_support = field.locality.variances(layout.from_knots)[0]
        latent = LatentField(layout, field.support, on_support, field.noise)
        draws = np.empty((len(joint), made), np.float32)
        draws[:first] = latent.errors(*(randomness.normals(k, first, made) for k in (0, 1)))
        deviations = np.sqrt(variances, dtype=np.float32)[:, None]
        errors = randomness.fill(2, draws[first:])
        errors *= deviations
        accumulate(draws, self._order, self._rows, weights)
        total = np.einsum("ij,ij->i", errors, errors) / made + noise
        errors *= (total**-0.5).astype(np.float32)[:, None]
        return Scores(errors[:, :count], np.sqrt(noise / total, dtype=np.float32)[:, None])
