"""Fields at many times, which share a layout and a spectrum, and so their weights."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from nnkit.numerics.field.field import VENTURE, Estimate, RandomField
from nnkit.numerics.field.stencil import Stencil, stencil_at
from nnkit.numerics.types import Array, Indices
from nnkit_ext import series

MOST_WEIGHTS = 400  # for each target: with more, the matrices would save little
PART = 4096  # targets, whose dense weights stay in the cache while they are worked out


class Fields:
    """Those of some times, side by side."""

    def __init__(self, each: Sequence[RandomField]) -> None:
        self.each = each

    @cached_property
    def columns(self) -> tuple[Array, Array]:
        """Their `columns`, and their `local` settings."""
        each = self.each
        return np.hstack([one.columns for one in each]), np.hstack([one.local for one in each])

    @cached_property
    def stacks(self) -> tuple[np.ndarray, np.ndarray, Array]:
        """The same, field by field in single precision; and what `assembled` does to each."""
        return (
            np.array([one.columns for one in self.each], np.float32),
            np.array([one.local for one in self.each], np.float32),
            np.array([_tempering(one) for one in self.each]),
        )


def _tempering(field: RandomField) -> tuple[float, ...]:
    level, scale = field.readings.level, field.readings.scale
    return *field.value_range, VENTURE, level, scale, scale**2 * field.flattery


class SharedWeights:
    """A stencil for any number of times. If there is `room`, it keeps its weights as matrices.

    `room` is the number of weights that each target may keep.
    """

    def __init__(self, stencil: Stencil, room: int = 0) -> None:
        self.stencil, self._room = stencil, min(room, MOST_WEIGHTS)
        self._kept: list[series.Part] = []

    def estimates(self, fields: Fields) -> Iterator[Estimate]:
        stencil, first = self.stencil, fields.each[0]
        if first.spectrum.usual is None:
            return (field.at(stencil) for field in fields.each)
        if self.fits:
            starts = range(0, len(stencil.places), PART)
            self._kept = self._kept or [self._part(first, start) for start in starts]
            found = series.estimates(self._kept, *fields.stacks)
            pairs = zip(fields.each, found, strict=True)
            return (field.completed(Estimate(*own), stencil) for field, own in pairs)
        columns, local = fields.columns
        kriged, variances = stencil.estimates(first.covariance(stencil), columns)
        kriged, blended = kriged.T.copy(), stencil.local(local).T.copy()
        return (
            field.assembled(kriged[row : row + 2], blended[row : row + 2], variances, stencil)
            for row, field in zip(range(0, len(kriged), 2), fields.each, strict=True)
        )

    @cached_property
    def fits(self) -> bool:
        """Whether there is room."""
        return (
            self._room > 0 and len(self.stencil.used) + len(self.stencil.used_knots) <= self._room
        )

    def _part(self, field: RandomField, start: int) -> series.Part:
        layout = self.stencil.layout
        stencil = stencil_at(layout, self.stencil.places[start : start + PART])
        rows, knots = stencil.used, stencil.used_knots
        weights, variances = stencil.estimates(
            field.covariance(stencil), _units(rows, layout.support.size)
        )
        blend = stencil.local(_units(knots, layout.knots.size))
        return series.Part(series.Weights(weights, rows), series.Weights(blend, knots), variances)


def _units(rows: Indices, size: int) -> Array:
    """A column for each of the rows, with 1 in it."""
    return (np.arange(size)[:, None] == rows).astype(float)
