"""Where values are wanted: the cells of a grid, or given points."""

import logging
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.inputs.locations import locate
from nnkit.gridding.inputs.rasters import Mesh
from nnkit.gridding.inputs.tables import announce
from nnkit.gridding.space import SPHERE, Space
from nnkit.gridding.stations.time.steps import Step, rounded
from nnkit.gridding.targets.extent import MAX_CELLS
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit.tables.clock import read_times
from nnkit.tables.roles import Roles

BLOCK_CELLS = 1 << 16


@dataclass(frozen=True)
class Grid:
    #: Cell centres. Layers are (y, x), and cells are numbered in that order.
    x: Array
    y: Array
    #: A mesh whose axes are not those of the analysis, which is then on the sphere; and its
    #: cells' longitudes and latitudes, as (y, x).
    curved: Mesh | None = None
    degrees: tuple[Array, Array] | None = None
    noun = "cells"

    @classmethod
    def like(cls, template: Mesh, space: Space) -> Self:
        if (size := len(template.x) * len(template.y)) > MAX_CELLS:
            problem = f"{template.name} has {size:,} cells, and the limit is {MAX_CELLS:,}"
            raise InputError(problem, setting="template")
        if not (template.curved and space.geographic):
            return cls(template.x, template.y)
        rows, columns = np.indices((len(template.y), len(template.x)))
        return cls(template.x, template.y, template, template.centres(rows, columns, SPHERE))

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.y), len(self.x)

    def coordinates(self) -> tuple[Array, Array]:
        if self.degrees:
            return self.degrees[0].ravel(), self.degrees[1].ravel()
        return np.tile(self.x, len(self.y)), np.repeat(self.y, len(self.x))

    def positions(self, space: Space) -> tuple[Array, np.ndarray]:
        """Every target's position, and whether it has one."""
        positions = np.empty((*self.shape, 3 if space.geographic else 2))
        placed = np.ones(self.shape, bool)

        def place(start: int, stop: int) -> None:
            rows = slice(start, stop)
            if self.degrees:
                lon, lat = self.degrees
                found, placed[rows] = _positions(lon[rows], lat[rows], space)
            else:
                found = space.positions(self.x, self.y[rows, None])
            positions[rows] = found.reshape(positions[rows].shape)

        map_blocks(place, len(self.y), ceil_div(BLOCK_CELLS, len(self.x)))
        return positions.reshape(placed.size, -1), placed.ravel()

    def cell_size(self, space: Space) -> float:
        """The distance across the middle cell."""
        i, j = (len(self.x) - 1) // 2, (len(self.y) - 1) // 2
        x, y = self.x[i : i + 2], self.y[j : j + 2]
        if self.degrees:
            x, y = (values[[j, j + 1], [i, i + 1]] for values in self.degrees)
        corners = space.positions(x, y)
        return float(np.linalg.norm(corners[1] - corners[0]))


@dataclass(frozen=True)
class Points:
    #: The user's rows, which a CSV output repeats.
    table: pd.DataFrame
    #: NaN where a row has no usable place.
    x: Array
    y: Array
    elevation: Array | None
    #: If the rows have times of their own, the slice of each; -1 where nothing was observed.
    slices: Indices | None
    noun = "points"

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.x),)

    def coordinates(self) -> tuple[Array, Array]:
        return self.x, self.y

    def positions(self, space: Space) -> tuple[Array, np.ndarray]:
        return _positions(self.x, self.y, space)


def _positions(x: Array, y: Array, space: Space) -> tuple[Array, np.ndarray]:
    placed = np.isfinite(x + y)
    return space.positions(np.where(placed, x, 0), np.where(placed, y, 0)), placed


def read_points(
    roles: Roles, space: Space, crs: str | None, times: pd.Index | None, step: Step | None
) -> Points:
    """A table's rows as points in this space. The reports have these `times`, rounded to `step`."""
    table = roles.table
    rows, stated, chosen = locate(roles, crs)
    timed = times is not None and bool(roles.time)
    announce(table, chosen | ({"time": " + ".join(roles.time)} if timed else {}))
    x, y = rows[["x", "y"]].where(rows["problem"] == "").to_numpy().T
    x, y = stated.convert(x, y, space, table.path)
    elevation = rows["elevation"].to_numpy() if "elevation" in rows else None
    if elevation is not None and np.isnan(elevation).all():
        elevation = None
    return Points(table.frame, x, y, elevation, _slices(roles, times, step) if timed else None)


def _slices(roles: Roles, times: pd.Index, step: Step | None) -> Indices:
    wanted, dates, _ = read_times(roles.table, roles.time)
    slices = times.get_indexer(rounded(wanted, step, dates))
    if (slices < 0).all():
        problem = f"{roles.table.path}: none of its times, such as {wanted[0]}, was observed"
        raise InputError(problem, setting="at")
    if unobserved := np.count_nonzero(slices < 0):
        message = "%d points have a time that was not observed."
        logging.getLogger("nnkit").warning(message, unobserved)
    return slices
