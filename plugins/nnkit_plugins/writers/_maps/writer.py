"""What the writers of maps have in common."""

from pathlib import Path

import numpy as np

import nnkit
from nnkit.contracts.gridded import Header, Summary
from nnkit_plugins.writers._maps.panels import Maps, check_maps
from nnkit_plugins.writers._maps.record import PeriodRecord
from nnkit_plugins.writers._maps.sheet import MapSheet


class MapWriter(nnkit.Writer):
    """Keeps a record of the times as they pass, for `finish` to draw."""

    @classmethod
    def check(cls, header: Header) -> None:
        check_maps(header)

    def __init__(self, path: Path, header: Header) -> None:
        super().__init__(path, header)
        self.record = PeriodRecord(header)

    def write(self, start: int, values: np.ndarray) -> None:
        self.record.add(start, values)

    def maps(self, sheet: MapSheet, summary: Summary) -> list[Maps]:
        """Of each variable."""
        return [Maps(sheet, summary, variable, self.record) for variable in summary.variables]
