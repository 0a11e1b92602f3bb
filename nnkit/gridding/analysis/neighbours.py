"""How points lie among the stations. Everything here varies continuously with position."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from nnkit.gridding.space import Places
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.types import Array, Indices

TILE = 1 << 18  # targets
NEAREST, NEIGHBOURS = 5, 15
SHRINKAGE = 5  # the mean of all stations counts as this many neighbours
CLIMB = 1000.0  # metres of height that put a point as far off as one gap between stations


class Surroundings:
    """The nearest stations of each point: their distances and rows, as (points, nearest)."""

    def __init__(self, distances: Array, rows: Indices, climbs: Array | None, count: int) -> None:
        self._distances, self._rows, self._climbs, self._count = distances, rows, climbs, count

    @cached_property
    def remoteness(self) -> Array:
        """A distance that is zero at a station, and less where several are near."""
        squares = self._distances**2 + (1e-12 if self._climbs is None else self._climbs**2 + 1e-12)
        return np.einsum("ij->i", 1 / squares) ** -0.5

    @cached_property
    def closeness(self) -> Array:
        """1 at a station, falling to 0 where another is as near."""
        return (1 - self._distances[:, 0] / self._distances[:, 1]) ** 2

    def nearest(self, values: Array) -> Array:
        return values[self._rows[:, 0]]

    def average(self, values: Array) -> Array:
        """Shepard's (1968) inverse-distance mean of the stations' values."""
        return self._shepard @ values

    @cached_property
    def _shepard(self) -> Any:
        from scipy.sparse import csr_array

        inverse = 1 / (self._distances + 1e-9)
        # The farthest one's weight fades to nothing, unless all are equally far.
        weights = (inverse - (1 - 1e-6) * inverse[:, -1:]) ** 2
        weights /= np.einsum("ij->i", weights)[:, None]
        starts = np.arange(0, weights.size + 1, weights.shape[1])
        rows = np.maximum(self._rows, 0).ravel()
        return csr_array((weights.ravel(), rows, starts), (len(weights), self._count))


class StationNetwork:
    """At least two stations. Distances are in units of the mean gap between them."""

    def __init__(self, places: Places) -> None:
        self.places, self.size = places, len(places.positions)
        self._index = NeighborIndex(places.positions)
        distances, rows = self._index.query(places.positions, NEIGHBOURS + 1)
        self.gap = float(distances[:, 1].mean())
        #: The nearest other stations of each, nearest first.
        self.neighbours = rows[:, 1 : self.size]
        others = slice(1, NEAREST + 1)
        #: Each station among the others.
        self.own = self._surroundings(places, distances[:, others], rows[:, others])

    def around(self, points: Places) -> Surroundings:
        return self._surroundings(points, *self._index.query(points.positions, NEAREST))

    def local_mean(self, values: Array) -> Array:
        """The mean over each station's neighbours, drawn a little towards the mean of all."""
        total = values[self.neighbours].sum(axis=1) + SHRINKAGE * values.mean(axis=0)
        return total / (self.neighbours.shape[1] + SHRINKAGE)

    def _surroundings(self, points: Places, distances: Array, rows: Indices) -> Surroundings:
        climbs = None
        if self.places.elevation is not None and points.elevation is not None:
            climbs = (self.places.elevation[rows] - points.elevation[:, None]) / CLIMB
        return Surroundings(distances / self.gap, rows, climbs, self.size)


class NetworkCache:
    """Neighbours among the reporting stations, kept for as long as the same ones report."""

    def __init__(self, stations: Places, targets: Places) -> None:
        self._targets = targets
        # Neither cache refers to this object, so both are freed with it.
        self._network = lru_cache(4)(partial(_network, stations))
        self._kept = lru_cache(2)(lambda network: list(_tiles(network, targets)))

    def network(self, stations: Indices, heights: bool) -> StationNetwork:
        return self._network(stations.astype(np.intp).tobytes(), heights)

    def targets_among(self, network: StationNetwork) -> Iterable[tuple[slice, Surroundings]]:
        few = len(self._targets.positions) <= TILE
        return self._kept(network) if few else _tiles(network, self._targets)


def _network(stations: Places, rows: bytes, heights: bool) -> StationNetwork:
    places = stations.take(np.frombuffer(rows, np.intp))
    return StationNetwork(places if heights else replace(places, elevation=None))


def _tiles(network: StationNetwork, targets: Places) -> Iterator[tuple[slice, Surroundings]]:
    for start in range(0, len(targets.positions), TILE):
        rows = slice(start, start + TILE)
        yield rows, network.around(targets.take(rows))
