"""Joins a job's stations to those of the cube, which keep their numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nnkit.gridding.appending.cube import Cube
from nnkit.gridding.space import Space
from nnkit.gridding.stations.history import History
from nnkit.gridding.stations.observations import Observations, place_keys
from nnkit.gridding.stations.places import numbered
from nnkit.numerics.types import Indices


def with_known_sites(cube: Cube, observations: Observations, space: Space) -> Observations:
    """A site is known by its place. What the job says of one replaces what the cube says."""
    if not cube.path:
        return observations
    if space.geographic != cube.notes["geographic"]:
        cube.refuse("one of it and the stations is in degrees, and the other is not")
    columns = [name for name in ("x", "y", "elevation") if f"site_{name}" in cube.arrays]
    known = pd.DataFrame({name: cube.arrays[f"site_{name}"] for name in columns})
    if "station" in (given := observations.sites):
        known["station"] = cube.notes["stations"]
    both = pd.concat([known, given[given.columns.intersection(known.columns)]], ignore_index=True)
    numbers = pd.factorize(numbered(*place_keys(both, space))[0])[0]
    sites, numbers = both.groupby(numbers).last().reset_index(drop=True), numbers[len(known) :]
    return replace(
        observations,
        sites=sites,
        histories=[_renumbered(history, numbers) for history in observations.histories],
        trusted=sites.index.isin(numbers[observations.trusted]),
        time_methods=tuple(cube.notes["time_methods"]),
    )


def _renumbered(history: History, numbers: Indices) -> History:
    rows = history.rows.assign(site=numbers[history.rows["site"]])
    order = np.lexsort((rows["site"], rows["slice"]))
    values, below = history.values[order], history.below[order]
    return replace(history, rows=rows.iloc[order], values=values, below=below)
