"""The stations as the statistical model sees them, whichever of them report."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from nnkit.gridding.analysis.budgets import BLOCK, SAMPLED, forget_oldest
from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.space import Places, nearest
from nnkit.numerics.field.layout import Frame, Layout
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.statistics import column_ends, evenly
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices

# Metres that count as the gap between stations, until the model learns better. The heights' own
# spread would make mountains of a plain.
CLIMB = 300.0
RING = 6  # the stations that surround one on a map
NEIGHBOURS = 2 * RING  # their median survives several errors side by side
FEWEST = 4  # among three reports, any one may be the odd one out, and any rate may fit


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
        if self.layout.dims == self.places.positions.shape[1]:
            return self.layout.others.rows[:, :NEIGHBOURS]
        return nearest(self.places.positions, self.places.positions, NEIGHBOURS + 1)[1][:, 1:]

    def medians(self, values: Array, rows: Indices | None = None) -> Array:
        """Of the neighbours' values, for all the stations or for these."""
        neighbours = self.neighbours if rows is None else self.neighbours[rows]
        out, count = np.empty((len(neighbours), *values.shape[1:])), neighbours.shape[1]

        def block(start: int, stop: int) -> None:
            around = np.sort(values[neighbours[start:stop]], axis=1)
            out[start:stop] = (around[:, count // 2] + around[:, (count - 1) // 2]) / 2

        map_blocks(block, len(out), BLOCK)
        return out

    @cached_property
    def sparse(self) -> np.ndarray:
        """Marks the stations whose neighbours are over twice as far away as is usual."""
        reaches = np.sqrt(self.layout.rooms)
        return reaches > 2 * np.median(reaches)

    def peers(self, rows: Indices) -> Indices:
        """For each of these stations, the others that are most like it in their spacing."""
        rising = np.argsort(self.layout.rooms, kind="stable")
        ranks, count = np.argsort(rising)[rows, None], min(NEIGHBOURS, len(rising) - 1)
        others = (ranks - count // 2).clip(0, len(rising) - 1 - count) + np.arange(count)
        return rising[others + (others >= ranks)]

    @cached_property
    def earlier(self) -> tuple[Indices, Indices]:
        """A sample of the stations, and for each the nearest that are earlier in the order."""
        rows = np.arange(1, self.layout.size)[evenly(self.layout.size - 1, SAMPLED)]
        return rows, self.layout.hierarchy.earlier(rows, NEIGHBOURS).rows

    def rising(self, values: np.ndarray) -> np.ndarray:
        """Values in this roster's order, put in that of the stations' numbers."""
        return values[self._rows]

    @cached_property
    def _rows(self) -> Indices:
        rows = np.empty_like(self.order)
        rows[self.order] = np.arange(len(rows))
        return rows


@dataclass(frozen=True)
class StationNetwork:
    """Every station that ever reports. Height and covariates are distances, with local slopes."""

    places: Places
    frame: Frame
    _rosters: dict[bytes, Roster] = field(default_factory=dict)

    @classmethod
    def of(cls, places: Places) -> Self:
        positions, inputs = places.positions, _inputs(places)
        if inputs.shape[1] == 2:  # a plane's frame rests on its corners alone
            return cls(places, Frame.around(column_ends(positions)))
        if not (spreads := inputs[:, positions.shape[1] :].std(axis=0)).any():
            return cls(places, Frame.around(positions, _upright(positions)))
        if places.elevation is not None and spreads[0]:
            spreads[0] = CLIMB
        gap = nearest(positions, positions[evenly(len(positions), SAMPLED)], 2)[0][:, -1].mean()
        scales = np.append(
            np.ones(positions.shape[1]), gap / np.where(spreads > 0, spreads, np.inf)
        )
        axes = np.diag(scales)[:, scales > 0]
        axes[: positions.shape[1], : positions.shape[1]] = _upright(positions)
        return cls(places, Frame.around(inputs, axes, axes[:, positions.shape[1] :]))

    def stretched(self, spectrum: Spectrum) -> Self:
        """With each counting for what the spectrum found, in the search for neighbours too."""
        axis, dims, matrix = self.map_axes, self.frame.dims, self.frame.matrix.copy()
        across = np.linalg.det(spectrum.transform[:axis, :axis]) ** (1 / axis)
        matrix[:, axis:dims] *= spectrum.transform.diagonal()[axis:dims] / across
        frame = Frame.around(_inputs(self.places), *np.hsplit(matrix, [dims]))
        return type(self)(self.places, frame)

    def settled(self, learnt: Learnt) -> Self:
        """In the frame of an earlier run, if there was one, since a spectrum holds only in that."""
        frame = learnt.settle("frame", self.frame)
        return self if frame is self.frame else type(self)(self.places, frame)

    @property
    def map_axes(self) -> int:
        return self.places.positions.shape[1]

    @property
    def is_flat(self) -> bool:
        """Whether positions alone set the distances."""
        return self.frame.dims == self.map_axes

    @property
    def map_scale(self) -> float:
        """What a unit of the positions measures in the frame."""
        return float(np.linalg.norm(self.frame.matrix[0]))

    @property
    def height_scale(self) -> float:
        """The distance on the map that a metre of height counts as; 0 without heights."""
        if self.is_flat or self.places.elevation is None:
            return 0.0
        return float(self.frame.matrix[self.map_axes, self.map_axes] / self.map_scale)

    def framed(self, places: Places) -> Array:
        """Beyond all the stations' heights or covariates, only the trend has a say."""
        if self.is_flat:
            return self.frame(places.positions)
        inputs = _inputs(places)[:, : len(self.frame.matrix)]
        return self.frame(inputs.clip(*self._limits))

    @cached_property
    def _limits(self) -> tuple[Array, Array]:
        inputs = _inputs(self.places)
        free = np.where(np.arange(inputs.shape[1]) < self.map_axes, np.inf, 0)
        return inputs.min(axis=0) - free, inputs.max(axis=0) + free

    def roster(self, stations: Indices) -> Roster:
        """Of these stations, in rising order."""
        key = stations.astype(np.intp).tobytes()
        if (roster := self._rosters.pop(key, None)) is None:
            layout, order = Layout.of(self.framed(self.places.take(stations)), self.frame.dims)
            roster = Roster(stations[order], order, self.places.take(stations[order]), layout)
        self._rosters[key] = roster
        forget_oldest(self._rosters, len(stations))
        return roster

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.places, self.frame)


def _upright(positions: Array) -> Array:
    """The map's axes, as columns. On a sphere: east, north and up at the stations' middle."""
    if positions.shape[1] == 2:
        return np.eye(2)
    x, y, z = positions.mean(axis=0)
    east, north = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    up = np.append(np.cos(north) * np.array([np.cos(east), np.sin(east)]), np.sin(north))
    along = np.array([-np.sin(east), np.cos(east), 0])
    return np.column_stack([along, np.cross(up, along), up])


def _inputs(places: Places) -> Array:
    parts = places.positions, places.elevation, places.covariates
    given = [part for part in parts if part is not None]
    return np.column_stack(given) if given[1:] else places.positions
