"""Small polyharmonic splines, each with the smoothness that its own nodes bear out.

The nodes of a patch come from coarse to fine. Its Cholesky factor then gives, at no cost, the error
of predicting each from those before it, and the likelihood of those errors.
"""

import math
from typing import NamedTuple

import numpy as np

from nnkit.numerics.radial import SHAPES
from nnkit.numerics.splines.monomials import monomial_recipe
from nnkit.numerics.types import Array, Indices
from nnkit_ext import splines

#: For each kernel, the least degree of its trend, and how much of the trend's own covariance
#: makes it positive definite in the unit ball.
KERNELS = {"linear": (1, 4.0), "thin-plate": (1, 8.0), "cubic": (1, 32.0), "quintic": (2, 256.0)}
POWERS = {"linear": 1, "thin-plate": 2, "cubic": 3, "quintic": 5}  # of the distance
FEWEST_TO_CHOOSE = 24  # nodes
TOLERANCE = 1e-9  # of the values' range: a spline that misses a node by more is not taken
NODES_PER_TERM = 3  # of the trend, at the least
DETERMINED = 0.01  # a smoother kernel's trend must be this well determined, from 0 to 1
#: By how much a kernel must lower the logarithms of the squared error and of the variance.
SMOOTHER, ROUGHER = 0.4, 0.05
ERROR, VARIANCE, MISS, TREND = range(4)  # a fit's scores


class SplinePatches(NamedTuple):
    """Fitted patches, all of one size."""

    #: (patches, size): the nodes of each.
    members: Indices
    #: (patches, dims + 1): the origin of its coordinates, and their scale.
    frames: Array
    #: (patches, size, dims), in those coordinates.
    centers: Array
    #: (patches, outputs): the kernel's place in `SHAPES`.
    shapes: np.ndarray
    #: (patches, outputs, size + monomials): the units' weights, then the trend's.
    solutions: Array


def trend_recipe(dims: int, degree: int) -> Indices:
    """The monomials that any kernel may need."""
    return monomial_recipe(dims, max(degree, 2))


class KernelChoice:
    """Fits thin-plate splines, and then smoother ones where those predict clearly better.

    The linear kernel stands in for one that misses its nodes. If `rough`, it competes as well.
    """

    def __init__(
        self, points: Array, values: Array, members: Indices, degree: int, rough: bool
    ) -> None:
        self._values, self._degree, self._dims = values, degree, points.shape[1]
        self._size, self._recipe = members.shape[1], trend_recipe(self._dims, degree)
        shape = len(members), values.shape[1]
        shapes, unset = np.full(shape, SHAPES.index("thin-plate"), np.int8), np.empty(0)
        self.patches = SplinePatches(members, *framed(points, members), shapes, unset)
        kernels = ["thin-plate"] + [
            kernel
            for kernel in ("cubic", "quintic")
            if self._size >= max(FEWEST_TO_CHOOSE, NODES_PER_TERM * self._terms(kernel))
        ]
        # The smoothest goes first, since a fit that it beats need not be solved.
        last = _, scores = self._fit(kernels[-1])
        bars = np.where(_sound(scores)[..., None], scores[..., :MISS] + SMOOTHER, np.inf)
        (solutions, self._scores), *others = *(self._fit(k, bars=bars) for k in kernels[:-1]), last
        self.patches = self.patches._replace(solutions=solutions)
        for kernel, fit in zip(kernels[1:], others, strict=True):
            self._try_smoother(kernel, *fit)
        self._try_linear(rough)

    def _try_smoother(self, kernel: str, solutions: Array, scores: Array) -> None:
        # NaN, where the earlier fit broke down, counts as beaten.
        held = self._scores[..., :MISS] <= scores[..., :MISS] + SMOOTHER
        better = ~(held[..., ERROR] | held[..., VARIANCE]) & _sound(scores)
        np.copyto(self._scores, scores, where=better[..., None])
        if 2 * np.count_nonzero(better) > better.size:  # copy the fewer
            solutions[~better] = self.patches.solutions[~better]
            self.patches = self.patches._replace(solutions=solutions)
            self.patches.shapes[better] = SHAPES.index(kernel)
        else:
            self._keep(kernel, better, solutions[better])

    def _try_linear(self, rough: bool) -> None:
        taken = ~(self._scores[..., MISS] <= TOLERANCE)
        rivals = rough & (self.patches.shapes == SHAPES.index("thin-plate"))
        if (rows := np.flatnonzero((taken | rivals).any(axis=1))).size:
            solutions, scores = self._fit("linear", rows)
            gains = self._scores[rows] - scores
            taken[rows] |= rivals[rows] & (gains[..., ERROR] + gains[..., VARIANCE] > 2 * ROUGHER)
            self._keep("linear", taken, solutions[taken[rows]])

    def _keep(self, kernel: str, where: np.ndarray, solutions: Array) -> None:
        self.patches.shapes[where], self.patches.solutions[where] = SHAPES.index(kernel), solutions

    def _fit(
        self, kernel: str, rows: Indices | slice = slice(None), bars: Array | None = None
    ) -> tuple[Array, Array]:
        members, terms, lift = self.patches.members[rows], self._terms(kernel), KERNELS[kernel][1]
        solutions = np.empty(
            (len(members), self._values.shape[1], self._size + self._recipe.shape[1])
        )
        scores = np.empty((*solutions.shape[:2], 4))
        data = self.patches.centers[rows], members, self._values, self._recipe
        judged = self._size // 3  # the coarsest nodes only serve to predict the others
        splines.fit(*data, SHAPES.index(kernel), terms, lift, judged, solutions, scores, None, bars)
        return solutions, scores

    def _terms(self, kernel: str) -> int:
        return math.comb(self._dims + max(KERNELS[kernel][0], self._degree), self._dims)


def _sound(scores: Array) -> np.ndarray:
    return (scores[..., MISS] <= TOLERANCE) & (scores[..., TREND] > DETERMINED)


def framed(points: Array, members: Indices) -> tuple[Array, Array]:
    """Frames in which each patch lies in the unit ball, and its centres there."""
    centers = points.take(members, axis=0)
    origins = np.einsum("ijk->ik", centers) / members.shape[1]
    centers -= origins[:, None]
    radii = np.sqrt(np.einsum("ijk,ijk->ij", centers, centers).max(axis=1))
    scales = 1 / np.where(radii > 0, radii, 1)
    centers *= scales[:, None, None]
    return np.column_stack([origins, scales]), centers


def spread_of(values: Array) -> Array:
    """Each output's range, but no less than its rounding makes felt."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    spread = np.maximum(high - low, 1e-6 * np.abs(high))
    return np.where((spread > 0) & (spread < np.inf), spread, 1)
