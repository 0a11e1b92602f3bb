"""The columns that a network is linear in, and the samples that it is fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nnkit.numerics.radial import Units
from nnkit.numerics.sites import Sites, distinct_sites, sharing, summed
from nnkit.numerics.types import Array, Indices

DEGREES = {"none": -1, "constant": 0, "linear": 1}
TILE_ROWS, TILE_VALUES = 512, 1 << 16


def tiles(rows: int, columns: int) -> Iterator[slice]:
    """Runs of rows, small enough for the cache but tall enough for BLAS."""
    step = max(TILE_VALUES // columns, TILE_ROWS)
    return (slice(start, start + step) for start in range(0, rows, step))


def trend_columns(Z: Array, degree: int) -> Array:
    return np.column_stack([np.ones(len(Z)), Z]) if degree > 0 else np.ones((len(Z), degree + 1))


class Design(NamedTuple):
    """Radial units, then a polynomial trend. Coefficients follow the same order."""

    units: Units
    degree: int
    #: The trend's slopes are per this length, so that its columns are alike in any units.
    length: float = 1.0

    def trend(self, Z: Array) -> Array:
        return trend_columns(Z / self.length if self.degree > 0 else Z, self.degree)

    def matrix(self, Z: Array) -> Array:
        return np.hstack([self.units.matrix(Z), self.trend(Z)])

    def predict(self, Z: Array, coefficients: Array) -> Array:
        count = self.units.count
        return self.units.sum(Z, coefficients[:count]) + self.trend(Z) @ coefficients[count:]

    def gradient(self, Z: Array, coefficients: Array) -> Array:
        slopes = self.units.gradient(Z, coefficients[: self.units.count])
        if self.degree > 0:
            slopes += coefficients[self.units.count + 1 :].T / self.length
        return slopes


class Scatter(NamedTuple):
    """How the samples that were merged into each point disagree, which shows their noise."""

    #: (points, outputs): the weighted sum of squares about their mean.
    squares: Array
    #: (points,): its degrees of freedom.
    freedom: Array


@dataclass(frozen=True)
class Samples:
    """It unpacks as points, values and weights."""

    points: Array
    values: Array
    weights: Array
    scatter: Scatter | None = None

    def __iter__(self) -> Iterator[Array]:
        return iter((self.points, self.values, self.weights))

    def take(self, rows: Indices | slice) -> "Samples":
        scatter = self.scatter and Scatter(*(part[rows] for part in self.scatter))
        return Samples(self.points[rows], self.values[rows], self.weights[rows], scatter)

    def at_most(self, count: int, rng: np.random.Generator) -> "Samples":
        if len(self.points) <= count:
            return self
        return self.take(rng.choice(len(self.points), count, replace=False))

    def moved(self, points: Array) -> "Samples":
        return replace(self, points=points)


def scatter_about(sites: Sites, Y: Array, weights: Array | None) -> Scatter | None:
    """None if no points repeat. A copy of a row is no new evidence, and adds no freedom."""
    if len(sites.points) == len(Y):
        return None
    rows = sharing(sites.labels)
    labels, count = sites.labels[rows], len(sites.points)
    squares = (Y[rows] - sites.values[labels]) ** 2
    if weights is not None:
        squares *= weights[rows, None]
    distinct = distinct_sites(np.column_stack([labels, Y[rows]]), squares, None).points[:, 0]
    return Scatter(
        summed(squares, labels, count),
        np.maximum(np.bincount(distinct.astype(np.intp), minlength=count) - 1.0, 0),
    )
