"""Penalised least squares over several levels at once, by sweeps over the units.

This is ridge regression (Hoerl and Kennard, 1970), with a penalty that depends on a unit's width.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nnkit.numerics.multilevel.network import GaussianLevel, MultilevelFit
from nnkit.numerics.multilevel.nodes import NodeSet
from nnkit.numerics.statistics import ceil_div, random_folds
from nnkit.numerics.threads import check_stop, map_blocks
from nnkit.numerics.types import Array

LANES = 8  # problems that one sweep solves together; see sweeps.h
SPAN = 2.7
TRIAL_ITERATIONS = 8
SETTLED = 5e-3  # an iteration that gains less than this share of the objective is the last
ENOUGH_HELD_OUT = 3000


class WidthPenalty(NamedTuple):
    """A unit of width s pays strength / s^(2 hurst) times its squared weight."""

    log_strength: float
    hurst: float

    def log_at(self, widths: Any) -> Any:
        return self.log_strength - 2 * self.hurst * np.log(widths)


class MultilevelRidge:
    """The values of fixed units at weighted samples, to be fitted under many penalties."""

    def __init__(self, samples: NodeSet, weights: Array, levels: Sequence[GaussianLevel]) -> None:
        self.weights, self._levels = weights, levels
        self._widths = np.concatenate([level.widths for level in levels])
        self._starts = np.cumsum([0] + [len(level.widths) for level in levels])
        self._blocks = [
            (samples.size + start + units.start, columns)
            for start, level in zip(self._starts, levels, strict=False)
            for units, columns in samples.columns(level.centers, level.widths, SPAN)
        ]

    def fit(
        self, y: Array, penalties: Sequence[WidthPenalty], shares: Array, max_iter: int
    ) -> MultilevelFit:
        """The average of the fits under up to LANES penalties."""
        lanes = [penalties[lane % len(penalties)] for lane in range(LANES)]
        values, history, settled = self._solve(y, self.weights[:, None], lanes, max_iter)
        mean = (values[:, : len(shares)] * shares).sum(axis=1)
        residual, *weights = np.split(mean, len(y) + self._starts[:-1])
        levels = [
            level._replace(weights=w[:, None])
            for level, w in zip(self._levels, weights, strict=True)
        ]
        return MultilevelFit(levels, residual, history, settled)

    def held_out_errors(self, y: Array, penalties: Sequence[WidthPenalty]) -> Array:
        """Weighted squared errors, as (penalties, samples held out), from up to 8 folds."""
        fold = held_out_folds(len(y), LANES)
        used = fold.max() + 1
        trials = [(penalty, number) for penalty in penalties for number in range(used)]

        def run(start: int, stop: int) -> list[Array]:
            batch, numbers = zip(
                *(trials[min(i, stop - 1)] for i in range(start, start + LANES)), strict=True
            )
            held = fold[:, None] == numbers
            kept_weights = self.weights[:, None] * ~held
            residual = self._solve(y, kept_weights, batch, TRIAL_ITERATIONS)[0][: len(y)]
            return [
                self.weights[rows] * residual[rows, lane] ** 2
                for lane, rows in enumerate(held.T[: stop - start])
            ]

        errors = [part for parts in map_blocks(run, len(trials), LANES) for part in parts]
        return np.concatenate(errors).reshape(len(penalties), -1)

    def _solve(
        self, y: Array, weights: Array, penalties: Sequence[WidthPenalty], max_iter: int
    ) -> tuple[Array, list[float], bool]:
        """The residuals and then the units' weights, with one problem in each column; the first
        problem's objective after each iteration; and whether they all settled.

        Conjugate gradients (Hestenes and Stiefel, 1952), preconditioned by a symmetric Gauss-Seidel
        sweep: from coarse to fine and back.
        """
        scale = np.abs(y).max() or 1.0
        state = np.zeros((3, len(y) + len(self._widths), LANES), np.float32)
        values, costs, _ = state
        values[: len(y)], costs[: len(y)] = y[:, None] / scale, weights
        logs = WidthPenalty(*np.transpose(penalties)).log_at(self._widths[:, None])
        costs[len(y) :] = np.exp(np.clip(logs, -30, 30))
        direction, gain = np.zeros_like(values), np.ones(LANES, np.float32)
        history, settled = list[float](), np.zeros(LANES, bool)
        while len(history) < max_iter and not settled.all():
            start = values.copy()
            self._sweep(state)
            values -= start
            previous, gain = gain, -_inner(costs, start, values)
            direction *= _ratio(gain, previous)
            direction += values
            step = _ratio(-_inner(costs, start, direction), _inner(costs, direction, direction))
            step[settled | (gain <= 0)] = 0  # further steps would only amplify rounding
            np.multiply(direction, step, out=values)
            values += start
            objective = _inner(costs, values, values)
            history.append(float(objective[0]) * scale**2)
            settled |= step * gain <= SETTLED * objective + 1e-12
        return values.astype(np.float64) * scale, history, bool(settled.all())

    def _sweep(self, state: np.ndarray) -> None:
        for backwards in False, True:
            for first, columns in reversed(self._blocks) if backwards else self._blocks:
                check_stop()
                columns.descend(state, first, backwards)


def _inner(costs: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij,ij->j", costs, a, b)


def _ratio(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.divide(a, b, out=np.zeros_like(a), where=b > 1e-30)


def held_out_folds(size: int, parts: int) -> np.ndarray:
    """Each sample's fold, or -1 where fewer folds already hold out enough."""
    fold = random_folds(size, parts)
    return np.where(fold < ceil_div(ENOUGH_HELD_OUT * parts, size), fold, -1)
