import numpy as np

from nnkit.numerics.types import Array, Indices

class Weights:
    def __init__(self, matrix: Array, rows: Indices) -> None: ...

class Part:
    size: int
    def __init__(self, samples: Weights, knots: Weights, variances: Array) -> None: ...

def estimates(
    parts: list[Part], columns: np.ndarray, local: np.ndarray, temperings: Array
) -> Array: ...
