"""Ordinary kriging of many targets, each from its own few neighbours, on threads."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext import conditionals
from nnkit_ext.cells import Cells

BLOCK = 1024  # targets


def table(
    places: Array, noise: Array | float = 0, known: Array | float = 0, values: Array | float = 0
) -> Array:
    """Rows of coordinates and covariates, the learnt and the known noise variance, and a value."""
    rows = np.empty((len(places), places.shape[1] + 3))
    rows[:, :-3], rows[:, -3], rows[:, -2], rows[:, -1] = places, noise, known, values
    return rows


class Kriged(NamedTuple):
    #: (targets, columns)
    values: Array
    variances: Array

    @classmethod
    def zeros(cls, targets: int, columns: int) -> "Kriged":
        return cls(np.zeros((targets, columns)), np.zeros(targets))


@dataclass(frozen=True)
class Blended:
    """Variances at many places, which are worked out only for the rows that are asked for."""

    #: (places, knots), with as many entries in every row.
    blend: csr_array
    #: (knots, variances)
    deviations: Array
    #: The places that it stands for.
    rows: Indices | None = None

    def take(self, rows: Indices) -> "Blended":
        return replace(self, rows=rows)

    def __getitem__(self, part: slice) -> Array:
        rows, shape = (
            part if self.rows is None else self.rows[part],
            (-1, self.blend.indptr[1:2].max(initial=1)),
        )
        weights, knots = self.blend.data.reshape(shape), self.blend.indices.reshape(shape)
        return np.einsum("ij,ijk->ik", weights[rows], self.deviations[knots[rows]]) ** 2


class Conditionals(NamedTuple):
    """Targets and samples are `table`s. Level l has the correlation exp(-4^l r^2)."""

    samples: Array
    targets: Array
    #: (targets, neighbours): rows of samples, padded with -1.
    rows: Indices
    #: The variance of each level and of each slope: one row for all, or blended for each target.
    amplitudes: Array | Blended
    dims: int

    def ladder(self, loudness: Array) -> tuple[Array, Array]:
        """Each target's residual and its variance, with the noise times each `loudness`."""
        out = np.empty((len(self.rows), len(loudness), 2))
        self._run(lambda native, part: native.ladder(loudness, out[part]))
        return out[..., 0], out[..., 1]

    def derivatives(self, axes: Indices) -> tuple[Array, Array]:
        """Residuals and variances in column 0, and their derivatives in the others.

        Those are by the logarithms of the amplitudes and of the noise, and then by the coefficient
        that each pair of `axes` has in the squared distance.
        """
        out = np.empty((len(self.rows), self.amplitudes[:1].shape[1] + 2 + len(axes), 2))
        self._run(lambda native, part: native.derivatives(axes, out[part]))
        return out[..., 0], out[..., 1]

    def weights(self, fading: Array | None = None, roughness: float = 0.0) -> tuple[Array, Array]:
        """The neighbours' weights, and the variance of each target about their weighted sum.

        A neighbour's noise gains `fading` times (itself + `roughness` times its variogram).
        """
        weights, variances = np.empty(self.rows.shape), np.empty(len(self.rows))

        def solve(native: conditionals.Conditionals, part: slice) -> None:
            faded = None if fading is None else fading[part]
            native.weights(faded, roughness, weights[part], variances[part])

        self._run(solve)
        return np.negative(weights, out=weights), variances

    def spread(
        self,
        cells: Cells,
        which: Indices,
        transform: Array,
        values: Array,
        scales: Array,
        out: Kriged,
    ) -> None:
        """The targets are `which` cells. Kriges the samples' columns of `values` at their members.

        It adds to `out`. Each cell's variances are multiplied by its one of the `scales`.
        """
        transform = np.ascontiguousarray(transform)
        self._native(slice(None)).spread(cells, which, transform, values, scales, *out)

    def _run(self, work: Callable[[conditionals.Conditionals, slice], None]) -> None:
        def block(start: int, stop: int) -> None:
            work(self._native(part := slice(start, stop)), part)

        map_blocks(block, len(self.rows), BLOCK)

    def _native(self, part: slice) -> conditionals.Conditionals:
        own = self.amplitudes[part] if isinstance(self.amplitudes, Blended) else self.amplitudes
        rows, own = np.ascontiguousarray(self.rows[part]), np.ascontiguousarray(own)
        return conditionals.Conditionals(self.samples, self.targets[part], rows, own, self.dims)
