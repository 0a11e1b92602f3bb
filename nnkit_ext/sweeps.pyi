import numpy as np

from nnkit.numerics.types import Array
from nnkit_ext.vicinity import Vicinity

OUTPUTS_TOGETHER: int

class Columns:
    entries: int
    def __init__(
        self, near: Vicinity, centers: Array, widths: Array, span: float, most: int
    ) -> None: ...
    def relax(self, steps: Array, weights: Array, residual: Array, least: Array) -> None: ...
    def relax_together(
        self, steps: np.ndarray, weights: np.ndarray, residual: np.ndarray, least: np.ndarray
    ) -> None: ...
    def descend(self, state: np.ndarray, first: int, backwards: bool) -> None: ...
