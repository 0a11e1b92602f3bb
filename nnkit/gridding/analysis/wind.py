"""Analyses a wind: its speed as a scalar, and its direction from its components.

Smoothing vectors shortens them, so their length would understate the speed. East and north turn
from place to place, so on the Earth the components are analysed along three fixed axes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from nnkit.gridding.analysis.analyser import Analyser, Analysis
from nnkit.gridding.analysis.estimates.checks import Checks
from nnkit.gridding.analysis.estimates.gains import Gain
from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.analysis.network import StationNetwork
from nnkit.gridding.analysis.options import Targets
from nnkit.gridding.analysis.quality.departures import Survey
from nnkit.gridding.analysis.scales import ValueScale
from nnkit.gridding.kinds import SPEED
from nnkit.gridding.predictors import Predictor
from nnkit.gridding.space import Places, Space
from nnkit.gridding.stations.history import Reports, Timeline
from nnkit.numerics.types import Array


class Compasses(NamedTuple):
    """(places, 2, axes): the east and north of each station and each place, along fixed axes."""

    at_stations: Array
    at_places: Array
    targets: Targets

    @classmethod
    def of(cls, network: Places, targets: Targets, space: Space, learnt: Learnt) -> Self:
        """The axes are east, north and up at the middle of the network; on a plane, x and y."""
        both = network.positions, targets.places.positions
        if not space.on_earth:
            stations, cells = (np.broadcast_to(np.eye(2), (len(one), 2, 2)) for one in both)
            return cls(stations, cells, targets)
        stations, cells = (_local_axes(space.on_sphere(one)) for one in both)
        fixed = learnt.settle("axes", _local_axes(stations[:, 2].mean(axis=0, keepdims=True))[0])
        return cls(stations[:, :2] @ fixed.T, cells[:, :2] @ fixed.T, targets)

    @property
    def at_targets(self) -> Array:
        if (means := self.targets.means) is None:
            return self.at_places
        summed = means @ self.at_places.reshape(len(self.at_places), -1)
        return summed.reshape(-1, *self.at_places.shape[1:])

    def background(self, predictors: Sequence[Predictor]) -> list[Predictor]:
        """The background's east and north, if there is one, as a vector along the fixed axes."""
        along = partial(np.einsum, "pca,pc->pa")
        return _joined(predictors, partial(along, self.at_stations), partial(along, self.at_places))

    def vectors(self, timeline: Timeline) -> Timeline:
        """Reports of east, north and speed, as vectors along the fixed axes."""

        def turned(one: Reports) -> Reports:
            along = np.einsum("rc,rca->ra", one.values[:, :2], self.at_stations[one.stations])
            return Reports(one.stations, along)

        return [turned(one) if one else None for one in timeline]


@dataclass(kw_only=True, eq=False)
class WindBackground(Predictor):
    """What two functions make of a background's east and north, at the stations and the targets."""

    parts: list[Predictor]
    functions: tuple[Callable[[Array], Array], ...]

    def at_stations(self, step: int) -> Array:
        return self.functions[0](np.column_stack([one.at_stations(step) for one in self.parts]))

    def at_targets(self, step: int) -> Array:
        return self.functions[1](np.column_stack([one.at_targets(step) for one in self.parts]))


def _joined(
    predictors: Sequence[Predictor], *functions: Callable[[Array], Array]
) -> list[Predictor]:
    if not (parts := [one for one in predictors if one.is_background]):
        return []
    name, timed = " and ".join(one.name for one in parts), any(one.timed for one in parts)
    return [
        WindBackground(
            name=name,
            is_background=True,
            timed=timed,
            ground=parts[0].ground,
            parts=parts,
            functions=functions,
        )
    ]


def speed_predictors(predictors: Sequence[Predictor]) -> list[Predictor]:
    """The background's speed, and the covariates."""
    length = partial(np.hypot.reduce, axis=1)
    return _joined(predictors, length, length) + [
        one for one in predictors if not one.is_background
    ]


def speed_survey(network: StationNetwork, timeline: Timeline, learnt: Learnt) -> Survey:
    """The speeds, with no comparison of their own: a wrong speed shows in the vector."""
    speeds = [replace(one, values=one.values[:, 2:]) if one else None for one in timeline]
    learnt = learnt.within("speed").given(speeds)
    scale = learnt.settle("scale", ValueScale.of(SPEED, speeds))
    return Survey(network, speeds, SPEED, scale, {}, {}, {}, None, learnt)


@dataclass(frozen=True)
class WindAnalyser:
    """Like `Analyser`, for reports of east, north and speed.

    Values and errors have those three columns, and what is requested is of the speed. Residuals and
    checks are of east and north. Of a direction alone, the speed is the mean unit vector's length.
    """

    components: Analyser
    speed: Analyser | None
    compasses: Compasses

    @property
    def gains(self) -> list[Gain]:
        return (self.speed or self.components).gains

    def analyse(self, steps: Sequence[int]) -> list[Analysis]:
        winds = list(map(self._east_and_north, steps, self.components.analyse(steps)))
        if self.speed is None:
            return [_with_steadiness(wind) for wind in winds]
        return list(map(_with_speed, winds, self.speed.analyse(steps)))

    def _east_and_north(self, step: int, vectors: Analysis) -> Analysis:
        reports = self.components.series.timeline[step]
        assert reports is not None
        at_reports, checks = self.compasses.at_stations[reports.stations], vectors.checks
        return replace(
            vectors,
            values=np.einsum("ta,tca->tc", vectors.values, self.compasses.at_targets),
            errors=_shared_by_two(vectors.errors),
            residuals=np.einsum("ra,rca->rc", vectors.residuals, at_reports),
            expected_errors=_shared_by_two(vectors.expected_errors),
            checks=Checks(_flattened(checks.residuals), _shared_by_two(checks.errors)),
        )


def _with_speed(wind: Analysis, speed: Analysis) -> Analysis:
    """The components stay the mean wind, which is never longer than the mean speed."""
    length = np.linalg.norm(wind.values, axis=1, keepdims=True)
    shrink = np.divide(speed.values, length, out=np.ones_like(length), where=length > speed.values)
    # A calm keeps the direction of the wind around it.
    components = wind.values * np.maximum(shrink, np.finfo(float).eps)
    return replace(
        wind,
        values=np.hstack([components, speed.values]),
        errors=np.hstack([wind.errors, speed.errors]),
        requested=speed.requested,
    )


def _with_steadiness(wind: Analysis) -> Analysis:
    length = np.linalg.norm(wind.values, axis=1, keepdims=True)
    return replace(wind, values=np.hstack([wind.values, length]))


def _local_axes(positions: Array) -> Array:
    """(places, 3, 3): the unit vectors east, north and up."""
    x, y, z = positions.T
    lon, lat = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    east = np.column_stack([-np.sin(lon), np.cos(lon), np.zeros(len(lon))])
    up = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return np.stack([east, np.cross(up, east), up], axis=1)


def _shared_by_two(errors: Array) -> Array:
    """A wind lies along the ground, so east and north share the variance of all the axes."""
    return np.sqrt(np.sum(errors**2, axis=1, keepdims=True) / 2).repeat(2, axis=1)


def _flattened(vectors: Array) -> Array:
    """Vectors of unknown place, turned into the plane of the first two axes at their own length."""
    angle, length = np.arctan2(vectors[:, 1], vectors[:, 0]), np.linalg.norm(vectors, axis=1)
    return np.column_stack([length * np.cos(angle), length * np.sin(angle)])
