"""The moments and weights of training samples, and the order in which a network is shown them."""

from typing import Any

import numpy as np

from nnkit.numerics.standardize import divisors
from nnkit.numerics.trained.linear import LinearInputs
from nnkit.numerics.trained.sparse import divided, peaks
from nnkit.numerics.trained.training import check_shapes
from nnkit.numerics.types import Array, Indices
from nnkit_ext import linear

LEAST_EFFECTIVE_SHARE, ENOUGH_EFFECTIVE = 0.1, 100


def moments(X: Array, weights: Array, rows: Indices) -> tuple[Array, Array]:
    """Each column's weighted mean and variance over these rows. A constant's variance is 0."""
    check_shapes((weights, X.shape[:1]))
    sums = np.zeros((2, X.shape[1]))
    linear.column_sums(X, weights / weights[rows].sum(), rows, sums)
    return X[rows[0]] + sums[0], np.maximum(sums[1] - sums[0] ** 2, 0)


def truncated(weights: Array) -> Array:
    """The weights, cut off and with the same sum, so that a few rows cannot drown the others.

    The effective number of samples, (sum w)^2 / sum w^2, is raised to a tenth of them or to 100.
    """
    wanted = min(LEAST_EFFECTIVE_SHARE * len(weights), ENOUGH_EFFECTIVE)
    cut = weights
    while len(cut) and 1 / np.square(cut / cut.sum()).sum() < wanted:
        cut = np.minimum(cut, cut.max() / 2)
    return weights if cut is weights else cut * (weights.sum() / cut.sum())


def shuffled(rows: Indices, rng: np.random.Generator) -> Indices:
    """The rows in random order. NumPy's own would take a third of a linear network's epoch."""
    order = rows.copy()
    linear.shuffle(order, rng.bit_generator.random_raw())
    return order


def value_order(X: Any, Y: Array, weights: Array) -> Indices:
    """The rows, sorted by a fixed projection of their standardised values.

    The samples so come in the same order however they were given, and whatever their units.
    """
    directions = np.split(np.sin(np.arange(1.0, 1 + X.shape[1] + Y.shape[1]) ** 2), [X.shape[1]])
    keys = np.zeros(len(Y))
    for table, direction in zip((X, Y), directions, strict=True):
        if not isinstance(table, np.ndarray):
            keys += divided(table, peaks(table)) @ direction
            continue
        mean, variance = moments(table, weights, np.arange(len(Y)))
        inputs = LinearInputs(table, mean, divisors(np.sqrt(variance)))
        keys += inputs.net(np.append(direction, 0)[None])[:, 0]
    return np.argsort(keys)
