"""Refuses to average rows that an unrecognised column tells apart, such as a day or a variable."""

from collections.abc import Collection

import pandas as pd

from nnkit.errors import InputError, Setting, listing
from nnkit.gridding.stations.places import repeated
from nnkit.tables.roles import DECLINED, Roles, holds_dates

MOST_DAYS = 366


def refuse_hidden_keys(roles: Roles, rows: pd.DataFrame, used: Collection[str]) -> None:
    """`rows` have a `site` and perhaps a `time`, which came from the `used` columns."""
    if "time" not in rows and not repeated(rows["site"].to_numpy()).any():
        return
    keys, table = rows[rows.columns.intersection(["site", "time"])], roles.table
    # Instruments side by side, and files that overlap in time, repeat a measurement.
    for name in (roles.usual("instrument"), "time" in rows and table.file_column):
        if name in table.frame:
            keys = keys.assign(**{f"by {name}": table.frame[name].array[rows.index]})
    if not (repeats := keys.duplicated()).any():
        return
    often = rows["site"].nunique() > 1 and repeats.mean() >= 1 / 3
    parts = {}
    for name in table.frame.columns.difference([*roles.values, *used], sort=False):
        labels = table.frame[name].iloc[rows.index].set_axis(rows.index)
        if often and "time" not in rows and _may_be_part_of_date(labels, rows["site"]):
            parts[name] = labels
        days = "time" not in rows and _are_days(labels, rows)
        if days or (often and _tell_apart(labels, keys)):
            when = " at a time" if "time" in rows else ""
            raise InputError(
                f"{table.path}: {'each' if often else 'a'} place has several rows{when}, which ",
                *(f"column {name!r} tells apart. Is it time? Name it with ", Setting("time")),
                *(". To choose among them, give ", Setting("where", {name: str(labels.iloc[0])})),
                ". To average the rows, give ",
                Setting("time", ",".join(roles.time) or DECLINED),
            )
    if parts and pd.concat([keys, pd.DataFrame(parts)], axis=1).duplicated().mean() < 0.01:
        raise InputError(
            f"{table.path}: each place has several rows, which columns {listing(list(parts))} ",
            *("tell apart. Are they time? Name its parts, the year first, with ", Setting("time")),
            *(". To average the rows, give ", Setting("time", DECLINED)),
        )


def _may_be_part_of_date(labels: pd.Series, sites: pd.Series) -> bool:
    """Whether they are not measurements, and a typical place has most of their few values."""
    if labels.dtype.kind == "f" or not 1 < (count := labels.nunique()) <= MOST_DAYS:
        return False
    return labels.groupby(sites).nunique().median() > count / 2


def _tell_apart(labels: pd.Series, keys: pd.DataFrame) -> bool:
    few = labels.nunique(dropna=False) <= len(keys) / 2
    return few and keys.assign(label=labels).duplicated().mean() < 0.01


def _are_days(labels: pd.Series, rows: pd.DataFrame) -> bool:
    """Whether they are dates, of which some station has several."""
    stations = [rows[name] for name in rows.columns.intersection(["site", "station"])]
    return holds_dates(labels) and labels.groupby(stations, dropna=False).nunique().max() > 1
