"""A linear trend that stays bounded far from the data."""

from typing import NamedTuple

import numpy as np

from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.multilevel.network import MANY_OUTPUTS
from nnkit.numerics.types import Array

MARGIN = 0.5  # the trend may pass its range over the data by this share of it


class BoundedTrend(NamedTuple):
    """A plane that levels off: offset + clip((x - origin) @ slopes, -limit, limit).

    It has one column for each output.
    """

    origin: Array
    offset: Array
    slopes: Array
    limit: Array

    def __call__(self, X: Array) -> Array:
        limit = self.limit[None]  # NumPy is quickest on operands of one shape
        values = self._rise(X)
        np.minimum(np.maximum(values, -limit, out=values), limit, out=values)
        return np.add(values, self.offset[None], out=values)

    def gradient(self, X: Array) -> Array:
        return (np.abs(self._rise(X)) < self.limit)[:, :, None] * self.slopes.T

    def on_grid(self, axes: list[Array]) -> Array:
        parts = zip(np.ix_(*axes), self.origin, self.slopes, strict=True)
        values = np.asarray(sum((axis - start)[..., None] * slope for axis, start, slope in parts))
        np.clip(values, -self.limit, self.limit, out=values)
        values += self.offset
        return values

    def borne_out(self, X: Array, Y: Array, outputs: list[int]) -> "BoundedTrend":
        """Flattened for these outputs as far as it misses their values, which are free of noise.

        A plane through a step would carry the surface far out of their range, beyond the nodes.
        """
        rise, shares = self._rise(X)[:, outputs], np.ones(len(self.offset))
        misses, margins = np.ptp(Y[:, outputs] - rise, axis=0), MARGIN * np.ptp(rise, axis=0)
        shares[outputs] -= (misses / (np.maximum(misses, margins) + 1e-300)) ** 2
        return self._replace(slopes=shares * self.slopes, limit=shares * self.limit)

    def _rise(self, X: Array) -> Array:
        offsets = X - self.origin[None]
        if len(X) == 1:  # BLAS is quicker to call, but on many rows it starts threads
            return offsets.dot(self.slopes)
        if len(self.offset) < MANY_OUTPUTS:
            return np.einsum("ij,jk->ik", offsets, self.slopes)
        with one_blas_thread():
            return offsets @ self.slopes


def fit_trend(X: Array, Y: Array, weights: Array, linear: bool) -> BoundedTrend:
    """The least-squares plane, shrunk towards the mean as far as chance could explain its slopes.

    The factor is max(1 - 1 / F, 0) for the regression's F statistic: positive-part shrinkage in the
    manner of James and Stein (1961).
    """
    shares = weights / weights.sum()
    origin, offset = (A[0] + np.einsum("i,ij->j", shares, A - A[0]) for A in (X, Y))
    slopes = np.zeros((X.shape[1], Y.shape[1]))
    if linear and len(X) > X.shape[1] + 1:
        X0, Y0 = X - origin, Y - offset
        weighted = X0 * shares[:, None]
        with one_blas_thread():
            moments = weighted.T @ Y0
            slopes, _, rank, _ = np.linalg.lstsq(weighted.T @ X0, moments, rcond=1e-6)
        explained = (slopes * moments).sum(axis=0)
        left = np.maximum(np.einsum("i,ij,ij->j", shares, Y0, Y0) - explained, 0)
        by_chance = left * rank / (len(X) - rank - 1)
        slopes *= np.maximum(1 - by_chance / np.maximum(explained, 1e-300), 0)
    rise = BoundedTrend(origin, offset, slopes, offset)._rise(X)
    return BoundedTrend(
        origin, offset, slopes, np.abs(rise).max(axis=0) + MARGIN * np.ptp(rise, axis=0)
    )
