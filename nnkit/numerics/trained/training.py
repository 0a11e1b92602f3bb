"""Guards on training, whatever the network: against divergence, and misshapen arrays."""

import numpy as np

from nnkit.errors import FitError, InputError
from nnkit.numerics.types import Array

RUNAWAY, FAILED = 1e8, 1e2  # losses, over that of predicting zero: at any epoch, and at the last


class LossCurve(list[float]):
    """Mean losses by epoch. Divergence is an error that names the epoch and the remedy."""

    def __init__(self, Y: Array, remedy: str, epochs_before: int = 0) -> None:
        self.trivial = 1 + float(np.einsum("ij,ij->", Y, Y)) / len(Y)
        self.remedy, self.epochs_before = remedy, epochs_before

    def record(self, loss: float) -> None:
        self.append(loss)
        self._require_under(RUNAWAY)

    def finished(self) -> list[float]:
        self._require_under(FAILED)
        return list(self)

    def _require_under(self, limit: float) -> None:
        if not self[-1] < limit * self.trivial:
            epoch = self.epochs_before + len(self)
            raise FitError(
                f"training diverged in epoch {epoch} (loss {self[-1]:.3g}): {self.remedy}"
            )


def check_shapes(*pairs: tuple[np.ndarray, tuple[int, ...]]) -> None:
    """Refuse arrays that lack their expected shapes, before they reach native code."""
    for array, shape in pairs:
        if array.shape != shape:
            raise InputError(f"the model is inconsistent: an array is {array.shape}, not {shape}")
