from nnkit.numerics.types import Array

def huber(A: Array, B: Array, start: Array, rounds: int) -> tuple[Array, Array, Array, Array]: ...
def profile(
    heights: Array,
    rates: Array,
    knot: float,
    lowest: float,
    highest: float,
    beyond: float,
    low: float,
    high: float,
    mean_rate: float,
    doubt: float,
) -> Array: ...
