"""Settles the elevation of each station and target."""

import logging

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.findings import Findings
from nnkit.gridding.geometry import Space, nearest
from nnkit.gridding.rasters import Raster
from nnkit.numerics.types import Array

log = logging.getLogger("nnkit")


def station_heights(
    sites: pd.DataFrame, space: Space, terrain: Raster | None, findings: Findings
) -> Array | None:
    """The stations' own, with gaps filled from the terrain or else from their neighbours."""
    x, y = sites["x"].to_numpy(), sites["y"].to_numpy()
    heights = np.array(sites.get("elevation", np.full(len(sites), np.nan)))
    unknown = np.isnan(heights)
    if terrain and unknown.any():
        heights[unknown] = np.maximum(terrain.sample(x[unknown], y[unknown], space), 0)
    if np.isnan(heights).all():
        if terrain:
            raise InputError(f"{terrain.name} covers none of the stations")
        return None
    if unknown.all():
        log.info("The stations have no elevations, so they take the terrain's.")
    else:
        reason = f"no elevation: it takes {'the terrain' if terrain else 'its neighbour'}'s"
        findings.add("changed", reason, sites[unknown], reports=None)
    positions, gaps = space.positions(x, y), np.isnan(heights)
    heights[gaps] = heights[~gaps][nearest(positions[~gaps], positions[gaps])[1][:, 0]]
    return heights


def surface(terrain: Array, nearest_station: Array) -> Array:
    """Terrain without the sea floor. Land lies below the sea only as far as a station shows."""
    return np.maximum(terrain, np.minimum(nearest_station, 0))
