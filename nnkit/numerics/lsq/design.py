"""The columns that a network is linear in, and the samples that it is fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nnkit.numerics.radial import RadialLayer
from nnkit.numerics.spatial.sites import Sites, distinct_sites, merged_rows, summed
from nnkit.numerics.types import Array, Indices

TILE_ROWS, TILE_VALUES = 512, 1 << 16


def tiles(rows: int, columns: int) -> Iterator[slice]:
    """Runs of rows, small enough for the cache but tall enough for BLAS."""
    step = max(TILE_VALUES // columns, TILE_ROWS)
    return (slice(start, start + step) for start in range(0, rows, step))


def trend_columns(Z: Array, degree: int) -> Array:
    return np.column_stack([np.ones(len(Z)), Z]) if degree > 0 else np.ones((len(Z), degree + 1))


class Design(NamedTuple):
    """The columns that a network is linear in: radial units, then a polynomial trend.

    Coefficients follow the same order. The trend's degree is 1, 0, or -1 for none.
    """

    units: RadialLayer
    degree: int
    #: The trend's slopes are per this length, so that its columns are alike in any units.
    length: float = 1.0

    def trend(self, Z: Array) -> Array:
        return trend_columns(Z / self.length if self.degree > 0 else Z, self.degree)

    def matrix(self, Z: Array) -> Array:
        return np.hstack([self.units.matrix(Z), self.trend(Z)])

    def kernel_between(self, A: Array, B: Array) -> Array:
        """As (len(A), len(B)), where all the units have the width `length`."""
        return RadialLayer(self.units.kernel, B, self.length).matrix(A)

    def predict(self, Z: Array, coefficients: Array) -> Array:
        count = self.units.count
        return self.units.sum(Z, coefficients[:count]) + self.trend(Z) @ coefficients[count:]

    def gradient(self, Z: Array, coefficients: Array) -> Array:
        slopes = self.units.gradient(Z, coefficients[: self.units.count])
        if self.degree > 0:
            slopes += coefficients[self.units.count + 1 :].T / self.length
        return slopes

    def leverage(self, Z: Array, whitener: Array) -> Array:
        """The variance of a ridge fit's surface at each point, relative to the noise."""
        parts = (self.matrix(Z[rows]) @ whitener.T for rows in tiles(len(Z), len(whitener)))
        return np.concatenate([np.empty(0), *(np.einsum("ij,ij->i", part, part) for part in parts)])


class RepeatScatter(NamedTuple):
    """How the samples that were merged into each point disagree, which shows their noise."""

    #: (points, outputs): the weighted sum of squares about their mean.
    squares: Array
    #: (points,): its degrees of freedom.
    freedom: Array


@dataclass(frozen=True)
class LsqSamples:
    """Distinct samples, with the scatter of their repeats. It unpacks as its first three fields."""

    points: Array
    values: Array
    weights: Array
    scatter: RepeatScatter | None = None

    @classmethod
    def of(cls, sites: Sites, Y: Array, weights: Array | None) -> "LsqSamples":
        """The sites into which samples with these values and weights were merged."""
        return cls(sites.points, sites.values, sites.weights, _scatter_about(sites, Y, weights))

    def __iter__(self) -> Iterator[Array]:
        return iter((self.points, self.values, self.weights))

    def take(self, rows: Indices | slice) -> "LsqSamples":
        scatter = self.scatter and RepeatScatter(*(part[rows] for part in self.scatter))
        return LsqSamples(self.points[rows], self.values[rows], self.weights[rows], scatter)

    def at_most(self, count: int, rng: np.random.Generator) -> "LsqSamples":
        if len(self.points) <= count:
            return self
        return self.take(rng.choice(len(self.points), count, replace=False))

    def moved(self, points: Array) -> "LsqSamples":
        return replace(self, points=points)


def _scatter_about(sites: Sites, Y: Array, weights: Array | None) -> RepeatScatter | None:
    """None if no points repeat. A copy of a row is no new evidence, and adds no freedom."""
    if len(sites.points) == len(Y):
        return None
    rows = merged_rows(sites.labels)
    labels, count = sites.labels[rows], len(sites.points)
    squares = (Y[rows] - sites.values[labels]) ** 2
    if weights is not None:
        squares *= weights[rows, None]
    distinct = distinct_sites(np.column_stack([labels, Y[rows]]), squares, None).points[:, 0]
    return RepeatScatter(
        summed(squares, labels, count),
        np.maximum(np.bincount(distinct.astype(np.intp), minlength=count) - 1.0, 0),
    )
