"""At each query, the spline with a stated kernel through its nearest nodes."""

import math
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from nnkit.numerics.radial import SHAPES, radial_matrices
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.splines.choice import KERNELS, MISS, POWERS, TREND, framed, spread_of
from nnkit.numerics.splines.dense import SplineForm, box_frame, by_elimination, trend_in
from nnkit.numerics.splines.monomials import monomial_recipe
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit_ext import splines

BATCH_VALUES = 1 << 20
TIED = 1e-7  # distances that differ by a smaller share may be ranked either way
MOST_FACTORED = 320  # neighbours
#: Cholesky's spline is taken if it misses its nodes by less, and its trend is better determined.
TOLERANCE, DETERMINED = 1e-10, 1e-8


class NearestSpline:
    """Values are (nodes, outputs), and each node has its own smoothing."""

    def __init__(
        self, points: Array, values: Array, smoothing: Array, form: SplineForm, neighbors: int
    ) -> None:
        self._points, self._values, self._smoothing = points, values, smoothing
        self._form, self._neighbors, self._spread = form, neighbors, spread_of(values)
        posed = form.kernel in POWERS and form.degree >= POWERS[form.kernel] // 2
        self._factored = (
            posed and neighbors <= MOST_FACTORED and form.epsilon > 0 and (smoothing >= 0).all()
        )

    def __call__(self, X: Array) -> Array:
        size, outputs, rows = self._neighbors, self._values.shape[1], self._nearest(X)
        keys = rows.view(f"V{rows.itemsize * size}")[:, 0]
        _, first, labels = np.unique(keys, return_index=True, return_inverse=True)
        order, out = labels.argsort(), np.empty((len(X), outputs))
        ranked = labels[order]

        def evaluate(start: int, stop: int) -> None:
            batch = order[slice(*np.searchsorted(ranked, [start, stop]))]
            if self._factored:
                members, own = rows[first[start:stop]], labels[batch] - start
                out[batch], sound = self._by_cholesky(members, X[batch], own)
                batch = batch[~sound[own]]
            if batch.size:
                needed, own = np.unique(labels[batch], return_inverse=True)
                out[batch] = self._by_elimination(rows[first[needed]], X[batch], own)

        step = BATCH_VALUES // (size * (size + outputs)) // (1 if self._factored else 8) + 1
        map_blocks(evaluate, len(first), step)
        return out

    def _nearest(self, X: Array) -> Indices:
        """In order of row. SciPy's own search decides between nodes that are equally near."""
        distances, rows = self._index.query(X, self._neighbors + 1)
        rows, tied = rows[:, :-1].copy(), ~(distances[:, -2] < (1 - TIED) * distances[:, -1])
        if tied.any():
            rows[tied] = self._tree.query(X[tied], self._neighbors)[1].reshape(-1, self._neighbors)
        rows.sort(axis=1)
        return rows

    @cached_property
    def _index(self) -> NeighborIndex:
        return NeighborIndex(self._points)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self._points)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_index"}

    def _by_cholesky(self, members: Indices, X: Array, own: Indices) -> tuple[Array, np.ndarray]:
        """Each query's value in its own neighbourhood, and which neighbourhoods are sound."""
        (kernel, epsilon, degree), dims = self._form, X.shape[1]
        (frames, centers), recipe = framed(self._points, members), monomial_recipe(dims, degree)
        shape, terms = SHAPES.index(kernel), math.comb(dims + degree, dims)
        solutions = np.empty((len(members), len(self._spread), self._neighbors + recipe.shape[1]))
        scores, out = np.empty((*solutions.shape[:2], 4)), np.empty((len(X), len(self._spread)))
        smoothing = self._smoothing[members] * (frames[:, -1:] / epsilon) ** POWERS[kernel]
        data = centers, members, self._values, recipe
        splines.fit(*data, shape, terms, KERNELS[kernel][1], 0, solutions, scores, smoothing)
        splines.evaluate(frames, centers, recipe, shape, solutions, X, own, out)
        sound = (scores[..., MISS] <= TOLERANCE * self._spread) & (scores[..., TREND] > DETERMINED)
        return out, np.asarray(sound.all(axis=1))

    def _by_elimination(self, members: Indices, X: Array, own: Indices) -> Array:
        (kernel, epsilon, degree), points = self._form, self._points[members]
        frames, centers = box_frame(points), points * epsilon
        solutions = by_elimination(
            radial_matrices(kernel, centers, centers),
            self._smoothing[members],
            trend_in(points, frames, degree),
            self._values[members],
        )
        units = radial_matrices(kernel, centers[own], X[:, None] * epsilon)
        columns = np.concatenate([units, trend_in(X[:, None], frames[:, own], degree)], axis=2)
        return (columns @ solutions[own])[:, 0]
