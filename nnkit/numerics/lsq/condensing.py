"""Stands a few pooled samples in for very many, where each unit covers hundreds of them."""

import numpy as np

from nnkit.numerics.lsq.design import Design, LsqSamples, RepeatScatter
from nnkit.numerics.lsq.ridge import NormalEquations, RidgeSolution
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.sites import merge_groups, pooled, summed

CELLS_EACH = 24  # for each unit
#: It pays from so many samples a cell, and so many multiplications in the normal equations.
LEAST_ROWS, LEAST_WORK = 4, 1e11
MOST_DIMENSIONS = 4  # in more, a cell is nearly as wide as the gap between centres


def fit_ridge(
    design: Design, samples: LsqSamples, penalty: float | None, rng: np.random.Generator
) -> RidgeSolution:
    """Ridge regression with this penalty, or the likeliest. Very many samples are pooled first."""
    return NormalEquations(design, condensed(design, samples, rng)).solve(penalty)


def condensed(design: Design, samples: LsqSamples, rng: np.random.Generator) -> LsqSamples:
    """One sample for each small cell, with nearly the same least-squares solution.

    A cell's mean value is off its centroid's by the surface's curvature. So a draft is fitted to
    the means, and only the residuals from that draft are averaged.
    """
    (points, values, weights), units = samples, design.units
    if (
        len(points) < LEAST_ROWS * CELLS_EACH * units.count
        or len(points) * units.count**2 < LEAST_WORK
        or units.dimensions > MOST_DIMENSIONS
    ):
        return samples
    seeds = np.vstack([units.centers, samples.at_most(CELLS_EACH * units.count, rng).points])
    cells = np.unique(NeighborIndex(seeds).query(points, 1)[1][:, 0], return_inverse=True)[1]
    centroids, mean_values, totals, _ = merge_groups(points, values, weights, cells)
    means = LsqSamples(centroids, mean_values, totals)
    draft = NormalEquations(design, means).solve(None).coefficients
    residuals = values - design.predict(points, draft)
    shifts = pooled(residuals, weights, cells)[0]
    squares, freedom = samples.scatter or (0.0, 0.0)
    scatter = RepeatScatter(
        summed(squares + weights[:, None] * (residuals - shifts[cells]) ** 2, cells),
        np.bincount(cells, freedom + np.ones(len(cells))) - np.ones(len(totals)),
    )
    return LsqSamples(centroids, design.predict(centroids, draft) + shifts, totals, scatter)
