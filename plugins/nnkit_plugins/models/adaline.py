"""The adaptive linear element of Widrow and Hoff (1960)."""

import math
from typing import ClassVar, Literal

import numpy as np

import nnkit
from nnkit import Task
from nnkit.numerics.trained import LinearInputs, LossCurve, Plateau
from nnkit.numerics.types import Array, Indices
from nnkit.progress import track
from nnkit_plugins.models._classes import CLASS_WEIGHT_DOC, ClassWeight
from nnkit_plugins.models._linear import LinearNetwork

REMEDY = "lower learning_rate, or leave it at 'auto'"
RATE_CUT, MOST_CUTS = 4, 4


class Adaline(LinearNetwork):
    """Linear units trained to least squares, by the LMS rule or exactly.

    Examples
    --------
    >>> import nnkit
    >>> model = nnkit.create("adaline").fit([[0], [1], [2], [3]], [1, 3, 5, 7])
    >>> model.coef_.round(2), model.predict([[10]]).round(2)
    (array([2.]), array([21.]))
    """

    task: Task = nnkit.param("regression", "Predict numbers, or classes by targets of -1 and 1.")
    class_weight: ClassWeight = nnkit.param(None, CLASS_WEIGHT_DOC, ge=0)
    solver: Literal["lms", "exact"] = nnkit.param(
        "lms", "The LMS rule, or the least-squares solution that it tends to."
    )
    learning_rate: float | Literal["auto"] = nnkit.param(
        "auto", "The a in W += 2 a e p. 'auto' starts at a stable rate and lowers it.", gt=0
    )
    batch_size: int | Literal["all"] = nnkit.param(
        1, "Samples averaged in each step: 1 learns online.", ge=1
    )
    max_iter: int = nnkit.param(1000, "The most epochs.", ge=1)
    tol: float = nnkit.param(1e-4, "The least relative fall in loss that is progress.", ge=0, lt=1)
    n_iter_no_change: int = nnkit.param(
        5, "Epochs without progress before the rate is lowered or training stops.", ge=1
    )

    equivalents: ClassVar = {"eta": "learning_rate = eta / 2", "eta0": "learning_rate = eta0 / 2"}

    def _initialize(self, X: Array) -> None:
        super()._initialize(X)
        self.peak_power_ = 0.0

    def _train(self, X: Array, Y: Array, weights: Array, rows: Indices) -> list[float]:
        inputs, Y = self._inputs(X), self._targets(Y)
        if self.solver == "exact":
            return self._solve(inputs, Y, weights, len(rows))
        batch, rng = self._batch(len(rows)), self._rng()
        rate = self._rate(inputs, weights, len(rows), whole=batch >= len(rows))
        cuts = MOST_CUTS if self.learning_rate == "auto" and batch < len(rows) else 0
        losses, plateau = LossCurve(Y, REMEDY), Plateau(self.tol, self.n_iter_no_change)
        for _ in track(range(self.max_iter), "adaline", self.max_iter):
            order = self._order(rows, rng)
            losses.record(inputs.lms_pass(Y, weights, order, batch, rate, self.units_) / len(rows))
            if plateau.reached(losses[-1]):
                if not cuts:
                    break
                rate, cuts = rate / RATE_CUT, cuts - 1
        return losses.finished()

    def _continue(self, X: Array, Y: Array, weights: Array) -> list[float]:
        inputs, Y = self._inputs(X), self._targets(Y)
        rate = self._rate(inputs, weights, len(Y), whole=False)
        order, units = self._order(np.arange(len(Y)), self._rng()), self.units_.copy()
        losses = LossCurve(Y, REMEDY, self.n_iter_)
        losses.record(inputs.lms_pass(Y, weights, order, self._batch(len(Y)), rate, units) / len(Y))
        self.units_ = units
        return list(losses)

    def _solve(self, inputs: LinearInputs, Y: Array, weights: Array, count: int) -> list[float]:
        self.units_, loss = inputs.least_squares(Y, weights)
        return [loss / count]

    def _rate(self, inputs: LinearInputs, weights: Array, count: int, whole: bool) -> float:
        """The user's rate, or one at which no step overshoots."""
        if self.learning_rate != "auto":
            return self.learning_rate
        if whole:
            return 0.5 / (inputs.largest_eigenvalue(weights) / count or 1)
        self.peak_power_ = max(self.peak_power_, inputs.peak_power(weights))
        # With many samples to each weight, smaller steps lose no time and add less noise.
        plenty = self.n_samples_seen_ / (100 * self.units_.shape[1] * self._batch(count))
        return 0.5 / (self.peak_power_ or 1) / math.sqrt(1 + plenty)

    def _batch(self, count: int) -> int:
        return count if self.batch_size == "all" else self.batch_size

    def _targets(self, Y: Array) -> Array:
        if not self.classifies:
            return self._target_scaling.apply(Y)
        return 2 * (Y[:, 1:] if self._binary else Y) - 1


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return Adaline
