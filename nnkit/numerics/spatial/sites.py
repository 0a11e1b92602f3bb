"""Merging repeated samples into distinct sites, whatever the order of the rows.

Each rule here only decides which samples belong together, and gives them one label. `pooled` then
makes the weighted mean and the total weight of each label.
"""

from typing import Any, NamedTuple

import numpy as np

from nnkit.errors import InputError
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.sparse import fingerprints
from nnkit.numerics.types import Array, Indices

SPACING_SAMPLE = 256
CLOSE_NEIGHBORS = 3
WIDEST_RANGE = 1e20


class Sites(NamedTuple):
    """Points with the weighted mean of their samples' values, and the sum of their weights."""

    points: Array
    values: Array
    weights: Array
    #: The site that each sample went to.
    labels: Indices

    def moved(self, points: Array) -> "Sites":
        """The same sites at other coordinates."""
        return self._replace(points=points)


def merged_rows(labels: Indices) -> Indices:
    """The samples that share their site with another."""
    return np.flatnonzero(np.bincount(labels)[labels] > 1)


def distinct_sites(X: Any, Y: Array, weights: Array | None) -> Sites:
    """Merge equal rows of X, which is dense or CSR, and put them in an order of their own."""
    if not isinstance(X, np.ndarray):
        sites = distinct_sites(fingerprints(X), Y, weights)
        return sites.moved(X[np.unique(sites.labels, return_index=True)[1]])
    if len(X) == 1:
        return Sites(
            X.copy(),
            Y.copy(),
            np.ones(1) if weights is None else weights.copy(),
            np.zeros(1, np.intp),
        )
    order = row_order(X)
    points = X.take(order, axis=0)
    first = np.zeros(len(X), bool)
    first[0] = True
    for column in points.T:
        first[1:] |= column[1:] != column[:-1]
    labels = np.empty(len(X), np.intp)
    labels[order] = first.cumsum() - 1
    if first.all():
        shares = np.ones(len(X)) if weights is None else weights[order]
        return Sites(points, Y.take(order, axis=0), shares, labels)
    return Sites(points[first], *pooled(Y, weights, labels), labels)


def resolved_sites(X: Array, Y: Array, weights: Array | None) -> Sites:
    """Like `distinct_sites`, but rows that agree to ten digits of the data's spread are equal."""
    ranked = np.sort(X, axis=0)
    quarter = len(X) // 4
    spread = (ranked[-1 - quarter] - ranked[quarter]).max() or np.ptp(ranked, axis=0).max() or 1
    step = 2.0 ** max(int(np.frexp(spread)[1]) - 34, -400)
    if (ranked[-1] - ranked[0]).max() > WIDEST_RANGE * spread:
        row = np.abs(X - ranked[len(X) // 2]).max(axis=1).argmax()
        raise InputError(f"row {row} of X is over {WIDEST_RANGE:g} times farther out than most")
    sites = distinct_sites(np.round(X / step), Y, weights)
    points = np.full(sites.points.shape[::-1], np.inf)
    for least, column in zip(points, X.T, strict=True):
        np.minimum.at(least, sites.labels, column)
    return sites.moved(points.T.copy())


def merge_close(sites: Sites, radius: float) -> Sites:
    """Merge each site into the first of its nearest within the radius."""
    if (count := len(sites.points)) == 1:
        return sites
    _, close = NeighborIndex(sites.points).query(sites.points, CLOSE_NEIGHBORS, radius)
    crowded = np.flatnonzero(close[:, 1] >= 0)
    if not crowded.size:
        return sites
    leaders = np.arange(count)
    leaders[crowded] = np.where(close[crowded] < 0, count, close[crowded]).min(axis=1)
    groups = np.unique(leaders, return_inverse=True)[1]
    merged = merge_groups(sites.points, sites.values, sites.weights, groups)
    return merged._replace(labels=groups[sites.labels])


def merge_groups(points: Array, values: Array, weights: Array, labels: Indices) -> Sites:
    """One site for each label, at the centroid of the samples that have it."""
    return Sites(pooled(points, weights, labels)[0], *pooled(values, weights, labels), labels)


def merge_into(
    values: Array, weights: Array, rows: Indices, new_values: Array, new_weights: Array
) -> tuple[Array, Array]:
    """Copies of some sites' values and weights, with each new sample merged into its row."""
    values, weights = values.copy(), weights.copy()
    shared, labels = np.unique(rows, return_inverse=True)
    values[shared], weights[shared] = pooled(
        np.vstack([values[shared], new_values]),
        np.append(weights[shared], new_weights),
        np.append(np.arange(len(shared)), labels),
    )
    return values, weights


def typical_spacing(points: Array) -> float:
    """The median distance from a site to its eighth neighbour, or 0 for a single site."""
    sample = points[spread_rows(len(points), SPACING_SAMPLE)]
    distances, _ = NeighborIndex(points).query(sample, min(9, len(points)))
    return float(np.median(distances[:, -1]))


def pooled(values: Array, weights: Array | None, labels: Indices) -> tuple[Array, Array]:
    """The weighted mean of the rows with each label, and their total weight."""
    weights = np.ones(len(labels)) if weights is None else weights
    totals = np.asarray(np.bincount(labels, weights), np.float64)
    shares = weights / totals[labels]
    return summed(shares[:, None] * values, labels), totals


def summed(values: Array, labels: Indices, count: int = 0) -> Array:
    """The sum of the rows with each label, for at least `count` labels."""
    return np.column_stack([np.bincount(labels, column, count) for column in values.T])


def row_order(X: Array) -> Indices:
    """The order that sorts rows by their first column, then their second, and so on."""
    order = X[:, 0].argsort()
    ranked = X[order, 0]
    equal = ranked[1:] == ranked[:-1]
    tied = np.flatnonzero(np.append(equal, False) | np.append(False, equal))
    order[tied] = order[tied][np.lexsort(X[order[tied]].T[::-1])]
    return order


def spread_rows(count: int, most: int) -> Indices:
    """At most so many of range(count), in order: a fixed sample that follows no period."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
