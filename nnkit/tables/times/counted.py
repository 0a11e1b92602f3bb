"""Times that are numbers: steps, years, dates without separators, and counts since an origin."""

import logging
import re

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.numerics.types import Array
from nnkit.tables.names import plain, recognise
from nnkit.tables.times.stamps import (
    DAY_SECONDS,
    TIME_FORMAT,
    Stamps,
    TimeCells,
    dates_of,
    duration,
    next_year,
)

STEPS, YEARS, DIGITS = "steps", "years", "digits"
#: The formats that are short for a count since an origin.
COUNTS = {
    "unix": "seconds since 1970-01-01T00:00Z",
    "unix_ms": "milliseconds since 1970-01-01T00:00Z",
    "unix_us": "microseconds since 1970-01-01T00:00Z",
    "unix_ns": "nanoseconds since 1970-01-01T00:00Z",
    "spreadsheet": "days since 1899-12-30",
}
SINCE = re.compile(r"([a-z]+) since (\d{4}-.+)", re.I)
UNIX_SCALES = {"unix": 1, "unix_ms": 1e3, "unix_us": 1e6, "unix_ns": 1e9}
FIRST_YEAR, LAST_YEAR = 1700, 2300  # other numbers are not taken for years, unless so named
LONGEST_SPAN = 2e11  # seconds: six thousand years


def is_count(form: str) -> bool:
    """Whether a format is one of numbers."""
    return form in (STEPS, YEARS, *COUNTS) or bool(SINCE.fullmatch(form))


def evident_format(numbers: Array, column: TimeCells) -> str:
    """The one way in which these numbers are times. `DIGITS` spell a date, as in 20240131."""
    low, high, sizes = numbers.min(), numbers.max(), np.abs(numbers)
    named_year = recognise([column.name], "year")
    if (low >= FIRST_YEAR and high <= LAST_YEAR) or (named_year and low >= 1000 and high <= 9999):
        if (numbers % 1).any():
            return _fractions_of_years(numbers, column)
        if named_year or (numbers % 100).any() or list(numbers) == [2000]:  # else hours, as 1800
            return DIGITS
    if np.mean(spelt := _spell_dates(numbers)) >= 0.5:
        # Until 2030, ten digits that spell an hour of the 1700s or 1800s are a Unix time too.
        if high < 1e9 or high >= 1.9e9 or spelt.sum() > 3:
            return DIGITS
    elif sizes.max() < 10_000 or (sizes.min() < 1000 and sizes.max() < 1e8):
        return STEPS
    elif form := _evident_count(numbers, plain(column.name)):
        message = "Column %r is taken as %s: see %s."
        logging.getLogger("nnkit").info(message, column.name, COUNTS[form], TIME_FORMAT)
        return form
    likely = "spreadsheet" if high < 1e5 else "%y%m%d" if high < 1e6 else "unix"
    raise column.refusal(
        column.codes[column.codes >= 0][0],
        *(
            "is a number that could be more than one time: give ",
            TIME_FORMAT._replace(value=likely),
        ),
        f", or another such as 'hours since 2024-01-31', '%Y%m%d%H' or {STEPS!r}",
    )


def from_count(numbers: Array, column: TimeCells, form: str) -> Stamps:
    """For `YEARS` with their fractions, or a count since an origin."""
    if form == YEARS:
        start, end = (dates_of(np.floor(numbers) + k, np.ones(1), np.ones(1)) for k in (0, 1))
        return Stamps(start + duration(np.round(numbers % 1 * (end - start).total_seconds())))
    unit, origin = _since(COUNTS.get(form, form))
    seconds = np.round(numbers * unit, 0 if unit > 1 else 3)  # 0.041667 days is an hour
    if (beyond := np.abs(seconds) > LONGEST_SPAN).any():
        raise column.refusal(beyond.argmax(), f"is too large for {form!r}: see ", TIME_FORMAT)
    times = pd.DatetimeIndex(origin.to_datetime64().astype("datetime64[us]") + duration(seconds))
    if origin.tz:
        return Stamps.in_utc(times)
    return Stamps(times, timed=unit < DAY_SECONDS or not times.dropna().is_normalized)


def _since(form: str) -> tuple[float, pd.Timestamp]:
    """The seconds in a unit, and the origin."""
    found = SINCE.fullmatch(form)
    assert found
    try:
        unit = pd.Timedelta(f"1 {found[1].lower()}") / pd.Timedelta(seconds=1)
        return unit, pd.to_datetime(re.sub(" ?(UTC|GMT)$", "Z", found[2]), format="ISO8601")
    except ValueError:
        raise InputError(TIME_FORMAT, f" {form!r} is not like 'hours since 2024-01-31'") from None


def _spell_dates(numbers: Array) -> np.ndarray:
    """Which are a year and a month, perhaps with a day, an hour, a minute and a second."""
    spelt = np.zeros(len(numbers), bool)
    for pairs in range(1, 6):
        year, rest = np.divmod(numbers, 100.0**pairs)
        parts = [rest // 100.0**place % 100 for place in reversed(range(pairs))]
        limits = zip(parts, (1, 1, 0, 0, 0), (12, 31, 24, 59, 59), strict=False)
        valid = np.all([(least <= part) & (part <= most) for part, least, most in limits], axis=0)
        spelt |= valid & (year >= FIRST_YEAR) & (year <= LAST_YEAR)
    return spelt & (numbers % 1 == 0)


def _evident_count(numbers: Array, name: str) -> str | None:
    """Counts from other origins could pass for earlier times, so only recent ones are sure."""
    low, high, years = numbers.min(), numbers.max(), next_year() + 1 - 1970
    named = re.search("unix|epoch", name)
    for form, scale in UNIX_SCALES.items():
        recent_or_early = high >= 1e9 * scale or low <= -1e8 * scale
        if (named or recent_or_early) and max(high, -low / 2) < years * 366 * DAY_SECONDS * scale:
            return form
    dated = re.search("dat[eua]|fecha|ngay", name)
    return "spreadsheet" if dated and low > 366 and 30_000 < high < (years + 70) * 366 else None


def _fractions_of_years(numbers: Array, column: TimeCells) -> str:
    """2024.25 is a quarter into the year, but 2024.03 among 2024.01 to 2024.12 is March."""
    hundredths = np.round(100 * (numbers % 1), 6)
    if np.isin(hundredths, range(1, 13)).all():
        return "%Y.%m"
    if np.isin(hundredths, [11, 12, *range(10, 100, 10)]).all():
        raise column.refusal(
            column.codes[column.codes >= 0][0],
            "may be a year and a month, or a fraction of a year. Write it like 2024-01, or give ",
            Setting("time_format", YEARS, of="reader"),
        )
    return YEARS
