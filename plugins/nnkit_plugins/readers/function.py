"""Synthetic samples of the usual test functions."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

import nnkit
from nnkit import param
from nnkit.numerics.types import Array

MAX_VALUES = 200_000_000
CLUSTERS, CLUSTER_SPREAD, SCATTERED_SHARE = 8, 0.05, 0.2


def franke(X: Array) -> Array:
    x, y = 9 * X.T
    return (
        0.75 * np.exp(-((x - 2) ** 2 + (y - 2) ** 2) / 4)
        + 0.75 * np.exp(-((x + 1) ** 2) / 49 - (y + 1) / 10)
        + 0.5 * np.exp(-((x - 7) ** 2 + (y - 3) ** 2) / 4)
        - 0.2 * np.exp(-((x - 4) ** 2) - (y - 7) ** 2)
    )


def peaks(X: Array) -> Array:
    x, y = X.T
    return (
        3 * (1 - x) ** 2 * np.exp(-(x**2) - (y + 1) ** 2)
        - 10 * (x / 5 - x**3 - y**5) * np.exp(-(x**2) - y**2)
        - np.exp(-((x + 1) ** 2) - y**2) / 3
    )


def huan(X: Array) -> Array:
    return X[:, 0] ** 2 * X[:, 1] + np.sin(X[:, 1] + X[:, 2] + 1) + 4


def friedman(X: Array) -> Array:
    a, b, c, d, e = X.T
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def waves(X: Array) -> Array:
    return np.sin(4 * X[:, ::2]).sum(axis=1) + np.cos(3 * X[:, 1::2]).sum(axis=1)


def runge(X: Array) -> Array:
    return 1 / (1 + 25 * (X**2).sum(axis=1))


class Formula(NamedTuple):
    evaluate: Callable[[Array], Array]
    dimensions: int
    low: float = 0
    high: float | tuple[float, ...] = 1
    any_dimension: bool = False


FUNCTIONS = {
    "franke": Formula(franke, 2),
    "peaks": Formula(peaks, 2, -3, 3),
    "huan": Formula(huan, 3, high=(3, 4, 5)),
    "friedman": Formula(friedman, 5),
    "waves": Formula(waves, 2, any_dimension=True),
    "runge": Formula(runge, 1, -1, 1, any_dimension=True),
}


class FunctionReader(nnkit.Reader):
    """Synthetic samples of a test function, in columns x1, x2, ... and value. It takes no file."""

    needs_file = False

    function: Literal["franke", "peaks", "huan", "friedman", "waves", "runge"] = param(
        "franke", "The function: franke and peaks are 2-D, huan is 3-D and friedman is 5-D."
    )
    samples: int = param(1000, "The number of nodes; a grid takes the nearest full one.", ge=1)
    nodes: Literal["random", "halton", "grid", "clustered"] = param(
        "random", "Where the nodes lie: 'grid' spaces them equally."
    )
    dimensions: int | None = param(
        None, "The number of inputs, for waves and runge.", ge=1, le=1000
    )
    noise: float = param(0.0, "The standard deviation of Gaussian noise on the values.", ge=0)
    random_state: int = param(0, "Seeds the nodes and the noise.", ge=0)

    def check_params(self) -> None:
        super().check_params()
        function = FUNCTIONS[self.function]
        if self.dimensions not in (None, function.dimensions) and not function.any_dimension:
            raise nnkit.InputError(f"{self.function} has {function.dimensions} dimensions")
        if self.samples * (self.dimensions or function.dimensions) > MAX_VALUES:
            raise nnkit.InputError(f"samples x dimensions is past the limit of {MAX_VALUES:,}")

    def read(self, path: Path | None = None) -> pd.DataFrame:
        function, rng = FUNCTIONS[self.function], np.random.default_rng(self.random_state)
        unit = self._unit_nodes(self.dimensions or function.dimensions, rng)
        X = function.low + unit * (np.array(function.high) - function.low)
        values = function.evaluate(X)
        if self.noise:
            values += rng.normal(0, self.noise, len(X))
        return pd.DataFrame({f"x{i}": x for i, x in enumerate(X.T, 1)} | {"value": values})

    def _unit_nodes(self, dimensions: int, rng: np.random.Generator) -> Array:
        if self.nodes == "halton":
            from scipy.stats.qmc import Halton

            return Halton(dimensions, seed=rng).random(self.samples)
        if self.nodes == "grid":
            side = round(math.pow(self.samples, 1 / dimensions))
            if side < 2 or side**dimensions * dimensions > MAX_VALUES:
                raise nnkit.InputError(f"{self.samples:,} samples make no {dimensions}-D grid")
            return np.indices([side] * dimensions).reshape(dimensions, -1).T / (side - 1)
        X = rng.random((self.samples, dimensions))
        if self.nodes == "clustered":
            centres = rng.random((CLUSTERS, dimensions))[rng.integers(CLUSTERS, size=len(X))]
            near = 1 - np.abs(1 - np.abs(rng.normal(centres, CLUSTER_SPREAD)))  # reflected inside
            X = np.where(rng.random((len(X), 1)) < SCATTERED_SHARE, X, near)
        return X


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return FunctionReader
