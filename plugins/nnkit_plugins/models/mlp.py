"""The multilayer perceptron."""

from collections.abc import Sequence
from copy import copy
from typing import Any, ClassVar, Literal

import numpy as np

import nnkit
from nnkit import Task
from nnkit.numerics.trained import (
    FeedForward,
    MlpTrainer,
    TrainingData,
    TrainingRun,
    inputs,
    sparse,
    truncated,
)
from nnkit.numerics.types import Activation, Array, Indices
from nnkit_plugins.models._classes import CLASS_WEIGHT_DOC, ClassWeight
from nnkit_plugins.models._trained import SHUFFLE_DOC, TrainedNetwork

OCTAVES = (3, 5, 7)
# Waves are tried with few inputs, where this share of the variance is missed and is no noise.
MOST_WAVY_INPUTS, FEWEST_WAVY_ROWS, MISSED_SHARE = 6, 50, 0.003


class MLP(TrainedNetwork):
    """A feed-forward network of any depth, trained by back-propagation.

    Examples
    --------
    >>> import nnkit
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["even", "odd", "odd", "even"]
    >>> model = nnkit.create("mlp", task="classification", hidden_layer_sizes=[16]).fit(X, y)
    >>> model.predict(X).tolist()
    ['even', 'odd', 'odd', 'even']
    """

    task: Task = nnkit.param("regression", "Predict numbers, or classes with probabilities.")
    class_weight: ClassWeight = nnkit.param(None, CLASS_WEIGHT_DOC, ge=0)
    hidden_layer_sizes: Sequence[int] | int = nnkit.param(
        (64, 64), "The units in each hidden layer.", ge=1
    )
    activation: Activation = nnkit.param("relu", "The hidden units' function.")
    solver: Literal["adam", "sgd", "lbfgs"] = nnkit.param(
        "adam", "Adam or gradient descent with momentum, on batches; or L-BFGS on all samples."
    )
    alpha: float | Literal["auto"] = nnkit.param(
        "auto", "The penalty on squared weights. 'auto' cross-validates it on small data.", ge=0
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
    bounded: bool = nnkit.param(
        True, "Keep predictions within half the targets' range of that range."
    )
    n_octaves: int | Literal["auto"] = nnkit.param(
        "auto",
        "Also give the network each input's sine and cosine at so many doubling frequencies. "
        "'auto' does so where it misses fine detail.",
        ge=0,
        le=16,
    )
    dtype: Literal["float64", "float32"] = nnkit.param("float64", "The precision of the network.")

    accepts_sparse: ClassVar[bool] = True
    state_version: ClassVar[int] = 2
    state_shapes: ClassVar[dict[str, str]] = TrainedNetwork.state_shapes | {
        "parameters_": "parameters",
        "optimizer_memory_": "moments parameters",
        "target_low_": "outputs",
        "target_high_": "outputs",
        "squeeze_": "2 2 features",
    }

    @classmethod
    def _migrate(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return state | {"n_octaves_": 0, "squeeze_": None}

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

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        if weights is not None:  # class by class, so that each keeps its share
            classes, weights = Y.argmax(axis=1) * self.classifies, weights.copy()
            for rows in classes == np.unique(classes)[:, None]:
                weights[rows] = truncated(weights[rows])
        super()._fit(X, Y, weights)

    def _reset(self, X: Any) -> None:
        super()._reset(X)
        tames = self.standardize and not self._is_sparse
        found = inputs.Squeeze.of(sparse.dense_rows(X)) if tames else None
        self.squeeze_ = None if found is None else np.array(found)

    def _initialize(self, X: Array) -> None:
        self._build(0 if self.n_octaves == "auto" else self.n_octaves)

    def _build(self, octaves: int) -> None:
        if octaves and self._is_sparse:
            raise nnkit.InputError("MLP: n_octaves needs dense inputs", setting="n_octaves")
        hidden = np.atleast_1d(self.hidden_layer_sizes).tolist()
        self.n_octaves_, width = octaves, self.n_features_in_ * (1 + 2 * octaves)
        self.layer_sizes_: list[int] = [width, *hidden, self.n_outputs_]
        self.parameters_ = self._network.initial(self._rng().spawn(1)[0], self.dtype)
        self.optimizer_memory_ = np.zeros((2, len(self.parameters_)), self.dtype)
        self.n_steps_ = 0

    def _observe(self, X: Array, Y: Array, weights: Array, rows: Indices) -> Array:
        self.target_low_: Array = np.minimum(Y.min(axis=0), getattr(self, "target_low_", np.inf))
        self.target_high_: Array = np.maximum(Y.max(axis=0), getattr(self, "target_high_", -np.inf))
        return super()._observe(self._squeezed(X), Y, weights, rows)

    def _train(self, X: Array, Y: Array, weights: Array, rows: Indices) -> list[float]:
        losses = self._descend(X, Y, weights, rows)
        if self._misses_detail(X, Y, rows) and (octaves := self._best_octaves(X, Y, weights, rows)):
            self._build(octaves)
            return self._descend(X, Y, weights, rows)
        return losses

    def _misses_detail(self, X: Array, Y: Array, rows: Indices) -> bool:
        """Whether neighbouring samples have like residuals, which noise would not give them."""
        if not (self.n_octaves == self.max_iter == "auto" and self.standardize):
            return False
        if self._is_sparse or X.shape[1] > MOST_WAVY_INPUTS or len(rows) < FEWEST_WAVY_ROWS:
            return False
        fitted = self._predict_proba(X) if self.classifies else self._outputs(X)
        residuals = ((Y - fitted) / self._target_scaling.scale)[rows]
        shared = inputs.shared_with_neighbours(self._scaled_inputs(X)[rows], residuals)
        return shared > max(MISSED_SHARE, np.mean(residuals**2) / 4)

    def _best_octaves(self, X: Array, Y: Array, weights: Array, rows: Indices) -> int:
        """They must do clearly better on unseen rows than the plain network does on its own."""
        samples = self._trainer(X, Y, weights).samples
        losses, trial = {0: 0.7 * self._network.loss(self.parameters_, samples, rows)}, copy(self)
        for octaves in OCTAVES:
            trial._build(octaves)
            losses[octaves] = trial._trainer(X, Y, weights).held_out_loss(trial.parameters_, rows)
        return min(losses, key=losses.__getitem__)

    def _descend(self, X: Array, Y: Array, weights: Array, rows: Indices) -> list[float]:
        trainer, start = self._trainer(X, Y, weights), self.parameters_
        self.alpha_ = trainer.chosen_alpha(start, rows) if self.alpha == "auto" else self.alpha
        run = trainer.train(start, rows, self.alpha_)
        self._keep(run)
        self.validation_curve_ = run.validation_losses
        return run.losses

    def _continue(self, X: Array, Y: Array, weights: Array) -> list[float]:
        if self.solver == "lbfgs":
            raise nnkit.InputError("partial_fit needs solver 'adam' or 'sgd'")
        trainer = self._trainer(X, Y, weights)
        usual = trainer.usual_alpha(self.n_samples_seen_)
        alpha = getattr(self, "alpha_", usual) if self.alpha == "auto" else self.alpha
        run = trainer.resume(
            self.parameters_, alpha, self.optimizer_memory_, self.n_steps_, self.n_iter_
        )
        self._keep(run)
        return run.losses

    def _keep(self, run: TrainingRun) -> None:
        self.parameters_, self.optimizer_memory_ = run.parameters, run.optimizer.memory
        self.n_steps_ = run.optimizer.steps

    def _trainer(self, X: Array, Y: Array, weights: Array) -> MlpTrainer:
        dtype = self.parameters_.dtype
        X = self._network_inputs(X).astype(dtype, copy=False)
        return MlpTrainer(
            self._network,
            TrainingData(X, self._target_scaling.apply(Y).astype(dtype, copy=False), weights),
            self._rng(),
            solver=self.solver,
            batch_size=self.batch_size,
            max_iter=self.max_iter,
            rate=self.learning_rate_init,
            schedule=self.learning_rate,
            momentum=self.momentum,
            held_out_share=self.validation_fraction if self.early_stopping else 0,
            tol=self.tol,
            patience=self.n_iter_no_change,
            shuffle=self.shuffle,
        )

    def _predict(self, X: Array) -> Array:
        outputs = self._outputs(X)
        return outputs if self.classifies else np.clip(outputs, *self._bounds)

    def _predict_proba(self, X: Array) -> Array:
        odds = np.exp((outputs := self._outputs(X)) - outputs.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def _gradient(self, X: Array) -> Array:
        scaled, scaling = sparse.dense_rows(self._scaled_inputs(X)), self._input_scaling
        slopes = self._network.slopes(self.parameters_, inputs.with_waves(scaled, self.n_octaves_))
        slopes = inputs.without_waves(slopes, scaled, self.n_octaves_)
        slopes *= np.where(
            scaling.spread > 0, self._target_scaling.spread[:, None] / scaling.scale, 0
        )
        if self.squeeze_ is not None:
            slopes *= inputs.Squeeze(*self.squeeze_).slope(sparse.dense_rows(X))[:, None]
        return slopes * (self._predict(X) == self._outputs(X))[..., None]

    def _outputs(self, X: Array) -> Array:
        return self._target_scaling.undo(
            self._network.outputs(self.parameters_, self._network_inputs(X))
        )

    def _squeezed(self, X: Any) -> Any:
        if self.squeeze_ is None:
            return X
        return inputs.Squeeze(*self.squeeze_).apply(sparse.dense_rows(X))

    def _scaled_inputs(self, X: Any) -> Any:
        return super()._scaled_inputs(self._squeezed(X))

    def _network_inputs(self, X: Any) -> Any:
        return inputs.with_waves(self._scaled_inputs(X), self.n_octaves_)

    @property
    def _bounds(self) -> tuple[Array, Array]:
        """ReLU networks grow without limit far from the data, so predictions are capped."""
        margin = (self.target_high_ - self.target_low_) / 2 if self.bounded else np.inf
        return self.target_low_ - margin, self.target_high_ + margin

    @property
    def _network(self) -> FeedForward:
        return FeedForward(self.layer_sizes_, self.activation, self.classifies)


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return MLP
