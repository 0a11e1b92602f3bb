"""The columns that a network is linear in, and the samples that it is fitted to."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnkit.numerics.radial import Units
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

    def trend(self, Z: Array) -> Array:
        return trend_columns(Z, self.degree)

    def matrix(self, Z: Array) -> Array:
        return np.hstack([self.units.matrix(Z), self.trend(Z)])

    def predict(self, Z: Array, coefficients: Array) -> Array:
        count = self.units.count
        return self.units.sum(Z, coefficients[:count]) + self.trend(Z) @ coefficients[count:]

    def gradient(self, Z: Array, coefficients: Array) -> Array:
        slopes = self.units.gradient(Z, coefficients[: self.units.count])
        return slopes + coefficients[self.units.count + 1 :].T if self.degree > 0 else slopes


class Samples(NamedTuple):
    points: Array
    values: Array
    weights: Array

    def take(self, rows: Indices | slice) -> "Samples":
        return Samples(self.points[rows], self.values[rows], self.weights[rows])

    def at_most(self, count: int, rng: np.random.Generator) -> "Samples":
        if len(self.points) <= count:
            return self
        return self.take(rng.choice(len(self.points), count, replace=False))

    def moved(self, points: Array) -> "Samples":
        return Samples(points, self.values, self.weights)
