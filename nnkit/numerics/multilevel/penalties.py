"""Choosing the ridge penalty by cross-validation."""

from typing import NamedTuple

import numpy as np

from nnkit.numerics.multilevel.network import GaussianLevel
from nnkit.numerics.multilevel.ridge import LANES, MultilevelRidge, WidthPenalty
from nnkit.numerics.types import Array

HURSTS = (0.25, 0.5, 1.0, 2.0)


class PenaltyBlend(NamedTuple):
    """Penalties to average over, the best first."""

    penalties: list[WidthPenalty]
    shares: Array
    held_out_error: float = np.nan  # the best one's, mean absolute


def choose_penalties(
    ridge: MultilevelRidge, y: Array, levels: list[GaussianLevel], hurst: float | None
) -> PenaltyBlend:
    """The best penalties, each with a share by how plausibly it is the very best."""
    hursts = HURSTS if hurst is None else (hurst,)
    widths = np.log([np.median(level.widths) for level in levels])
    loads = np.log([ridge.weights.sum() / len(level.widths) for level in levels])

    def penalty(depth: float, hurst: float) -> WidthPenalty:
        """The one that halves the weights on level `depth`; each step past the ends is fourfold."""
        balance = np.interp(depth, np.arange(len(levels)), loads + 2 * hurst * widths)
        beyond = np.clip(depth, 0, len(levels) - 1) - depth
        return WidthPenalty(float(balance + np.log(4) * beyond), hurst)

    depths = np.linspace(-1, len(levels) + 2, LANES)
    tried = [penalty(depth, hursts[len(hursts) // 2]) for depth in depths]
    errors = ridge.held_out_errors(y, tried)
    depth = depths[errors.mean(axis=1).argmin()]
    nearby = [penalty(depth + step, hurst) for hurst in hursts for step in (-1.5, -0.5, 0.5, 1.5)]
    tried, errors = tried + nearby, np.vstack([errors, ridge.held_out_errors(y, nearby)])
    best = np.argsort(errors.mean(axis=1), kind="stable")[:LANES]
    excess = (errors[best] - errors[best[0]]) / (errors[best].max() or 1)
    scores = excess.mean(axis=1) * np.sqrt(excess.shape[1]) / (excess.std(axis=1) + 1e-300)
    shares = np.exp(-0.5 * np.minimum(scores, 30) ** 2)
    return PenaltyBlend(
        [tried[i] for i in best], shares / shares.sum(), float(np.sqrt(errors[best[0]]).mean())
    )
