"""What the attributes of a netCDF variable say, by the CF conventions (their section 4)."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nnkit.errors import InputError

STANDARD_ROLES = {
    "longitude": "lon",
    "latitude": "lat",
    "time": "time",
    **dict.fromkeys(["projection_x_coordinate", "grid_longitude"], "x"),
    **dict.fromkeys(["projection_y_coordinate", "grid_latitude"], "y"),
    **dict.fromkeys(["altitude", "surface_altitude", "height_above_mean_sea_level"], "elevation"),
}
ROLE_UNITS = {"lon": r"degrees?_?e(ast)?", "lat": r"degrees?_?n(orth)?", "time": r"\w+ since .*"}
TIME_UNITS = re.compile(
    r"(\w+) since\s+(-?\d+(?:-\d+){0,2}(?:[T\s]+\d+(?::\d+){0,2}(?:\.\d*)?)?)"
    r"\s*(?:Z|UTC|GMT)?\s*(?:([+-]|(?<=\s))(\d\d?):?(\d\d)?)?",
    re.I,
)
MONTHS_IN = {"month": 1, "year": 12}


def cf_role(attributes: Mapping[Any, Any]) -> str | None:
    """Which coordinate a variable declares itself: lon, lat, x, y, time or elevation.

    Parameters
    ----------
    attributes
        The variable's. Its standard name decides or, if it has none, its units.

    Examples
    --------
    >>> from nnkit.tables import cf_role
    >>> cf_role({"units": "degree_E"})
    'lon'
    """
    name, units = (str(attributes.get(key, "")).strip() for key in ("standard_name", "units"))
    if name.lower() in STANDARD_ROLES or name == "forecast_reference_time":
        return STANDARD_ROLES.get(name.lower())
    return next(
        (role for role, mark in ROLE_UNITS.items() if re.fullmatch(mark, units, re.I)), None
    )


def cf_times(numbers: Any, attributes: Mapping[Any, Any]) -> pd.DatetimeIndex:
    """Numbers in units such as "hours since 2000-01-01", as UTC times.

    A model's calendar keeps its dates, and one that no real year has, such as 30 February, is NaT.
    Whole months and years are those of the calendar.

    Parameters
    ----------
    numbers
        With NaN where a time is missing.
    attributes
        The variable's: `units` and perhaps `calendar`.

    Examples
    --------
    >>> from nnkit.tables import cf_times
    >>> cf_times([59], {"units": "days since 2000-01-01", "calendar": "noleap"})[0]
    Timestamp('2000-03-01 00:00:00')
    """
    units, calendar = str(attributes.get("units")), str(attributes.get("calendar") or "standard")
    codes, distinct = pd.factorize(np.ravel(numbers))
    try:
        if not (parts := TIME_UNITS.fullmatch(units.strip())):
            raise ValueError("write them like 'hours since 2000-01-01 00:00 +01:00'")
        step, origin, sign, hours, minutes = parts.groups(default="0")
        times = as_real_times(_dates(distinct, step.lower(), origin, calendar.lower()))
        ahead = pd.Timedelta(hours=int(hours), minutes=int(minutes))
        times = times + ahead if sign == "-" else times - ahead
    except (ValueError, OverflowError, TypeError) as error:
        problem = f"cannot read times in {units!r}, of the calendar {calendar!r}: {error}"
        raise InputError(problem) from error
    return (
        times.take(codes, fill_value=pd.NaT)
        if len(times)
        else pd.DatetimeIndex([pd.NaT] * len(codes))
    )


def as_real_times(dates: Any) -> pd.DatetimeIndex:
    """From `cftime` dates."""
    texts = [
        date.change_calendar("proleptic_gregorian") if date.calendar == "julian" else date
        for date in dates
    ]
    texts = [date.isoformat() for date in texts]
    return pd.to_datetime(texts, format="ISO8601", errors="coerce").round("ms")


def _dates(numbers: np.ndarray, step: str, origin: str, calendar: str) -> Any:
    import cftime

    day, _, clock = " ".join(origin.upper().replace("T", " ").split()).partition(" ")
    origin = day + "-1" * (2 - day[1:].count("-"))
    origin += f" {clock}" + ":0" * (2 - clock.count(":")) if clock else ""
    months = MONTHS_IN.get(step.removesuffix("s"))
    if not months or (calendar, months) == ("360_day", 1):
        return cftime.num2date(numbers, f"{step} since {origin}", calendar)
    start: Any = cftime.num2date(0, f"days since {origin}", calendar)
    years, month = np.divmod(np.floor(numbers * months).astype(int) + start.month - 1, 12)
    return [
        start.replace(year=start.year + y, month=m + 1) for y, m in zip(years, month, strict=True)
    ]
