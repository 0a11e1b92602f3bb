"""What maps need of all the times, gathered in bounded memory as they stream past."""

import numpy as np

from nnkit.contracts.gridded import Header
from nnkit.numerics.types import Array

PLOTTED_AREAS = 10


class PeriodRecord:
    """For each shaded layer: its sum over the times and, of the first few areas, its series."""

    def __init__(self, header: Header) -> None:
        numbers = {layer.name: number for number, layer in enumerate(header.layers)}
        self.numbers = {name: numbers[name] for name in header.maps.styles}
        self.sums: dict[str, Array] = {name: np.zeros(header.map_shape) for name in self.numbers}
        #: How many times were not wholly blank.
        self.counts = dict.fromkeys(self.numbers, 0)
        #: (layers, times, areas).
        self.series: Array | None = None
        if header.areas and header.times is not None:
            shape = len(numbers), len(header.times), min(len(header.areas), PLOTTED_AREAS)
            self.series = np.full(shape, np.nan)

    def add(self, start: int, values: np.ndarray) -> None:
        """As `Writer.write`. A cell that is blank while others are not has no sum."""
        for name, number in self.numbers.items():
            for field in values[number]:
                if not np.isnan(field).all():
                    self.sums[name] += field
                    self.counts[name] += 1
        if self.series is not None:
            self.series[:, start : start + values.shape[1]] = values[..., :PLOTTED_AREAS]

    @property
    def has_series(self) -> bool:
        return self.series is not None and self.series.shape[1] > 1

    def total(self, name: str) -> Array:
        return self.sums[name] + (0 if self.counts[name] else np.nan)

    def mean(self, name: str) -> Array:
        return self.total(name) / max(self.counts[name], 1)
