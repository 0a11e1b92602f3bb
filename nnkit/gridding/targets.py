"""Where values are wanted: the cells of a grid, or given points."""

import logging
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.extent import MAX_CELLS
from nnkit.gridding.geometry import Space
from nnkit.gridding.locations import locate
from nnkit.gridding.observations import Observations
from nnkit.gridding.rasters import Raster
from nnkit.gridding.schedule import rounded
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.sources import Source
from nnkit.gridding.times import read_times
from nnkit.numerics.types import Array, Indices


@dataclass(frozen=True)
class Grid:
    #: Cell centres. Layers are (y, x), and cells are numbered in that order.
    x: Array
    y: Array
    noun = "cells"

    @classmethod
    def like(cls, template: Raster) -> Self:
        if (size := len(template.x) * len(template.y)) > MAX_CELLS:
            raise InputError(f"{template.name} has {size:,} cells, and the limit is {MAX_CELLS:,}")
        return cls(template.x, template.y)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.y), len(self.x)

    def dims(self, space: Space) -> tuple[str, ...]:
        return space.axis_names[::-1]

    def coordinates(self) -> tuple[Array, Array]:
        return np.tile(self.x, len(self.y)), np.repeat(self.y, len(self.x))

    def positions(self, space: Space) -> tuple[Array, np.ndarray]:
        """Every target's position, and whether it has one."""
        return space.positions(self.x, self.y[:, None]), np.ones(len(self.x) * len(self.y), bool)

    def transposed(self, cells: Indices) -> Indices:
        """The numbers of these cells in (x, y) order, which `predict_grid` uses."""
        rows, columns = np.divmod(cells, len(self.x))
        return columns * len(self.y) + rows

    def cell_size(self, space: Space) -> float:
        """The distance across the middle cell."""
        i, j = (len(self.x) - 1) // 2, (len(self.y) - 1) // 2
        corners = space.positions(self.x[i : i + 2], self.y[j : j + 2])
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

    def dims(self, space: Space) -> tuple[str, ...]:
        return ("point",)

    def coordinates(self) -> tuple[Array, Array]:
        return self.x, self.y

    def positions(self, space: Space) -> tuple[Array, np.ndarray]:
        placed = np.isfinite(self.x + self.y)
        return space.positions(np.where(placed, self.x, 0), np.where(placed, self.y, 0)), placed


def read_points(
    source: Source, space: Space, observations: Observations, settings: GridSettings
) -> Points:
    source.reserved.update(settings.value)
    rows, stated = locate(source, settings)
    x, y = rows[["x", "y"]].where(rows["problem"] == "").to_numpy().T
    x, y = stated.convert(x, y, space, source.name)
    elevation = rows["elevation"].to_numpy() if "elevation" in rows else None
    if elevation is not None and np.isnan(elevation).all():
        elevation = None
    return Points(source.table, x, y, elevation, _slices(source, observations, settings))


def _slices(source: Source, observations: Observations, settings: GridSettings) -> Indices | None:
    if observations.times is None or (wanted := read_times(source, settings)) is None:
        return None
    slices = observations.times.get_indexer(rounded(wanted, observations.step))
    if (slices < 0).all():
        raise InputError(f"{source.name}: none of its times, such as {wanted[0]}, was observed")
    if unobserved := np.count_nonzero(slices < 0):
        logging.getLogger("nnkit").warning(
            "%d points have a time that was not observed.", unobserved
        )
    return slices
