"""Predictors whose values come from rasters, a window and a few bands at once."""

from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np

from nnkit.gridding.guidance.aim import Aim, Draft
from nnkit.gridding.inputs.rasters import Mesh, Sampler
from nnkit.gridding.inputs.rasters.sampling import Read
from nnkit.gridding.space import SPHERE, Space
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array, Indices
from nnkit.tables.units import Conversion

BLOCK_BANDS, BLOCK_VALUES = 32, 4_000_000  # read at once
WHOLE = 0.8  # the share of a time's weight that must have values
FOOTPRINT_TIMES = 8


class BandTerms(NamedTuple):
    """One time, as a weighted sum of bands."""

    bands: Indices
    weights: Array
    #: "min" or "max", to take that extreme of the bands instead.
    extreme: str | None = None


@dataclass(eq=False)
class Probe:
    """A raster's bands at some places. It keeps the block that it read last."""

    read: Read
    bands: int
    sampler: Sampler
    _block: tuple[int, Array] | None = None

    def band(self, number: int) -> Array:
        size = min(max(BLOCK_VALUES // max(self.sampler.size, 1), 1), BLOCK_BANDS)
        first, block = number - number % size, self._block
        if block is None or block[0] != first:
            wanted = slice(first, min(first + size, self.bands))
            self._block = block = first, self.sampler(self.read, wanted)
        return block[1][number - first]

    def __call__(self, terms: BandTerms | None) -> Array:
        if terms is None:
            return np.full(self.sampler.count, np.nan)
        if terms.extreme:
            return reduce(
                np.minimum if terms.extreme == "min" else np.maximum, map(self.band, terms.bands)
            )
        total, known = np.zeros((2, self.sampler.count))
        for number, weight in zip(terms.bands, terms.weights, strict=True):
            values = self.band(number)
            total += weight * np.nan_to_num(values)
            known += abs(weight) * np.isfinite(values)
        whole = np.abs(terms.weights).sum()
        return total * whole / np.where(known >= WHOLE * whole, known, np.nan)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.read, self.bands, self.sampler)


@dataclass(kw_only=True, eq=False)
class Sampled(Draft):
    #: Only a draft has it: a worker needs no more than the weights.
    mesh: Mesh | None
    stations: Probe
    targets: Probe | None = None
    #: For each step or, unless it is timed, for all.
    terms: list[BandTerms | None]
    conversion: Conversion = field(default_factory=Conversion)
    _at_stations: dict[int, Array] = field(default_factory=dict, init=False)

    def at_stations(self, step: int) -> Array:
        step = step if self.timed else 0
        if step not in self._at_stations:
            self._at_stations[step] = self.conversion(self.stations(self.terms[step]))
        return self._at_stations[step]

    def at_targets(self, step: int) -> Array:
        assert self.targets
        return self.conversion(self.targets(self.terms[step if self.timed else 0]))

    def aimed(self, aim: Aim) -> Self:
        assert self.mesh
        if aim.degrees and aim.rows is not None and self.mesh.has_cells(*aim.degrees):
            sampler = Sampler.between(*self.mesh.at_cells(aim.rows))
        else:
            sampler = Sampler.of(self.mesh, aim.x, aim.y, aim.space)
        targets = Probe(self.stations.read, self.stations.bands, sampler)
        return replace(self, mesh=None, targets=targets)

    def covers(self, x: Array, y: Array, space: Space) -> np.ndarray:
        assert self.mesh
        sampler, known = Sampler.of(self.mesh, x, y, space), [*filter(None, self.terms)]
        found = np.zeros(len(x), bool)
        for terms in known[evenly(len(known), FOOTPRINT_TIMES)]:
            band = int(terms.bands[-1])
            found |= np.isfinite(sampler(self.stations.read, slice(band, band + 1))[0])
        return found


@dataclass(kw_only=True, eq=False)
class Turned(Draft):
    """The east or north component of a wind whose file has those along its own rows and columns."""

    parts: tuple[Sampled, Sampled]
    #: 0 for east, and 1 for north.
    component: int
    #: (2, places): how much of each part it has.
    station_shares: Array
    target_shares: Array | None = None

    def at_stations(self, step: int) -> Array:
        return (self.station_shares * [part.at_stations(step) for part in self.parts]).sum(axis=0)

    def at_targets(self, step: int) -> Array:
        assert self.target_shares is not None
        return (self.target_shares * [part.at_targets(step) for part in self.parts]).sum(axis=0)

    def aimed(self, aim: Aim) -> Self:
        along, across = self.parts
        assert along.mesh
        shares = turning(along.mesh, aim.x, aim.y, aim.space)[self.component]
        return replace(self, parts=(along.aimed(aim), across.aimed(aim)), target_shares=shares)

    def covers(self, x: Array, y: Array, space: Space) -> np.ndarray:
        return self.parts[0].covers(x, y, space)


def turning(mesh: Mesh, x: Array, y: Array, space: Space) -> Array:
    """(2, 2, places): the rotations from a conformal mesh's axes to east and north."""
    rows, columns = mesh.around(x, y, space)
    (lon, lat), (next_lon, next_lat) = (
        mesh.centres(rows.before, side, SPHERE) for side in (columns.before, columns.after)
    )
    east = ((next_lon - lon + 180) % 360 - 180) * np.cos(np.radians((lat + next_lat) / 2))
    angle = np.arctan2(next_lat - lat, east)
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
