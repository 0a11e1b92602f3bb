from nnkit.numerics.types import Array
from nnkit_ext.boxes import BoxTree

class Vicinity:
    def __init__(self, tree: BoxTree, points: Array) -> None: ...
    def search_widths(
        self, start: int, q: float, slack: float, span: float, out: Array
    ) -> None: ...
