"""Single-layer networks: the perceptron rule (Rosenblatt, 1958) and LMS (Widrow and Hoff, 1960).

`units` has a row for each output: its weights, then its bias.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nnkit.numerics.threads import map_blocks
from nnkit.numerics.trained.sparse import divided, native_parts
from nnkit.numerics.trained.training import check_shapes
from nnkit.numerics.types import Array, Indices
from nnkit_ext import linear

BLOCK_TERMS = 1 << 22
RANK_CUTOFF = 1e-8  # relative singular values below it are rounding in collinear columns
POWER_ITERATIONS = 30


@dataclass
class LinearInputs:
    """The rows of X as a network sees them: (x - mean) / scale, then 1 if there is a bias.

    X may be a CSR array, for which the mean is zero.
    """

    X: Any
    mean: Array
    scale: Array
    bias: bool = True

    def net(self, units: Array) -> Array:
        """Net inputs, as (samples, outputs)."""
        out = np.empty((self.X.shape[0], len(units)))

        def work(start: int, stop: int) -> None:
            self._native(units, slice(start, stop)).net_inputs(units, out[start:stop])

        map_blocks(work, len(out), 1 + BLOCK_TERMS * len(out) // max(self.X.size * len(units), 1))
        return out

    def perceptron_pass(
        self, labels: Indices, weights: Array, order: Indices, seen: int, units: Array, dated: Array
    ) -> float:
        """Show the rows in order, changing `units` and `dated`. Returns the mistakes' weight.

        After t samples in all, the average of the units so far is `units - dated / t`: the
        averaged perceptron (Freund and Schapire, 1999).
        """
        check_shapes((dated, units.shape), (labels, weights.shape), (weights, self.X.shape[:1]))
        if labels.max() >= max(len(units), 2):
            raise ValueError("there are more classes than units")
        return self._native(units).perceptron(labels, weights, order, seen, units, dated)

    def lms_pass(
        self, Y: Array, weights: Array, order: Indices, batch: int, rate: float, units: Array
    ) -> float:
        """Move `units` by 2 rate e p, averaged over each batch. Returns the weighted sum of e^2."""
        check_shapes((Y, (self.X.shape[0], len(units))), (weights, self.X.shape[:1]))
        return self._native(units).lms(Y, weights, order, min(batch, len(order)), rate, units)

    def peak_power(self, weights: Array) -> float:
        """The largest weighted |p|^2."""
        check_shapes((weights, self.X.shape[:1]))
        return self._native().peak_power(weights)

    def least_squares(self, Y: Array, weights: Array) -> tuple[Array, float]:
        """The smallest units with the least weighted sum of e^2, and that sum."""
        if isinstance(self.X, np.ndarray):
            left, right = np.hsplit(self._triangle(Y, weights), [self.X.shape[1] + 1])
            solution = np.linalg.lstsq(left, right, rcond=RANK_CUTOFF)[0]
        else:
            from scipy.sparse.linalg import lsmr

            left, right = self._weighted_sparse(weights), Y * np.sqrt(weights[:, None])
            limits = {"atol": 1e-10, "btol": 1e-10, "maxiter": 10 * min(left.shape)}
            solution = np.transpose([lsmr(left, column, **limits)[0] for column in right.T])
        return np.ascontiguousarray(solution.T), float(np.square(left @ solution - right).sum())

    def largest_eigenvalue(self, weights: Array) -> float:
        """Of the weighted sum of p p'. For sparse rows it is found by power iteration."""
        if isinstance(self.X, np.ndarray):
            factor = self._triangle(np.empty((len(weights), 0)), weights)
            return float(np.linalg.norm(factor, 2)) ** 2
        rows, length = self._weighted_sparse(weights), 0.0
        vector = np.random.default_rng(0).random(rows.shape[1])
        for _ in range(POWER_ITERATIONS):
            vector = rows.T @ (rows @ vector) / (length or 1)
            length = float(np.linalg.norm(vector))
        return length

    def _weighted_sparse(self, weights: Array) -> Any:
        from scipy.sparse import hstack

        rows = hstack([divided(self.X, self.scale), np.full((len(weights), 1), float(self.bias))])
        return rows.multiply(np.sqrt(weights[:, None])).tocsr()

    def _triangle(self, Y: Array, weights: Array) -> Array:
        """The triangular factor R of the weighted [inputs, Y], built in bounded memory."""
        columns = self.X.shape[1] + 1 + Y.shape[1]
        factor, tile = np.empty((0, columns)), max(4 * columns, 4096)
        for rows in (slice(start, start + tile) for start in range(0, len(Y), tile)):
            inputs = (self.X[rows] - self.mean) / self.scale
            block = np.column_stack([inputs, np.full(len(inputs), self.bias), Y[rows]])
            block *= np.sqrt(weights[rows, None])
            factor = np.asarray(np.linalg.qr(np.vstack([factor, block]), mode="r"))
        return factor

    def _native(self, units: Array | None = None, rows: slice = slice(None)) -> linear.Inputs:
        features = self.X.shape[1]
        check_shapes((self.mean, (features,)), (self.scale, (features,)))
        if units is not None:
            check_shapes((units, (max(len(units), 1), features + 1)))
        parts = native_parts(self.X[rows])
        return linear.Inputs(*parts, self.mean, np.reciprocal(self.scale), self.bias)
