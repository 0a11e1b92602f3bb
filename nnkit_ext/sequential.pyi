import numpy as np

from nnkit.numerics.types import Array, Indices

def accumulate(draws: np.ndarray, order: Indices, rows: Indices, weights: Array) -> None: ...
