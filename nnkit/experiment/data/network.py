"""A data set as a network's reports, each with a station and a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nnkit.experiment.data.stacking import StackedTables
from nnkit.numerics.types import Indices
from nnkit.tables.clock import row_times
from nnkit.tables.roles import Coordinates, Roles


@dataclass(frozen=True)
class NetworkColumns:
    """Where a table says whose report each row is, and of when."""

    coordinates: Coordinates
    station: str | None
    time: list[str]

    @property
    def as_settings(self) -> dict[str, Any]:
        """As gridding takes them."""
        x, y, geographic = self.coordinates
        place = {"lon": x, "lat": y} if geographic else {"x": x, "y": y, "planar": True}
        return place | {"station": self.station or "none", "time": self.time or "none"}


@dataclass(frozen=True)
class StationReports:
    """Each sample's row of the table, its station and its time."""

    columns: NetworkColumns
    frame: pd.DataFrame
    stations: np.ndarray  # ids or, where there are none, coordinates as text
    times: np.ndarray | None

    @classmethod
    def of(cls, stack: StackedTables, columns: NetworkColumns, rows: Indices) -> "StationReports":
        """From these rows of the tables."""
        x, y = (stack.texts(name) for name in columns.coordinates[:2])
        stations = x + " " + y
        if columns.station:
            stations = stack.texts(columns.station).fillna(stations)
        times = None
        if columns.time:
            times = stack.joined(lambda t: row_times(t, Roles(t, named_time=columns.time).time))[
                rows
            ]
        return cls(columns, stack.frame.iloc[rows], stations.to_numpy(str)[rows], times)

    def labels(self, samples: Indices) -> dict[str, np.ndarray]:
        """What a trial keeps of its test samples, for scores by station and by time."""
        found = {"station": self.stations[samples]}
        return found if self.times is None else found | {"report_time": self.times[samples]}
