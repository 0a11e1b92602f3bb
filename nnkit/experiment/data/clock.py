"""When each row was observed, as a number that rises evenly."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.numerics.types import Array
from nnkit.tables.clock import row_times
from nnkit.tables.roles import Roles
from nnkit.tables.table import Table

CYCLES = ("month", "day", "hour")  # alone, they come round again, and so order nothing


def read_clock(
    tables: Sequence[Table], targets: Sequence[str], named: Sequence[str]
) -> tuple[str, Array] | None:
    """The columns that tell the time and the times of all the rows, if every table has them."""
    clocks = (_times(Roles(table, targets, named_time=named)) for table in tables)
    found = [clock for clock in clocks if clock]
    if len(found) < len(tables):
        return None
    name, parts = found[0][0], [times for _, times in found]
    if len({times.dtype.kind == "M" for times in parts}) > 1:
        raise InputError(f"{name} holds dates in one table, and plain numbers in the other")
    times = parts[0].append(parts[1:])
    return name, _elapsed(times) if times.dtype.kind == "M" else times.to_numpy(float)


def _times(roles: Roles) -> tuple[str, pd.Index] | None:
    if not (names := roles.time):
        return None
    try:
        times = row_times(roles.table, names)
    except InputError:
        first = roles.table.column(names[0])
        if len(names) > 1 or first.dtype.kind not in "iuf":
            raise
        times = pd.Index(first)  # numbers that are no dates count steps
    if not roles.named_time and len(names) == 1 and names[0] in map(roles.usual, CYCLES):
        return None
    return " + ".join(names), times


def _elapsed(times: pd.DatetimeIndex) -> Array:
    """Seconds or, for dates that never fall on a weekend, working days."""
    seconds = ((times - pd.Timestamp(0)) / pd.Timedelta(seconds=1)).to_numpy(float, copy=True)
    known = times.dropna()
    if known.is_normalized and (known.day_of_week < 5).all():
        seconds[times.notna()] = np.busday_count("1970-01-01", known.to_numpy("datetime64[D]"))
    return seconds
