"""A few samples that say what a far denser set does.

Each run of nearby samples is fitted with a cubic. Where that leaves only noise, or nothing that
matters, each quarter of the run becomes one sample. Everywhere else, all of them stay.
"""

from typing import NamedTuple

import numpy as np

from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.field.observations import LEAF, nearest_contrasts
from nnkit.numerics.spatial.ordering import spatial_order
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices

# A cubic has ten terms, which leaves most of a run to show the noise.
RUN, QUARTER, DEGREE = 64, 16, 3
# A cubic has left nothing if it misses by these shares of its bends and of the run's range.
PRECISION, ROUNDED = 0.02, 1e-5
WIDEST = 3.0  # times the side that runs would have if they were spread evenly
PEAKED = 3.0  # times the usual: a run that bends so much, or has such a lump, may hold a peak
LONE = 7.0  # times a run's median miss, which is five deviations
# Misses are noise if their variance is at most so many times what their nearest neighbours show.
OVER_STRETCH, IN_RUN = 1.1, 2.0
STRETCH = 128  # runs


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
    sides = np.sort(np.ptp(points[runs[:, 0]], axis=0))
    widest = WIDEST * np.sqrt(sides[-1] * sides[-2] / len(runs))

    def thin(start: int, stop: int) -> None:
        rows = runs[start:stop]
        parts = _thinned_runs(points[rows], values[rows], _at(heights, rows), widest)
        for whole, part in zip(found, parts, strict=True):
            whole[rows] = part

    with one_blas_thread():
        map_blocks(thin, len(runs), STRETCH)
    return found


def _at(heights: Array | None, rows: Indices) -> list[Array]:
    return [] if heights is None else [heights[rows]]


def _thinned_runs(points: Array, values: Array, heights: list[Array], widest: float) -> Thinning:
    """Every array is (runs, RUN)."""
    chart, sides = _chart(points)
    misses, rest, bends, freedom = _cubics(chart, values, heights)
    # A wide run holds stations that are sparse for this map, and its cubic may pass through them.
    noisy = _are_noise(chart, misses) & (sides <= widest)
    lumps = np.square(rest.reshape(len(rest), -1, LEAF).sum(axis=2)).max(axis=1)
    for energy in bends, lumps:
        noisy &= energy <= PEAKED * np.median(energy)
    exact = np.abs(misses).max(axis=1) <= PRECISION * np.sqrt(bends / RUN) + ROUNDED * np.ptp(
        values, axis=1
    )
    gone = noisy | exact & (sides <= widest)
    offsets = [axis - axis.mean(axis=2, keepdims=True) for axis in chart.reshape(2, -1, 4, QUARTER)]
    remoteness = (offsets[0] ** 2 + offsets[1] ** 2).reshape(-1, RUN)
    alone = np.arange(len(values)), remoteness.argmax(axis=1)
    middles = remoteness.reshape(-1, QUARTER).argmin(axis=1) + np.arange(0, values.size, QUARTER)
    pooled = np.ones(values.shape)
    pooled[alone] = 0
    sizes = pooled.reshape(-1, QUARTER).sum(axis=1)
    means = (pooled * rest).reshape(-1, QUARTER).sum(axis=1) / sizes
    counts, values, averaged = np.zeros(values.shape, np.intp), values.copy(), noisy.repeat(4)
    counts.ravel()[middles] = np.where(averaged, sizes, 1)
    values.ravel()[middles] += averaged * (means - rest.ravel()[middles])
    counts[alone], counts[~gone] = 1, 1
    residuals = np.where(gone[:, None], misses / freedom, np.nan)
    return Thinning(counts, values, residuals, np.sqrt(np.mean(residuals**2, 1, keepdims=True)))


def _chart(points: Array) -> tuple[Array, Array]:
    """Each run along its two longest axes, from -1 to 1, as (2, runs, RUN); and its side."""
    axes = np.moveaxis(points, 2, 0).copy()
    axes -= axes.mean(axis=2, keepdims=True)
    sizes = np.abs(axes).max(axis=2)
    if len(axes) > 2:
        axes = axes[np.argsort(sizes, axis=0)[-2:], np.arange(len(points))]
    return axes / sizes.max(axis=0)[:, None], 2 * sizes.max(axis=0)


def _cubics(chart: Array, values: Array, heights: list[Array]) -> tuple[Array, Array, Array, float]:
    """What each run's cubic leaves, with all its degrees and without those that fit only noise.

    Then come the sum of squares of its bends, and the share of noise's variance left in the first.
    """
    powers: list[Array] = [np.ones(values.shape)]
    for degree in range(1, DEGREE + 1):
        powers += [chart[0] * power for power in powers[-degree:]] + [chart[1] * powers[-1]]
    *slopes, values = (one - one.mean(axis=1, keepdims=True) for one in (*heights, values))
    slopes = [one / (np.abs(one).max(axis=1, keepdims=True) + 1e-300) for one in slopes]
    design = np.stack([*slopes, *powers], axis=1)
    # The ridge is for a run that lies along a line.
    gram = design @ design.swapaxes(1, 2) + 1e-9 * np.eye(design.shape[1])
    basis = np.linalg.inv(np.linalg.cholesky(gram)) @ design
    sizes = (basis @ values[..., None]).swapaxes(1, 2)
    misses, freedom = values - (sizes @ basis)[:, 0], RUN - design.shape[1]
    noise = np.sum(misses**2, axis=1)[:, None, None] / freedom
    bends = np.sum(sizes[:, 0, len(slopes) + 3 :] ** 2, axis=1)
    for terms in np.split(sizes, len(slopes) + np.array([1, 3, 6]), axis=2)[1:]:
        power = np.mean(terms**2, axis=2, keepdims=True) + 1e-300
        terms *= np.maximum(1 - 2 * noise / power, 0)
    return misses, values - (sizes @ basis)[:, 0], bends, freedom / RUN


def _are_noise(chart: Array, misses: Array) -> np.ndarray:
    """Whether each run's misses are independent, with none far beyond the others."""
    sizes = np.sort(np.abs(misses), axis=1)
    medians = sizes[:, RUN // 2]  # several errors in a run inflate its own
    plain = sizes[:, -1] <= LONE * np.minimum(medians, 1.2 * np.median(medians))
    found = nearest_contrasts(chart.reshape(2, -1).T, misses.reshape(-1, 1), np.ones(misses.size))
    shares = found.reshape(-1, RUN // LEAF).mean(axis=1) / (np.mean(misses**2, axis=1) + 1e-300)
    return plain & (shares * IN_RUN >= 1) & (shares.mean() * OVER_STRETCH >= 1)
