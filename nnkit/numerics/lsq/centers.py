"""Where a few units go, and how wide they are."""

from contextlib import suppress
from typing import Any

import numpy as np

from nnkit.errors import InputError
from nnkit.numerics.lsq.design import Design, LsqSamples, tiles
from nnkit.numerics.lsq.ridge import NormalEquations
from nnkit.numerics.radial import RadialKernel, RadialLayer
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.ordering import farthest_points
from nnkit.numerics.spatial.sites import summed
from nnkit.numerics.types import Array

KMEANS_ROUNDS, KMEANS_ROWS_EACH = 15, 30
SPACINGS = (1, 2, 4, 8, 16, 32)  # trial widths, in gaps between centres


def kmeans(samples: LsqSamples, count: int, rng: np.random.Generator) -> Array:
    """Centres by Lloyd's (1982) k-means algorithm, started from farthest-point sampling."""
    points, _, weights = samples.at_most(max(KMEANS_ROWS_EACH * count, 10_000), rng)
    centers = points[farthest_points(points, count)]
    for _ in range(KMEANS_ROUNDS):
        owners = NeighborIndex(centers).query(points, 1)[1][:, 0]
        totals = np.bincount(owners, weights, count)[:, None]
        sums = summed(weights[:, None] * points, owners, count)
        np.divide(sums, totals, out=centers, where=totals > 0)
    return centers


def width_transform(widths: Any, dimensions: int) -> Array:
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
    """The longest distance between two of the points."""
    from scipy.spatial.distance import cdist

    return max(cdist(points[rows], points).max() for rows in tiles(len(points), len(points)))


def likeliest_width(
    kernel: RadialKernel,
    centers: Array,
    degree: int,
    samples: LsqSamples,
    penalty: float | None,
    widen: bool,
) -> float:
    """The mean gap between centres; with `widen`, doubled while the marginal likelihood rises."""
    gaps = NeighborIndex(centers).query(centers, min(2, len(centers)))[0][:, -1]
    spacing, best, least = float(gaps.mean()) or 1.0, 1.0, np.inf
    for width in np.multiply(SPACINGS if widen else SPACINGS[:1], spacing):
        design = Design(RadialLayer(kernel, centers, width), degree, width)
        loss = NormalEquations(design, samples).solve(penalty).loss
        if loss >= least:
            break
        best, least = width, loss
    return best
