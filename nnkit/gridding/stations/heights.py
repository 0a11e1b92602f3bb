"""Settles the elevation of each station."""

import logging

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.inputs.rasters import Raster
from nnkit.gridding.space import Space, nearest
from nnkit.gridding.stations.findings import Findings
from nnkit.numerics.types import Array
from nnkit.tables.units import FOOT

log = logging.getLogger("nnkit")
UPLAND = 50.0  # metres, above which a ratio of heights means something


def station_heights(
    sites: pd.DataFrame, space: Space, terrain: Raster | None, findings: Findings
) -> Array | None:
    """The stations' own, with gaps filled from the terrain or else from their neighbours."""
    x, y = sites["x"].to_numpy(), sites["y"].to_numpy()
    heights = np.array(sites.get("elevation", np.full(len(sites), np.nan)))
    unknown = np.isnan(heights)
    if terrain:
        ground = np.maximum(terrain.sample(x, y, space), 0)
        _check_same_units(heights, ground, terrain.name)
        heights[unknown] = ground[unknown]
    if np.isnan(heights).all():
        if terrain:
            raise InputError(f"{terrain.name} covers none of the stations", setting="terrain")
        return None
    if unknown.all():
        log.info("The stations have no elevations, so they take the terrain's.")
    else:
        reason = f"no elevation: it takes {'the terrain' if terrain else 'its neighbour'}'s"
        findings.add("changed", reason, sites[unknown], reports=None)
    positions, gaps = space.positions(x, y), np.isnan(heights)
    heights[gaps] = heights[~gaps][nearest(positions[~gaps], positions[gaps])[1][:, 0]]
    return heights


def _check_same_units(heights: Array, ground: Array, terrain: str) -> None:
    """Heights in feet beside heights in metres would give a lapse rate that is three times off."""
    upland = np.minimum(heights, ground) > UPLAND
    if upland.sum() < 5:
        return
    ratios = heights[upland] / ground[upland]
    for feet, problem in (
        (ratios, "they seem to be in feet: say so in the header, as in 'elevation_ft'"),
        (1 / ratios, "the terrain seems to be in feet: give it units of 'ft', or convert it"),
    ):
        if np.mean(np.abs(feet * FOOT - 1) < 0.25) > 0.5:
            raise InputError(
                f"the stations' elevations are {np.median(ratios):.2g} times those of {terrain}, "
                f"so {problem}",
                setting="terrain",
            )
