"""Reports to hold out, each as far from the remaining stations as a target is from its nearest.

Errors at the stations' own spacing say little about a map with wide gaps (Linnenbrink, Milà,
Ludwig and Meyer, 2024).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnkit.gridding.analysis.budgets import ENOUGH, SAMPLED
from nnkit.gridding.space import nearest
from nnkit.numerics.field.layout import Layout
from nnkit.numerics.statistics import ceil_div
from nnkit.numerics.types import Array, Indices

FOLDS = 5  # a model plugin is refitted without this share of the stations, so often over all times


class Checks(NamedTuple):
    """Held-out reports minus their predictions, and the stated errors: (checks, components)."""

    residuals: Array
    errors: Array


class HeldOut(NamedTuple):
    """Samples of a layout, each to be predicted without those within its radius."""

    rows: Indices
    radii: Array


def hold_out(
    layout: Layout, reported: np.ndarray, targets: Array, times: int, seed: int
) -> HeldOut:
    """The reporting stations beside some targets; several beside each, if the targets are few."""
    count, rows = max(SAMPLED // times, ENOUGH), np.flatnonzero(reported)
    targets = targets[np.random.default_rng(seed).permutation(len(targets))[:count], : layout.dims]
    distances, near = nearest(layout.hierarchy.points[rows], targets, ceil_div(count, len(targets)))
    # Every place is farther than this from one of the first two samples.
    radii = np.minimum(distances[:, 0], layout.hierarchy.gaps[1] / (2 + 1e-6))
    return HeldOut(rows[near.ravel()], radii.repeat(near.shape[1]))


def folds(layout: Layout, held: HeldOut, times: int) -> Iterator[tuple[Indices, np.ndarray]]:
    """Checks whose surroundings can be left out together, and the samples that remain."""
    points = layout.hierarchy.points
    waiting = list(np.random.default_rng(0).permutation(len(held.rows)))
    for _ in range(ceil_div(FOLDS, times)):
        remaining, checks = np.ones(layout.size, bool), list[int]()
        while waiting:
            check = waiting[-1]
            offsets = points - points[held.rows[check]]
            fewer = remaining & (np.einsum("ij,ij->i", offsets, offsets) > held.radii[check] ** 2)
            if checks and (fewer.mean() < 1 - 1 / FOLDS or len(checks) > SAMPLED / FOLDS):
                break
            remaining = fewer
            checks.append(waiting.pop())
        if checks:
            yield np.array(checks), remaining
