"""Stands a few pooled samples in for very many, where each unit covers hundreds of them."""

import numpy as np

from nnkit.numerics.lsq.design import Design, Samples, Scatter
from nnkit.numerics.lsq.ridge import Ridge
from nnkit.numerics.neighbors import NeighborIndex
from nnkit.numerics.sites import pooled, summed

CELLS_EACH = 24  # for each unit
#: It pays from so many samples a cell, and so many multiplications in the normal equations.
LEAST_ROWS, LEAST_WORK = 4, 1e11
MOST_DIMENSIONS = 4  # in more, a cell is nearly as wide as the gap between centres


def condensed(design: Design, samples: Samples, rng: np.random.Generator) -> Samples:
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
    centroids, totals = pooled(points, weights, cells)
    means = Samples(centroids, pooled(values, weights, cells)[0], totals)
    draft = Ridge(design, means).solve(None).coefficients
    residuals = values - design.predict(points, draft)
    shifts = pooled(residuals, weights, cells)[0]
    squares, freedom = samples.scatter or (0.0, 0.0)
    scatter = Scatter(
        summed(squares + weights[:, None] * (residuals - shifts[cells]) ** 2, cells),
        np.bincount(cells, freedom + np.ones(len(cells))) - np.ones(len(totals)),
    )
    return Samples(centroids, design.predict(centroids, draft) + shifts, totals, scatter)
