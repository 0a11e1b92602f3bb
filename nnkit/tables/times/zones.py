"""Time zones as tables name them, and the way from their clocks to UTC."""

import logging
import re
from collections.abc import Callable, Collection
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.tables.times.stamps import TIME_ZONE

OFFSET = r"(?:UTC?|GMT)? ?([-+\u2212])(\d\d?)(?::?([0-5]\d))?"
#: What may follow a time of day. After an offset, a name only repeats it.
ZONE = (
    rf"(?P<zone>{OFFSET}|[A-Z][a-z]+/[\w/+-]+|[A-Z]{{2,5}}\b|(?i:z|utc|gmt)\b)"
    r"(?: ?\(.*\)|\[.*\]|(?<=\d) [A-Z]{3,5}\b)?"
)
LARGEST_OFFSET = 14  # hours
#: Hours east of Greenwich. CST, IST and AST are left out, since each names several zones.
NORTH_AMERICAN = {
    **{"NST": -3.5, "NDT": -2.5, "ADT": -3, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6},
    **{"PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "HDT": -9},
}
ABBREVIATIONS = {
    **dict.fromkeys(["Z", "UT", "UTC", "GMT", "WET"], 0),
    **dict.fromkeys(["WEST", "BST", "CET", "MEZ", "WAT"], 1),
    **dict.fromkeys(["CEST", "MESZ", "EET", "CAT", "SAST"], 2),
    **dict.fromkeys(["EEST", "EAT", "MSK"], 3),
    **{"PKT": 5, "ICT": 7, "WIB": 7, "WITA": 8, "HKT": 8, "SGT": 8, "WIT": 9, "JST": 9, "KST": 9},
    **{"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"BRT": -3, "BRST": -2},
    **NORTH_AMERICAN,
}
BESIDE_NORTH_AMERICAN = {"CST": -6, "AST": -4}


def zone_named(name: str) -> tzinfo | None:
    """From an offset east of Greenwich, an abbreviation or a name such as Europe/Paris."""
    if found := re.fullmatch(OFFSET, name := name.strip(), re.I):
        hours = int(found[2]) + int(found[3] or 0) / 60
        return _fixed(hours if found[1] == "+" else -hours) if hours <= LARGEST_OFFSET else None
    if name.upper() in ABBREVIATIONS:
        return _fixed(ABBREVIATIONS[name.upper()])
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def users_zone(name: str | None) -> tzinfo | None:
    """The zone of the `time_zone` option."""
    if not name or name == "none":
        return None
    if zone := zone_named(name):
        return zone
    problem = f" {name!r} is not one zone: give a name such as 'Asia/Bangkok', or an offset "
    raise InputError(TIME_ZONE, problem, "such as 'UTC+07:00'", setting="time_zone")


def stated_zone(name: str, others: Collection[str], users: tzinfo | None) -> tzinfo | None:
    """A zone that a table states beside these others. The user's settles an abbreviation."""
    if isinstance(users, ZoneInfo):
        for month in 1, 7:
            if (moment := datetime(2020, month, 1, tzinfo=users)).tzname() == name:
                return timezone(moment.utcoffset() or timedelta())
    if name in BESIDE_NORTH_AMERICAN and not NORTH_AMERICAN.keys().isdisjoint(others):
        return _fixed(BESIDE_NORTH_AMERICAN[name])
    return zone_named(name) or (users if name.isalpha() else None)


def zone_in_heading(heading: str) -> str | None:
    """The zone that a heading such as "time_utc" or "Time (GMT+1)" states."""
    found = re.search(rf"(?=UTC|GMT){OFFSET}|[A-Z][a-z]+/[A-Z][\w/]+", heading)
    if found and zone_named(found[0]):
        return found[0]
    words = re.findall(r"[A-Z]{3,}|[A-Za-z][a-z]*", heading)
    words = [word.upper() if word.lower() in ("utc", "gmt") else word for word in words]
    return next((word for word in words if len(word) > 2 and word in ABBREVIATIONS), None)


def to_utc(
    wall: pd.DatetimeIndex,
    zone: tzinfo,
    series: Callable[[], np.ndarray],
    where: Callable[[int], str],
) -> pd.DatetimeIndex:
    """Clock times as UTC. `series` gives each row's station, for the hour that comes twice."""
    codes, distinct = pd.factorize(wall)
    moments = [time.replace(tzinfo=zone) for time in distinct.to_pydatetime()]
    before, after = (
        pd.to_timedelta([*(time.replace(fold=fold).utcoffset() for time in moments), None])
        for fold in (0, 1)
    )
    # Only the hour that ends as clocks go forward may be named by the time that they skip.
    skipped = (before < after)[:-1] & (distinct + (after - before)[:-1]).isin(distinct)
    if skipped.any():
        row = int(np.argmax(codes == skipped.argmax()))
        raise InputError(
            f"{where(row)}: clocks in {zone} skip {wall[row]}. If these times ignore summer time, ",
            *("give ", TIME_ZONE, " as an offset, such as 'UTC+01:00'"),
        )
    utc = (wall - before[codes]).to_numpy(copy=True)
    if (twice := np.flatnonzero((before > after)[codes])).size:
        later = _second_pass(wall, twice, series())
        utc[twice] = np.where(later == 1, wall[twice] - after[codes[twice]], utc[twice])
        utc[unknown := twice[np.isnan(later)]] = np.datetime64("NaT", "s")
        if unknown.size:
            message = "%s: clocks in %s show %s twice, and nothing says which is meant. Rows left"
            message += " without a time for that reason: %d."
            details = where(unknown[0]), zone, wall[unknown[0]], unknown.size
            logging.getLogger("nnkit").warning(message, *details)
    return pd.DatetimeIndex(utc)


def _second_pass(wall: pd.DatetimeIndex, twice: np.ndarray, series: np.ndarray) -> np.ndarray:
    """1 for the rows that follow the step back in their series, 0 before it, NaN if it has none."""
    steps = pd.Series(wall).groupby(series).diff().dt.total_seconds()
    backwards = np.sign(steps).sum() < 0
    order = twice[::-1] if backwards else twice
    times, night = pd.Series(wall[order], order), [series[order], wall[order].normalize()]
    stepped = (times.groupby(night).diff() <= pd.Timedelta(0)).groupby(night)
    return stepped.cumsum().where(stepped.transform("sum") == 1)[twice].to_numpy(float)


def _fixed(hours: float) -> tzinfo:
    return timezone(timedelta(hours=hours))
