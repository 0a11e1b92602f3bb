"""Chooses a grid's axes, and how far from a station it is filled."""

import math

import numpy as np

from nnkit.errors import InputError, Setting
from nnkit.gridding.space import Space
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.sphere import longitude_span
from nnkit.numerics.statistics import column_ends, evenly
from nnkit.numerics.types import Array

Region = tuple[float, float, float, float]
MAX_CELLS = 25_000_000
MARGIN = 0.04  # of the stations' extent
FEWEST_CELLS, MOST_CELLS = 200, 500  # along the longer side, by default
NEARLY_GLOBAL = 270  # degrees of longitude
NEARLY_POLAR = 70  # degrees of latitude


def grid_axes(
    x: Array,
    y: Array,
    space: Space,
    region: Region | None,
    resolution: float | None,
    extent: tuple[Array, Array] | None = None,
) -> tuple[Array, Array]:
    """Rising cell centres over the region or, on multiples of the resolution, the stations.

    Without a region, an `extent` of west and east, and south and north, takes the stations' place.
    """
    west, east, south, north = checked_region(region, space) if region else _around(x, y, space)
    if extent and not region:
        (west, east), (south, north) = extent
    cells = np.clip(2 * math.sqrt(len(x)), FEWEST_CELLS, MOST_CELLS)
    step = resolution or _round_down(max(east - west, north - south) / cells)
    if (size := ((east - west) / step + 1) * ((north - south) / step + 1)) > MAX_CELLS:
        raise InputError(
            f"a resolution of {step:g} gives {size:,.0f} cells, and the limit is {MAX_CELLS:,}. "
            f"Choose a coarser one{', in degrees,' if space.geographic else ''} or a smaller ",
            Setting("region"),
            setting="resolution",
        )
    xs, ys = _axis(west, east, step, not region), _axis(south, north, step, not region)
    if space.geographic:
        xs, ys = xs[xs < xs[0] + 360 - step / 2], ys[np.abs(ys) <= 90]
    if min(len(xs), len(ys)) < 2:
        raise InputError(
            f"a resolution of {step:g} is too coarse for a region {east - west:g} by "
            f"{north - south:g}{' degrees' if space.geographic else ''}",
            setting="resolution",
        )
    return xs, ys


def checked_region(region: Region, space: Space) -> Region:
    """The region, with east past 180 if it crosses the antimeridian."""
    west, east, south, north = region
    if space.geographic and east < west:
        east += 360
    on_earth = south >= -90 and north <= 90 and east - west <= 360
    if west >= east or south >= north or (space.geographic and not on_earth):
        given = " ".join(f"{edge:g}" for edge in region)
        problem = f" must be west, east, south and north, not {given}"
        raise InputError(Setting("region"), problem, setting="region")
    return west, east, south, north


def _around(x: Array, y: Array, space: Space) -> Region:
    west, east = longitude_span(x) if space.geographic else (x.min(), x.max())
    margin = MARGIN * max(east - west, np.ptp(y)) if np.ptp(x) or np.ptp(y) else 1.0
    south, north = y.min() - margin, y.max() + margin
    if not space.geographic:
        return west - margin, east + margin, south, north
    if east - west < NEARLY_GLOBAL:
        return west - margin, east + margin, max(south, -90), min(north, 90)
    return -180, 180, -90 if south < -NEARLY_POLAR else south, 90 if north > NEARLY_POLAR else north


def _round_down(size: float) -> float:
    """The largest of 1, 2, 2.5 and 5 times a power of ten that is no larger."""
    power = math.floor(math.log10(size))
    return max(step for m in (0.5, 1, 2, 2.5, 5) if (step := float(f"{m}e{power}")) <= size)


def _axis(low: float, high: float, step: float, snap: bool) -> Array:
    slack = 1e-6  # of a cell, so that rounding neither adds nor loses one
    if snap:
        axis = step * np.arange(math.floor(low / step + slack), math.ceil(high / step - slack) + 1)
    else:
        axis = low + step * np.arange(math.floor((high - low) / step + slack) + 1)
    return np.round(axis, 9 - math.floor(math.log10(step))) + 0.0  # which turns -0 into 0


def default_reach(
    positions: Array, cell: float, space: Space, index: NeighborIndex | None = None
) -> float:
    """How far from a report to fill: past the ordinary gaps, even where the network is sparse."""
    sample = positions[evenly(len(positions), 5000)]
    gaps, _ = (index or NeighborIndex(positions)).query(sample, min(5, len(positions)))
    spacing = np.quantile(gaps[:, -1], 0.95)
    # Ship tracks are dense along their lines and far apart, so their spacing says too little.
    extent = np.linalg.norm(np.ptp(column_ends(positions), axis=0))
    if not extent:
        return math.inf
    reach = space.distance(np.max([1.25 * spacing, 0.05 * extent, cell]))
    return float(f"{reach:.2g}")
