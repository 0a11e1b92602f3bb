"""Where a station that has moved stood at the time of each report."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nnkit.tables import Table
from nnkit.tables.clock import row_times
from nnkit.tables.roles import Roles

SEVERAL = "the station list gives it more than one place"
UNDATED = "the station list gives it no place at that time"
STILL_OPEN = r"(?i)(9999.*|0|now|present|current|open|active|ongoing|today|heute)"
EARLIEST, LATEST = np.datetime64("0001-01-01", "s"), np.datetime64("9999-01-01", "s")


def with_moves(
    found: pd.DataFrame, ids: pd.Index, places: pd.DataFrame, observed: Roles, listed: Roles
) -> pd.DataFrame:
    """`found` has a place for each report, and `ids` its station among `places`, the list's rows.

    A station with several places takes that of the row whose dates cover the report.
    """
    spot = places.groupby([*places.columns.intersection(["x", "y", "elevation"])], dropna=False)
    spots = spot.ngroup().to_numpy()
    moved = pd.Series(spots, places.index).groupby(level=0).transform("nunique").to_numpy() > 1
    moved &= places.index.isin(ids.unique())
    if not (moved.any() and observed.time and (listed.usual("start") or listed.usual("end"))):
        return found
    if not isinstance(times := row_times(observed.table, observed.time), pd.DatetimeIndex):
        return found
    periods = _periods(listed, moved).assign(spot=spots[moved], row=np.flatnonzero(moved))
    reports, stamps = pd.RangeIndex(len(ids)).groupby(ids), times.to_numpy("datetime64[s]")
    chosen, counts = np.full(len(ids), -1), np.ones(len(ids), int)
    for station, own in periods.groupby(places.index[moved]):
        rows = np.asarray(reports[station])
        chosen[rows], counts[rows] = _covering(own, stamps[rows])
    for name in found.columns:
        found[name] = np.where(chosen >= 0, places[name].to_numpy()[chosen], found[name])
    found.loc[counts != 1, "problem"] = np.where(counts[counts != 1], SEVERAL, UNDATED)
    return found


def _periods(listed: Roles, rows: np.ndarray) -> pd.DataFrame:
    """Each row's `start` and `end` as written, and when the day, month or year of `end` is over."""
    table = replace(listed.table, frame=listed.table.frame[rows])
    (start, _), (end, texts) = (_dates(table, listed.usual(role)) for role in ("start", "end"))
    digits = texts.str.count(r"\d").fillna(0).to_numpy(int)
    whole = {4: "Y", 6: "M"}
    over = np.where(end == end.astype("datetime64[D]"), end + np.timedelta64(1, "D"), end)
    for count, unit in whole.items():
        coarse = (digits == count) & texts.str.fullmatch(r"\d{4}(\D?\d\d)?").fillna(False)
        following = end.astype(f"datetime64[{unit}]") + np.ones((), f"timedelta64[{unit}]")
        over = np.where(coarse, following.astype(end.dtype), over)
    return pd.DataFrame({"start": start, "end": end, "over": over})


def _dates(table: Table, name: str | None) -> tuple[np.ndarray, pd.Series]:
    if name is None:
        return np.full(len(table), "NaT", "datetime64[s]"), pd.Series([""] * len(table))
    texts = table.texts(name).astype("string")
    texts = texts.mask(texts.str.fullmatch(STILL_OPEN).fillna(False))
    frame = table.frame.assign(**{name: texts.array})
    return replace(table, frame=frame).times(name).to_numpy("datetime64[s]"), texts


def _covering(periods: pd.DataFrame, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each time, the row of a period that covers it, and whether 0, 1 or more places do."""
    periods = periods.assign(key=periods["start"].fillna(periods["end"])).sort_values(
        ["key", "end"]
    )
    start, end, over = (periods[name].to_numpy() for name in ("start", "end", "over"))
    start = np.where(np.isnat(start), np.r_[EARLIEST, over[:-1]], start)
    start[np.isnat(start)] = EARLIEST
    # An open period lasts until the next, which also takes the day of the move.
    following = np.r_[np.sort(start), LATEST][np.searchsorted(np.sort(start), start, "right")]
    over = np.where(np.isnat(end) | (end == following), following, over)
    chosen, spots, counts = np.full(len(times), -1), np.full(len(times), -1), np.zeros(len(times))
    for first, last, spot, row in zip(start, over, periods["spot"], periods["row"], strict=True):
        covered = (first <= times) & (times < last)
        counts += covered & (spots != spot)
        chosen[covered], spots[covered] = row, spot
    return chosen, counts
