"""Predictions from the k nearest sites, and the choice of k by leave-one-out.

The mean is inverse-distance weighting (Shepard, 1968). The plane is locally weighted regression
(Cleveland and Devlin, 1988).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from nnkit.errors import InputError, Setting
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.sites import spread_rows
from nnkit.numerics.spatial.sparse import SparseIndex
from nnkit.numerics.types import Array, Indices
from nnkit_ext.knn import Estimate, Rule

CHOICES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64)
#: Leave-one-out tries as many sites as this many coordinates' worth of comparisons allows.
TRIAL_WORK, FEWEST_TRIALS, MOST_TRIALS = 10**9, 500, 4000
FEWEST_TAPERED = 6  # with fewer, the fade is nearly a step
MOST_CHOSEN = 512
MOST_LINEAR_FEATURES = 100
LINEAR = Setting("method", "linear", "model")
MOST_TIES = 512  # further sites at the same distance are cut off, in a fixed order


@dataclass(frozen=True)
class NeighborWeighting:
    """How many neighbours count towards a prediction, and by how much."""

    k: int
    #: By 1 / distance.
    inverse: bool
    #: Fading to nothing at the distance of the first site left out.
    taper: bool
    #: Through a least-squares plane, in place of a mean.
    linear: bool
    #: The points are unit vectors, and distance means one minus their cosine.
    cosine: bool


@dataclass
class Neighborhood:
    """Distinct sites, as dense or sparse rows, with values (sites, outputs) and weights."""

    points: Any
    values: Array
    weights: Array

    def __post_init__(self) -> None:
        count = self.points.shape[0]
        if self.values.ndim != 2 or len(self.values) != count or self.weights.shape != (count,):
            raise InputError("the sites, values and weights differ in number")

    @cached_property
    def index(self) -> NeighborIndex | SparseIndex:
        dense = isinstance(self.points, np.ndarray)
        return NeighborIndex(self.points) if dense else SparseIndex(self.points)

    def predictor(self, how: NeighborWeighting) -> Callable[[Any], Array]:
        """A function from queries to predictions, with the search index already built."""
        return partial(self._predict, self.index, self._rule(how))

    def _rule(self, how: NeighborWeighting) -> Rule:
        """The compiled form of a weighting."""
        if how.k < 1 or (how.linear and not isinstance(self.points, np.ndarray)):
            raise InputError("k must be at least 1, and ", LINEAR, " needs dense inputs")
        if how.linear and self.points.shape[1] > MOST_LINEAR_FEATURES:
            raise InputError(
                LINEAR,
                f" takes at most {MOST_LINEAR_FEATURES} features: use ",
                Setting("method", "mean", "model"),
            )
        points = np.ascontiguousarray(self.points) if how.linear else None
        values, weights = (
            np.ascontiguousarray(self.values),
            np.maximum(self.weights / self.weights.max(), 1e-150),
        )
        k, leverage = min(how.k, len(values)), 4 + 3 * self.points.shape[1]
        return Rule(points, values, weights, k, how.inverse, how.taper, how.cosine, leverage)

    def _predict(
        self, index: NeighborIndex | SparseIndex, rule: Rule, queries: Any, spare: int = 1
    ) -> Array:
        """Weigh k + `spare` neighbours; where the last still ties with the kth, look further."""
        count, width = queries.shape[0], min(rule.k + spare, len(self.values))
        out, unfinished = np.empty((count, self.values.shape[1])), np.empty(count, np.uint8)

        def sink(block: slice) -> Estimate:
            return Estimate(rule, width, queries, block.start, out[block], unfinished[block])

        index.stream(queries, width, sink, rule.work)
        if (
            width < len(self.values)
            and spare < MOST_TIES
            and (tied := unfinished.nonzero()[0]).size
        ):
            out[tied] = self._predict(index, rule, queries[tied], spare * 8)
        return out

    def best_k(self, how: NeighborWeighting) -> int:
        """The k with the least leave-one-out squared error, each output taken over its range."""
        count, dims = self.points.shape
        wanted = [k * (dims + 1) for k in CHOICES[2:-2]] if how.linear else CHOICES
        least = FEWEST_TAPERED if how.taper else 1
        choices = sorted({min(max(k, least), count - 1, MOST_CHOSEN) for k in wanted})
        if len(choices) == 1:
            return max(choices[0], 1)
        effort = 1 + self.points.size + (sum(choices) * dims**2 if how.linear else 0)
        rows = spread_rows(count, min(max(TRIAL_WORK // effort, FEWEST_TRIALS), MOST_TRIALS))
        queries, truth = self.points[rows], self.values[rows]
        others = self._others(rows, min(choices[-1] + 8, count - 1))
        spans = np.ptp(self.values, axis=0)
        out, unfinished = np.empty_like(truth), np.empty(len(rows), np.uint8)

        def error(k: int) -> float:
            rule = self._rule(replace(how, k=k))
            Estimate(rule, others[1].shape[1], queries, 0, out, unfinished).feed(*others)
            squares = (((out - truth) / np.where(spans, spans, np.inf)) ** 2).sum(axis=1)
            return float(np.average(squares, weights=self.weights[rows]))

        return min(choices, key=error)

    def _others(self, rows: Indices, k: int) -> tuple[Array, Indices]:
        """The distances and rows of these sites' k nearest, leaving out the sites themselves."""
        distances, found = self.index.query(self.points[rows], k + 1)
        keep = (found == rows[:, None]).argsort(axis=1, kind="stable")[:, :k]
        return np.take_along_axis(distances, keep, 1), np.take_along_axis(found, keep, 1)
