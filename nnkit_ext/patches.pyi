from nnkit.numerics.types import Array

def fit(
    points: Array,
    values: Array,
    noise: Array,
    settings: Array,
    widths: Array,
    scores: Array,
    solutions: Array,
    stakes: Array | None = None,
) -> None: ...
