"""Minimising a loss: when to stop, and L-BFGS-B (Byrd, Lu, Nocedal and Zhu, 1995) from SciPy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnkit.errors import FitError
from nnkit.numerics.types import Array
from nnkit.progress import track

PATIENCE = 10  # L-BFGS iterations


@dataclass
class Plateau:
    """Watches a loss for `patience` epochs in a row that beat the best by under `tol` of it."""

    tol: float
    patience: int
    best: float = math.inf
    waited: int = 0

    def reached(self, loss: float) -> bool:
        self.waited = 0 if loss < self.best * (1 - self.tol) else self.waited + 1
        self.best = min(self.best, loss)
        return self.waited > 0 and self.waited % self.patience == 0


class Minimum(NamedTuple):
    """Where a search ended, and the loss there."""

    solution: Array
    loss: float
    #: The loss after each iteration; empty if the start could not be improved.
    history: list[float]


def newton_step(gradient: Array, curvature: Array, reach: float) -> Array:
    """The least damped step that moves no variable by more than `reach`."""
    sizes, axes = np.linalg.eigh(curvature)
    damping = np.abs(gradient).sum() / reach * 0.7 ** np.arange(40, -2, -1) + 1e-9
    steps = -(gradient @ axes / (np.abs(sizes) + damping[:, None])) @ axes.T
    return steps[np.argmax(np.abs(steps).max(axis=1) <= reach)]


def lbfgs(
    objective: Callable[[Array], tuple[float, Array]],
    start: Array,
    max_iter: int,
    tol: float | None = None,
    bound: float | None = None,
) -> Minimum:
    """Minimise a function that returns a loss and its gradient, within +-`bound` if given.

    It stops when PATIENCE iterations in a row each gain under `tol` of the loss. With no `tol`,
    SciPy's own rules stop it.
    """
    from scipy import optimize

    options: dict[str, float] = {"maxiter": max_iter}
    plateau = None
    if tol is not None:
        options |= {"maxfun": 20 * max_iter, "ftol": 0, "gtol": 1e-12}
        plateau = Plateau(tol, PATIENCE)
    history: list[float] = []
    progress = track(range(max_iter), "L-BFGS", max_iter)

    def record(intermediate_result: optimize.OptimizeResult) -> None:
        history.append(float(intermediate_result.fun))
        next(progress, None)
        if plateau and plateau.reached(history[-1]):
            raise StopIteration

    result = optimize.minimize(
        objective,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=None if bound is None else optimize.Bounds(-bound, bound),
        callback=record,
        options=options,
    )
    if math.isnan(result.fun) or result.fun == math.inf:
        raise FitError(f"the loss overflowed in iteration {len(history) + 1}: rescale the data")
    return Minimum(result.x, float(result.fun), history)
