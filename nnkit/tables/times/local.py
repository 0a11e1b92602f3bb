"""Brings a table's times to UTC, from whichever zone its values, columns or headings state."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from datetime import UTC, tzinfo
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.tables.names import plain, usual_for
from nnkit.tables.times.stamps import TIME_ZONE, Stamps
from nnkit.tables.times.zones import (
    LARGEST_OFFSET,
    stated_zone,
    to_utc,
    users_zone,
    zone_in_heading,
)

if TYPE_CHECKING:
    from nnkit.tables.table import Table

ZONE_COLUMNS = ("timezone", "tz", "tzcd", "tzname", "utcoffset", "gmtoffset", "zeitzone", "muigio")


def _zone_column(table: Table) -> str | None:
    """The column that gives each row's zone, if one does and the user has not declined it."""
    names = (name for name in table.names if plain(name) in ZONE_COLUMNS)
    return None if table.time_zone == "none" else next(names, None)


def in_utc(
    stamps: Stamps, table: Table, names: Sequence[str], series: pd.DataFrame | None = None
) -> pd.DatetimeIndex:
    """The stamps of these columns as UTC times without a zone. A date alone stays that date.

    A time's own zone comes first, then its heading's, its row's, and the user's. `series` tells
    apart the stations, whose rows' order settles the hour that comes twice.
    """
    users = users_zone(table.time_zone)
    zones = _zones(stamps, table, names) if stamps.timed else None
    if zones is None and not (users and stamps.timed):
        return stamps.wall
    codes, stated = (
        (np.full(len(table), -1), []) if zones is None else (zones.codes, zones.categories)
    )
    utc = stamps.wall.to_numpy(copy=True)
    for code in pd.unique(codes):
        rows = np.flatnonzero(codes == code)
        zone = (users or UTC) if code < 0 else stated_zone(stated[code], stated, users)
        if zone is None:
            raise InputError(
                f"{table.where(rows[0])}: {stated[code][:60]!r} is not the name of one time zone. ",
                *("Say which is meant with ", TIME_ZONE, ", as in 'Asia/Kolkata' or 'UTC+05:30'"),
            )
        utc[rows] = _converted(stamps.wall[rows], zone, table, rows, series)
    return pd.DatetimeIndex(utc)


def _converted(
    wall: pd.DatetimeIndex,
    zone: tzinfo,
    table: Table,
    rows: np.ndarray,
    series: pd.DataFrame | None,
) -> pd.DatetimeIndex:
    if (offset := zone.utcoffset(None)) is not None:
        return wall - offset
    return to_utc(
        wall,
        zone,
        lambda: _numbered(_stations(table) if series is None else series)[rows],
        lambda position: table.where(rows[position]),
    )


def _stations(table: Table) -> pd.DataFrame:
    roles = ("station", "lon", "lat", "x", "y")
    return table.frame[[name for role in roles for name in usual_for(role, table.names)[:1]]]


def _numbered(keys: pd.DataFrame) -> np.ndarray:
    if keys.empty:
        return np.zeros(len(keys), int)
    return keys.groupby([*keys], dropna=False, observed=True).ngroup().to_numpy()


def _zones(stamps: Stamps, table: Table, names: Sequence[str]) -> pd.Categorical | None:
    if stamps.zones is not None and not (stamps.zones.isna() & stamps.wall.notna()).any():
        return stamps.zones
    others = _stated_elsewhere(stamps, table, names)
    if stamps.zones is None or others is None:
        return others if stamps.zones is None else stamps.zones
    return pd.Categorical(np.where(stamps.zones.isna(), others, stamps.zones))


def _stated_elsewhere(stamps: Stamps, table: Table, names: Sequence[str]) -> pd.Categorical | None:
    if table.time_zone == "none":
        return None
    headings = (f"{name} {table.subheadings.get(name, '')}" for name in reversed(names))
    if zone := next(filter(None, map(zone_in_heading, headings)), None):
        return pd.Categorical.from_codes(np.zeros(len(table), np.int8), [zone])
    # Beside dates that are all written with 00:00, a zone only describes the station.
    if not (name := _zone_column(table)) or stamps.wall.dropna().is_normalized:
        return None
    message = "Times are taken to be in the zones of column %r. If they are not, give %s."
    logging.getLogger("nnkit").info(message, name, TIME_ZONE._replace(value="none"))
    if table.frame[name].dtype.kind not in "iuf":
        return pd.Categorical(table.texts(name))
    offsets = pd.Categorical(table.numbers(name))
    return offsets.rename_categories(_offsets(offsets.categories.to_numpy(float), table, name))


def _offsets(numbers: np.ndarray, table: Table, name: str) -> list[str]:
    """Numbers such as -5, -0500, -300 or -18000 as text, in the one unit that suits them all."""
    units = [
        60 * numbers,
        60 * np.trunc(numbers / 100) + np.fmod(numbers, 100),
        numbers,
        numbers / 60,
    ]
    suited = {
        tuple(minutes)
        for minutes in units
        if ((minutes % 15 == 0) & (np.abs(minutes) <= 60 * LARGEST_OFFSET)).all()
    }
    if len(suited) != 1:
        raise InputError(
            f"{table.path}: column {name!r} does not give offsets from UTC in one evident unit. ",
            *("Write them like UTC+02:00, or give ", TIME_ZONE._replace(value="none")),
        )
    return [f"{'-' if m < 0 else '+'}{abs(m) // 60:.0f}:{abs(m) % 60:02.0f}" for m in suited.pop()]
