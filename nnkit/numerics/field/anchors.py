"""Points in the gaps between samples, at which a field holds a network to its course."""

from itertools import product

import numpy as np

from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.types import Array

MAP_DIMS = 3  # in more, nearly all of the space is gap
MARGIN = 0.13  # of the samples' extent, on each side, which a map usually shows too
# The distance to this neighbour is the local spacing, and an anchor keeps this share of its cell's
# side from the samples. Among many samples, the fine mesh would double the time for little gain.
FINE, COARSE, FINE_UP_TO = (3, 0.5), (4, 0.7), 5000
NUDGE = 0.02  # of a side: on a lattice, rounding would decide which anchors are nearest
SPARE_CELLS = 2000  # beyond two for each sample, so that a small network gets its full mesh


def anchor_points(points: Array, pooled_from: float = np.inf) -> Array:
    """The centres of empty cells, which are halved until they match the samples beside them.

    So they are fine along a ship's track or around a town, and coarse deep in a gap. The
    coarsest come first. If the points were pooled from so many samples, no anchor is nearer to
    one than those lay to each other: there it would only blunt the peaks that stayed unpooled.
    """
    low, sides = points.min(axis=0), np.ptp(points, axis=0)
    varying, found = sides > 0, [points[:0]]
    if not 0 < varying.sum() <= MAP_DIMS:
        return found[0]
    corners = np.zeros((2 ** varying.sum(), len(sides)))
    corners[:, varying] = list(product((-0.5, 0.5), repeat=varying.sum()))
    index, middle = NeighborIndex(points), low + sides / 2
    side, centres = (1 + 2 * MARGIN) * sides.max(), middle[None]
    room, reach = 2 * len(points) + SPARE_CELLS, sides / 2 + MARGIN * sides.max()
    neighbour, clear = FINE if len(points) <= FINE_UP_TO else COARSE
    least = (np.prod(sides[varying] / side) / pooled_from) ** (1 / varying.sum()) * side
    rng = np.random.default_rng(0)
    while len(centres):
        distances = index.query(centres, min(neighbour, len(points)))[0]
        coarse = side > distances[:, -1] - distances[:, 0] / 2
        last = coarse.sum() * len(corners) > room or side < 1e-9 * sides.max()
        kept = centres[(last | ~coarse) & (distances[:, 0] > max(clear * side, least))]
        found.append(kept + NUDGE * side * varying * rng.uniform(-1, 1, kept.shape))
        side, room = side / 2, room - len(found[-1])
        centres = (centres[coarse & (not last), None] + side * corners).reshape(-1, len(sides))
        centres = centres[(np.abs(centres - middle) < reach + side / 2).all(axis=1)]
    return np.vstack(found)
