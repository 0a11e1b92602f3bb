from nnkit.numerics.types import Array, Indices
from nnkit_ext.boxes import BoxTree

def search(
    tree: BoxTree,
    labels: Indices,
    weighted: bool,
    low: Array,
    high: Array,
    least: Array,
    clear: Array,
    scores: Array,
    found: Indices,
) -> None: ...
