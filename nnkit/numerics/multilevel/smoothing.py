"""Fitting noisy samples: which levels, under which penalty."""

from typing import NamedTuple

import numpy as np

from nnkit.numerics.multilevel.interpolation import coarse_level
from nnkit.numerics.multilevel.network import Level, Network, stack
from nnkit.numerics.multilevel.nodes import Nodes
from nnkit.numerics.multilevel.ridge import LANES, SPAN, Penalty, Ridge
from nnkit.numerics.types import Array

HURSTS = (0.25, 0.5, 1.0, 2.0)
Q = 2.0
FEWEST_BINS = 2000
OUTLINE_ORDER, OUTLINE_GAIN = 2.0, 0.7
OPEN_LEVELS = 7  # a later stage refits this many levels, and keeps the coarser ones
ENTRIES, ENTRIES_PER_SAMPLE = 60_000_000, 500  # the matrix may hold the larger of these


class Smoothed(NamedTuple):
    levels: list[Level]
    penalty: Penalty
    held_out_error: float  # mean squared, where the penalty was chosen


def smooth(
    nodes: Nodes,
    y: Array,
    weights: Array,
    sizes: list[int],
    penalty: Penalty | None,
    hurst: float | None,
) -> Smoothed:
    """Fit one output, choosing the penalty by cross-validation unless it is given.

    Many samples are fitted in stages: as means over a few thousand cells, then over four times as
    many, and so on, until the residuals are white noise or every sample has had its turn.
    """
    outline: list[Level] = []
    if not penalty:
        outline, y = _outline(Nodes(nodes.points), y, weights, sizes)
    levels: list[Level] = []
    stages = sorted({nodes.size, *(size for size in sizes[-4::-2] if size >= FEWEST_BINS)})
    for stage in stages:
        samples, means, totals = nodes.binned(y, weights, stage)
        kept = max(min(sizes.index(stage) + 1 - OPEN_LEVELS, len(levels)), 0)
        added = _affordable(
            nodes, [size for size in sizes[len(levels) :] if size <= stage], samples
        )
        if not added:
            break
        frozen, active = levels[:kept], levels[kept:] + added
        targets = means - _values(frozen, samples, y)
        ridge = Ridge(samples, totals, active)
        if penalty:
            best, shares, error = [penalty], np.ones(1), np.nan
        else:
            best, shares, error = _choose(
                ridge, targets, active, HURSTS if hurst is None else (hurst,)
            )
        fitted = ridge.fit(targets, best, shares)
        del ridge
        levels = frozen + [
            level._replace(weights=w[:, None]) for level, w in zip(active, fitted, strict=True)
        ]
        if (
            stage < nodes.size
            and not penalty
            and _is_white(np.sqrt(weights) * (y - _values(levels, nodes, y)))
        ):
            break
    seen = sum(len(level.widths) for level in outline[-1:]) / nodes.size  # flatters the error
    return Smoothed(outline + levels, best[0], error / (1 - seen) ** 2)


def finest_width(nodes: Nodes) -> float:
    """The median width on the level that holds every node: `smoothing` is the penalty there."""
    return float(np.median(Nodes(nodes.points[nodes.patches()]).widths(Q)))


def _outline(nodes: Nodes, y: Array, weights: Array, sizes: list[int]) -> tuple[list[Level], Array]:
    """Wide units through the means of ever smaller cells, and what they leave of y.

    They resolve a smooth signal far above the noise better than the ridge fit can. Unless the
    error falls at the pace that marks such a signal, there are none.
    """
    levels, residual, scores = [], y, [np.inf]
    tolerance = np.array([1e-9 * np.abs(y).max() + 1e-300])
    for size in (size for size in sizes if 3 * size <= nodes.size):
        cells, means, _ = nodes.binned(residual, weights, size)
        level = coarse_level(cells, means[:, None], tolerance, nodes.dimension, smooth=True)
        left = residual - _values([level], nodes, residual)
        score = np.mean(weights * left**2) / (1 - size / nodes.size) ** 2 + 1e-300
        if score > OUTLINE_GAIN * scores[-1] and size > 12 * 2**nodes.dimension:
            break
        levels.append(level)
        scores.append(score)
        residual = left
    orders = nodes.dimension / 4 * np.log2(np.divide(scores[1:-2], scores[3:]))
    return (levels, residual) if orders.max(initial=0) > OUTLINE_ORDER else ([], y)


def _affordable(nodes: Nodes, sizes: list[int], samples: Nodes) -> list[Level]:
    """Unfitted levels of these sizes, up to the first whose matrix would be too large."""
    levels: list[Level] = []
    room = max(ENTRIES, ENTRIES_PER_SAMPLE * samples.size)
    for size in sizes:
        subset = Nodes(nodes.points[nodes.subset(size)])
        widths = subset.widths(Q * max(nodes.dimension - 1, 1))
        some = slice(None, None, -(-size // 16))
        if size * samples.size > room / len(sizes):
            trial = samples.columns(subset.points[some].copy(), widths[some].copy(), SPAN)
            room -= size * sum(columns.entries for _, columns in trial) // len(widths[some])
        if room < 0 and levels:
            break
        levels.append(Level(subset.points, widths, np.zeros((size, 1))))
    return levels


def _choose(
    ridge: Ridge, y: Array, levels: list[Level], hursts: tuple[float, ...]
) -> tuple[list[Penalty], Array, float]:
    """The best penalties, a share for each by how plausibly it is the best, and the least error."""
    widths = np.log([np.median(level.widths) for level in levels])
    loads = np.log([ridge.weights.sum() / len(level.widths) for level in levels])

    def penalty(depth: float, hurst: float) -> Penalty:
        """The one that halves the weights on level `depth`; each step past the ends is fourfold."""
        balance = np.interp(depth, np.arange(len(levels)), loads + 2 * hurst * widths)
        beyond = np.clip(depth, 0, len(levels) - 1) - depth
        return Penalty(float(balance + np.log(4) * beyond), hurst)

    depths = np.linspace(-1, len(levels) + 2, LANES)
    tried = [penalty(depth, hursts[len(hursts) // 2]) for depth in depths]
    errors = ridge.held_out_errors(y, tried)
    depth = depths[errors.mean(axis=1).argmin()]
    nearby = [penalty(depth + step, hurst) for hurst in hursts for step in (-1.5, -0.5, 0.5, 1.5)]
    tried, errors = tried + nearby, np.vstack([errors, ridge.held_out_errors(y, nearby)])
    best = np.argsort(errors.mean(axis=1), kind="stable")[:LANES]
    excess = errors[best] - errors[best[0]]
    scores = excess.mean(axis=1) * np.sqrt(excess.shape[1]) / (excess.std(axis=1) + 1e-300)
    shares = np.exp(-0.5 * np.minimum(scores, 30) ** 2)
    return [tried[i] for i in best], shares / shares.sum(), float(errors[best[0]].mean())


def _values(levels: list[Level], nodes: Nodes, y: Array) -> Array:
    if not levels:
        return np.zeros(nodes.size)
    floor = np.array([1e-7 * np.abs(y).max() + 1e-300])
    return Network(stack(levels), floor)(nodes.points, in_order=True)[:, 0]


def _is_white(residual: Array) -> bool:
    """Whether neighbours in spatial order share no more of their residual than chance explains."""
    return bool(residual[1:] @ residual[:-1] <= 2 * (residual @ residual) / np.sqrt(len(residual)))
