"""The perceptron of Rosenblatt (1958), for any number of classes."""

from typing import ClassVar, Literal

import numpy as np

import nnkit
from nnkit.numerics.trained import Plateau
from nnkit.numerics.types import Array, Indices
from nnkit.progress import track
from nnkit_plugins.models._classes import CLASS_WEIGHT_DOC, ClassWeight
from nnkit_plugins.models._linear import LinearNetwork


class Perceptron(LinearNetwork):
    """A linear classifier that learns from its mistakes, averaged where classes overlap.

    Examples
    --------
    >>> import nnkit
    >>> model = nnkit.create("perceptron").fit([[0], [1], [4], [5]], ["low", "low", "high", "high"])
    >>> model.predict([[-1], [6]]).tolist()
    ['low', 'high']
    """

    task: Literal["classification"] = nnkit.param("classification", "A perceptron only classifies.")
    class_weight: ClassWeight = nnkit.param(None, CLASS_WEIGHT_DOC, ge=0)
    average: bool = nnkit.param(
        True, "Predict with the weights averaged over training, unless the last make no mistake."
    )
    max_iter: int = nnkit.param(1000, "The most epochs.", ge=1)
    n_iter_no_change: int | Literal["auto"] = nnkit.param(
        "auto",
        "Stop after this many epochs with no fewer mistakes. 'auto' waits for 100,000 samples, "
        "and at least 5 epochs.",
        ge=1,
    )
    initial_weights: list[float] | None = nnkit.param(
        None, "Where each unit's weights start, one a feature; zero if not given."
    )

    state_shapes: ClassVar[dict[str, str]] = LinearNetwork.state_shapes | {
        "last_units_": "units terms",
        "dated_changes_": "units terms",
    }

    def _initialize(self, X: Array) -> None:
        super()._initialize(X)
        if self.initial_weights is not None:
            if len(self.initial_weights) != X.shape[1]:
                raise nnkit.InputError(f"initial_weights must hold {X.shape[1]} numbers")
            self.units_[:, :-1] = self.initial_weights
        self.last_units_, self.dated_changes_ = self.units_, np.zeros_like(self.units_)
        self.n_steps_ = 0

    def _train(self, X: Array, Y: Array, weights: Array, rows: Indices) -> list[float]:
        patience = self.n_iter_no_change
        plateau = Plateau(0, max(5, 100_000 // len(rows)) if patience == "auto" else patience)
        labels, rng, losses = Y.argmax(axis=1), self._rng(), []
        for _ in track(range(self.max_iter), "perceptron", self.max_iter):
            losses.append(self._epoch(X, labels, weights, self._order(rows, rng)))
            if losses[-1] == 0 or plateau.reached(losses[-1]):
                break
        self.converged_ = losses[-1] == 0
        if self.converged_:
            self.units_ = self.last_units_
        return losses

    def _continue(self, X: Array, Y: Array, weights: Array) -> list[float]:
        order = self._order(np.arange(len(Y)), self._rng())
        loss = self._epoch(X, Y.argmax(axis=1), weights, order)
        self.converged_ = loss == 0
        return [loss]

    def _epoch(self, X: Array, labels: Indices, weights: Array, order: Indices) -> float:
        """Show the rows once, and return the share of them that were mistaken."""
        last, dated = self.last_units_.copy(), self.dated_changes_.copy()
        inputs = self._inputs(X)
        mistakes = inputs.perceptron_pass(labels, weights, order, self.n_steps_, last, dated)
        self.n_steps_ += len(order)
        self.last_units_, self.dated_changes_ = last, dated
        self.units_ = last - dated / self.n_steps_ if self.average else last
        return mistakes / len(order)


@nnkit.hookimpl
def nnkit_model() -> type[nnkit.Model]:
    return Perceptron
