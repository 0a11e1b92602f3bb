"""Which targets get a value, how high they lie, and how far each is from a station."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nnkit.errors import InputError, Setting
from nnkit.gridding.inputs.rasters import Raster
from nnkit.gridding.space import Places, Space, nearest
from nnkit.gridding.targets.extent import default_reach
from nnkit.gridding.targets.shapes import Grid, Points
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from nnkit.gridding.inputs.polygons import Polygons

log = logging.getLogger("nnkit")
NO_TERRAIN = "Without %s, values follow the stations' heights, not the ground between."
MOST_OFF_TERRAIN = 0.25  # the share of a polygon that may take the nearest known height
COPIED = 1 << 20  # values, by one thread
#: Which of some x and y a background covers.
Footprint = Callable[[Array, Array], np.ndarray]


@dataclass(frozen=True)
class Coverage:
    #: For every target, the distance to the nearest station, and the elevation used. Of an area,
    #: these are means.
    distance: Array
    elevation: Array | None
    #: How far from a station a target is still filled, and whether the user chose that. If so, only
    #: the stations that report at a time count for it.
    reach: float
    strict: bool
    #: The numbers of the targets that get values.
    filled: Indices
    #: The places that are analysed, and each one's nearest station. Without `means`, they are the
    #: filled targets.
    places: Places
    nearest_station: Indices
    #: (filled areas, places): the weights of each area's mean. Each row sums to 1.
    means: csr_array | None = None
    #: Which places a background fills at any distance from a station; None if there is none.
    guided: np.ndarray | None = None

    @classmethod
    def of_nothing(cls, targets: int) -> Coverage:
        """One that fills no target, and costs nothing to make."""
        none, nowhere = np.empty(0, np.intp), Places(np.empty((0, 2)))
        return cls(np.broadcast_to(np.inf, targets), None, math.inf, False, none, nowhere, none)

    def put(self, values: Array, out: np.ndarray) -> None:
        """Give the filled targets these values, and make the others blank."""
        if len(self.filled) == len(out):
            map_blocks(lambda a, b: np.copyto(out[a:b], values[a:b]), len(out), COPIED)
        else:
            out[:] = np.nan
            out[self._is_filled] = values.astype(out.dtype)

    @cached_property
    def _is_filled(self) -> np.ndarray:
        """As an index, it copies whole runs at once."""
        return np.bincount(self.filled, minlength=len(self.distance)) > 0

    def out_of_reach(
        self, network: Places, reporting: Indices, space: Space, has_background: bool = False
    ) -> Indices:
        """The numbers of the filled targets that are out of reach of just these stations."""
        silent = np.ones(len(network.positions), dtype=bool)
        silent[reporting] = False
        unguided = self.guided is not None and not has_background
        if math.isinf(self.reach) or not (silent.any() or unguided):
            return np.empty(0, dtype=np.intp)
        near = ~silent[self.nearest_station]
        asked = ~near | unguided | (self.means is not None)  # an area may be partly far
        straight = nearest(network.positions[reporting], self.places.positions[asked])[0][:, 0]
        near[asked] = space.distance(straight) <= self.reach
        if has_background and self.guided is not None:
            near |= self.guided
        return self.filled[
            ~(near if self.means is None else reached(self.means @ near, self.strict))
        ]


def reached(shares: Array, strict: bool) -> np.ndarray:
    """Which areas get a mean, given the share of each that is within reach."""
    return shares >= 0.5 if strict else shares > 0


def cover(
    targets: Grid | Points,
    network: Places,
    space: Space,
    terrain: Raster | None,
    max_distance: float | None,
    footprint: Footprint | None = None,
    mask: Polygons | None = None,
    earlier_reach: float | None = None,
) -> Coverage:
    """Without `max_distance`, cells in a background's `footprint` need no station near."""
    positions, placed = targets.positions(space)
    index = NeighborIndex(network.positions)
    on_plane = isinstance(targets, Grid) and not space.geographic
    found = index.nearest_to_cells(targets.x, targets.y) if on_plane else index.query(positions, 1)
    straight, closest = found[0].ravel(), found[1].ravel()
    distance = space.distance(straight)
    distance[~placed] = np.nan
    reach, guided = max_distance or math.inf, None
    if isinstance(targets, Grid) and not (max_distance or mask):
        cell = targets.cell_size(space)
        reach = earlier_reach or default_reach(network.positions, cell, space, index)
        guided = footprint(*targets.coordinates()) if footprint else None
    counted = distance if guided is None else distance * ~guided
    if mask:
        within = _inside(mask, targets)
        if not max_distance:
            _check_near(mask, distance[within], network, space)
        within[within] = _within_reach(counted[within], reach, space, targets.noun)
    else:
        within = _within_reach(counted, reach, space, targets.noun)
    elevation = _elevations(targets, network, closest, space, terrain)
    if mask and elevation is not None and np.isnan(elevation[within]).mean() <= MOST_OFF_TERRAIN:
        elevation[within] = patched(elevation[within], positions[within], network)
    filled = np.flatnonzero(within if elevation is None else within & np.isfinite(elevation))
    if terrain and not len(filled):
        problem = f"{terrain.name} covers no part of the grid that is near a station"
        raise InputError(problem, setting="terrain")
    if blank := np.count_nonzero(within) - len(filled):
        log.info("%s cells have no terrain, and stay blank.", f"{blank:,}")
    rows = slice(None) if len(filled) == len(within) else filled  # a slice copies nothing
    places = Places(positions, elevation).take(rows)
    if isinstance(targets, Grid) and not space.geographic:
        places = replace(places, axes=(targets.x, targets.y), cells=rows)
    strict, guided = bool(max_distance), None if guided is None else guided[rows]
    return Coverage(distance, elevation, reach, strict, filled, places, closest[rows], None, guided)


def _inside(mask: Polygons, targets: Grid | Points) -> np.ndarray:
    if not (inside := mask.holds(*targets.coordinates())).any():
        problem = f"none of the {targets.noun} is inside {mask.source}: check its place and size"
        raise InputError(problem, setting="mask")
    return inside


def _check_near(mask: Polygons, distance: Array, network: Places, space: Space) -> None:
    """A mask that no station is near is likely in the wrong place, as with x and y swapped."""
    if (distance > (reach := default_reach(network.positions, 0, space))).all():
        raise InputError(
            f"all of {mask.source} is over {space.describe(reach)} from a station: check its "
            "coordinates and projection, or ",
            Setting("max_distance"),
            setting="mask",
        )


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
        log.info(NO_TERRAIN, Setting("terrain"))
        return None
    x, y = targets.coordinates()
    heights, fallback = np.full(len(x), np.nan) if own is None else own, network.elevation[closest]
    if terrain:
        heights = np.where(np.isnan(heights), ground(terrain, x, y, space, fallback), heights)
    if isinstance(targets, Points) and (unknown := np.isnan(heights) & np.isfinite(x + y)).any():
        log.warning(
            "Points without an elevation take the nearest station's: %d of them.", unknown.sum()
        )
        return np.where(unknown, fallback, heights)
    return heights


def ground(terrain: Raster, x: Array, y: Array, space: Space, nearest_station: Array) -> Array:
    """The sea floor counts as sea level. Land lies below it only as far as a station shows."""
    return np.maximum(terrain.sample(x, y, space), np.minimum(nearest_station, 0))


def patched(heights: Array, positions: Array, network: Places) -> Array:
    """With the nearest known height, the terrain's or a station's, in each gap."""
    assert network.elevation is not None
    heights, gaps = heights.copy(), np.isnan(heights)
    if gaps.any():
        known = np.concatenate([positions[~gaps], network.positions])
        found = nearest(known, positions[gaps])[1][:, 0]
        heights[gaps] = np.concatenate([heights[~gaps], network.elevation])[found]
    return heights
