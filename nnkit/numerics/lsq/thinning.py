"""Chooses which of too many samples get a unit, and lets each speak for the others near it.

A draft is kriged on some at random. The rest are drawn by how far it misses them, so they go to
the tails and the sharp places. Each other sample then tells its nearest centre what it would read
there, by the draft's slope between them, and counts as far as that slope can be trusted.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nnkit.numerics.lsq.design import LsqSamples
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.sites import summed
from nnkit.numerics.types import Array, Indices

MEDIAN_SQUARE = 0.455  # of a standard normal
BY_CHANCE = 16  # variances: samples that differ by more do not differ by noise

#: From some samples: their fit's values at all, and each output's noise variance at unit weight.
DraftFit = Callable[[LsqSamples], tuple[Array, Array]]


class ThinnedSamples(NamedTuple):
    """A few samples that stand for all."""

    #: The samples that are centres, and the values and weights that they take.
    rows: Indices
    values: Array
    weights: Array
    #: For each sample: its nearest centre, and the share of its weight that counts there.
    cells: Indices
    shares: Array


def thin(
    samples: LsqSamples, count: int, draft: DraftFit, rng: np.random.Generator
) -> ThinnedSamples:
    """So many of the samples, whose points are in the kernel's own metric."""
    points, values, weights = samples
    first, rest = np.split(rng.permutation(len(points)), [count // 2])
    fitted, noise = draft(samples.take(np.sort(first)))
    residuals = values - fitted
    squares = weights[rest, None] * residuals[rest] ** 2
    misses = np.sqrt((squares / (squares.mean(axis=0) + 1e-300)).sum(axis=1))
    drawn = np.argsort(rng.exponential(size=len(rest)) / (misses + 1e-100))[: count - len(first)]
    rows = np.sort(np.append(first, rest[drawn]))
    cells = NeighborIndex(points[rows]).query(points, 1)[1][:, 0]
    cells[rows] = np.arange(count)

    others = weights.copy()
    others[rows] = 0
    totals, scales = np.bincount(cells, others, count), np.sqrt(noise) + 1e-150
    shifts = summed(others[:, None] * (residuals - residuals[rows][cells]), cells, count)
    shifts /= totals[:, None] + 1e-300
    # The draft's own squared error, in noise variances: as it usually is, and as each cell shows.
    usual = (np.median(squares, axis=0) / MEDIAN_SQUARE / scales**2 - 1).max() / weights.mean()
    own = ((shifts / scales) ** 2).max(axis=1) - BY_CHANCE / np.minimum(
        weights[rows], totals + 1e-100
    )
    trusted = 1 / (1 + totals * np.maximum(own, max(usual, 0)))
    gained = trusted * totals
    shares = trusted[cells]
    shares[rows] = 1
    sums = weights[rows] + gained
    return ThinnedSamples(
        rows, values[rows] + (gained / sums)[:, None] * shifts, sums, cells, shares
    )
