"""Which areas get a mean, and the places whose values make it up. A mean is never of a part."""

import logging

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting, listing
from nnkit.gridding.inputs.rasters import Raster
from nnkit.gridding.space import Places, Space, nearest
from nnkit.gridding.targets.areas import Areas, AreaSamples
from nnkit.gridding.targets.coverage import (
    MOST_OFF_TERRAIN,
    NO_TERRAIN,
    Coverage,
    Footprint,
    ground,
    patched,
    reached,
)
from nnkit.gridding.targets.extent import default_reach
from nnkit.numerics.types import Array, Indices

log = logging.getLogger("nnkit")


def cover_areas(
    areas: Areas,
    sites: pd.DataFrame,
    network: Places,
    space: Space,
    terrain: Raster | None,
    max_distance: float | None,
    footprint: Footprint | None = None,
) -> Coverage:
    """`sites` has the x and y of the network's stations."""
    from scipy.sparse import csr_array

    def sampled(counts: Array) -> tuple[AreaSamples, Array, Array, Indices, Array | None]:
        samples = areas.samples(counts)
        positions = space.positions(samples.x, samples.y)
        straight, found = nearest(network.positions, positions)
        closest = found[:, 0]
        heights = None
        if terrain and network.elevation is not None:
            heights = ground(terrain, samples.x, samples.y, space, network.elevation[closest])
        return samples, positions, space.distance(straight[:, 0]), closest, heights

    counts = areas.spaced_counts(areas.spacing) if areas.spacing else areas.usual_counts()
    samples, positions, distance, closest, heights = sampled(counts)
    stations = areas.polygons.counts(*sites[["x", "y"]].to_numpy().T)
    needed = areas.needed_counts(stations, _variances(samples, heights))
    if not areas.spacing and (needed > counts).any():
        samples, positions, distance, closest, heights = sampled(needed)
    reach = max_distance or default_reach(network.positions, 0, space)
    guided = footprint(samples.x, samples.y) if footprint and not max_distance else None
    near = distance <= reach if guided is None else guided | (distance <= reach)
    wanted = _in_reach(areas, samples.mean(near), reach, bool(max_distance))
    elevation = None
    if heights is not None and terrain:
        wanted &= _on_terrain(areas, samples.mean(np.isnan(heights)), wanted, terrain.name)
        heights = patched(heights, positions, network)
        elevation = np.where(wanted, samples.mean(heights), np.nan)
    elif network.elevation is not None:
        log.info(NO_TERRAIN, Setting("terrain"))
    used = np.flatnonzero(wanted[samples.owner])
    rows = (np.cumsum(wanted) - 1)[samples.owner[used]]
    return Coverage(
        distance=samples.mean(distance),
        elevation=elevation,
        reach=reach,
        strict=bool(max_distance),
        filled=np.flatnonzero(wanted),
        places=Places(positions, heights).take(used),
        nearest_station=closest[used],
        means=csr_array((samples.share[used], (rows, np.arange(len(used))))),
        guided=None if guided is None else guided[used],
    )


def _variances(samples: AreaSamples, heights: Array | None) -> Array:
    """Of the terrain in each area."""
    heights = np.zeros(len(samples.x)) if heights is None else heights
    means = samples.mean(np.nan_to_num(heights)) / samples.mean(np.isfinite(heights)).clip(1e-9)
    return samples.mean(np.nan_to_num(heights - means[samples.owner]) ** 2)


def _in_reach(areas: Areas, near: Array, reach: float, strict: bool) -> np.ndarray:
    """`near` is the share of each that is within reach."""
    wanted = reached(near, strict)
    far, option = f"over {areas.space.describe(reach)} from a station", Setting("max_distance")
    if not wanted.any():
        problem = f"all the areas are {far}: check their coordinates and projection, or "
        raise InputError(problem, option, setting="areas")
    if not wanted.all():
        log.warning("Areas %s stay blank (see %s): %s.", far, option, _names(areas, ~wanted))
    if (doubtful := wanted & (near < 0.5)).any():
        log.warning("Areas mostly %s have uncertain means: %s.", far, _names(areas, doubtful))
    return wanted


def _on_terrain(areas: Areas, off: Array, wanted: np.ndarray, terrain: str) -> np.ndarray:
    """`off` is the share of each that has no terrain."""
    covered, lacks = off <= MOST_OFF_TERRAIN, f"{terrain} lacks over {MOST_OFF_TERRAIN:.0%} of"
    if not (covered & wanted).any():
        raise InputError(f"{lacks} each area that is near a station", setting="terrain")
    if (blank := wanted & ~covered).any():
        log.warning("%s these areas, which stay blank: %s.", lacks, _names(areas, blank))
    if (partial := wanted & covered & (off > 0)).any():
        message = "%s lacks up to %.1f%% of these areas, where the nearest height is used: %s."
        log.info(message, terrain, 100 * off[partial].max(), _names(areas, partial))
    return covered


def _names(areas: Areas, chosen: np.ndarray) -> str:
    return listing(areas.table["area"][chosen].tolist())
