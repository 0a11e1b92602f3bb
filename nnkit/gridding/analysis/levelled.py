"""One time's values as readings of a Gaussian field, and the spectrum that all times share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from nnkit.gridding.analysis.budgets import POOLED_REPORTS, POOLED_TIMES, USUAL_TIMES
from nnkit.gridding.analysis.network import Roster
from nnkit.gridding.analysis.scales import ValueScale
from nnkit.gridding.analysis.trend.lapse import Profile, fit_profile
from nnkit.gridding.kinds import HeightLaw
from nnkit.gridding.space import Places
from nnkit.numerics.field.censoring import uncensored
from nnkit.numerics.field.field import Estimate, RandomField
from nnkit.numerics.field.locality import usual_deviations
from nnkit.numerics.field.readings import Readings
from nnkit.numerics.field.search import fit_spectrum
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.types import Array

TURNS = 2  # of fitting the spectrum, then stand-ins or slopes: after one, they hardly know it


@dataclass(frozen=True)
class Levelled:
    """Values on their Gaussian scale, less a height profile, in a roster's order."""

    roster: Roster
    profile: Profile
    #: One for each component.
    readings: list[Readings]
    #: Where a scalar's reading is only an upper limit, that limit; elsewhere NaN.
    limits: Array

    @classmethod
    def of(
        cls,
        roster: Roster,
        values: Array,
        used: np.ndarray,
        scale: ValueScale,
        law: HeightLaw | None,
        below: np.ndarray | bool = False,
        shift: Array | float = 0.0,
        shares: Array | None = None,
    ) -> Self:
        """`shift` is what predictors add at each station, and `shares` are of the noise."""
        profile = fit_profile(roster, values - shift, used, law)
        rest = values - shift - profile(roster.places.elevation)
        rest = np.where(used[:, None], rest, np.median(rest[used], axis=0))
        step = scale.step_among(values[used])
        readings = [Readings.of(roster.layout, one, step, shares).without(~used) for one in rest.T]
        return cls(roster, profile, readings, np.where(below & used, rest[:, 0], np.nan))

    def trend(self, places: Places, shift: Estimate | None) -> Estimate:
        """What the profile and the predictors give at these places."""
        shape = len(places.positions), len(self.readings)
        trend = self.profile.estimate(places.elevation)
        trend = trend if shift is None else trend.plus(shift)
        if trend.mean.shape == trend.variance.shape == shape:
            return trend
        return Estimate(*(np.broadcast_to(part, shape) for part in trend))

    @property
    def varies(self) -> bool:
        return any(one.values.any() for one in self.readings)

    def fields(self, spectrum: Spectrum) -> list[RandomField]:
        return [RandomField.fit(one, spectrum) for one in self.with_stand_ins(spectrum).telling]

    @property
    def telling(self) -> list[Readings]:
        """The readings. Only where few are limits do they show the field's local amplitude."""
        readings = self.readings
        if (below := np.isfinite(self.limits)).any():
            # Squared, or the stand-ins at a wet area's edge would pass for calm.
            clear = ~below * np.mean(~below[self.roster.neighbours], axis=1) ** 2
            readings = [replace(readings[0], evidence=readings[0].evidence * clear)]
        return readings

    def with_stand_ins(self, spectrum: Spectrum) -> Self:
        if np.isnan(self.limits).all() or not self.varies:
            return self
        return replace(self, readings=[uncensored(self.readings[0], self.limits, spectrum)])


class Trend(NamedTuple):
    """A time's profile and predictors at some places, worked out a few rows at a time."""

    levelled: Levelled
    places: Places
    shift: Estimate | None

    def take(self, rows: slice) -> Estimate:
        return self.levelled.trend(self.places.take(rows), self.shift and self.shift.take(rows))


class Time(Protocol):
    @property
    def roster(self) -> Roster: ...
    @property
    def varies(self) -> bool: ...


T = TypeVar("T", bound=Time)


def pooled(at_step: Callable[[int], T], steps: Sequence[int]) -> list[T]:
    """A sample of the numbered times at which the values vary, if there are any."""
    pool, reports = list[T](), 0
    for step in np.random.default_rng(0).permutation(steps).tolist():
        if (one := at_step(step)).varies:
            pool.append(one)
            reports += one.roster.layout.size
        if len(pool) == POOLED_TIMES or reports > POOLED_REPORTS:
            break
    return pool or [one]


def shared_spectrum(
    pool: Sequence[Levelled],
    map_axes: int,
    start: Spectrum | None = None,
    usual: bool = False,
    settled: bool = False,
) -> Spectrum:
    """With `usual`, the times share their weights too. A `settled` start keeps its ellipse."""
    censored = any(np.isfinite(one.limits).any() for one in pool)
    series = [part for one in pool for part in one.readings]
    spectrum = fit_spectrum(series, map_axes, start, settled)
    for _ in range(TURNS * censored):
        pool = [one.with_stand_ins(spectrum) for one in pool]
        spectrum = fit_spectrum([one.readings[0] for one in pool], map_axes, spectrum, settled)
    if not usual:
        return spectrum
    series = [part for one in pool[:USUAL_TIMES] for part in one.telling]
    return spectrum._replace(usual=usual_deviations(series, spectrum))
