"""Which targets get a value, how high they lie, and how far each is from a station."""

import logging
import math
from dataclasses import dataclass, replace

import numpy as np

from nnkit.errors import InputError, Setting
from nnkit.gridding.inputs.rasters import Raster
from nnkit.gridding.space import Places, Space, nearest
from nnkit.gridding.targets.extent import default_reach
from nnkit.gridding.targets.shapes import Grid, Points
from nnkit.numerics.types import Array, Indices

log = logging.getLogger("nnkit")


@dataclass(frozen=True)
class Coverage:
    #: For every target, the distance to the nearest station, and the elevation used.
    distance: Array
    elevation: Array | None
    #: How far from a report a target is still filled.
    reach: float
    #: The targets that are analysed: their numbers, their places and each one's nearest station.
    filled: Indices
    places: Places
    nearest_station: Indices

    def out_of_reach(self, network: Places, reporting: Indices, space: Space) -> Indices:
        """Which analysed places are out of reach when only these stations report."""
        silent = np.ones(len(network.positions), dtype=bool)
        silent[reporting] = False
        if math.isinf(self.reach) or not silent.any():
            return np.empty(0, dtype=np.intp)
        deserted = np.flatnonzero(silent[self.nearest_station])
        straight = nearest(network.positions[reporting], self.places.positions[deserted])[0][:, 0]
        return deserted[space.distance(straight) > self.reach]


def cover(
    targets: Grid | Points,
    network: Places,
    space: Space,
    terrain: Raster | None,
    reach: float | None,
) -> Coverage:
    positions, placed = targets.positions(space)
    straight, found = nearest(network.positions, positions)
    distance, closest = np.where(placed, space.distance(straight[:, 0]), np.nan), found[:, 0]
    if isinstance(targets, Grid):
        reach = reach or default_reach(network.positions, targets.cell_size(space), space)
    reach = reach or math.inf
    within = _within_reach(distance, reach, space, targets.noun)
    elevation = _elevations(targets, network, closest, space, terrain)
    filled = np.flatnonzero(within if elevation is None else within & np.isfinite(elevation))
    if terrain and not len(filled):
        problem = f"{terrain.name} covers no part of the grid that is near a station"
        raise InputError(problem, setting="terrain")
    if blank := int(within.sum()) - len(filled):
        log.info("%s cells have no terrain, and stay blank.", f"{blank:,}")
    places = Places(positions[filled], None if elevation is None else elevation[filled])
    if isinstance(targets, Grid) and not space.geographic:
        places = replace(places, axes=(targets.x, targets.y), cells=targets.transposed(filled))
    return Coverage(distance, elevation, reach, filled, places, closest[filled])


def _within_reach(distance: Array, reach: float, space: Space, noun: str) -> np.ndarray:
    within, cause = distance <= reach, "have no usable place"
    if math.isfinite(reach):
        cause = f"are over {space.describe(reach)} from a station"
    if not within.any():
        raise InputError(
            f"all the {noun} {cause}: check the region and the coordinates, or ",
            Setting("max_distance"),
        )
    if blank := np.count_nonzero(~within):
        log.info("%s of %s %s %s, and stay blank.", f"{blank:,}", f"{len(within):,}", noun, cause)
    return within


def _elevations(
    targets: Grid | Points, network: Places, closest: Indices, space: Space, terrain: Raster | None
) -> Array | None:
    """A point's own, else the terrain's. Cells off the terrain are NaN; points take a station's."""
    own = targets.elevation if isinstance(targets, Points) else None
    if network.elevation is None:
        if own is not None:
            log.info("The stations have no elevations, so those of the points are not used.")
        return None
    if own is None and terrain is None:
        message = "Without %s, values follow the stations' heights, not the ground between."
        log.info(message, Setting("terrain"))
        return None
    x, y = targets.coordinates()
    heights, fallback = np.full(len(x), np.nan) if own is None else own, network.elevation[closest]
    if terrain:
        # The sea floor counts as sea level. Land lies below it only as far as a station shows.
        ground = np.maximum(terrain.sample(x, y, space), np.minimum(fallback, 0))
        heights = np.where(np.isnan(heights), ground, heights)
    if isinstance(targets, Points) and (unknown := np.isnan(heights) & np.isfinite(x + y)).any():
        log.warning(
            "Points without an elevation take the nearest station's: %d of them.", unknown.sum()
        )
        return np.where(unknown, fallback, heights)
    return heights
