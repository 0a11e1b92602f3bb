"""Fields at many times, which share a layout and a spectrum, and so their weights."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnkit.numerics.field.field import Estimate, RandomField
from nnkit.numerics.field.stencil import Stencil
from nnkit.numerics.types import Array, Indices

MOST_WEIGHTS = 400  # for each target: with more, the matrices would save little


class Matrix(NamedTuple):
    """A linear map from a few rows of a table to some targets."""

    rows: Indices
    #: (rows, targets), in single precision.
    weights: np.ndarray

    def __call__(self, values: Array) -> np.ndarray:
        """(columns, targets)."""
        return values[self.rows].T.astype(np.float32) @ self.weights


class SharedWeights:
    """A stencil for any number of times. If there is `room`, it keeps its weights as matrices.

    `room` is the number of weights that each target may keep.
    """

    def __init__(self, stencil: Stencil, room: int = 0) -> None:
        self.stencil, self._room = stencil, min(room, MOST_WEIGHTS)
        self._kept: tuple[Matrix, Matrix, Array] | None = None

    def estimates(self, fields: Sequence[RandomField]) -> Iterator[Estimate]:
        if fields[0].spectrum.usual is None:
            return (field.at(self.stencil) for field in fields)
        columns = np.hstack([field.columns for field in fields])
        local = np.hstack([field.local for field in fields])
        if self.fits:
            kriging, blending, variances = self._kept = self._kept or self._matrices(fields[0])
            kriged, blended = kriging(columns), blending(local)
        else:
            kriged, variances = self.stencil.estimates(fields[0].covariance(self.stencil), columns)
            kriged, blended = kriged.T.copy(), self.stencil.local(local).T.copy()
        return (
            field.assembled(kriged[row : row + 2], blended[row : row + 2], variances, self.stencil)
            for row, field in zip(range(0, len(kriged), 2), fields, strict=True)
        )

    @cached_property
    def fits(self) -> bool:
        """Whether there is room."""
        return (
            self._room > 0 and len(self.stencil.used) + len(self.stencil.used_knots) <= self._room
        )

    def _matrices(self, field: RandomField) -> tuple[Matrix, Matrix, Array]:
        stencil, layout = self.stencil, self.stencil.layout
        rows, knots = stencil.used, stencil.used_knots
        weights, variances = stencil.estimates(
            field.covariance(stencil), _units(rows, layout.support.size)
        )
        blend = stencil.local(_units(knots, layout.knots.size))
        return (
            Matrix(rows, weights.T.astype(np.float32)),
            Matrix(knots, blend.T.astype(np.float32)),
            variances,
        )


def _units(rows: Indices, size: int) -> Array:
    """A column for each of the rows, with 1 in it."""
    return (np.arange(size)[:, None] == rows).astype(float)
