"""Polygons whose means are wanted, and the weighted points that stand for them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.gridding.space import Space
from nnkit.gridding.targets.cutting import Edges, Pieces, cut
from nnkit.gridding.targets.extent import MAX_CELLS
from nnkit.numerics.spatial.sphere import EARTH_RADIUS
from nnkit.numerics.types import Array, Indices

if TYPE_CHECKING:
    from nnkit.gridding.inputs.polygons import Polygons

DEGREES = Space(geographic=True)
MAX_AREAS = 200_000
FEWEST_SAMPLES, USUAL_SAMPLES, MOST_SAMPLES = 32, 400, 20_000  # of one area
SAMPLE_BUDGET = 200_000  # of all areas; and as many again for stations and rough terrain
SAMPLES_PER_STATION = 16
HEIGHT_TOLERANCE = 10.0  # metres: the error of a mean height, were the samples drawn at random


class AreaSamples(NamedTuple):
    """Points in the order of their areas, each with its share of that area."""

    x: Array
    y: Array
    owner: Indices
    share: Array

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Of each area."""
        return np.bincount(self.owner, self.share * values)


@dataclass(frozen=True)
class Areas:
    #: In `space`, with their names.
    polygons: Polygons
    space: Space
    #: The distance between samples, in the space's units, if the user chose it.
    spacing: float | None
    noun = "areas"

    def __post_init__(self) -> None:
        if (count := self.shape[0]) > MAX_AREAS:
            problem = f"{self.polygons.source} has {count:,} areas, and the limit is {MAX_AREAS:,}"
            raise InputError(problem, setting="areas")

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.table),)

    @property
    def table(self) -> pd.DataFrame:
        """The leading column of a CSV output: `area`, the names."""
        return self.polygons.attributes

    @property
    def x(self) -> Array:
        """With `y`, a point inside each."""
        return self.polygons.inner_points[:, 0]

    @property
    def y(self) -> Array:
        return self.polygons.inner_points[:, 1]

    @cached_property
    def sizes(self) -> np.ndarray:
        """In square km on the Earth, and otherwise in the plane's units."""
        start, end, owner = self._edges
        x = (start[:, 0] + end[:, 0]) / 2 - self._edges.corners()[0][owner, 0]
        return np.bincount(owner, x * (end[:, 1] - start[:, 1]))

    def usual_counts(self) -> Array:
        count = self.shape[0]
        return np.full(count, np.clip(SAMPLE_BUDGET / count, FEWEST_SAMPLES, USUAL_SAMPLES))

    def needed_counts(self, stations: Indices, height_variances: Array) -> Array:
        """Enough samples for areas that hold this many stations, on terrain this rough."""
        needed = np.fmax(SAMPLES_PER_STATION * stations, height_variances / HEIGHT_TOLERANCE**2)
        extra = (np.minimum(needed, MOST_SAMPLES) - self.usual_counts()).clip(0)
        return self.usual_counts() + extra * SAMPLE_BUDGET / max(extra.sum(), SAMPLE_BUDGET)

    def spaced_counts(self, spacing: float) -> Array:
        """The numbers of samples that lie this far apart."""
        unit = np.radians(EARTH_RADIUS) if self.space.geographic else 1.0
        if self.space.crs:
            unit = self.space.crs.axis_info[0].unit_conversion_factor / 1000
        counts = np.maximum(self.sizes / (spacing * unit) ** 2, FEWEST_SAMPLES)
        if (total := counts.sum()) > MAX_CELLS:
            problem = f"a resolution of {spacing:g} gives {total:,.0f} samples of the areas"
            raise InputError(f"{problem}, and the limit is {MAX_CELLS:,}", setting="resolution")
        return counts

    def samples(self, counts: Array) -> AreaSamples:
        """About this many for each: the centroids of the pieces that a lattice cuts it into."""
        start, end, owner = self._edges
        perimeters = np.bincount(owner, np.linalg.norm((end - start) / self._cell[owner], axis=1))
        steps = np.maximum(np.sqrt(self.sizes / counts), perimeters / (16 * counts))
        pieces = cut(self._edges, steps[:, None] * self._cell)
        excess = np.bincount(pieces.owner, minlength=len(counts)) / counts
        if (ragged := excess > 2).any():  # a thin or scattered shape touches many cells
            steps = np.where(ragged, steps * excess / 2, steps)
            pieces = cut(self._edges, steps[:, None] * self._cell)
        return self._placed(pieces)

    def _placed(self, pieces: Pieces) -> AreaSamples:
        (x, y), owner = pieces.centroid.T, pieces.owner
        if self.space.on_earth:
            lon, lat = np.degrees([x / EARTH_RADIUS, np.arcsin((y / EARTH_RADIUS).clip(-1, 1))])
            x, y = DEGREES.convert(lon, lat, self.space, self.polygons.source)
        return AreaSamples(x, y, owner, pieces.size / np.bincount(owner, pieces.size)[owner])

    @cached_property
    def _edges(self) -> Edges:
        """On the Earth, in km on Lambert's cylindrical equal-area projection."""
        if not self.space.on_earth:
            return Edges.of(self.polygons.rings())
        *ends, owner = Edges.of(self.polygons.in_degrees().rings())
        start, end = (
            np.column_stack([lon, np.sin(lat)]) for lon, lat in (np.radians(e.T) for e in ends)
        )
        return Edges(EARTH_RADIUS * start, EARTH_RADIUS * end, owner)

    @cached_property
    def _cell(self) -> Array:
        """For each area, the sides among `_edges` of what is a unit square on the ground."""
        if not self.space.on_earth:
            return np.ones((*self.shape, 2))
        low, high = self._edges.corners()
        cosine = np.sqrt(1 - ((low[:, 1] + high[:, 1]) / (2 * EARTH_RADIUS)) ** 2)
        return np.column_stack([1 / cosine, cosine])
