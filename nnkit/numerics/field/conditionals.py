"""Ordinary kriging of many targets, each from its own few neighbours, on threads."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext import conditionals

BLOCK = 4096  # targets


def table(
    places: Array, noise: Array | float = 0, known: Array | float = 0, values: Array | float = 0
) -> Array:
    """Rows of coordinates and covariates, the learnt and the known noise variance, and a value."""
    rows = np.empty((len(places), places.shape[1] + 3))
    rows[:, :-3], rows[:, -3], rows[:, -2], rows[:, -1] = places, noise, known, values
    return rows


class Conditionals(NamedTuple):
    """Targets and samples are `table`s. Level l has the correlation exp(-4^l r^2)."""

    samples: Array
    targets: Array
    #: (targets, neighbours): rows of samples, padded with -1.
    rows: Indices
    #: (targets or 1, levels + covariates): the variance of each level, and of each slope.
    amplitudes: Array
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
        out = np.empty((len(self.rows), self.amplitudes.shape[1] + 2 + len(axes), 2))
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

    def _run(self, work: Callable[[conditionals.Conditionals, slice], None]) -> None:
        rows, amplitudes = np.ascontiguousarray(self.rows), np.ascontiguousarray(self.amplitudes)

        def block(start: int, stop: int) -> None:
            part = slice(start, stop)
            own = amplitudes if len(amplitudes) == 1 else amplitudes[part]
            inputs = self.samples, self.targets[part], rows[part], own, self.dims
            work(conditionals.Conditionals(*inputs), part)

        map_blocks(block, len(rows), BLOCK)
