from nnkit.numerics.types import Array, Indices
from nnkit_ext.boxes import BoxTree

class Cells:
    low: Array
    high: Array
    def __init__(
        self, samples: BoxTree, places: Array, margin: float, guard: float, most: int
    ) -> None: ...
    def average(
        self, points: Array, values: Array, rows: Indices, says: Array, blend: bool, out: Array
    ) -> None: ...
