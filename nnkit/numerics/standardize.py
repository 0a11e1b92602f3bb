"""Standardising: a shift and a spread for each column, and whether columns need them."""

from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.types import Array

SIMILAR_SPREADS = 3.0  # columns whose spreads are within this factor may share their units


class Standardizer(NamedTuple):
    """A shift and a spread for each column. A constant column has a spread of zero."""

    shift: Array
    spread: Array

    @classmethod
    def of(cls, table: Array) -> Self:
        """The columns' means and standard deviations."""
        return cls(table.mean(axis=0), np.where(np.ptp(table, axis=0), table.std(axis=0), 0))

    @property
    def scale(self) -> Array:
        """What each column is divided by."""
        return divisors(self.spread)

    def apply(self, table: Array) -> Array:
        """Each column less its shift, over its scale."""
        return (table - self.shift) / self.scale

    def apply_within(self, table: Array, limit: float) -> Array:
        """`apply`, clipped to so many spreads. A constant column therefore gives zero."""
        offsets, reach = table - self.shift, limit * self.spread
        np.clip(offsets, -reach, reach, out=offsets)
        return np.divide(offsets, self.scale, out=offsets)

    def undo(self, standardized: Array) -> Array:
        """Back in the columns' own units. A constant column gives exactly its constant."""
        return self.shift + self.spread * standardized


def divisors(spreads: Array) -> Array:
    """The spreads, with 1 in place of 0, so that dividing leaves a constant column alone."""
    return np.where(spreads, spreads, 1.0)


def spreads_differ(spreads: Array, inclusive: bool = False) -> bool:
    """Whether one varying column is over SIMILAR_SPREADS times as wide as another.

    With `inclusive`, exactly that factor counts too.
    """
    varying = spreads[spreads > 0]
    widest, limit = varying.max(initial=0), SIMILAR_SPREADS * varying.min(initial=np.inf)
    return bool(widest >= limit if inclusive else widest > limit)
