"""Small RBF networks, called patches, each with the likeliest of a few settings.

Each is ordinary kriging, and a setting's score is minus its restricted log likelihood (REML;
Patterson and Thompson, 1971).

A setting is a row of: smoothness (inf for the Gaussian), smoothing, a penalty added to its
score, and width. A positive width is absolute; -w stands for w times the patch's radius.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from nnkit.errors import FitError
from nnkit.numerics.field.readings import HEAVIEST
from nnkit.numerics.local.swings import swinging
from nnkit.numerics.spatial.sites import spread_rows
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices
from nnkit.progress import track
from nnkit_ext import patches

SMOOTHNESS = {"gaussian": np.inf, "matern-5/2": 2.5, "matern-3/2": 1.5, "exponential": 0.5}
WIDTHS = {
    0.5: (0.3, 1.5, 10),
    1.5: (0.3, 0.8, 2, 6, 30),
    2.5: (0.3, 0.8, 2, 6, 30),
    np.inf: (0.5, 0.7, 1, 1.4, 2, 2.8, 4, 6, 10, 20),
}
SMOOTHINGS = (0, 1e-10, 1e-8, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1, 5)
#: Smoothness, smoothing and width for the odd patch with a cliff or an outlier.
FALLBACKS = ((1.5, 1e-6, 6), (0.5, 0.03, 1.5))
FALLBACK_PENALTY = 4.0
#: Steadier than a Gaussian in gaps. Their penalty is infinite, so only cross-validation takes them.
RIVALS = ((1.5, 0, 0.3), (1.5, 0, 2), (1.5, 0, 30), (2.5, 0, 0.3), (2.5, 0, 0.8), (2.5, 0, 2))
#: Every setting is tried on a few patches, and the best of each of those on many more.
SCREENING_PATCHES, BEST_PER_PATCH, RANKING_PATCHES = 12, 5, 96
MOST_SETTINGS, WORTHWHILE_GAIN = 6, 1.0  # the gain is in log likelihood per patch
UNSMOOTHED = 1e-3  # with less smoothing, a patch may swing
CLEARLY = 0.8  # of another error: the best of several settings is flattered by its own score
PAD = 8
UNSOLVABLE = 1e12  # the score of a setting that rounding defeats
OWN_OVERSHOOT, OVERSHOOT = 1.0, 0.1
BLOCK_WORK, BLOCKS_PER_STEP = 1 << 26, 64


class PatchNodes(NamedTuple):
    """The samples that patches draw on."""

    points: Array
    values: Array
    weights: Array


class Patches(NamedTuple):
    """Fitted patches. Their units are padded to a multiple of PAD."""

    #: (patches, dims, units)
    centers: Array
    #: (patches, outputs, units)
    weights: Array
    #: (patches, 3): smoothness, width and smoothing.
    kernels: Array
    #: (patches, outputs, 4): the constant term; the lowest and highest values passed unchanged;
    #: how far beyond them the output may go.
    levels: Array

    @property
    def misses(self) -> Array:
        """By how much smoothing misses each patch's worst node, as (patches, outputs)."""
        return np.asarray(self.kernels[:, 2:] * np.abs(self.weights).max(axis=2))


def candidates(kernel: str, width: float | str, smoothing: float | str) -> Array:
    """Every setting that the parameters leave open. Each may be 'auto'."""
    rows = []
    for smoothness in SMOOTHNESS.values() if kernel == "auto" else [SMOOTHNESS[kernel]]:
        widths = [-w for w in WIDTHS[smoothness]] if width == "auto" else [width]
        smoothings = SMOOTHINGS if smoothing == "auto" else [smoothing]
        rows += [(smoothness, s, 0, w) for s, w in product(smoothings, widths)]
    return np.array(rows, dtype=np.float64)


def shortlist(nodes: PatchNodes, members: Indices, settings: Array) -> Array:
    """The few settings that between them suit a sample of the patches; fallbacks; and rivals."""
    fallbacks = _nearest_settings(settings, FALLBACKS)
    scores = _scores(nodes, members[spread_rows(len(members), SCREENING_PATCHES)], settings)
    promising = np.unique(scores.argsort(axis=1, kind="stable")[:, :BEST_PER_PATCH])
    if len(members) > SCREENING_PATCHES:
        scores = _scores(
            nodes, members[spread_rows(len(members), RANKING_PATCHES)], settings[promising]
        )
    else:
        scores = scores[:, promising]
    chosen = list(promising[_greedy_cover(scores)])
    spare = settings[sorted(set(fallbacks) - set(chosen))] + [0, 0, FALLBACK_PENALTY, 0]
    rivals = set(_nearest_settings(settings, RIVALS)) - {*chosen, *fallbacks}
    return np.concatenate([settings[chosen], spare, settings[sorted(rivals)] + [0, 0, np.inf, 0]])


def _nearest_settings(settings: Array, wanted: Sequence[tuple[float, float, float]]) -> list[int]:
    """For each, the row that is nearest in smoothness, then in smoothing, then in width."""
    nearest = np.ones((len(wanted), len(settings)), bool)
    for column, aims in zip((0, 1, 3), np.multiply(wanted, [1, 1, -1]).T, strict=True):
        misses = np.where(nearest, np.abs(settings[:, column] - aims[:, None]), np.inf)
        nearest &= misses == misses.min(axis=1, keepdims=True)
    return list(nearest.argmax(axis=1))


def _greedy_cover(scores: Array) -> list[int]:
    """Greedily, the columns whose row-wise minimum is lowest, while another is worth its cost."""
    regrets = np.minimum(scores - scores.min(axis=1, keepdims=True), 1e3)
    chosen: list[int] = []
    best = np.full(len(scores), np.inf)
    while len(chosen) < MOST_SETTINGS:
        means = np.minimum(regrets, best[:, None]).mean(axis=0)
        if best.mean() - means.min() < WORTHWHILE_GAIN:
            break
        chosen.append(int(means.argmin()))
        best = np.minimum(best, regrets[:, chosen[-1]])
    return chosen


def _scores(nodes: PatchNodes, members: Indices, settings: Array) -> Array:
    """Scores as (patches, settings). Threads share the settings, since the patches are few."""
    block = max(BLOCK_WORK // (max(len(members), PAD) * _cost(nodes, members)), 1)
    parts = map_blocks(lambda a, b: _fit(nodes, members, settings[a:b])[1], len(settings), block)
    return np.hstack(parts)


def fit_patches(
    nodes: PatchNodes, members: Indices, settings: Array, value_range: Array
) -> Patches:
    """Fit a patch to each row of members. `value_range` (2, outputs) spans all the data."""
    (count, size), settings = members.shape, settings[np.isfinite(settings[:, 2])]  # no rivals
    dims, outputs, padded = nodes.points.shape[1], nodes.values.shape[1], ceil_div(size, PAD) * PAD
    shapes = (dims, padded), (outputs, padded), (3,), (outputs, 4)
    fitted = Patches(*(np.zeros((count, *shape)) for shape in shapes))

    def fit(first: int, start: int, stop: int) -> None:
        rows = slice(first + start, first + stop)
        part, scores = _fit(nodes, members[rows], settings)
        if (scores.min(axis=1) >= UNSOLVABLE).any():
            raise FitError("a box could not be solved: raise smoothing, or leave it at 'auto'")
        _replace_swinging(nodes, members[rows], settings, part, scores)
        _store(fitted, rows, part, value_range)

    block = max(BLOCK_WORK // (len(settings) * _cost(nodes, members) * PAD), 1) * PAD
    steps = range(0, count, block * BLOCKS_PER_STEP)
    for first in track(steps, "Fitting boxes", len(steps)):
        map_blocks(partial(fit, first), min(steps.step, count - first), block)
    return fitted


def _fit(
    nodes: PatchNodes, members: Indices, settings: Array, stakes: Array | None = None
) -> tuple[Patches, Array]:
    """Unpadded patches, with their own range in `levels`, and the scores of all settings."""
    points = nodes.points.take(members, axis=0)
    centers = points.transpose(0, 2, 1).copy()
    values = nodes.values.take(members, axis=0).transpose(0, 2, 1).copy()
    low, high = values.min(axis=2, keepdims=True), values.max(axis=2, keepdims=True)
    span = np.where(high > low, high - low, 1)
    widths = _widths(centers, settings)
    scores, solutions = np.empty_like(widths), np.zeros((*values.shape[:2], members.shape[1] + 1))
    weights = nodes.weights[members]
    typical = np.median(weights, axis=1, keepdims=True) if np.ptp(weights) else weights
    noise = typical / np.maximum(weights, 1e-100 * typical)
    if np.ptp(settings[:, 1]):  # a few heavy samples must not decide the smoothing
        noise = np.maximum(noise, 1 / HEAVIEST)
    patches.fit(points, (values - low) / span, noise, settings, widths, scores, solutions, stakes)
    scores[~np.isfinite(scores)] = UNSOLVABLE
    best = scores.argmin(axis=1)
    kernels = [settings[best, 0], widths[np.arange(len(best)), best], settings[best, 1]]
    solutions *= span
    levels = np.concatenate([solutions[..., -1:] + low, low, high], axis=2)
    return Patches(centers, solutions[..., :-1], np.column_stack(kernels), levels), scores


def _replace_swinging(
    nodes: PatchNodes, members: Indices, settings: Array, fitted: Patches, scores: Array
) -> None:
    """Where a Gaussian would swing between nodes, put the likeliest Matern in its place."""
    materns = np.isfinite(settings[:, 0])
    rows = swinging(fitted.centers, settings[scores.argmin(axis=1)])
    rows = rows[(scores[rows][:, materns] < UNSOLVABLE).any(axis=1)]
    if rows.size:
        steadier, _ = _fit(nodes, members[rows], settings[materns])
        for whole, part in zip(fitted, steadier, strict=True):
            whole[rows] = part


def cross_validate(
    fitted: Patches,
    rows: Indices,
    nodes: PatchNodes,
    members: Indices,
    settings: Array,
    value_range: Array,
    stakes: Array,
) -> Array:
    """Give some patches, in place, an unsmoothed setting that is clearly better than their own.

    Returns their leave-one-out errors, weighted by the stakes. Those are in units of each patch's
    range, and summed over the outputs.
    """
    kernels, settings = fitted.kernels[rows], settings[settings[:, 1] < UNSMOOTHED]
    widths = _widths(fitted.centers[rows, :, : members.shape[1]], settings)
    own = (kernels[:, None, ::2] == settings[:, :2]).all(axis=2)
    own &= np.isclose(widths, kernels[:, 1:2], atol=0)
    tried = own.any(axis=0) | np.isfinite(settings[:, 0])
    part, scores = _fit(nodes, members[rows], settings[tried], stakes)
    best, present = scores.min(axis=1), np.where(own[:, tried], scores, UNSOLVABLE).min(axis=1)
    better = best < CLEARLY * present
    _store(fitted, rows[better], Patches(*(table[better] for table in part)), value_range)
    return np.where(better, best, present)


def _widths(centers: Array, settings: Array) -> Array:
    """The absolute widths, as (patches, settings)."""
    radius = np.sqrt(centers.var(axis=2).sum(axis=1, keepdims=True))
    return settings[:, 3] * np.where(settings[:, 3] > 0, 1, -np.where(radius, radius, 1))


def _store(fitted: Patches, rows: Indices | slice, part: Patches, value_range: Array) -> None:
    size = part.weights.shape[2]
    fitted.centers[rows, :, :size], fitted.weights[rows, :, :size] = part.centers, part.weights
    fitted.kernels[rows], fitted.levels[rows] = part.kernels, _limited(part.levels, value_range)


def _limited(levels: Array, value_range: Array) -> Array:
    """Let a patch overshoot its own range freely, but the whole data's range only a little."""
    constant, low, high = np.moveaxis(levels, 2, 0)
    own, overall = OWN_OVERSHOOT * (high - low), OVERSHOOT * (value_range[1] - value_range[0])
    floor = np.maximum(low - own, value_range[0] - overall)
    ceiling = np.minimum(high + own, value_range[1] + overall)
    return np.stack([constant, floor, ceiling, np.minimum(own, overall)], axis=2)


def _cost(nodes: PatchNodes, members: Indices) -> int:
    """Roughly, the multiplications that one setting takes on one patch."""
    size = members.shape[1]
    return size**2 * (size // 6 + nodes.values.shape[1] + 10)
