"""CSV: the user's points with their values, or a row for each cell that is not blank."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from nnkit.gridding.plan import Plan
from nnkit.gridding.targets import Grid
from nnkit.gridding.times import time_text
from nnkit.gridding.writers import Writer
from nnkit.tables import append_csv


@contextmanager
def opened(path: Path, plan: Plan) -> Iterator[Writer]:
    with path.open("wb") as file:
        times = None if plan.times is None else time_text(plan.times)
        yield Csv(file, plan, _places(plan), times)


def _places(plan: Plan) -> pd.DataFrame:
    """The leading columns. One that shares a layer's name is kept, as NAME_observed."""
    if isinstance(plan.targets, Grid):
        places = pd.DataFrame(
            dict(zip(plan.space.axis_names, plan.targets.coordinates(), strict=True))
        )
    else:
        places = plan.targets.table.reset_index(drop=True)
    clashes = {layer.column: f"{layer.column}_observed" for layer in plan.layers}
    return places.rename(columns=clashes)


@dataclass
class Csv(Writer):
    file: BinaryIO
    plan: Plan
    places: pd.DataFrame
    times: pd.Index | None

    def write(self, start: int, values: np.ndarray) -> None:
        layers = values.reshape(len(values), -1)
        wanted = np.ones(layers.shape[1], dtype=bool)
        if isinstance(self.plan.targets, Grid):
            wanted = ~np.isnan(layers).all(axis=0)
        times, places = np.divmod(np.flatnonzero(wanted), len(self.places))
        rows = self.places.take(places)
        if self.times is not None:
            rows.insert(0, "time", self.times[start + times], allow_duplicates=True)
        for layer, column in zip(self.plan.layers, layers, strict=True):
            rows[layer.column] = column[wanted]
        append_csv(rows, self.file)
