"""When each row was observed, as a number that rises evenly."""

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.experiment.config import Data
from nnkit.gridding import GridSettings
from nnkit.gridding.columns import recognise
from nnkit.gridding.sources import Source
from nnkit.gridding.times import read_times
from nnkit.numerics.types import Array

CYCLES = ("month", "day", "hour")  # alone, they come round again, and so order nothing


def read_clock(
    tables: list[pd.DataFrame], data: Data, targets: list[str]
) -> tuple[str, Array] | None:
    """The columns that tell the time, as gridding finds them, and the times of all the rows."""
    found = [clock for table in tables if (clock := _times(table, data, targets))]
    if len(found) < len(tables):
        return None
    name, parts = found[0][0], [times for _, times in found]
    if len({times.dtype.kind == "M" for times in parts}) > 1:
        raise InputError(f"{name} holds dates in one table, and plain numbers in the other")
    times = parts[0].append(parts[1:])
    return name, _elapsed(times) if times.dtype.kind == "M" else times.to_numpy(float)


def _times(table: pd.DataFrame, data: Data, targets: list[str]) -> tuple[str, pd.Index] | None:
    source = Source(table, missing=[], strict=True, reserved=set(targets))
    try:
        times = read_times(source, GridSettings.checked({"value": data.target, "time": data.time}))
    except InputError as error:
        counter = table.get(source.chosen.get("time"))
        if counter is None or counter.dtype.kind not in "iuf":
            raise InputError(str(error).replace("give --time none", "set `time: none`")) from error
        times = pd.Index(counter)  # numbers that are no dates count steps
    name = str(source.chosen.get("time"))
    if times is None or (not data.time and any(recognise([name], part) for part in CYCLES)):
        return None
    return name, times


def _elapsed(times: pd.DatetimeIndex) -> Array:
    """Seconds or, for dates that never fall on a weekend, working days."""
    seconds = ((times - pd.Timestamp(0)) / pd.Timedelta(seconds=1)).to_numpy(float, copy=True)
    known = times.dropna()
    if known.is_normalized and (known.day_of_week < 5).all():
        seconds[times.notna()] = np.busday_count("1970-01-01", known.to_numpy("datetime64[D]"))
    return seconds
