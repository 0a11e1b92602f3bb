"""Weights for fewer centres than samples, with the samples taken in tiles.

This is ridge regression (Hoerl and Kennard, 1970). Unless the penalty is given, it maximises the
marginal likelihood, or evidence (MacKay, 1992).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from nnkit.numerics.lsq.cholesky import (
    factor_in_place,
    log_determinant,
    solve_factored,
    whitener_in_place,
)
from nnkit.numerics.lsq.design import Design, LsqSamples, tiles
from nnkit.numerics.types import Array
from nnkit.progress import track

# Penalties, relative to the mean of the normal matrix's diagonal.
FLOOR = 1e-14
PENALTIES = 10.0 ** np.arange(1, -14, -1)


class RidgeSolution(NamedTuple):
    """The coefficients under one penalty."""

    #: Minus twice the log of the marginal likelihood.
    loss: float
    penalty: float
    coefficients: Array
    #: Each output's noise variance, at unit weight.
    noise: Array
    #: The Cholesky factor of the penalised normal matrix.
    lower: Array

    def whitener(self) -> Array:
        """W, where W'W is the coefficients' covariance relative to the noise."""
        return whitener_in_place(self.lower.copy(order="F"))


class NormalEquations:
    """The normal equations. The penalty is on the units' weights, and spares the trend."""

    def __init__(self, design: Design, samples: LsqSamples) -> None:
        self._units, self._rows = design.units.count, len(samples.points)
        size = design.matrix(samples.points[:1]).shape[1]
        self._gram, self._right = np.zeros((size, size)), np.zeros((size, samples.values.shape[1]))
        self._total = samples.weights @ samples.values**2
        runs = list(tiles(self._rows, size))
        for points, values, weights in map(samples.take, track(runs, "Solving", len(runs))):
            root = np.sqrt(weights)[:, None]
            columns = design.matrix(points)
            columns *= root
            blas.dsyrk(1.0, columns.T, beta=1.0, c=self._gram.T, lower=True, overwrite_c=True)
            self._right += blas.dgemm(1.0, columns.T, root * values)
        if samples.scatter:
            self._total += samples.scatter.squares.sum(axis=0)
            self._rows += int(samples.scatter.freedom.sum())
        self._scale = float(self._gram.diagonal().mean()) or 1.0

    def solve(self, penalty: float | None) -> RidgeSolution:
        """With this penalty, or with the most likely one."""
        if penalty is not None:
            return self._solve(penalty)
        best = self._solve(PENALTIES[0] * self._scale)
        for relative in PENALTIES[1:]:
            if (trial := self._solve(relative * self._scale)).loss < best.loss:
                best = trial
            elif trial.penalty < best.penalty / 500:
                break
        return best

    def _solve(self, penalty: float, floor: float = FLOOR) -> RidgeSolution:
        size, least = len(self._gram), floor * self._scale
        matrix = self._gram.copy()
        matrix[np.diag_indices(size)] += least + np.where(np.arange(size) < self._units, penalty, 0)
        try:
            lower = factor_in_place(matrix)
        except np.linalg.LinAlgError:
            return self._solve(penalty, floor * 10)
        coefficients = solve_factored(lower, self._right)
        misfit = np.abs(self._total - np.sum(self._right * coefficients, axis=0))
        freedom = max(self._rows - (size - self._units), 1)
        volume = log_determinant(lower) - self._units * np.log(penalty + least)
        loss = np.sum(freedom * np.log(misfit + FLOOR * self._total + 1e-300) + volume)
        return RidgeSolution(float(loss), penalty, coefficients, misfit / freedom, lower)
