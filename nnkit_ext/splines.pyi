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
    smoothing: Array | None = None,
    bars: Array | None = None,
) -> None: ...
def evaluate(
    frames: Array,
    centers: Array,
    recipe: Indices,
    shape: int,
    solutions: Array,
    points: Array,
    own: Indices,
    out: Array,
) -> None: ...

class Blend:
    def __init__(
        self,
        boxes: Any,
        patches: tuple[np.ndarray, ...],
        recipe: Indices,
        values: Array,
        spread: Array,
    ) -> None: ...
    def evaluate(
        self, points: Array, middle: Array, scale: float, rows: Indices, out: Array
    ) -> None: ...

def within(facets: Array, frame: Array, points: Array) -> Indices: ...
