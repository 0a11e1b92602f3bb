from nnkit.numerics.types import Array

PADDING: int
FEEDBACK_LIMIT: float

def run(parameters: Array, memory: Array, X: Array, out: Array) -> None: ...
def learn(
    parameters: Array, memory: Array, X: Array, Y: Array, weights: Array, rate: float, moved: Array
) -> float: ...
