import numpy as np

from nnkit.numerics.types import Array, Indices
from nnkit_ext.neighbors import Sink

class Rule:
    k: int
    work: int
    def __init__(
        self,
        points: Array | None,
        values: Array,
        weights: Array,
        k: int,
        inverse: bool,
        taper: bool,
        cosine: bool,
        leverage: float,
    ) -> None: ...

class Estimate(Sink):
    def __init__(
        self, rule: Rule, width: int, queries: Array, first: int, out: Array, unfinished: np.ndarray
    ) -> None: ...
    def feed(self, distances: Array, rows: Indices) -> None: ...
