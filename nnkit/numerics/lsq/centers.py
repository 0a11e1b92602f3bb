"""Where a few units go, and how wide they are."""

from contextlib import suppress
from typing import Any

import numpy as np

from nnkit.errors import InputError
from nnkit.numerics.lsq.design import Design, Samples, tiles
from nnkit.numerics.lsq.ridge import Ridge
from nnkit.numerics.neighbors import NeighborIndex
from nnkit.numerics.ordering import farthest_points
from nnkit.numerics.radial import Kernel, Units
from nnkit.numerics.sites import summed
from nnkit.numerics.types import Array

KMEANS_ROUNDS, KMEANS_ROWS_EACH = 15, 30
SPACINGS = (1, 2, 4, 8, 16, 32)  # trial widths, in gaps between centres


def farthest(samples: Samples, count: int) -> Array:
    return samples.points[farthest_points(samples.points, count)]


def kmeans(samples: Samples, count: int, rng: np.random.Generator) -> Array:
    """Lloyd's rounds, from the farthest points."""
    points, _, weights = samples = samples.at_most(max(KMEANS_ROWS_EACH * count, 10_000), rng)
    centers = farthest(samples, count)
    for _ in range(KMEANS_ROUNDS):
        owners = NeighborIndex(centers).query(points, 1)[1][:, 0]
        totals = np.bincount(owners, weights, count)[:, None]
        sums = summed(weights[:, None] * points, owners, count)
        np.divide(sums, totals, out=centers, where=totals > 0)
    return centers


def transform_for(widths: Any, dimensions: int) -> Array:
    """The inverse of one width, of a width for each axis, or of a matrix of semi-axes."""
    with suppress(ValueError):  # a ragged, misshapen or singular matrix
        widths = np.array(widths, dtype=float)
        if widths.shape == (dimensions, dimensions):
            return np.linalg.inv(widths)
        if widths.shape in ((), (dimensions,)) and (widths > 0).all():
            return np.eye(dimensions) / widths
    raise InputError(
        f"width must be a positive number, a list of {dimensions} (one for each input), "
        f"or an invertible {dimensions} x {dimensions} matrix"
    )


def diameter(points: Array) -> float:
    from scipy.spatial.distance import cdist

    return max(cdist(points[rows], points).max() for rows in tiles(len(points), len(points)))


def likeliest_width(
    kernel: Kernel,
    centers: Array,
    degree: int,
    samples: Samples,
    penalty: float | None,
    trials: int,
) -> float:
    """Widen the units for as long as the marginal likelihood rises."""
    gaps = NeighborIndex(centers).query(centers, min(2, len(centers)))[0][:, -1]
    spacing, best, least = float(gaps.mean()) or 1.0, 1.0, np.inf
    for width in np.multiply(SPACINGS[:trials], spacing):
        loss = (
            Ridge(Design(Units(kernel, centers, width), degree, width), samples).solve(penalty).loss
        )
        if loss >= least:
            break
        best, least = width, loss
    return best
