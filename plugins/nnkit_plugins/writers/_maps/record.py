"""What maps need of all the times, gathered in bounded memory as they stream past."""

import numpy as np

from nnkit.contracts.gridded import Header
from nnkit.numerics.types import Array

PLOTTED_AREAS = 10


class PeriodRecord:
    """For each shaded layer: its sum over the times and, of the first few areas, its series."""

    def __init__(self, header: Header) -> None:
        self.numbers = {layer.name: number for number, layer in enumerate(header.layers)}
        self.sums: dict[str, Array] = {
            name: np.zeros(header.map_shape) for name in header.maps.styles
        }
        #: How many times were not wholly blank.
        self.counts = dict.fromkeys(self.sums, 0)
        #: (times, areas), of each layer that is no quantile, chance or member.
        self.series: dict[str, Array] = {}
        if header.areas and header.times is not None and len(header.times) > 1:
            shape = len(header.times), min(len(header.areas), PLOTTED_AREAS)
            whole = [layer.name for layer in header.layers if not layer.part_of]
            self.series = {name: np.full(shape, np.nan) for name in whole}

    def add(self, start: int, values: np.ndarray) -> None:
        """As `Writer.write`. A cell that is blank while others are not has no sum."""
        for name in self.sums:
            for field in values[self.numbers[name]]:
                if not np.isnan(field).all():
                    self.sums[name] += field
                    self.counts[name] += 1
        for name, series in self.series.items():
            series[start : start + values.shape[1]] = values[self.numbers[name], :, :PLOTTED_AREAS]

    @property
    def has_series(self) -> bool:
        return bool(self.series)

    def total(self, name: str) -> Array:
        return self.sums[name] + (0 if self.counts[name] else np.nan)

    def mean(self, name: str) -> Array:
        return self.total(name) / max(self.counts[name], 1)
