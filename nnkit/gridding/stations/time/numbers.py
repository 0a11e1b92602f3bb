"""Times as plain numbers, in any century."""

import numpy as np
import pandas as pd

from nnkit.numerics.types import Array

EPOCH, SECOND = pd.Timestamp("1970-01-01").as_unit("s"), pd.Timedelta("1s").as_unit("s")


def as_numbers(times: pd.Index) -> Array:
    """Seconds since 1970, or the steps' own numbers."""
    dated = isinstance(times, pd.DatetimeIndex)
    return np.asarray((times - EPOCH) / SECOND if dated else times, float)


def as_dates(seconds: Array) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(np.round(seconds * 1e6).astype("datetime64[us]"))
