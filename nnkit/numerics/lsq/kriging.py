"""The network with a unit on every site, which is kriging.

With K the kernel matrix plus noise and F the trend's columns, it solves K w + F c = y, F'w = 0.
Let Q be an orthonormal basis of F and H = I - Q Q'. Then A = H K H + Q Q' is positive definite
even for kernels that do not decay, w = P y with P = inverse(A) - Q Q', and |A| is the determinant
in the restricted likelihood.
"""

import threading

import numpy as np
from scipy.linalg import blas

from nnkit.numerics.lsq.cholesky import Cholesky
from nnkit.numerics.lsq.design import Design, tiles
from nnkit.numerics.types import Array


def orthonormal(trend: Array) -> tuple[Array, Array]:
    """Q, and the matrix T with Q = trend @ T. Columns that depend on others are left out."""
    basis, sizes, turn = np.linalg.svd(trend, full_matrices=False)
    kept = sizes > 1e-9 * sizes.max(initial=0)
    return basis[:, kept], turn[kept].T / sizes[kept]


def project(K: Array, noise: Array, Q: Array) -> tuple[Cholesky, Array]:
    """The factors of A, made in K's memory, and K Q."""
    K.reshape(-1)[:: len(K) + 1] += noise
    KQ = K @ Q
    if Q.size:
        half = KQ - Q @ (Q.T @ KQ) / 2 - Q / 2
        blas.dsyr2k(-1.0, Q, half, beta=1.0, c=K.T, lower=True, overwrite_c=True)
    return Cholesky(K), KQ


class Kriging:
    """The factored system. Variances are relative to the kernel's amplitude."""

    def __init__(self, design: Design, noise: Array) -> None:
        self._design, sites = design, design.units.centers
        self._Q, self._to_basis = orthonormal(design.trend(sites))
        self._factors, self._KQ = project(design.units.matrix(sites), noise, self._Q)
        self._W: Array | None = None
        self._lock = threading.Lock()

    def solve(self, Y: Array) -> tuple[Array, Array]:
        """The units' weights followed by the trend's, and each output's amplitude."""
        Q, level = self._Q, self._Q.T @ Y
        rest = Y - Q @ level
        W = self._W
        weights = self._factors.solve(rest) if W is None else W.T @ (W @ rest)
        weights -= Q @ (Q.T @ weights)
        amplitude = np.abs(np.sum(rest * weights, axis=0)) / max(len(Y) - Q.shape[1], 1)
        return np.vstack([weights, self._to_basis @ (level - self._KQ.T @ weights)]), amplitude

    @property
    def _whitener(self) -> Array:
        """W with W'W = P. It replaces the factors, so only one thread may make it."""
        with self._lock:
            if self._W is None:
                self._W, Q = self._factors.into_whitener(), self._Q
                if Q.size:
                    blas.dgemm(-1.0, self._W @ Q, Q.T, beta=1.0, c=self._W, overwrite_c=True)
            return self._W

    def precisions(self) -> Array:
        """P's diagonal: 1 / variance of each site's prediction from the others; NaN if none."""
        determined = np.sum(self._Q**2, axis=1) < 1 - 1e-9
        return np.where(determined, np.einsum("ij,ij->j", self._whitener, self._whitener), np.nan)

    def variance(self, Z: Array) -> Array:
        """The variance of the error of the surface at each point."""
        Q, KQ, units = self._Q, self._KQ, self._design.units
        variance = np.empty(len(Z))
        for rows in tiles(len(Z), units.count):
            # Start from the smallest weights that reproduce the trend, Q g, and improve on them.
            g = self._design.trend(Z[rows]) @ self._to_basis
            k = units.matrix(Z[rows])
            start = units.kernel.at_zero - np.einsum("ij,ij->i", g, 2 * k @ Q - g @ (Q.T @ KQ))
            gain = (k - g @ KQ.T) @ self._whitener.T
            variance[rows] = start - np.einsum("ij,ij->i", gain, gain)
        return np.maximum(variance, 0)
