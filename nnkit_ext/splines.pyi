from typing import Any

import numpy as np

from nnkit.numerics.types import Array, Indices

def fit(
    centers: Array,
    members: Indices,
    values: Array,
    recipe: Indices,
    shape: int,
    terms: int,
    lift: float,
    judged: int,
    solutions: Array,
    scores: Array,
) -> None: ...

class Blend:
    def __init__(self, boxes: Any, patches: tuple[np.ndarray, ...], recipe: Indices) -> None: ...
    def evaluate(self, queries: Array, out: Array) -> Indices: ...

def within(facets: Array, points: Array) -> np.ndarray: ...
