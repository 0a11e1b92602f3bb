from nnkit.numerics.types import Array, Indices

def shuffle(rows: Indices, state: int) -> None: ...
def column_sums(X: Array, weights: Array, rows: Indices, sums: Array) -> None: ...

class Inputs:
    def __init__(
        self,
        X: Array,
        columns: Indices | None,
        starts: Indices | None,
        mean: Array,
        gain: Array,
        bias: float,
    ) -> None: ...
    def net_inputs(self, units: Array, out: Array) -> None: ...
    def peak_power(self, weights: Array) -> float: ...
    def lms(
        self, Y: Array, weights: Array, order: Indices, batch: int, rate: float, units: Array
    ) -> float: ...
    def perceptron(
        self,
        labels: Indices,
        weights: Array,
        order: Indices,
        seen: float,
        units: Array,
        dated: Array,
    ) -> float: ...
