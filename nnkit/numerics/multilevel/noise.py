"""Telling noisy values from exact ones."""

import numpy as np

from nnkit.numerics.multilevel.cascade import Cascade
from nnkit.numerics.multilevel.interpolation import within
from nnkit.numerics.multilevel.network import FLOOR, values_at
from nnkit.numerics.multilevel.nodes import NodeSet
from nnkit.numerics.multilevel.ridge import LANES, held_out_folds
from nnkit.numerics.multilevel.smoothing import SmoothingOptions, fit_in_stages
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.statistics import column_ends
from nnkit.numerics.types import Array

# Noise keeps the error from falling like spacing^order. Between these orders, a trial decides.
ROUGH_ORDER, CLEAN_ORDER = 1.2, 2.0
NOTICEABLE = 0.003  # of the values' spread
PROBES, MOST_SPREAD = 256, 4096
UNRESOLVED = 0.05  # of the values' spread
CLOSEST = 32  # one node in so many counts as close to its nearest
AROUND = 8  # the neighbour whose distance is the local spacing


def is_noise_free(
    nodes: NodeSet,
    y: Array,
    weights: Array,
    tolerance: float,
    trial: bool = True,
    hasty: bool = False,
) -> bool:
    """Whether interpolating predicts held-out nodes better than smoothing, on a few patches.

    Without a `trial`, only values that are plainly exact and smooth count. If `hasty`, the last
    two levels of a resolved field show that between them, and not each alone, sparing most trials.
    """
    if nodes.size < LANES:  # too few to show noise
        return True
    rows = nodes.patches()
    sample, y, weights = NodeSet(nodes.points[rows]), y[rows], weights[rows]
    residual, limit = y[:, None].copy(), np.array([tolerance])
    orders = Cascade(sample, residual, limit, sample.level_sizes()[:-1]).orders
    order = np.mean if hasty and _resolved(residual[:, 0], y) else np.min
    if within(residual, 100 * limit):
        return True
    if sample.size >= 200:
        noticeable = np.median(np.abs(residual)) > NOTICEABLE * y.std()
        falling = np.mean(orders[-2:]) >= ROUGH_ORDER
        if noticeable and (not falling or _close_pairs_differ(sample.points, residual[:, 0])):
            return False
        if order(orders[-2:]) > CLEAN_ORDER:
            return True
    if not trial:
        return False
    fold, errors = held_out_folds(sample.size, LANES), []
    for number in range(fold.max() + 1):
        held, rest = fold == number, NodeSet(sample.points[fold != number])
        residual = y[~held, None]
        levels = Cascade(rest, residual, limit, rest.level_sizes()).levels
        guess = values_at(sample.points[held], levels, FLOOR * limit)[:, 0]
        errors.append(np.sqrt(weights[held]) * np.abs(y[held] - guess))
    _, smoothed = fit_in_stages(sample, y, weights, SmoothingOptions())
    return bool(np.concatenate(errors).mean() < smoothed.held_out_error)


def _close_pairs_differ(points: Array, residual: Array) -> bool:
    """Whether the closest nodes differ by far more than their distance explains.

    That shows noise which the levels have only just come down to, with their errors still falling.
    """
    if (count := len(points) // CLOSEST) < CLOSEST:
        return False
    distances, rows = NeighborIndex(points).query(points, AROUND + 1)
    gaps, contrasts = distances[:, 1] / distances[:, -1], np.abs(residual - residual[rows[:, 1]])
    close = gaps.argsort()[:count]
    share = np.median(gaps[close]) / np.median(gaps)  # on a lattice, no pair is close
    return bool(share < 0.5 and np.median(contrasts[close]) > np.sqrt(share) * np.median(contrasts))


def plainly_exact(nodes: NodeSet, Y: Array, tolerance: Array) -> np.ndarray:
    """Marks those of many outputs that one shared cascade shows to be exact and smooth."""
    rows = nodes.patches()
    if len(rows) < 200:
        return np.zeros(len(tolerance), bool)
    sample, residual = NodeSet(nodes.points[rows]), Y[rows]
    orders = Cascade(sample, residual, tolerance, sample.level_sizes()[:-1]).orders
    clean = np.mean(orders[-2:] or [0 * tolerance], axis=0) > CLEAN_ORDER
    return clean & _resolved(residual, Y[rows])


def _resolved(residual: Array, values: Array) -> np.ndarray:
    """A wave that the last level is the first to catch falls steeply too, yet leaves much."""
    return residual.std(axis=0) <= UNRESOLVED * values.std(axis=0)


def is_smooth_across_gaps(nodes: NodeSet, y: Array, tolerance: float) -> bool:
    """Whether nodes as far apart as the gaps are wide predict each other well.

    Any field looks smooth within a dense cluster, or along a track.
    """
    points = nodes.points
    if nodes.dims > max(nodes.dimension + 0.5, 2):  # off a surface, all is gap
        return True
    low, high = column_ends(points)
    probes = np.random.default_rng(0).uniform(low, high, (PROBES, nodes.dims))
    count = nodes.count_apart(np.median(NeighborIndex(points).query(probes, 1)[0]), MOST_SPREAD)
    if not LANES < count < min(nodes.size / 2, MOST_SPREAD):
        return True
    rows = nodes.subset(count)
    sparse, residual = NodeSet(points[rows]), y[rows, None]
    Cascade(sparse, residual, np.array([tolerance]), sparse.level_sizes()[:-1])
    return bool(residual.std() <= UNRESOLVED * max(y.std(), y[rows].std()))
