"""The Mackey-Glass delay equation: the usual test of chaotic time-series prediction."""

from pathlib import Path

import numpy as np
import pandas as pd

import nnkit

SUBSTEPS = 10  # Runge-Kutta steps in one unit of time
DECAY = 0.1


class MackeyGlass(nnkit.Reader):
    """A synthetic chaotic series `x` at whole times `t`.

    dx/dt = 0.2 x(t - delay) / (1 + x(t - delay)^10) - 0.1 x, with x = 0 before t = 0.

    With lags 18, 12, 6 and 0 and a horizon of 6, the defaults give the customary 1,000 samples,
    at t = 118 to 1117.
    """

    needs_file = False

    start: int = nnkit.param(100, "The first time in the table.", ge=0, le=100_000)
    steps: int = nnkit.param(1024, "Rows, one unit of time apart.", ge=1, le=1_000_000)
    delay: int = nnkit.param(17, "The delay; the series is chaotic from 17 up.", ge=1, le=1000)
    initial: float = nnkit.param(1.2, "x at t = 0.", gt=0, le=10)

    def read(self, path: Path | None = None) -> pd.DataFrame:
        t = np.arange(self.start, self.start + self.steps)
        x = _integrate(self.initial, self.delay * SUBSTEPS, int(t[-1]) * SUBSTEPS)
        return pd.DataFrame({"t": t, "x": x[self.start * SUBSTEPS :: SUBSTEPS]})


def _integrate(initial: float, lag: int, steps: int) -> list[float]:
    """Fourth-order Runge-Kutta, with the delayed midpoints from a cubic through each step."""
    h = 1 / SUBSTEPS
    x = [initial]
    midpoints: list[float] = []
    for step in range(steps):
        past = step - lag
        delayed = (x[past], midpoints[past], x[past + 1]) if past >= 0 else (0.0, 0.0, 0.0)
        first, middle, last = (0.2 * value / (1 + value**10) for value in delayed)
        now = x[-1]
        k1 = first - DECAY * now
        k2 = middle - DECAY * (now + h / 2 * k1)
        k3 = middle - DECAY * (now + h / 2 * k2)
        k4 = last - DECAY * (now + h * k3)
        x.append(now + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4))
        midpoints.append((now + x[-1]) / 2 + h / 8 * (k1 - (last - DECAY * x[-1])))
    return x


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return MackeyGlass
