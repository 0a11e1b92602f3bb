"""How the errors at several points go together: from a covariance, or from a guide's fields."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.sparse import csr_array, dia_array

from nnkit.numerics.field.conditionals import Conditionals, table
from nnkit.numerics.field.field import RandomField
from nnkit.numerics.field.guide import Guide
from nnkit.numerics.field.hierarchy import as_matrix
from nnkit.numerics.field.latent import LatentField
from nnkit.numerics.field.simulation import Simulator
from nnkit.numerics.types import Array

SOLVED_VALUES = 1 << 22  # at a time


class ErrorFactor(NamedTuple):
    """Errors of unit variance: `shared` times common normals, plus `own` times one each.

    Rounding can leave a covariance slightly indefinite. This form of it never is.
    """

    shared: Array
    own: Array

    @classmethod
    def of(cls, covariance: Array) -> Self:
        """By Cholesky's factorisation with pivoting, which stops where only rounding is left."""
        lower, pivots, rank, _ = lapack.dpstrf(covariance, lower=True)
        shared = np.tril(lower[:, :rank])[np.argsort(pivots)]
        explained = np.einsum("ij,ij->i", shared, shared)
        variances = np.maximum(covariance.diagonal(), explained) + 1e-300
        return cls(shared / np.sqrt(variances)[:, None], np.sqrt(1 - explained / variances))

    def correlations(self) -> Array:
        return self.shared @ self.shared.T + np.diag(self.own**2)

    def draws(self, outputs: int, count: int, seed: int) -> Array:
        """As (points, outputs, count)."""
        rng, (points, rank) = np.random.default_rng(seed), self.shared.shape
        draws = self.shared @ rng.standard_normal((rank, outputs * count))
        draws += self.own[:, None] * rng.standard_normal(draws.shape)
        return draws.reshape(points, outputs, count)


class CorrelatedGuide(Guide):
    """A guide that also gives the correlations which its draws have."""

    def correlations(self, X: Array) -> Array:
        """As (points, points, outputs)."""
        found = np.repeat(np.eye(len(X))[..., None], self.observations.values.shape[1], axis=2)
        if self.fields:
            errors = _ErrorRecursion(self._layout, self._frame(X))
            for output, field in zip(self._outputs, self.fields, strict=True):
                found[..., output] = ErrorFactor.of(errors.covariance(field)).correlations()
        return found


class _ErrorRecursion(Simulator):
    """Its draws are linear in their normals, so their covariance follows without drawing."""

    def covariance(self, field: RandomField) -> Array:
        first, order, dims = len(field.support), self._order, field.readings.layout.dims
        amplitudes, noise = field.locality.variances(self._from_knots)
        joint = np.vstack([field.support, table(field.spectrum.stretch(self._places))])
        weights, variances = Conditionals(
            joint, joint[first:], self._rows, amplitudes, dims
        ).weights()
        matrix = as_matrix(weights, self._rows, len(joint))[order]
        fresh = _SupportErrors(field).covariance(matrix[:, :first]) + np.diag(variances[order])
        steps = np.eye(len(order)) - matrix[:, first + order].toarray()
        half = solve_triangular(steps, fresh, lower=True)
        places = np.argsort(order)
        return solve_triangular(steps, half.T, lower=True)[np.ix_(places, places)] + np.diag(noise)


class _SupportErrors(LatentField):
    def __init__(self, field: RandomField) -> None:
        layout = field.readings.layout
        amplitudes = field.locality.variances(layout.from_knots)[0]
        super().__init__(layout, field.support, amplitudes, field.noise)

    def covariance(self, sums: csr_array) -> Array:
        """That of these weighted sums of the errors on the support."""
        from scipy.sparse.linalg import splu

        precision = self._transposed @ self._whitener + dia_array(
            (self._precisions.T, [0]), (sums.shape[1],) * 2
        )
        factor = splu(precision.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        step = SOLVED_VALUES // sums.shape[1] + 1
        runs = (sums[start : start + step].toarray().T for start in range(0, sums.shape[0], step))
        return np.hstack([sums @ factor.solve(run) for run in runs])
