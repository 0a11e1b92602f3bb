"""A nonlinear plant with memory: the usual test of system identification."""

from pathlib import Path

import numpy as np
import pandas as pd

import nnkit
from nnkit.numerics.types import Array


class Plant(nnkit.Reader):
    """Synthetic control signal `u` and response `y` of a nonlinear plant.

    y(k+1) = [y(k) y(k-1) y(k-2) u(k-1) (y(k-2) - 1) + u(k)] / [1 + y(k-1)^2 + y(k-2)^2]

    A row holds u(k), y(k) and `y_next`, which is y(k+1). Training rows (`fold` -1) have a random
    signal, then a sine. Test rows (`fold` 0) start from rest, and have four equal blocks: a sine,
    +1, -1, and a sum of three sines.
    """

    needs_file = False

    train_steps: int = nnkit.param(9000, "Training rows; the first 5/9 are random.", ge=1, le=10**7)
    test_steps: int = nnkit.param(1000, "Test rows.", ge=0, le=10**7)
    random_state: int = nnkit.param(0, "Seed of the random signal.", ge=0)

    def read(self, path: Path | None = None) -> pd.DataFrame:
        parts = {-1: self._training_signal(), 0: self._test_signal()}
        tables = [_simulate(u).assign(fold=fold) for fold, u in parts.items() if len(u)]
        return pd.concat(tables, ignore_index=True)

    def _training_signal(self) -> Array:
        u = 1.05 * np.sin(np.pi * np.arange(self.train_steps) / 45)
        random_steps = self.train_steps * 5 // 9
        u[:random_steps] = np.random.default_rng(self.random_state).uniform(-1, 1, random_steps)
        return u

    def _test_signal(self) -> Array:
        k = np.arange(self.test_steps)
        slow, slower, fast = (np.sin(np.pi * k / period) for period in (25, 32, 10))
        blocks = [slow, np.ones(len(k)), -np.ones(len(k)), 0.3 * slow + 0.1 * slower + 0.6 * fast]
        return np.choose(4 * k // max(self.test_steps, 1), blocks)


def _simulate(u: Array) -> pd.DataFrame:
    """The plant's response from rest."""
    y, u_before = [0.0, 0.0, 0.0], 0.0
    for u_now in u.tolist():
        oldest, older, latest = y[-3:]
        drive = latest * older * oldest * u_before * (oldest - 1) + u_now
        y.append(drive / (1 + older * older + oldest * oldest))
        u_before = u_now
    return pd.DataFrame({"u": u, "y": y[2:-1], "y_next": y[3:]})


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return Plant
