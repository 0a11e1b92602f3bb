"""A row for each point, area or cell, and each time."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

import nnkit
from nnkit.contracts.gridded import Header
from nnkit.tables import append_csv, time_text
from nnkit_plugins.writers._limits import check_count

MAX_ROWS = 100_000_000


class CsvWriter(nnkit.Writer):
    """CSV: the user's points or areas with their values, or each cell that is not blank."""

    @classmethod
    def check(cls, header: Header) -> None:
        check_count(math.prod(header.shape), MAX_ROWS, "rows of CSV")

    def __init__(self, path: Path, header: Header) -> None:
        super().__init__(path, header)
        self.places = _places(header)
        self.times = None if header.times is None else time_text(header.times)
        self.file = path.open("wb")

    def write(self, start: int, values: np.ndarray) -> None:
        layers = values.reshape(len(values), -1)
        wanted = np.ones(layers.shape[1], dtype=bool)
        if self.header.is_grid:
            wanted = ~np.isnan(layers).all(axis=0)
        times, places = np.divmod(np.flatnonzero(wanted), len(self.places))
        rows = self.places.take(places)
        if self.times is not None:
            rows.insert(0, "time", self.times[start + times], allow_duplicates=True)
        for layer, column in zip(self.header.layers, layers, strict=True):
            rows[layer.column] = column[wanted]
        append_csv(rows, self.file)

    def close(self) -> None:
        self.file.close()


def _places(header: Header) -> pd.DataFrame:
    """The leading columns. One that shares a layer's name is kept, as NAME_observed."""
    if header.points is None:
        cells = (axis.ravel() for axis in np.meshgrid(header.x, header.y))
        places = pd.DataFrame(dict(zip(header.axis_names, cells, strict=True)))
        if header.on_axes:
            places = places.assign(
                **{k: header.coordinates[k].values.ravel() for k in ("lon", "lat")}
            )
    else:
        places = header.points.reset_index(drop=True)
    clashes = {layer.column: f"{layer.column}_observed" for layer in header.layers}
    return places.rename(columns=clashes)


@nnkit.hookimpl
def nnkit_writer() -> type[nnkit.Writer]:
    return CsvWriter
