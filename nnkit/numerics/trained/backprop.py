"""How a multilayer perceptron is trained: batches, schedules, stopping, and its penalty.

The cosine schedule is that of Loshchilov and Hutter (2017), without restarts.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.optimize import Plateau, lbfgs
from nnkit.numerics.statistics import ceil_div, deal
from nnkit.numerics.trained.mlp import FeedForward, Optimizer, TrainingData
from nnkit.numerics.trained.rows import shuffled
from nnkit.numerics.trained.training import LossCurve
from nnkit.numerics.types import Indices
from nnkit.progress import track

REMEDY = "lower learning_rate_init, and keep standardize=True"
AUTO_STEPS, FEWEST_EPOCHS, MOST_EPOCHS, LBFGS_ITERATIONS = 6000, 40, 1000, 500
# Sparse rows are nearly separable and so learnt sooner, while each step moves many weights.
SPARSE_STEPS, FEWEST_SPARSE_EPOCHS = 400, 10
# Penalties are on the loss summed over all rows, so they matter less as the rows grow.
PENALTIES, USUAL_PENALTY = (0.01, 0.3, 2.0, 10.0), 0.1
FOLDS, ENOUGH_HELD_OUT, SEARCHED_ROWS, CLEARLY_WORSE = 3, 500, range(12, 5000), 1.25


@dataclass
class TrainingRun:
    """The parameters that training ended with, its losses, and the optimiser's state."""

    parameters: np.ndarray
    losses: list[float]
    optimizer: Optimizer
    validation_losses: list[float] = field(default_factory=list)


@dataclass
class MlpTrainer:
    """Trains a `FeedForward` on its data, with the `mlp` model's settings."""

    network: FeedForward
    samples: TrainingData
    rng: np.random.Generator
    solver: Literal["adam", "sgd", "lbfgs"]
    batch_size: int | Literal["auto"]
    max_iter: int | Literal["auto"]
    rate: float
    schedule: Literal["cosine", "constant"]
    momentum: float
    held_out_share: float
    tol: float
    patience: int
    shuffle: bool

    def train(self, start: np.ndarray, rows: Indices, alpha: float) -> TrainingRun:
        """Train from these parameters, with the penalty alpha |W|^2 / 2 on each batch's sum."""
        with one_blas_thread():  # set once, not in every epoch
            if self.solver != "lbfgs":
                return self._descend(start.copy(), rows, alpha)
            solution, loss, history = lbfgs(
                lambda parameters: self.network.objective(parameters, self.samples, rows, alpha),
                start.astype(np.float64),
                self._iterations(len(rows)),
                self.tol,
            )
        optimizer = self.optimizer(len(rows), alpha)
        return TrainingRun(solution.astype(start.dtype), history or [loss], optimizer)

    def resume(
        self, start: np.ndarray, alpha: float, memory: np.ndarray, steps: int, epochs_before: int
    ) -> TrainingRun:
        """One more epoch on all rows, with an optimiser that has this memory after these steps."""
        parameters, rows = start.copy(), np.arange(len(self.samples.Y))
        optimizer = replace(self.optimizer(len(rows), alpha), memory=memory.copy(), steps=steps)
        rate = self.rate
        if self.schedule == "cosine":  # a stream has no known end
            rate /= math.sqrt(1 + steps / 100)
        order = shuffled(rows, self.rng) if self.shuffle else rows
        losses = LossCurve(self.samples.Y, REMEDY, epochs_before)
        losses.record(self.network.epoch(parameters, self.samples, order, optimizer, rate))
        return TrainingRun(parameters, list(losses), optimizer)

    def usual_alpha(self, rows_seen: int) -> float:
        """The penalty for a stream of so many rows in all, where there is none to hold out."""
        return USUAL_PENALTY * self.batch(len(self.samples.Y)) / rows_seen

    def chosen_alpha(self, start: np.ndarray, rows: Indices) -> float:
        """The penalty whose short runs predict held-out rows best, where rows are few."""
        if len(rows) not in SEARCHED_ROWS:
            return self.alpha(min(USUAL_PENALTY, len(rows) / 10_000), len(rows))
        quick = self._quick(len(rows))
        order = shuffled(rows, self.rng)
        fold = deal(np.arange(len(order)), FOLDS)
        used = min(ceil_div(ENOUGH_HELD_OUT * FOLDS, len(rows)), FOLDS)
        folds = [(order[fold != number], order[fold == number]) for number in range(used)]

        def error(penalty: float, kept: Indices, held: Indices) -> float:
            trial = quick.train(start, kept, self.alpha(penalty, len(kept)))
            return self.network.loss(trial.parameters, self.samples, held)

        errors: list[float] = []
        for penalty in track(PENALTIES, "choosing alpha", len(PENALTIES)):
            errors.append(sum(error(penalty, kept, held) for kept, held in folds))
            if errors[-1] > CLEARLY_WORSE * min(errors):
                break
        return self.alpha(PENALTIES[np.argmin(errors)], len(rows))

    def held_out_loss(self, start: np.ndarray, rows: Indices) -> float:
        """The loss of a short run with a light penalty, on rows that it did not see."""
        held, kept = np.split(shuffled(rows, self.rng), [ceil_div(len(rows), 5)])
        trial = self._quick(len(rows)).train(start, kept, self.alpha(PENALTIES[0], len(kept)))
        return self.network.loss(trial.parameters, self.samples, held)

    def _quick(self, rows: int) -> "MlpTrainer":
        return replace(self, max_iter=1 + self._iterations(rows) // 6, held_out_share=0)

    def alpha(self, penalty: float, rows: int) -> float:
        """One batch's share of a penalty on all rows."""
        return penalty * self.batch(rows) / rows

    def batch(self, rows: int) -> int:
        if self.solver == "lbfgs":
            return rows
        if self.batch_size != "auto":
            return min(self.batch_size, rows)
        batches = math.ceil(rows / min(max(rows / 16, 32), 200))
        return math.ceil(rows / batches)  # equal ones, since a tiny last batch is a noisy step

    def optimizer(self, rows: int, alpha: float) -> Optimizer:
        memory = np.zeros((2, self.network.count), self.samples.X.dtype)
        return Optimizer(self.solver == "adam", self.batch(rows), self.momentum, alpha, memory, 0)

    def _descend(self, parameters: np.ndarray, rows: Indices, alpha: float) -> TrainingRun:
        rows, held_out = self._split(rows)
        epochs, optimizer = self._iterations(len(rows)), self.optimizer(len(rows), alpha)
        losses, plateau = LossCurve(self.samples.Y, REMEDY), Plateau(self.tol, self.patience)
        best, checks = parameters, []
        for epoch in track(range(epochs), "mlp", epochs):
            order = shuffled(rows, self.rng) if self.shuffle else rows
            fade = (1 + math.cos(math.pi * epoch / epochs)) / 2 if self.schedule == "cosine" else 1
            rate = self.rate * fade
            losses.record(self.network.epoch(parameters, self.samples, order, optimizer, rate))
            if held_out.size:
                checks.append(self.network.loss(parameters, self.samples, held_out))
                best = parameters.copy() if checks[-1] < plateau.best else best
            if (checks or self.schedule == "constant") and plateau.reached((checks or losses)[-1]):
                break
        return TrainingRun(best, losses.finished(), optimizer, checks)

    def _split(self, rows: Indices) -> tuple[Indices, Indices]:
        """Rows to train on, and rows to hold out."""
        count = min(math.ceil(self.held_out_share * len(rows)), len(rows) - 1)
        held = self.rng.choice(len(rows), count, replace=False)
        return np.delete(rows, held), rows[held]

    def _iterations(self, rows: int) -> int:
        if self.max_iter != "auto":
            return self.max_iter
        if self.solver == "lbfgs":
            return LBFGS_ITERATIONS
        dense = isinstance(self.samples.X, np.ndarray)
        steps, fewest = (
            (AUTO_STEPS, FEWEST_EPOCHS) if dense else (SPARSE_STEPS, FEWEST_SPARSE_EPOCHS)
        )
        return min(max(steps * self.batch(rows) // rows, fewest), MOST_EPOCHS)
