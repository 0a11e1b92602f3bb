"""Learns what all the times share: the slopes' prior, lasting offsets, distances and spectrum."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from nnkit.gridding.analysis.budgets import USUAL_TIMES
from nnkit.gridding.analysis.estimates.drawing import tile_size
from nnkit.gridding.analysis.history.series import CompletedSeries
from nnkit.gridding.analysis.learnt import Learnt
from nnkit.gridding.analysis.levelled import pooled, shared_spectrum
from nnkit.gridding.analysis.network import StationNetwork
from nnkit.gridding.analysis.trend.likeness import Likeness
from nnkit.gridding.analysis.trend.regression import Regression
from nnkit.gridding.analysis.tuning import Offsets, Tuning
from nnkit.gridding.predictors import Predictor
from nnkit.gridding.space import Places
from nnkit.numerics.field.field import Estimate
from nnkit.numerics.field.search import fit_spectrum
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.field.stencil import stencil_at
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array


def tune(
    plain: Tuning,
    predictors: Sequence[Predictor],
    steps: Sequence[int],
    targets: Places,
    learnt: Learnt,
    start: Spectrum | None = None,
) -> Tuning:
    """To these numbered times, each of which has two reports or more."""
    tuning, series = plain, plain.series
    if predictors and steps:
        # A few times would tie a cube that grows to the slopes that they happen to have.
        learnt = replace(learnt, sure=learnt.sure and len(steps) >= USUAL_TIMES)
        own = learnt.within("regression")
        regression = Regression.fit(predictors, plain.network, series, steps, own)
        tuning = replace(plain, regression=regression)
        # In a run that appends one time, nothing changes with time.
        lasting = np.array([not (one.timed or one.is_background) for one in predictors])
        fixed = list(compress(predictors, learnt.settle("fixed", lasting)))
        if fixed and not series.scale.rooted:
            tuning = replace(tuning, offsets=_offsets(tuning, fixed, steps, targets, learnt))
        if likeness := Likeness.of(predictors, regression.network, series, learnt):
            tuning = _likened(tuning, likeness, steps, learnt)
        start = None if tuning.likeness else regression.spectrum
    tuning = replace(tuning, network=tuning.network.settled(learnt))
    if (spectrum := learnt.recall("spectrum", Spectrum)) is None and steps:
        spectrum = learnt.settle("spectrum", tuning.fitted_spectrum(steps, start, len(steps) > 1))
    return replace(tuning, spectrum=spectrum)


def _likened(tuning: Tuning, likeness: Likeness, steps: Sequence[int], learnt: Learnt) -> Tuning:
    """With those of the predictors as distances that make the reports likelier."""

    def alike(chosen: np.ndarray) -> Tuning:
        if not chosen.any():
            return tuning
        some = likeness.only(chosen)
        return replace(tuning, network=StationNetwork.of(some.of_stations()), likeness=some)

    if (useful := learnt.get("useful")) is not None:  # the frame is settled too
        return alike(useful)
    every, axes = alike(np.ones(len(likeness.predictors), bool)), tuning.network.map_axes
    pool, dims = pooled(every.levelled, steps), every.network.frame.dims
    spectrum = shared_spectrum(pool, axes)
    series = [part for one in pool for part in one.with_stand_ins(spectrum).readings]
    whole = fit_spectrum(series, axes, spectrum, settled=True)

    def is_useful(column: int) -> bool:
        both = [column, column + dims - axes]  # as a distance, and for its local slope
        blind = [replace(one, layout=one.layout.ignoring(both)) for one in series]
        return fit_spectrum(blind, axes, whole, settled=True).loss > whole.loss

    columns = range(dims - len(likeness.predictors), dims)
    useful = learnt.settle("useful", np.array([is_useful(column) for column in columns]))
    if not useful.any():
        return tuning
    if not useful.all():
        spectrum = (every := alike(useful)).fitted_spectrum(steps)
    return replace(every, network=every.network.stretched(spectrum))


def _offsets(
    tuning: Tuning,
    fixed: Sequence[Predictor],
    steps: Sequence[int],
    targets: Places,
    learnt: Learnt,
) -> Offsets | None:
    """Fixed covariates act on the climate otherwise than on the weather, so it has its own map."""
    if (means := learnt.get("offsets")) is None:
        if len(steps) < 2:
            return None
        means = learnt.settle("offsets", _mean_departures(tuning, steps))
    count = len(tuning.network.places.positions)
    means = np.pad(means, (0, count - len(means)), constant_values=np.nan)[:, None]
    if np.isfinite(means).sum() < 2:
        return None
    plain = Tuning(tuning.network, CompletedSeries.of_one_map(means))
    climate = tune(plain, fixed, [0], targets, Learnt())
    targets = climate.placed(targets) if len(targets.positions) else targets
    surface, trend = climate.surface(0, targets)
    layout, field, there = (
        surface.roster.layout,
        surface.fields[0],
        np.empty((2, len(targets.positions), 1)),
    )

    def draw(start: int, stop: int) -> None:
        stencil = stencil_at(
            layout, climate.network.framed(targets.take(rows := slice(start, stop)))
        )
        there[:, rows] = surface.smooth(stencil, trend.take(rows))

    map_blocks(draw, len(targets.positions), tile_size(len(targets.positions)))
    guesses, variances = map(surface.roster.rising, surface.leave_one_out)
    means = np.where(np.isnan(means), guesses, means)
    noise = float(np.mean(field.locality.noise**2)) * field.readings.scale**2
    return Offsets(means, Estimate(guesses - means, variances), Estimate(*there), noise)


def _mean_departures(tuning: Tuning, steps: Sequence[int]) -> Array:
    """Each station's, from the trend; NaN for one that reports only once."""
    pool = pooled(tuning.levelled, steps)
    sums, counts = np.zeros((2, len(tuning.network.places.positions)))
    for one in pool:
        readings, stations = one.readings[0], one.roster.stations
        used = readings.evidence > 0
        sums[stations[used]] += readings.scale * readings.values[used]
        counts[stations[used]] += 1
    return sums / np.where(counts > 1, counts, np.nan)
