"""The multilayer perceptron."""

import math
from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np

import nnkit
from nnkit.model import Task
from nnkit.numerics.mlp import Activation, Network, Optimizer, Samples
from nnkit.numerics.training import LossCurve, Plateau, minimize
from nnkit.numerics.types import Array, Indices
from nnkit.progress import track
from nnkit_plugins.models._trained import SHUFFLE_DOC, TrainedNetwork

REMEDY = "lower learning_rate_init, and keep standardize=True"
STEPS = 10_000
PRIOR = 1.0
NB = 16


class MLP(TrainedNetwork):
    """A feed-forward network of any depth, trained by back-propagation."""

    task: Task = nnkit.param("regression", "Predict numbers, or classes with probabilities.")
    hidden_layer_sizes: Sequence[int] | int = nnkit.param(
        (64, 64), "The units in each hidden layer.", ge=1
    )
    activation: Activation = nnkit.param("relu", "The hidden units' function.")
    solver: Literal["adam", "sgd", "lbfgs"] = nnkit.param(
        "adam", "Adam or gradient descent with momentum, on batches; or L-BFGS on all samples."
    )
    alpha: float | Literal["auto"] = nnkit.param(
        "auto", "The penalty on squared weights. 'auto' follows the noise that remains.", ge=0
    )
    batch_size: int | Literal["auto"] = nnkit.param(
        "auto", "Samples in each step. 'auto' is 32 to 200, rising with their number.", ge=1
    )
    learning_rate_init: float = nnkit.param(0.01, "The first step size.", gt=0)
    learning_rate: Literal["cosine", "constant"] = nnkit.param(
        "cosine", "Lower the step size to zero at max_iter along a half cosine, or keep it."
    )
    momentum: float = nnkit.param(0.9, "The share of its last step that 'sgd' keeps.", ge=0, lt=1)
    max_iter: int | Literal["auto"] = nnkit.param(
        "auto",
        "The most epochs or L-BFGS iterations. 'auto' is 40 to 1,000, by the data's size.",
        ge=1,
    )
    early_stopping: bool = nnkit.param(
        False, "Hold samples out, stop when their loss stalls, and keep the best weights."
    )
    validation_fraction: float = nnkit.param(0.1, "The share that is held out.", gt=0, lt=1)
    tol: float = nnkit.param(1e-4, "The least relative fall in loss that is progress.", ge=0, lt=1)
    n_iter_no_change: int = nnkit.param(
        30, "Epochs without progress that end early stopping, or training at a constant rate.", ge=1
    )
    shuffle: bool = nnkit.param(True, SHUFFLE_DOC)
    dtype: Literal["float64", "float32"] = nnkit.param("float64", "The precision of the network.")

    state_shapes: ClassVar[dict[str, str]] = TrainedNetwork.state_shapes | {
        "parameters_": "parameters",
        "optimizer_memory_": "moments parameters",
        "target_low_": "outputs",
        "target_high_": "outputs",
    }

    @property
    def coefs_(self) -> list[np.ndarray]:
        """Each layer's weights on standardised data, as (inputs, outputs). They can be set."""
        return [layer[:-1] for layer in self._network.layers(self.parameters_)]

    @property
    def intercepts_(self) -> list[np.ndarray]:
        """Each layer's biases."""
        return [layer[-1] for layer in self._network.layers(self.parameters_)]

    def check_params(self) -> None:
        super().check_params()
        if self.early_stopping and self.solver == "lbfgs":
            raise nnkit.InputError("MLP: early_stopping needs solver 'adam' or 'sgd'")

    def _initialize(self, X: Array) -> None:
        self.parameters_ = self._network.initial(self._rng(), self.dtype)
        self.optimizer_memory_ = np.zeros((2, len(self.parameters_)), self.dtype)
        self.n_steps_ = 0

    def _observe(self, X: Array, Y: Array, weights: Array, count: int) -> Array:
        self.target_low_: Array = np.minimum(Y.min(axis=0), getattr(self, "target_low_", np.inf))
        self.target_high_: Array = np.maximum(Y.max(axis=0), getattr(self, "target_high_", -np.inf))
        return super()._observe(X, Y, weights, count)

    def _train(self, X: Array, Y: Array, weights: Array, rows: Indices) -> list[float]:
        samples = self._prepared(X, Y, weights)
        if self.solver == "lbfgs":
            return self._lbfgs(samples, rows)
        rng = self._rng()
        rows, held_out = self._split(rows, rng)
        network, optimizer = self._network, self._optimizer(len(rows))
        epochs = self._epochs(len(rows), optimizer.batch)
        losses, plateau = LossCurve(samples.Y, REMEDY), Plateau(self.tol, self.n_iter_no_change)
        parameters = self.parameters_
        self.validation_curve_: list[float] = []
        for epoch in track(range(epochs), "mlp", epochs):
            rate, order = self._rate(epoch / epochs), self._order(rows, rng)
            alpha = self._alpha(losses, min(optimizer.batch / len(rows), 1))
            losses.record(network.epoch(parameters, samples, order, optimizer, rate, alpha))
            if held_out.size:
                self.validation_curve_.append(network.loss(parameters, samples, held_out))
                if self.validation_curve_[-1] < plateau.best:
                    self.parameters_ = parameters.copy()
                if plateau.reached(self.validation_curve_[-1]):
                    break
            elif self.learning_rate == "constant" and plateau.reached(losses[-1]):
                break
        self.optimizer_memory_, self.n_steps_ = optimizer.memory, optimizer.steps
        return losses.finished()

    def _continue(self, X: Array, Y: Array, weights: Array) -> list[float]:
        if self.solver == "lbfgs":
            raise nnkit.InputError("partial_fit needs solver 'adam' or 'sgd'")
        samples, optimizer = self._prepared(X, Y, weights), self._optimizer(len(X))
        order, parameters = self._order(np.arange(len(X)), self._rng()), self.parameters_.copy()
        alpha = self._alpha(self.loss_curve_, min(optimizer.batch, len(X)) / self.n_samples_seen_)
        rate = self.learning_rate_init
        if self.learning_rate == "cosine":  # a stream has no known end
            rate /= math.sqrt(1 + self.n_steps_ / 100)
        losses = LossCurve(samples.Y, REMEDY, self.n_iter_)
        losses.record(self._network.epoch(parameters, samples, order, optimizer, rate, alpha))
        self.parameters_, self.optimizer_memory_ = parameters, optimizer.memory
        self.n_steps_ = optimizer.steps
        return list(losses)

    def _lbfgs(self, samples: Samples, rows: Indices) -> list[float]:
        network = self._network
        alpha = 0.1 if self.alpha == "auto" else self.alpha
        solution, losses = minimize(
            lambda parameters: network.objective(parameters, samples, rows, alpha),
            self.parameters_.astype(np.float64),
            500 if self.max_iter == "auto" else self.max_iter,
            self.tol,
        )
        self.parameters_ = solution.astype(self.dtype)
        return losses

    def _split(self, rows: Indices, rng: np.random.Generator) -> tuple[Indices, Indices]:
        """Rows to train on, and rows to hold out."""
        count = min(math.ceil(self.validation_fraction * len(rows)), len(rows) - 1)
        held = np.zeros(len(rows), bool)
        if self.early_stopping:
            held[rng.choice(len(rows), count, replace=False)] = True
        return rows[~held], rows[held]

    def _optimizer(self, rows: int) -> Optimizer:
        batch = self.batch_size
        if batch == "auto":  # equal batches, since a tiny last one would be a noisy step
            batch = math.ceil(rows / math.ceil(rows / min(max(rows / NB, 32), 200)))
        memory = self.optimizer_memory_.copy()
        return Optimizer(self.solver == "adam", batch, self.momentum, memory, self.n_steps_)

    def _epochs(self, rows: int, batch: int) -> int:
        if self.max_iter != "auto":
            return self.max_iter
        return min(max(STEPS // math.ceil(rows / batch), 40), 1000)

    def _rate(self, progress: float) -> float:
        if self.learning_rate == "constant":
            return self.learning_rate_init
        return self.learning_rate_init * (1 + math.cos(math.pi * progress)) / 2

    def _alpha(self, losses: list[float], share: float) -> float:
        """The penalty for a batch that holds this share of the samples."""
        if self.alpha != "auto":
            return self.alpha
        noise = 1.0 if self.classifies or not losses else min(2 * losses[-1] / self.n_outputs_, 1)
        return PRIOR * noise * share

    def _predict(self, X: Array) -> Array:
        outputs = self._outputs(X)
        return outputs if self.classifies else np.clip(outputs, *self._bounds)

    def _predict_proba(self, X: Array) -> Array:
        odds = np.exp((outputs := self._outputs(X)) - outputs.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def _gradient(self, X: Array) -> Array:
        slopes = self._network.slopes(self.parameters_, self._scaled_inputs(X))
        slopes *= self._target_scale[:, None] / self._input_scale
        return slopes * (self._predict(X) == self._outputs(X))[..., None]

    def _outputs(self, X: Array) -> Array:
        return self._unscaled(self._network.outputs(self.parameters_, self._scaled_inputs(X)))

    @property
    def _bounds(self) -> tuple[Array, Array]:
        """ReLU networks grow without limit far from the data, so predictions are capped."""
        margin = (self.target_high_ - self.target_low_) / 2 if self.standardize else np.inf
        return self.target_low_ - margin, self.target_high_ + margin

    @property
    def _network(self) -> Network:
        hidden = np.atleast_1d(self.hidden_layer_sizes).tolist()
        sizes = [self.n_features_in_, *hidden, self.n_outputs_]
        return Network(sizes, self.activation, self.classifies)

    def _prepared(self, X: Array, Y: Array, weights: Array) -> Samples:
        X, Y = self._scaled_inputs(X), self._scaled_targets(Y)
        return Samples(X.astype(self.dtype, copy=False), Y.astype(self.dtype, copy=False), weights)


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return MLP
