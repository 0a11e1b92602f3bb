"""Fills each missing report from its station's history, so that every time has the same network.

A report is its station's lasting offset, by season and hour, plus an anomaly. The anomalies'
covariance is learnt from the stations' common history by expectation and maximisation, and shrunk
towards one that falls with distance (after Schneider, 2001). For amounts, the offset is a ratio.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from nnkit.gridding.analysis.budgets import HELD, ROUNDS
from nnkit.numerics.blas import one_blas_thread
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.ordering import spatial_order
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.types import Array, Indices

GROUP = 64  # stations filled together, with as many again around them: the cost is their cube
TIMES_PER_TERM = 8  # that a cycle needs, lest it fit the weather of the few


class Hindcast(NamedTuple):
    """Each report, made or missing, as its station's history and the others give it.

    Both are (times, stations).
    """

    values: Array
    variances: Array


def cycles(times: pd.Index | None, count: int) -> Array:
    """(times, terms): a constant, and the yearly and daily cycles that the times span."""
    terms = [np.ones(count)]
    if isinstance(times, pd.DatetimeIndex):
        days = ((times - times[0]) / pd.Timedelta(days=1)).to_numpy()
        for period in 365.25, 1.0:  # the first and last times of a whole cycle are a step short
            enough = count >= TIMES_PER_TERM * (len(terms) + 2)
            if enough and round(period / np.diff(days).mean()) <= count:
                terms += [np.cos(2 * np.pi * days / period), np.sin(2 * np.pi * days / period)]
    return np.column_stack(terms)


def hindcast(
    places: Array, values: Array, numbers: Indices, terms: Array, ratios: bool
) -> Hindcast:
    """From values as (times, stations), NaN where missing. Each station has two reports or more.

    The times' `numbers` rise, by one between those that are adjacent.
    """
    result, order = Hindcast(*np.empty((2, *values.shape))), spatial_order(places)
    index = NeighborIndex(places)
    groups = 1 if len(places) <= 2 * GROUP else ceil_div(len(places), GROUP)
    with one_blas_thread():
        for own in np.array_split(order, groups):
            around = index.query(places[own].mean(axis=0, keepdims=True), 2 * GROUP)[1][0]
            members = np.append(own, np.setdiff1d(around[around >= 0], own))
            found = _hindcast_group(places[members], values[:, members], numbers, terms, ratios)
            found.variances[~_linked(np.isfinite(values[:, members]))] = np.nan
            for whole, part in zip(result, found, strict=True):
                whole[:, members[: len(own)]] = part[:, : len(own)]
    return result


def _linked(seen: np.ndarray) -> np.ndarray:
    """Whether a chain of reports at shared times leads from each time to each station.

    Without one, history cannot tell a station's offset from the weather of its own times.
    """
    linked = seen.T.astype(float) @ seen > 0
    while (longer := linked.astype(float) @ linked > 0).sum() > linked.sum():
        linked = longer
    return linked[seen.argmax(axis=1)] & seen.any(axis=1, keepdims=True)


def _hindcast_group(
    places: Array, values: Array, numbers: Indices, terms: Array, ratios: bool
) -> Hindcast:
    seen = np.isfinite(values)
    factors, common = _two_way(np.where(seen, values, 0), seen, ratios)
    if ratios:  # wetter times vary more, and a few dry gauges do not prove a dry day
        wetness = common + common.mean() / np.maximum(seen.sum(axis=1), 1)
        sizes, means = np.sqrt(wetness)[:, None] * factors, common[:, None] * factors
        terms = terms[:, :0]
    else:
        sizes, means = np.ones(values.shape), common[:, None] + factors
    anomalies = np.where(seen, (values - means) / np.where(sizes > 0, sizes, np.inf), 0)
    unit = np.sqrt(np.sum(anomalies**2) / seen.sum())
    if not unit > 1e-9 * np.abs(means).max():
        return Hindcast(means, np.zeros(values.shape))
    informative = (seen & ((means > 0) | (not ratios))).sum(axis=1) > 1
    guesses, variances = _conditional(places, anomalies / unit, seen, terms, informative)
    guesses += _persistence(anomalies / unit - guesses, seen, numbers)
    # Each station's offset was fitted to its own reports.
    reports = seen.sum(axis=0)
    variances *= (reports + 1) / (reports - 1)
    return Hindcast(means + guesses * sizes * unit, variances * (sizes * unit) ** 2)


def _two_way(values: Array, seen: np.ndarray, ratios: bool) -> tuple[Array, Array]:
    """Each station's offset or ratio, and what each time has in common."""
    counts, weights = np.maximum(seen.sum(axis=1), 1), seen.astype(float)
    by_time, by_station = values.sum(axis=1), values.sum(axis=0)
    if not ratios:
        system = np.diag(weights.sum(axis=0)) - (weights.T / counts) @ weights
        factors = np.linalg.pinv(system, 1e-9, True) @ (by_station - by_time / counts @ weights)
        return factors, (by_time - weights @ factors) / counts
    common = by_time / counts
    for _ in range(ROUNDS**2):
        factors = by_station / (common @ weights + 1e-300)
        common = by_time / (weights @ factors + 1e-300)
        # A lone wet gauge that was always dry would otherwise prove a flood.
        common = np.minimum(common, values.max(axis=1) / (factors.mean() + 1e-300))
    return _credible(factors, common, values, weights), common


def _credible(ratios: Array, common: Array, values: Array, weights: Array) -> Array:
    """Drawn to their mean where a station has seen little rain (Bühlmann and Straub, 1970)."""
    if not (exposures := common @ weights).any():
        return ratios
    total, mean = exposures.sum(), np.average(ratios, weights=exposures)
    within = np.sum((values - np.outer(common, ratios) * weights) ** 2) / total
    between = max(exposures @ (ratios - mean) ** 2 - within * len(ratios), 0) / total
    return mean + (ratios - mean) * exposures * between / (exposures * between + within + 1e-300)


def _conditional(
    places: Array, anomalies: Array, seen: np.ndarray, terms: Array, informative: np.ndarray
) -> tuple[Array, Array]:
    """Each anomaly's mean and variance, given the others that were seen at its time."""
    gaps = _gaps(seen)
    count, stations = informative.sum(), len(places)
    covariance = prior = _by_distance(places, anomalies, seen & informative[:, None])
    means, variances = np.zeros((2, *anomalies.shape))
    projection, strength = (
        np.linalg.pinv(terms, 1e-6) if terms.size else terms.T,
        stations,
    )
    for _ in range(ROUNDS):
        # What all the stations share is unknown, as in ordinary kriging.
        precision = np.linalg.inv(covariance + stations)
        filled, unseen = np.where(seen, anomalies - means, 0), np.zeros(prior.shape)
        pulls = filled @ precision
        variances[:] = 1 / precision.diagonal()
        for times, missing, patterns, own in gaps:
            block = patterns[:, :, None] * stations + patterns[:, None]
            spreads = np.linalg.inv(precision.take(block))
            filled[times, missing] = -np.vecdot(spreads[own], pulls[times, missing][:, None])
            variances[times, missing] = spreads.diagonal(axis1=1, axis2=2)[own]
            spreads *= np.bincount(own, informative[times[:, 0]])[:, None, None]
            unseen += np.bincount(block.ravel(), spreads.ravel(), unseen.size).reshape(prior.shape)
        guesses = means + filled - filled @ precision / precision.diagonal()
        means += terms @ (change := projection @ filled)
        filled = (filled - terms @ change)[informative]
        covariance = (filled.T @ filled + unseen + strength * prior) / (count + strength)
    return guesses, variances


def _gaps(seen: np.ndarray) -> list[tuple[Indices, Indices, Indices, Indices]]:
    """Sets of times that lack equally many stations, and so are solved together.

    Each has its times, as a column; the stations missing at each; the distinct such rows; and which
    of those each time has.
    """
    counts, found = (~seen).sum(axis=1), []
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for times in np.array_split(alike, ceil_div(len(alike) * count**2, HELD)):
            missing = np.nonzero(~seen[times])[1].reshape(-1, count)
            patterns, own = np.unique(missing, axis=0, return_inverse=True)
            found.append((times[:, None], missing, patterns, own.ravel()))
    return found


def _by_distance(places: Array, anomalies: Array, seen: np.ndarray) -> Array:
    """A covariance whose variogram rises with distance as the stations' mean one does."""
    weights, anomalies = seen.astype(float), anomalies * seen
    squares, pairs = (anomalies**2).T @ weights, weights.T @ weights
    variogram = (squares + squares.T - 2 * anomalies.T @ anomalies) / 2 / np.maximum(pairs, 1)
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    shapes = [np.exp(-distances / distances.max()), np.eye(len(places))]  # shared, and its own
    # Near pairs matter most, but no single one may decide.
    rows = np.triu(pairs, 1) > 0
    weight = np.sqrt(pairs[rows]) / (distances[rows] + np.median(np.sort(distances)[:, 1]))
    design = np.column_stack([(1 - shape)[rows] * weight for shape in shapes])
    amounts = (
        _not_negative(design, variogram[rows] * weight) if rows.any() else np.ones(len(shapes))
    )
    amounts[-1] = max(amounts[-1], 1e-6)
    return np.einsum("s,sij->ij", amounts, shapes)


def _not_negative(design: Array, wanted: Array) -> Array:
    """Least squares, from each choice of the few columns: importing SciPy's takes 0.1 s."""
    choices = product([False, True], repeat=design.shape[1])
    basis, design = np.linalg.qr(design)
    wanted = wanted @ basis
    fits = [np.linalg.lstsq(design * chosen, wanted)[0] * chosen for chosen in choices]
    allowed = (fit for fit in fits if fit.min() >= 0)
    return min(allowed, key=lambda fit: np.sum((design @ fit - wanted) ** 2))


def _persistence(residuals: Array, seen: np.ndarray, numbers: Indices) -> Array:
    """What the residuals before and after each gap say of it, as a first-order autoregression."""
    residuals, steps = np.where(seen, residuals, 0), np.arange(len(seen))[:, None]
    later = residuals[1:] * (seen[:-1] & (np.diff(numbers) == 1)[:, None])
    memory = np.sum(later * residuals[:-1]) / (np.sum(later**2) + 1e-300)
    memory = np.clip(memory, 0, 1 - 1e-6)  # at 1 the bridge below is singular
    last = np.maximum.accumulate(np.where(seen, steps, 0))
    following = np.minimum.accumulate(np.where(seen, steps, len(seen) - 1)[::-1])[::-1]
    (before, back), (after, ahead) = (
        (
            np.take_along_axis(residuals, rows, 0),
            memory ** np.abs(numbers[steps] - numbers[rows]) * np.take_along_axis(seen, rows, 0),
        )
        for rows in (last, following)
    )
    bridge = before * back * (1 - ahead**2) + after * ahead * (1 - back**2)
    return np.where(seen, 0, bridge / np.where(seen, 1, 1 - (back * ahead) ** 2))
