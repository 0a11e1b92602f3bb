"""What iterative training needs, whatever the network: stopping rules and a batch optimiser."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nnkit.errors import FitError, InputError
from nnkit.numerics.types import Array
from nnkit.progress import track

RUNAWAY, FAILED = 1e8, 1e2  # losses, over that of predicting zero: at any epoch, and at the last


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


class LossCurve(list[float]):
    """Mean losses by epoch. Divergence is an error that names the epoch and the remedy."""

    def __init__(self, Y: Array, remedy: str, epochs_before: int = 0) -> None:
        self.trivial = 1 + float(np.einsum("ij,ij->", Y, Y)) / len(Y)
        self.remedy, self.epochs_before = remedy, epochs_before

    def record(self, loss: float) -> None:
        self.append(loss)
        self._require_under(RUNAWAY)

    def finished(self) -> list[float]:
        self._require_under(FAILED)
        return list(self)

    def _require_under(self, limit: float) -> None:
        if not self[-1] < limit * self.trivial:
            epoch = self.epochs_before + len(self)
            raise FitError(
                f"training diverged in epoch {epoch} (loss {self[-1]:.3g}): {self.remedy}"
            )


def minimize(
    objective: Callable[[Array], tuple[float, Array]], start: Array, max_iter: int, tol: float
) -> tuple[Array, list[float]]:
    """L-BFGS on a loss and its gradient. Returns the solution and each iteration's loss.

    It stops when ten iterations in a row each gain under `tol` of the loss.
    """
    from scipy import optimize

    from nnkit.numerics.blas import one_blas_thread

    losses: list[float] = []
    plateau, ticks = Plateau(tol, 10), track(range(max_iter), "L-BFGS", max_iter)

    def record(intermediate_result: optimize.OptimizeResult) -> None:
        losses.append(float(intermediate_result.fun))
        next(ticks, None)
        if plateau.reached(losses[-1]):
            raise StopIteration

    options = {"maxiter": max_iter, "maxfun": 20 * max_iter, "ftol": 0, "gtol": 1e-12}
    with one_blas_thread():
        result = optimize.minimize(
            objective, start, jac=True, method="L-BFGS-B", callback=record, options=options
        )
    if not np.isfinite(result.fun):
        raise FitError(f"the loss overflowed in iteration {len(losses) + 1}: rescale the data")
    return result.x, losses or [float(result.fun)]


def check_shapes(*pairs: tuple[np.ndarray, tuple[int, ...]]) -> None:
    """Refuse arrays that lack their expected shapes, before they reach native code."""
    for array, shape in pairs:
        if array.shape != shape:
            raise InputError(f"the model is inconsistent: an array is {array.shape}, not {shape}")
