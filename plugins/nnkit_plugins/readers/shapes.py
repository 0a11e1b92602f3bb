"""Synthetic classes in the plane, from separable by a line to far from it."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

import nnkit


class Shapes(nnkit.Reader):
    """Synthetic points of two classes, in columns x1, x2 and class. It takes no file."""

    needs_file = False

    shape: Literal["blobs", "moons", "spirals"] = nnkit.param(
        "moons", "Two blobs, which a line separates; two interlocking arcs; or two spirals."
    )
    samples: int = nnkit.param(500, "The number of points, half in each class.", ge=2, le=10**7)
    noise: float = nnkit.param(0.1, "The standard deviation of the points about the shape.", ge=0)
    random_state: int = nnkit.param(0, "Seeds the points.", ge=0)

    def read(self, path: Path | None = None) -> pd.DataFrame:
        rng = np.random.default_rng(self.random_state)
        along, second = rng.random(self.samples), np.arange(self.samples) % 2 == 1
        # As complex numbers. The second class is the first, turned half way round the origin.
        curve = {
            "blobs": np.full(self.samples, 0.5 + 0.5j),
            "moons": np.exp(1j * np.pi * along) - (0.5 + 0.25j),
            "spirals": (0.2 + 1.6 * along) * np.exp(3j * np.pi * along),
        }[self.shape] * np.where(second, -1, 1)
        x1, x2 = rng.normal([curve.real, curve.imag], self.noise)
        return pd.DataFrame({"x1": x1, "x2": x2, "class": np.where(second, "b", "a")})


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return Shapes
