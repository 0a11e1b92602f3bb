"""Multilayer perceptrons, with all weights and biases in one vector."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

import numpy as np

from nnkit.errors import InputError
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.training import check_shapes
from nnkit.numerics.types import Array, Indices
from nnkit_ext import mlp

Activation = Literal["relu", "tanh", "logistic"]
MAX_PARAMETERS, MAX_UNITS = 50_000_000, 100_000
BLOCK_TERMS = 1 << 25


@dataclass
class Samples:
    """Training data, with X and Y in the precision of the parameters."""

    X: np.ndarray
    Y: np.ndarray
    weights: Array


@dataclass
class Optimizer:
    """Adam, or gradient descent with momentum, and what it remembers between batches."""

    adam: bool
    batch: int
    momentum: float
    memory: np.ndarray
    steps: int


@dataclass
class Network:
    """Layer sizes, from inputs to outputs. The loss is e^2 / 2, or with `softmax` cross-entropy."""

    sizes: list[int]
    activation: Activation
    softmax: bool

    def __post_init__(self) -> None:
        self.count = sum((below + 1) * above for below, above in pairwise(self.sizes))
        if self.count > MAX_PARAMETERS or sum(self.sizes) > MAX_UNITS or min(self.sizes) < 1:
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
        """Glorot's uniform weights, scaled for the activation's slope."""
        parameters = rng.uniform(-1, 1, self.count)
        for layer in self.layers(parameters)[:-1]:
            layer *= np.sqrt(6 / sum(layer.shape)) * (4 if self.activation == "logistic" else 1)
        output = self.layers(parameters)[-1]
        output *= 1 / np.sqrt(len(output))
        return parameters.astype(dtype)

    def outputs(self, parameters: np.ndarray, X: Array) -> Array:
        """The last layer's net inputs, as (samples, outputs)."""
        return self._map(mlp.outputs, parameters, X, np.empty((len(X), self.sizes[-1])))

    def slopes(self, parameters: np.ndarray, X: Array) -> Array:
        """Their derivatives, as (samples, outputs, features)."""
        out = np.empty((len(X), self.sizes[-1], self.sizes[0]))
        return self._map(mlp.slopes, parameters, X, out)

    def loss(self, parameters: np.ndarray, samples: Samples, rows: Indices) -> float:
        """The mean weighted loss of these rows."""
        return self._mean_loss(parameters, samples, rows, parameters[:0])

    def objective(
        self, parameters: np.ndarray, samples: Samples, rows: Indices, alpha: float
    ) -> tuple[float, Array]:
        """The mean loss plus alpha |W|^2 / (2 rows), and its gradient."""
        parameters = parameters.astype(samples.X.dtype)
        gradient = np.empty_like(parameters)
        loss = self._mean_loss(parameters, samples, rows, gradient)
        for layer, slope in zip(self.layers(parameters), self.layers(gradient), strict=True):
            loss += alpha / len(rows) * float(np.square(layer[:-1]).sum()) / 2
            slope[:-1] += alpha / len(rows) * layer[:-1]
        return loss, gradient.astype(np.float64)

    def epoch(
        self,
        parameters: np.ndarray,
        samples: Samples,
        order: Indices,
        optimizer: Optimizer,
        rate: float,
        alpha: float,
    ) -> float:
        """Train on the rows in order, in place. Returns their mean loss as they were met."""
        check_shapes((optimizer.memory, (2, self.count)))
        batch = min(optimizer.batch, len(order))
        room = self._room(parameters, samples.X, batch, samples)
        rule = batch, rate, alpha, optimizer.momentum, optimizer.adam, optimizer.steps
        total = mlp.epoch(
            room, parameters, samples.X, samples.Y, samples.weights, order, optimizer.memory, *rule
        )
        optimizer.steps += -(-len(order) // batch)
        return total / len(order)

    def _mean_loss(
        self, parameters: np.ndarray, samples: Samples, rows: Indices, gradient: np.ndarray
    ) -> float:
        room = self._room(parameters, samples.X, len(rows), samples)
        data = samples.X, samples.Y, samples.weights, rows
        return mlp.loss(room, parameters, *data, gradient) / len(rows)

    def _map(self, kernel: Callable[..., None], w: np.ndarray, X: Array, out: Array) -> Array:
        def work(start: int, stop: int) -> None:
            rows = X[start:stop].astype(w.dtype, copy=False)
            kernel(self._room(w, rows, len(rows)), w, rows, out[start:stop])

        map_blocks(work, len(X), 1 + BLOCK_TERMS // self.count)
        return out

    def _room(
        self, parameters: np.ndarray, X: np.ndarray, rows: int, samples: Samples | None = None
    ) -> mlp.Workspace:
        check_shapes((parameters, (self.count,)), (X, (len(X), self.sizes[0])))
        if samples:
            check_shapes((samples.Y, (len(X), self.sizes[-1])), (samples.weights, (len(X),)))
        activation = get_args(Activation).index(self.activation)
        return mlp.Workspace(self.sizes, activation, self.softmax, rows, parameters.itemsize)
