"""Windows without their season and level, so that a model never leaves the range that it learnt.

The season and the smoothing are fitted on training rows. A level uses no value after its origin.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nnkit.errors import InputError, Setting
from nnkit.experiment.data.series.windows import Windows
from nnkit.numerics.series.levels import best_smoothing, smoothed, wanders
from nnkit.numerics.series.seasons import Season, fit_season, guess_season
from nnkit.numerics.types import Array, Indices

SIGNIFICANCE = 0.02


@dataclass(frozen=True)
class AdjustedWindows(Windows):
    """A value is inverse(factor * (level + departure) + offset), and models see the departures."""

    plain: Windows  # without the season
    factors: Array  # these three are (rows, targets)
    offsets: Array
    levels: Array
    smoothing: Array  # for each target; 0 where it has no trend, and its level stays at 0
    inverse: Callable[[Any], Any]
    description: str

    def training(self) -> tuple[Array, Array]:
        """The inputs and the target of every sample."""
        levels = self.levels[self.origins]
        targets = self.plain.values[self.origins + self.settings.horizon]
        return self._departures(self.origins, [], levels), targets - levels

    def forecast(self, predict: Callable[[Array], Array], samples: Indices) -> Array:
        origins, forecasts = self.origins[samples], list[Array]()
        levels = self.levels[origins]
        for _ in range(self.settings.steps):
            forecasts.append(levels + predict(self._departures(origins, forecasts, levels)))
            levels = levels + self.smoothing * (forecasts[-1] - levels)
        rows = self.target_rows(samples)
        restored = np.stack(forecasts, axis=1) * self.factors[rows] + self.offsets[rows]
        return self.inverse(restored).reshape(len(samples), -1)

    def _departures(self, origins: Indices, forecasts: list[Array], levels: Array) -> Array:
        inputs, lags = self.plain.inputs(origins, forecasts), len(self.settings.lags)
        inputs[:, : lags * levels.shape[1]] -= np.tile(levels, lags)
        return inputs


def adjust(
    windows: Windows, train: Indices, forward: Callable[[Any], Any], inverse: Callable[[Any], Any]
) -> AdjustedWindows | None:
    """For these training samples, after a transform; or None if there is no trend or season."""
    settings, timeline, origins = windows.settings, windows.timeline, windows.origins[train]
    known = np.zeros(len(windows.values), bool)
    for offset in {0, settings.horizon, *(-lag for lag in settings.lags)}:
        known[origins + offset] = True
    with np.errstate(all="ignore"):
        values = forward(windows.values)
    factors, offsets, seasons = _seasons(windows, values, known)
    values = (values - offsets) / factors
    # A chain's level is updated once in each horizon, so it must have been in training too.
    stride = settings.horizon if settings.steps > 1 else 1
    runs = timeline.runs * stride + timeline.steps % stride
    levels, smoothing = np.zeros_like(values), np.zeros(values.shape[1])
    for target, column in enumerate(values.T):
        seen = known & np.isfinite(column)
        auto = settings.trend == "auto"
        if wanders(column[seen], timeline.series[seen]) if auto else settings.trend:
            masked = np.where(seen, column, np.nan)
            smoothing[target] = best_smoothing(masked, runs, origins, settings.horizon)
            levels[:, target] = smoothed(column, runs, smoothing[target])
    if not (seasons or smoothing.any()):
        return None
    if (np.isfinite(windows.values) & ~np.isfinite(values)).any():
        raise InputError(
            "the ", Setting("transform"), " is undefined for some values of the series"
        )
    exogenous = _with_departures(windows, known, runs, smoothing.max())
    return AdjustedWindows(
        **vars(windows),
        plain=replace(windows, values=values, exogenous=exogenous),
        factors=factors,
        offsets=offsets,
        levels=levels,
        smoothing=smoothing,
        inverse=inverse,
        description=_described(bool(smoothing.any()), seasons),
    )


def _seasons(
    windows: Windows, table: Array, known: np.ndarray
) -> tuple[Array, Array, list[Season]]:
    """Each cell's factor and offset, from the known rows of its own series and column."""
    factors, offsets, seasons = np.ones_like(table), np.zeros_like(table), list[Season]()
    timeline = windows.timeline
    # A model that learnt without the season would meet it in a series that training never saw.
    if 2 * np.isin(timeline.series[~known], timeline.series[known]).sum() < (~known).sum():
        return factors, offsets, seasons
    for rows in timeline.rows_by_series():
        for column in range(table.shape[1]):
            seen = rows[known[rows] & np.isfinite(table[rows, column])]
            for season in _found(windows, timeline.steps[seen], table[seen, column]):
                factor, offset = season.at(timeline.steps[rows])
                offsets[rows, column] += factors[rows, column] * offset
                factors[rows, column] *= factor
                seasons.append(season)
    return factors, offsets, seasons


def _found(windows: Windows, steps: Indices, values: Array) -> list[Season]:
    """The seasons of one series, shortest first. A period that is given needs no test."""
    if windows.periods is None:
        return list(filter(None, [guess_season(steps, values)]))
    seasons = []
    for period in sorted(windows.periods):
        season = fit_season(steps, values, period)
        if season and (season.p_value < SIGNIFICANCE or windows.settings.season != "auto"):
            seasons.append(season)
            values = season.removed(steps, values)
    return seasons


def _with_departures(windows: Windows, known: np.ndarray, runs: Indices, smoothing: float) -> Array:
    """The other inputs, and the same adjusted as the target is, so that they still explain it."""
    if not (raw := windows.exogenous).size:
        return raw
    factors, offsets, _ = _seasons(windows, raw, known)
    departures, horizon = (raw - offsets) / factors, windows.settings.horizon
    for column in departures.T if smoothing else []:
        earlier = np.roll(smoothed(column, runs, smoothing), horizon)
        follows = (np.roll(runs, horizon) == runs) & (np.arange(len(runs)) >= horizon)
        column -= np.where(follows & np.isfinite(earlier), earlier, column)
    return np.hstack([raw, departures[:, ((departures != raw) & np.isfinite(raw))[known].any(0)]])


def _described(has_trend: bool, seasons: list[Season]) -> str:
    kinds = {(s.period, "multiplicative" if s.multiplies else "additive") for s in seasons}
    named = [f"{kind} season of {period:.4g}" for period, kind in sorted(kinds)]
    return ", ".join(["trend", *named] if has_trend else named)
