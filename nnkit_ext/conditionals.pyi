from nnkit.numerics.types import Array, Indices
from nnkit_ext.cells import Cells

class Conditionals:
    def __init__(
        self, samples: Array, targets: Array, rows: Indices, amplitudes: Array, dims: int
    ) -> None: ...
    def ladder(self, loudness: Array, out: Array) -> None: ...
    def derivatives(self, axes: Indices, out: Array) -> None: ...
    def weights(
        self, fading: Array | None, roughness: float, out: Array, variances: Array
    ) -> None: ...
    def spread(
        self,
        cells: Cells,
        which: Indices,
        transform: Array,
        values: Array,
        scales: Array,
        out: Array,
        variances: Array,
    ) -> None: ...
