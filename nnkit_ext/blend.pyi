from nnkit.numerics.types import Array, Indices

def divide(
    points: Array, rows: Indices, starts: Indices, counts: Indices, axes: Indices, spans: Array
) -> tuple[Indices, Indices]: ...

class Surface:
    def __init__(
        self,
        bounds: Array,
        cells: Array,
        supports: Array,
        links: Indices,
        axes: Indices,
        centers: Array,
        weights: Array,
        kernels: Array,
        levels: Array,
    ) -> None: ...
    def evaluate(self, queries: Array, out: Array) -> None: ...
    def touching(self, points: Array) -> list[tuple[int, int]]: ...
