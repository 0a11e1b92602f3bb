"""Multilayer perceptrons, with all weights and biases in one vector.

Gradients come from back-propagation (Rumelhart, Hinton and Williams, 1986).
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, get_args

import numpy as np

from nnkit.errors import InputError
from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.trained.sparse import native_parts
from nnkit.numerics.trained.training import check_shapes
from nnkit.numerics.types import Activation, Array, Indices
from nnkit_ext import mlp

MAX_PARAMETERS, MAX_UNITS = 50_000_000, 100_000
# Work is counted in terms: rows times parameters.
BLOCK_TERMS, THREAD_TERMS = 1 << 24, 1 << 22
SHARD_TERMS, SHARD_ROWS, MAX_SHARDS = 1 << 18, 64, 8


class TrainingData(NamedTuple):
    """Training data, with X and Y in the precision of the parameters. X may be a CSR array."""

    X: Any
    Y: np.ndarray
    weights: Array


@dataclass
class Optimizer:
    """Adam (Kingma and Ba, 2015) or gradient descent with momentum, and what it remembers."""

    adam: bool
    batch: int
    momentum: float
    alpha: float
    memory: np.ndarray
    steps: int


@dataclass
class FeedForward:
    """The shape of a multilayer perceptron, which evaluates and trains a vector of parameters.

    `sizes` run from inputs to outputs. The loss is e^2 / 2, or with `softmax` cross-entropy.
    """

    sizes: list[int]
    activation: Activation
    softmax: bool

    def __post_init__(self) -> None:
        self.count = sum((below + 1) * above for below, above in pairwise(self.sizes))
        if self.count > MAX_PARAMETERS or sum(self.sizes[1:]) > MAX_UNITS or min(self.sizes) < 1:
            raise InputError(
                f"layers of {self.sizes} units have {self.count:,} weights; the limits are "
                f"{MAX_UNITS:,} units and {MAX_PARAMETERS:,} weights: reduce hidden_layer_sizes"
            )

    def layers(self, parameters: np.ndarray) -> list[np.ndarray]:
        """A view of each layer, as (inputs + 1, outputs). The last row is the bias."""
        shapes = [(below + 1, above) for below, above in pairwise(self.sizes)]
        parts = np.split(parameters, np.cumsum([rows * columns for rows, columns in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def initial(self, rng: np.random.Generator, dtype: str) -> np.ndarray:
        """The uniform weights of Glorot and Bengio (2010), scaled for the activation's slope."""
        parameters = rng.uniform(-1, 1, self.count)
        for layer in self.layers(parameters)[:-1]:
            layer *= np.sqrt(6 / sum(layer.shape)) * (4 if self.activation == "logistic" else 1)
        output = self.layers(parameters)[-1]
        output *= 1 / np.sqrt(len(output))
        return parameters.astype(dtype)

    def outputs(self, parameters: np.ndarray, X: Array) -> Array:
        """The last layer's net inputs, as (samples, outputs)."""
        return self._map(mlp.outputs, parameters, X, np.empty((X.shape[0], self.sizes[-1])))

    def slopes(self, parameters: np.ndarray, X: Array) -> Array:
        """Their derivatives, as (samples, outputs, features)."""
        out = np.empty((len(X), self.sizes[-1], self.sizes[0]))
        return self._map(mlp.slopes, parameters, X, out)

    def loss(self, parameters: np.ndarray, samples: TrainingData, rows: Indices) -> float:
        """The mean weighted loss of these rows."""
        return self._means(parameters, samples, rows, 0)[0]

    def objective(
        self, parameters: np.ndarray, samples: TrainingData, rows: Indices, alpha: float
    ) -> tuple[float, Array]:
        """The mean loss plus alpha |W|^2 / (2 rows), and its gradient."""
        loss, gradient = self._means(parameters.astype(samples.X.dtype), samples, rows, self.count)
        for layer, slope in zip(self.layers(parameters), self.layers(gradient), strict=True):
            loss += alpha / len(rows) * float(np.square(layer[:-1]).sum()) / 2
            slope[:-1] += alpha / len(rows) * layer[:-1]
        return loss, gradient

    def epoch(
        self,
        parameters: np.ndarray,
        samples: TrainingData,
        order: Indices,
        rule: Optimizer,
        rate: float,
    ) -> float:
        """Train on the rows in order, in place. Returns their mean loss as they were met."""
        check_shapes((rule.memory, (2, self.count)))
        batch = min(rule.batch, len(order))
        losses = np.zeros(self._shards(batch, len(order)))
        gradients = np.empty((len(losses), self.count), parameters.dtype)
        tasks = mlp.Epoch(
            order, losses, batch, rate, rule.alpha, rule.momentum, rule.adam, rule.steps
        )

        def work(start: int, stop: int) -> None:
            X, Y, weights = samples
            workspace, X = self._workspace(parameters, X, ceil_div(batch, len(losses)), samples)
            mlp.work(tasks, workspace, parameters, X, Y, weights, gradients, rule.memory)

        with one_blas_thread():
            map_blocks(work, len(losses), 1)
        rule.steps += ceil_div(len(order), batch)
        return float(losses.sum()) / len(order)

    def _shards(self, batch: int, rows: int) -> int:
        """Into how many parts threads split a batch: a power of two, set by the work alone."""
        most = min(batch // SHARD_ROWS, batch * self.count // SHARD_TERMS, MAX_SHARDS)
        return 1 << (most.bit_length() - 1) if most and rows * self.count > THREAD_TERMS else 1

    def _means(
        self, parameters: np.ndarray, samples: TrainingData, rows: Indices, derivatives: int
    ) -> tuple[float, Array]:
        """The mean loss, and all of its derivatives or none."""

        def work(start: int, stop: int) -> tuple[float, np.ndarray]:
            X, Y, weights = samples
            workspace, X = self._workspace(parameters, X, stop - start, samples)
            gradient = np.empty(derivatives, parameters.dtype)
            return mlp.loss(
                workspace, parameters, X, Y, weights, rows[start:stop], gradient
            ), gradient

        shards = self._shards(len(rows), len(rows))
        with one_blas_thread():
            losses, gradients = zip(
                *map_blocks(work, len(rows), ceil_div(len(rows), shards)), strict=True
            )
        return sum(losses) / len(rows), np.array(gradients, np.float64).sum(axis=0) / len(rows)

    def _map(self, kernel: Callable[..., None], w: np.ndarray, X: Array, out: Array) -> Array:
        def work(start: int, stop: int) -> None:
            rows = X[start:stop].astype(w.dtype, copy=False)
            workspace, rows = self._workspace(w, rows, stop - start)
            kernel(workspace, w, rows, out[start:stop])

        with one_blas_thread():
            map_blocks(work, len(out), 1 + BLOCK_TERMS // self._terms(X))
        return out

    def _terms(self, X: Any) -> int:
        """The weights that a typical row of X passes through."""
        absent = self.sizes[0] - X.size // max(X.shape[0], 1)
        return max(self.count - absent * self.sizes[1], 1)

    def _workspace(
        self, parameters: np.ndarray, X: Any, rows: int, samples: TrainingData | None = None
    ) -> tuple[mlp.Workspace, np.ndarray]:
        """Room for so many rows, and X as the kernels read it."""
        count = X.shape[0]
        check_shapes((parameters, (self.count,)), (X, (count, self.sizes[0])))
        if samples:
            check_shapes((samples.Y, (count, self.sizes[-1])), (samples.weights, (count,)))
        activation = get_args(Activation).index(self.activation)
        values, *pattern = native_parts(X)
        shape = self.sizes, activation, self.softmax
        return mlp.Workspace(*shape, rows, parameters.itemsize, *pattern), values
