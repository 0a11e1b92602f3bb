"""Fitting noisy samples with a ridge penalty, on as many levels as they can support."""

import math
from typing import NamedTuple

import numpy as np

from nnkit.numerics.multilevel.network import GaussianLevel, MultilevelFit, values_at
from nnkit.numerics.multilevel.nodes import NodeSet
from nnkit.numerics.multilevel.penalties import PenaltyBlend, choose_penalties
from nnkit.numerics.multilevel.prefit import prefit
from nnkit.numerics.multilevel.ridge import SPAN, MultilevelRidge, WidthPenalty
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array
from nnkit.progress import track

OVERLAP = 2.0  # q: what a unit sums to over the other nodes of its level
DEFAULT_HURST = 0.75
FEWEST_BINS = 2000
OPEN_LEVELS = 7  # a later stage refits this many levels, and keeps the coarser ones
ENTRIES, ENTRIES_PER_SAMPLE = 20_000_000, 500  # the matrix may hold the larger of these


class SmoothingOptions(NamedTuple):
    """What the user fixed."""

    levels: int | None = None
    penalty: WidthPenalty | None = None
    hurst: float | None = None
    max_iter: int = 1


def smooth(
    nodes: NodeSet,
    y: Array,
    weights: Array,
    smoothing: float | None,
    hurst: float | None,
    most_levels: int | None,
    max_iter: int,
) -> tuple[MultilevelFit, float, float]:
    """Levels fitted to one noisy output by ridge regression, and the smoothing and hurst used.

    A unit of width s pays smoothing (finest width / s)^(2 hurst) times its squared weight. With a
    `smoothing` of None, cross-validation chooses it, and `hurst` too if that is None.
    """
    width, penalty = _finest_width(nodes), None
    if smoothing is not None:
        exponent = DEFAULT_HURST if hurst is None else hurst
        penalty = WidthPenalty(math.log(smoothing) + 2 * exponent * math.log(width), exponent)
    options = SmoothingOptions(most_levels, penalty, hurst, max_iter)
    fit, blend = fit_in_stages(nodes, y, weights, options)
    best = blend.penalties[0]
    return fit, np.exp(best.log_at(width)), best.hurst


def equivalent_penalty(nodes: NodeSet, widths: Array, log_ratios: Array) -> Array:
    """The smoothing and hurst that stand for fields with these (levels, ...) of signal over noise.

    They match it at the scale where the noise, averaged over a level's width, drowns the signal.
    """
    # A sum of units has a correlation that is sqrt(2) times as wide as they are.
    coarseness = np.log(widths / math.sqrt(2) / _finest_width(nodes))
    heard = (log_ratios.T + nodes.dimension * coarseness > 0) & (coarseness > 0)
    level = np.clip((heard * np.arange(len(widths))).max(axis=-1), 1, len(widths) - 2)
    wider, own, finer = np.take_along_axis(log_ratios, np.add.outer([-1, 0, 1], level), axis=0)
    hurst = np.clip((wider - finer) / math.log(16), 0, 3)
    # Each halving of the width holds `dimension` levels, whose units overlap.
    strength = math.log(OVERLAP * nodes.dimension) - own
    return np.array([np.exp(np.clip(strength + 2 * hurst * coarseness[level], -30, 30)), hurst])


def fit_in_stages(
    nodes: NodeSet, y: Array, weights: Array, settings: SmoothingOptions
) -> tuple[MultilevelFit, PenaltyBlend]:
    """Fit one output, choosing the penalty by cross-validation unless it is given.

    Many samples are fitted in stages: as means over a few thousand cells, then over four times as
    many, and so on, until the residuals are white noise or every sample has had its turn.
    """
    sizes, floor = nodes.level_sizes(settings.levels), np.array([1e-7 * np.abs(y).max() + 1e-300])
    first, y = ([], y) if settings.penalty else prefit(nodes, y, weights, sizes)
    levels: list[GaussianLevel] = []
    stages = sorted({nodes.size, *(size for size in sizes[-4::-2] if size >= FEWEST_BINS)})
    for stage in track(stages, "Smoothing", len(stages)):
        samples, means, totals = nodes.binned(y, weights, stage)
        added = _levels_within_memory(nodes, sizes[len(levels) : sizes.index(stage) + 1], samples)
        kept = max(len(levels) + len(added) - OPEN_LEVELS, 0) if levels else 0
        means = means - values_at(samples.points, levels[:kept], floor)[:, 0]
        fit, blend = _fit_stage(samples, means, totals, levels[kept:] + added, settings)
        levels[kept:] = fit.levels
        residual = y - values_at(nodes.points, levels, floor)[:, 0]
        if not settings.penalty and _is_white(np.sqrt(weights) * residual):
            break
    seen = len(first[-1].widths) / nodes.size if first else 0  # the prefit saw held-out samples
    return (
        fit._replace(levels=first + levels, residual=residual),
        blend._replace(held_out_error=blend.held_out_error / (1 - seen)),
    )


def _fit_stage(
    samples: NodeSet,
    y: Array,
    weights: Array,
    levels: list[GaussianLevel],
    settings: SmoothingOptions,
) -> tuple[MultilevelFit, PenaltyBlend]:
    ridge = MultilevelRidge(samples, weights, levels)
    if settings.penalty:
        blend = PenaltyBlend([settings.penalty], np.ones(1))
    else:
        blend = choose_penalties(ridge, y, levels, settings.hurst)
    return ridge.fit(y, blend.penalties, blend.shares, settings.max_iter), blend


def _finest_width(nodes: NodeSet) -> float:
    """The median width on the level that holds every node: `smoothing` is the penalty there."""
    return float(np.median(NodeSet(nodes.points[nodes.patches()]).widths(OVERLAP)))


def _levels_within_memory(
    nodes: NodeSet, sizes: list[int], samples: NodeSet
) -> list[GaussianLevel]:
    """Unfitted levels of these sizes, up to the first whose matrix would be too large."""
    levels: list[GaussianLevel] = []
    room = max(ENTRIES, ENTRIES_PER_SAMPLE * samples.size)
    for size in sizes:
        subset = NodeSet(nodes.points[nodes.subset(size)])
        widths = subset.widths(OVERLAP * max(nodes.dimension - 1, 1))
        some = evenly(size, 16)
        if size * samples.size > room / len(sizes):
            trial = samples.columns(subset.points[some].copy(), widths[some].copy(), SPAN)
            room -= size * sum(columns.entries for _, columns in trial) // len(widths[some])
        if room < 0 and levels:
            break
        levels.append(GaussianLevel(subset.points, widths, np.zeros((size, 1))))
    return levels


def _is_white(residual: Array) -> bool:
    """Whether neighbours in spatial order share no more of their residual than chance explains."""
    return bool(residual[1:] @ residual[:-1] <= 2 * (residual @ residual) / np.sqrt(len(residual)))
