"""The network with a unit on every site, which is universal kriging (Matheron, 1969).

With K the kernel matrix plus noise and F the trend's columns, it solves K w + F c = y, F'w = 0.
Let Q be an orthonormal basis of F and H = I - Q Q'. Then A = H K H + Q Q' is positive definite
even for kernels that do not decay, w = P y with P = inverse(A) - Q Q', and |A| is the determinant
in the restricted likelihood.
"""

import threading
from contextlib import suppress
from typing import Self

import numpy as np
from scipy.linalg import blas

from nnkit.errors import FitError
from nnkit.numerics.lsq.cholesky import factor_in_place, solve_factored, whitener_in_place
from nnkit.numerics.lsq.design import Design, tiles
from nnkit.numerics.types import Array

NOISE_FLOOR = 1e-13  # of the kernel's amplitude: about what a Cholesky factor can resolve


def orthonormal(trend: Array) -> tuple[Array, Array]:
    """Q, and the matrix T with Q = trend @ T. Columns that depend on others are left out."""
    basis, sizes, turn = np.linalg.svd(trend, full_matrices=False)
    kept = sizes > 1e-9 * sizes.max(initial=0)
    return basis[:, kept], turn[kept].T / sizes[kept]


def project(K: Array, noise: Array, Q: Array) -> tuple[Array, Array]:
    """The Cholesky factor of A, made in K's memory, and K Q."""
    K.reshape(-1)[:: len(K) + 1] += noise
    KQ = K @ Q
    if Q.size:
        half = KQ - Q @ (Q.T @ KQ) / 2 - Q / 2
        blas.dsyr2k(-1.0, Q, half, beta=1.0, c=K.T, lower=True, overwrite_c=True)
    return factor_in_place(K), KQ


class Kriging:
    """A network with a unit on every site, factored once to fit any values and give their errors.

    Variances are relative to the kernel's amplitude. They need the inverse of the Cholesky factor,
    which takes the factor's place to halve the memory. Solutions before and after that agree only
    to rounding.
    """

    def __init__(self, design: Design, noise: Array) -> None:
        self.noise, self._design, sites = noise, design, design.units.centers
        self._Q, self._to_basis = orthonormal(design.trend(sites))
        #: The Cholesky factor or, once `_inverted`, the whitener.
        self._matrix, self._KQ = self._factored()
        self._inverted = self._spoilt = False
        self._lock = threading.Lock()

    def _factored(self) -> tuple[Array, Array]:
        units = self._design.units
        return project(units.matrix(units.centers), self.noise, self._Q)

    def _factor(self) -> Array:
        """The factor, made again if Ctrl-C left it half inverted."""
        if self._spoilt:
            self._matrix, self._spoilt = self._factored()[0], False
        return self._matrix

    @classmethod
    def with_jitter(cls, design: Design, noise: Array) -> Self:
        """The system with as little further noise as the arithmetic needs."""
        for jitter in NOISE_FLOOR * 30.0 ** np.arange(-1, 12):
            with suppress(np.linalg.LinAlgError):
                return cls(design, noise + jitter)
        raise FitError("the kernel matrix cannot be solved: use a larger width")

    def solve(self, Y: Array) -> tuple[Array, Array]:
        """The units' weights followed by the trend's, and each output's amplitude."""
        Q, level = self._Q, self._Q.T @ Y
        rest = Y - Q @ level
        with self._lock:
            if self._inverted:
                weights = self._matrix.T @ (self._matrix @ rest)
            else:
                weights = solve_factored(self._factor(), rest)
        weights -= Q @ (Q.T @ weights)
        amplitude = np.abs(np.sum(rest * weights, axis=0)) / max(len(Y) - Q.shape[1], 1)
        return np.vstack([weights, self._to_basis @ (level - self._KQ.T @ weights)]), amplitude

    def _whitener(self) -> Array:
        """W with W'W = P. It replaces the factor, so only one thread may make it."""
        with self._lock:
            if not self._inverted:
                factor, Q = self._factor(), self._Q
                self._spoilt = True
                W = whitener_in_place(factor)
                if Q.size:
                    blas.dgemm(-1.0, W @ Q, Q.T, beta=1.0, c=W, overwrite_c=True)
                self._inverted, self._spoilt = True, False
            return self._matrix

    def precisions(self) -> Array:
        """P's diagonal: 1 / variance of each site's prediction from the others; NaN if none.

        A weight over it is that site's leave-one-out residual (Dubrule, 1983; Rippa, 1999).
        """
        determined, W = np.sum(self._Q**2, axis=1) < 1 - 1e-9, self._whitener()
        return np.where(determined, np.einsum("ij,ij->j", W, W), np.nan)

    def variance(self, Z: Array) -> Array:
        """The variance of the error of the surface at each point."""
        units, variance = self._design.units, np.empty(len(Z))
        for rows in tiles(len(Z), units.count):
            g, h, gain = self._error_terms(Z[rows])
            start = units.kernel.at_zero - 2 * np.einsum("ij,ij->i", g, h)
            variance[rows] = start - np.einsum("ij,ij->i", gain, gain)
        return np.maximum(variance, 0)

    def covariance(self, Z: Array) -> Array:
        """That of the errors of the surface between these points."""
        g, h, gain = self._error_terms(Z)
        return self._design.kernel_between(Z, Z) - g @ h.T - h @ g.T - gain @ gain.T

    def _error_terms(self, Z: Array) -> tuple[Array, Array, Array]:
        """The smallest weights that reproduce the trend, Q g, leave a covariance of
        k - g h' - h g'. The best weights take `gain` gain' off that.
        """
        Q, KQ = self._Q, self._KQ
        g, k = self._design.trend(Z) @ self._to_basis, self._design.units.matrix(Z)
        return g, k @ Q - g @ (Q.T @ KQ) / 2, (k - g @ KQ.T) @ self._whitener().T
