import numpy as np

from nnkit.numerics.types import Array, Indices

class Weights:
    def __init__(self, matrix: Array, rows: Indices) -> None: ...

def estimates(
    samples: Weights,
    columns: np.ndarray,
    knots: Weights,
    local: np.ndarray,
    variances: Array,
    temperings: Array,
) -> Array: ...
