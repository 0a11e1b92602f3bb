from nnkit.numerics.types import Array, Indices
from nnkit_ext.boxes import BoxTree

class Search:
    def __init__(self, tree: BoxTree, count: int, weighted: bool) -> None: ...
    def run(
        self,
        queries: Array,
        least: Array,
        clear: Array,
        labels: Indices,
        scores: Array,
        found: Indices,
    ) -> None: ...
