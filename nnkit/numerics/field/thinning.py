"""A few samples that say what a far denser set does.

Each run of nearby samples is fitted with a cubic. Where that leaves only noise, or nothing that
matters, each quarter of the run becomes one sample. Everywhere else, all of them stay.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.field.observations import LEAF, nearest_contrasts
from nnkit.numerics.spatial.ordering import spatial_order
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices

RUN, QUARTER, DEGREE = 64, 16, 3
PRECISION = 3e-4  # of the values' deviation: a cubic that misses by less has left nothing
LONE = 7.0  # times a run's median miss, which is five deviations
# Misses are noise if their variance is at most so many times what their nearest neighbours show.
STRETCH, OVER_STRETCH, IN_RUN = 64, 1.1, 2.0
BLOCK = 4 * STRETCH  # runs


class Thinning(NamedTuple):
    """Each array has a row for every sample."""

    #: How many samples each one stands for: 0 if it is left out.
    counts: Indices
    values: Array
    #: Where it was thinned, each sample less the cubic of the others, and the usual size of that.
    residuals: Array
    deviations: Array


def thinned(points: Array, values: Array, heights: Array | None = None) -> Thinning:
    """Of points on a plane or a sphere. One in each run stays as it is, to show the noise."""
    size, order = len(points), spatial_order(points)
    runs = order[: size // RUN * RUN].reshape(-1, RUN)
    found = Thinning(np.ones(size, np.intp), values.copy(), *np.full((2, size), np.nan))
    # A quartile range, so that no stray value sets the precision.
    precision = PRECISION * np.ptp(np.quantile(values[runs[:, 0]], [0.25, 0.75])) / 1.35

    def thin(start: int, stop: int) -> None:
        rows = runs[start:stop]
        parts = _thinned_runs(points[rows], values[rows], _at(heights, rows), precision)
        for whole, part in zip(found, parts, strict=True):
            whole[rows] = part

    with one_blas_thread():
        map_blocks(thin, len(runs), BLOCK)
    return found


def _at(heights: Array | None, rows: Indices) -> list[Array]:
    return [] if heights is None else [heights[rows]]


def _thinned_runs(points: Array, values: Array, heights: list[Array], precision: float) -> Thinning:
    """Every array is (runs, RUN)."""
    chart = _chart(points)
    misses, freedom = _misses(chart, values, heights)
    noisy = _are_noise(chart, misses)
    gone = noisy | (np.abs(misses).max(axis=1) <= 3 * precision)
    offsets = [axis - axis.mean(axis=2, keepdims=True) for axis in chart.reshape(2, -1, 4, QUARTER)]
    remoteness = (offsets[0] ** 2 + offsets[1] ** 2).reshape(-1, RUN)
    alone = np.arange(len(values)), remoteness.argmax(axis=1)
    middles = remoteness.reshape(-1, QUARTER).argmin(axis=1) + np.arange(0, values.size, QUARTER)
    pooled = np.ones(values.shape)
    pooled[alone] = 0
    sizes = pooled.reshape(-1, QUARTER).sum(axis=1)
    means = (pooled * misses).reshape(-1, QUARTER).sum(axis=1) / sizes
    counts, values, averaged = np.zeros(values.shape, np.intp), values.copy(), noisy.repeat(4)
    counts.ravel()[middles] = np.where(averaged, sizes, 1)
    values.ravel()[middles] += averaged * (means - misses.ravel()[middles])
    counts[alone], counts[~gone] = 1, 1
    residuals = np.where(gone[:, None], misses / freedom, np.nan)
    return Thinning(counts, values, residuals, np.sqrt(np.mean(residuals**2, 1, keepdims=True)))


def _chart(points: Array) -> Array:
    """(2, runs, RUN): each run along its two longest axes, from its middle, in its own size."""
    axes = np.moveaxis(points, 2, 0).copy()
    axes -= axes.mean(axis=2, keepdims=True)
    sizes = np.abs(axes).max(axis=2)
    if len(axes) > 2:
        axes = axes[np.argsort(sizes, axis=0)[-2:], np.arange(len(points))]
    return axes / sizes.max(axis=0)[:, None]


def _misses(chart: Array, values: Array, heights: list[Array]) -> tuple[Array, float]:
    """What each run's cubic leaves, and the share of the noise's variance that remains in it."""
    terms = np.empty((len(values), 11 + len(heights), RUN))
    columns = {(): np.ones(values.shape)}
    for degree in range(1, DEGREE + 1):
        for axes in combinations_with_replacement(range(2), degree):
            columns[axes] = columns[axes[:-1]] * chart[axes[-1]]
    rest = [one - one.mean(axis=1, keepdims=True) for one in (*heights, values)]
    rest[:-1] = [one / (np.abs(one).max(axis=1, keepdims=True) + 1e-300) for one in rest[:-1]]
    np.stack([*columns.values(), *rest], axis=1, out=terms)
    design = terms[:, :-1]
    products = design @ terms.swapaxes(1, 2)
    gram = products[..., :-1] + 1e-9 * np.eye(design.shape[1])  # a run may lie along a line
    coefficients = np.linalg.solve(gram, products[..., -1:])
    return rest[-1] - (coefficients.swapaxes(1, 2) @ design)[:, 0], 1 - design.shape[1] / RUN


def _are_noise(chart: Array, misses: Array) -> np.ndarray:
    """Whether each run's misses are independent, with none far beyond the others."""
    sizes = np.sort(np.abs(misses), axis=1)
    plain = sizes[:, -1] <= LONE * sizes[:, RUN // 2]
    found = nearest_contrasts(chart.reshape(2, -1).T, misses.reshape(-1, 1), np.ones(misses.size))
    squares = np.mean(misses**2, axis=1) + 1e-300
    shares = found.reshape(-1, RUN // LEAF).mean(axis=1) / squares
    stretches = np.arange(len(shares)) * max(len(shares) // STRETCH, 1) // len(shares)
    usual = (np.bincount(stretches, shares) / np.bincount(stretches))[stretches]
    return plain & (usual * OVER_STRETCH >= 1) & (shares * IN_RUN >= 1)
