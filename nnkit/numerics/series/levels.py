"""The level of a series, by simple exponential smoothing."""

import numpy as np
import pandas as pd

from nnkit.numerics.types import Array, Indices

#: Below 1, so that the latest value's departure from the level tells a model something.
SMOOTHINGS = (0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9)
PARTS, WANDERING_SHARE = 5, 0.3


def wanders(values: Array, series: Indices) -> bool:
    """Whether much of the variance within each series lies between its five consecutive parts."""
    by_series = pd.Series(values).groupby(series)
    parts = by_series.cumcount() * PARTS // by_series.transform("size")
    centred = (values - by_series.transform("mean")) / (np.ptp(values) or 1)
    between = centred.groupby([series, parts]).transform("mean")
    return bool((between**2).sum() > WANDERING_SHARE * (centred**2).sum() > 1e-20)


def smoothed(values: Array, runs: Indices, smoothing: float) -> Array:
    """The level at each row, from it and the earlier rows of its run. NaN is passed over."""
    levels = pd.Series(values).groupby(runs).ewm(alpha=smoothing, adjust=False, ignore_na=True)
    return levels.mean().droplevel(0).sort_index().to_numpy()


def best_smoothing(values: Array, runs: Indices, origins: Indices, horizon: int) -> float:
    """The one whose level at the origins best predicts the values ahead, but for a steady drift."""
    values = values / (np.nanmax(np.abs(values)) or 1)

    def spread(smoothing: float) -> float:
        return float(np.var(values[origins + horizon] - smoothed(values, runs, smoothing)[origins]))

    return min(reversed(SMOOTHINGS), key=spread)
