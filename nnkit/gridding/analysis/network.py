"""The stations as the statistical model sees them, whichever of them report."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.space import Places, nearest
from nnkit.numerics.field.layout import Frame, Layout
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array, Indices

CLIMB = 300.0  # metres that count as the gap between stations, until the model learns better
RING = 6  # the stations that surround one on a map
NEIGHBOURS = 2 * RING
SAMPLED = 5000  # stations, which tell what is typical of all
REMEMBERED = 4  # sets of stations; a larger series seldom returns to older ones


@dataclass(frozen=True)
class Roster:
    """Two or more stations of a network, in their layout's order."""

    stations: Indices
    #: Where each is in the rising order of their numbers.
    order: Indices
    places: Places
    layout: Layout

    @cached_property
    def neighbours(self) -> Indices:
        """The nearest others on the map, whatever their height, nearest first."""
        return nearest(self.places.positions, self.places.positions, NEIGHBOURS + 1)[1][:, 1:]

    def rising(self, values: np.ndarray) -> np.ndarray:
        """Values in this roster's order, put in that of the stations' numbers."""
        return values[np.argsort(self.order)]


@dataclass(frozen=True)
class StationNetwork:
    """Every station that ever reports. Height is both a distance and a covariate."""

    places: Places
    frame: Frame
    _rosters: dict[bytes, Roster] = field(default_factory=dict)

    @classmethod
    def of(cls, places: Places) -> Self:
        positions, heights = places.positions, places.elevation
        if heights is None or not np.ptp(heights):
            return cls(places, Frame.around(positions))
        some = positions[evenly(len(positions), SAMPLED)]
        gap = nearest(positions, some, 2)[0][:, -1].mean()
        axes = np.diag([*np.ones(positions.shape[1]), gap / CLIMB])
        return cls(places, Frame.around(np.column_stack([positions, heights]), axes, axes[:, -1:]))

    def stretched(self, spectrum: Spectrum) -> Self:
        """With height counting for what the spectrum found, in the search for neighbours too."""
        axis, matrix = self.map_axes, self.frame.matrix.copy()
        across = np.linalg.det(spectrum.transform[:axis, :axis]) ** (1 / axis)
        matrix[axis, axis] *= spectrum.transform[axis, axis] / across
        assert self.places.elevation is not None
        inputs = np.column_stack([self.places.positions, self.places.elevation])
        return type(self)(self.places, Frame.around(inputs, *np.hsplit(matrix, [axis + 1])))

    def settled(self, learnt: Learnt) -> Self:
        """In the frame of an earlier run, if there was one, since a spectrum holds only in that."""
        frame = learnt.settle("frame", self.frame)
        return self if frame is self.frame else type(self)(self.places, frame)

    @property
    def map_axes(self) -> int:
        return self.places.positions.shape[1]

    @property
    def height_scale(self) -> float:
        """The distance on the map that a metre of height counts as; 0 without heights."""
        matrix, axis = self.frame.matrix, self.map_axes
        return matrix[axis, axis] / matrix[0, 0] if self.frame.dims > axis else 0.0

    def framed(self, places: Places) -> Array:
        """Above and below all the stations, only the height profile has a say."""
        if self.frame.dims == self.map_axes:
            return self.frame(places.positions)
        assert self.places.elevation is not None and places.elevation is not None
        heights = places.elevation.clip(*self._heights)
        return self.frame(np.column_stack([places.positions, heights]))

    @cached_property
    def _heights(self) -> tuple[float, float]:
        assert self.places.elevation is not None
        return self.places.elevation.min(), self.places.elevation.max()

    def roster(self, stations: Indices) -> Roster:
        """Of these stations, in rising order."""
        key = stations.astype(np.intp).tobytes()
        if (roster := self._rosters.pop(key, None)) is None:
            layout, order = Layout.of(self.framed(self.places.take(stations)), self.frame.dims)
            roster = Roster(stations[order], order, self.places.take(stations[order]), layout)
        self._rosters[key] = roster
        for old in list(self._rosters)[:-REMEMBERED]:
            self._rosters.pop(old, None)
        return roster

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.places, self.frame)
