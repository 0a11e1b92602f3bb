"""Fitting noisy samples with a ridge penalty, on as many levels as they can support."""

from typing import NamedTuple

import numpy as np

from nnkit.numerics.multilevel.network import Fit, Level, values_at
from nnkit.numerics.multilevel.nodes import Nodes
from nnkit.numerics.multilevel.outline import outline
from nnkit.numerics.multilevel.penalties import Blend, choose_penalties
from nnkit.numerics.multilevel.ridge import SPAN, Penalty, Ridge
from nnkit.numerics.types import Array
from nnkit.progress import track

Q = 2.0
FEWEST_BINS = 2000
OPEN_LEVELS = 7  # a later stage refits this many levels, and keeps the coarser ones
ENTRIES, ENTRIES_PER_SAMPLE = 20_000_000, 500  # the matrix may hold the larger of these


class Settings(NamedTuple):
    """What the user fixed."""

    levels: int | None = None
    penalty: Penalty | None = None
    hurst: float | None = None
    max_iter: int = 1


def smooth(nodes: Nodes, y: Array, weights: Array, settings: Settings) -> tuple[Fit, Blend]:
    """Fit one output, choosing the penalty by cross-validation unless it is given.

    Many samples are fitted in stages: as means over a few thousand cells, then over four times as
    many, and so on, until the residuals are white noise or every sample has had its turn.
    """
    sizes, floor = nodes.level_sizes(settings.levels), np.array([1e-7 * np.abs(y).max() + 1e-300])
    first, y = ([], y) if settings.penalty else outline(nodes, y, weights, sizes)
    levels: list[Level] = []
    stages = sorted({nodes.size, *(size for size in sizes[-4::-2] if size >= FEWEST_BINS)})
    for stage in track(stages, "Smoothing", len(stages)):
        samples, means, totals = nodes.binned(y, weights, stage)
        added = _affordable(nodes, sizes[len(levels) : sizes.index(stage) + 1], samples)
        kept = max(len(levels) + len(added) - OPEN_LEVELS, 0) if levels else 0
        means = means - values_at(samples.points, levels[:kept], floor)[:, 0]
        fit, blend = _fit_stage(samples, means, totals, levels[kept:] + added, settings)
        levels[kept:] = fit.levels
        residual = y - values_at(nodes.points, levels, floor)[:, 0]
        if not settings.penalty and _is_white(np.sqrt(weights) * residual):
            break
    seen = len(first[-1].widths) / nodes.size if first else 0  # the outline saw held-out samples
    return (
        fit._replace(levels=first + levels, residual=residual),
        blend._replace(held_out_error=blend.held_out_error / (1 - seen)),
    )


def _fit_stage(
    samples: Nodes, y: Array, weights: Array, levels: list[Level], settings: Settings
) -> tuple[Fit, Blend]:
    ridge = Ridge(samples, weights, levels)
    if settings.penalty:
        blend = Blend([settings.penalty], np.ones(1))
    else:
        blend = choose_penalties(ridge, y, levels, settings.hurst)
    return ridge.fit(y, blend.penalties, blend.shares, settings.max_iter), blend


def finest_width(nodes: Nodes) -> float:
    """The median width on the level that holds every node: `smoothing` is the penalty there."""
    return float(np.median(Nodes(nodes.points[nodes.patches()]).widths(Q)))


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


def _is_white(residual: Array) -> bool:
    """Whether neighbours in spatial order share no more of their residual than chance explains."""
    return bool(residual[1:] @ residual[:-1] <= 2 * (residual @ residual) / np.sqrt(len(residual)))
