"""Dates and times as people write them, with or without a declared format."""

import re

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.numerics.types import Array
from nnkit.tables.times.stamps import (
    DAY_SECONDS,
    TIME_FORMAT,
    Stamps,
    TimeCells,
    dates_of,
    duration,
    with_century,
)
from nnkit.tables.times.zones import ZONE

LONGEST = 100  # characters
CLOCK = (
    r"(?P<hour>\d\d?)(?:[:h]?(?P<minute>\d\d|(?<=:)\d)(?::?(?P<second>\d\d(?:[.,]\d+)?))?)?"
    rf"(?: ?h| Uhr)? ?(?P<half>(?i:[ap]\.?m\.?))? ?(?:{ZONE})?"
)
THEN_CLOCK = rf"(?:(?:[ T,_]+| - ){CLOCK})?"
YEAR_FIRST = rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?){THEN_CLOCK})?"
YEAR_LAST = (
    r"(?P<day>\d\d?)(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<year>\d{4}|\d\d)" + THEN_CLOCK
)
MONTH_YEAR = r"(?P<month>\d\d?)[-/](?P<year>\d{4})"
COMPACT = rf"(?P<year>\d{{4}})(?:(?P<month>\d\d)(?:(?P<day>\d\d)(?:(?:[ T_]|(?=\d\d)){CLOCK})?)?)?"
FORMS = [re.compile(form, re.ASCII) for form in (YEAR_FIRST, YEAR_LAST, MONTH_YEAR, COMPACT)]
FIELDS = ["year", "month", "day", "mark", "hour", "minute", "second", "half", "zone"]

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = re.compile(
    r"(?<![a-z])((jan|febr?)(uary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|oct(ober)?"
    r"|(sept?|nov|dec)(ember)?)(?![a-z])",
    re.I | re.ASCII,
)
WORD = re.compile("[A-Za-z]{3}")
FILLER = re.compile(
    r"\b((mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|at|of)\b,?|(?<=\d)(st|nd|rd|th)\b",
    re.I,
)
#: Beside a month's name, a time of day may stand anywhere, so it must not be a bare number.
EVIDENT_CLOCK = re.compile(rf"(?<!\d)(?=\d\d?(:\d| ?(?i:[ap]\.?m))|\d\d(\d\d)?(Z| UTC)){CLOCK}")
END_OF_DAY = re.compile(r"(?<=[ T])24(?=:00(:00)?$)")


def looks_like_time(text: str) -> bool:
    """Whether text has the form of a date, other than a bare number."""
    return not text.isdigit() and _match(text) is not None


def from_text(texts: list[str], column: TimeCells, day_first: bool | None) -> Stamps:
    """The times that these texts of the column's values spell. An empty one is missing."""
    fields = _fields([_match(text) for text in texts])
    year, month, day = fields[["year", "month", "day"]].astype(float).to_numpy().T
    if (year_last := fields["mark"].notna().to_numpy()).any():
        order = _order(fields[year_last], column, day_first)
        year, month, day = np.where(
            year_last, np.array([day, month, year])[order], [year, month, day]
        )
    short = (fields["year"].str.len() == 2).to_numpy()
    year = np.where(short, with_century(np.where(short, year, np.nan), column.name), year)
    seconds = _seconds(fields)
    wall = dates_of(year, *np.nan_to_num([month, day], nan=1)) + duration(seconds)
    _check_parsed(wall, texts, column, "is no date. Write it like 2024-01-31 18:00, or give ")
    timed, ending = bool(fields["hour"].notna().any()), bool((seconds == DAY_SECONDS).any())
    return Stamps(wall, _zones(fields["zone"]), timed, ending)


def times_of_day(texts: list[str]) -> tuple[Array, pd.Categorical | None]:
    """The seconds since midnight of clocks such as 6:30 PM, NaN for other text; and their zones."""
    fields = _fields([re.fullmatch(CLOCK, text[:LONGEST], re.ASCII) for text in texts])
    return np.where(fields["hour"].isna(), np.nan, _seconds(fields)), _zones(fields["zone"])


def from_format(texts: list[str], column: TimeCells, form: str) -> Stamps:
    """The times that the texts spell in a format of `strftime`."""
    written, zones = pd.Series(texts, dtype=object), None
    if (bare := re.sub(r" ?%[zZ]$", "", form)) != form:
        parts = written.str.extract(rf"^(?P<rest>.{{,{LONGEST}}}?[\dMm]) ?{ZONE}$")
        written, zones = parts["rest"].fillna(written), _zones(parts["zone"])
    ending = written.map(lambda text: bool(END_OF_DAY.search(text))).to_numpy(bool)
    written = written.map(lambda text: _padded(END_OF_DAY.sub("00", text), bare))
    try:
        parsed = pd.DatetimeIndex(pd.to_datetime(written, format=bare, errors="coerce", utc=True))
    except (ValueError, re.error) as error:
        raise InputError(TIME_FORMAT, f" {form!r} is wrong: {error}") from None
    wall = parsed.tz_localize(None)
    if "%y" in form:
        years = with_century(wall.year.to_numpy(float) % 100, column.name)
        wall = dates_of(years, wall.month, wall.day) + (wall - wall.normalize())
    _check_parsed(wall, texts, column, f"does not have the form {form!r} of ")
    if re.search("%[zZ]", bare):
        return Stamps.in_utc(wall)
    timed = bool(re.search("%[HIcX]", form))
    return Stamps(wall + duration(DAY_SECONDS * ending), zones, timed, bool(ending.any()))


def _padded(text: str, form: str) -> str:
    """With the leading zeros that a column of numbers loses: 50131 is 050131."""
    words, forms = text.split(" "), form.split(" ")
    if len(words) != len(forms):
        return text
    widths = (len(re.sub("%j", "DDD", re.sub("%[YG]", "YYYY", part))) for part in forms)
    padded = zip(words, widths, strict=True)
    return " ".join(word.zfill(width) if word.isdigit() else word for word, width in padded)


def _check_parsed(
    wall: pd.DatetimeIndex, texts: list[str], column: TimeCells, problem: str
) -> None:
    for index in np.flatnonzero(wall.isna()):
        if texts[index]:
            raise column.refusal(index, problem, TIME_FORMAT)


def _match(text: str) -> re.Match[str] | None:
    if not 4 <= len(text) <= LONGEST:
        return None
    text = " ".join(text.split())
    if WORD.search(text) and MONTH.search(text):
        text = _in_numbers(FILLER.sub("", text))
    return next(filter(None, (form.fullmatch(text) for form in FORMS)), None)


def _in_numbers(text: str) -> str:
    """A date that names its month, respelt in one of the `FORMS`; or else empty."""
    clock = found[0].strip() if (found := EVIDENT_CLOCK.search(text)) else ""
    if not (month := MONTH.search(text := text.replace(clock, " ", 1))):
        return ""
    number = MONTHS.index(month[0][:3].lower()) + 1
    words = re.findall(r"[^-/., :]+", text.replace(month[0], " ", 1).removesuffix("T "))
    match [len(word) for word in words]:
        case [4]:
            return "" if clock else f"{words[0]}-{number}"
        case [1 | 2, 2 | 4]:
            return f"{words[0]}.{number}.{words[1]} {clock}".strip()
        case [4, 1 | 2]:
            return f"{words[0]}-{number}-{words[1]} {clock}".strip()
    return ""


def _fields(matches: list[re.Match[str] | None]) -> pd.DataFrame:
    found = [match.groupdict() if match else {} for match in matches]
    return pd.DataFrame({key: [one.get(key) for one in found] for key in FIELDS}, dtype=object)


def _order(dates: pd.DataFrame, column: TimeCells, day_first: bool | None) -> list[int]:
    """Which of the three numbers in dates such as 01/02/24 are the year, month and day."""
    first, second, third = (dates[key].astype(int) for key in ("day", "month", "year"))
    short, dotted = dates["year"].str.len() == 2, dates["mark"] == "."
    if day_first is None:
        if short.all() and (first > 31).any():
            return [0, 1, 2]
        # In 24/01/31, the first number may also be the year.
        settles = dotted | (second > 12) | ((first > 12) & (~short | (third > 31) | (third == 0)))
        if not settles.any() and (first != second).any():
            raise column.refusal(
                (first != second).idxmax(),
                *("could be more than one date: give ", TIME_FORMAT, ", "),
                *(Setting("day_first", True, of="reader"), " or "),
                Setting("day_first", False, of="reader"),
            )
        day_first = second[settles.idxmax()] <= 12
    return [2, 1, 0] if day_first else [2, 0, 1]


def _seconds(fields: pd.DataFrame) -> Array:
    """Since midnight: 0 without a clock, and NaN for an impossible one. 24:00 ends its day."""
    clock = fields[["hour", "minute"]].assign(second=fields["second"].str.replace(",", "."))
    hour, minute, second = clock.astype(float).fillna(0).to_numpy().T
    half = fields["half"].str[0].str.lower()
    morning, afternoon = (half == "a").to_numpy(), (half == "p").to_numpy()
    valid = (minute < 60) & (second < 61) & ~(morning & (hour > 12))
    hour = hour - 12 * (morning & (hour == 12)) + 12 * (afternoon & (hour < 12))
    seconds = 3600 * hour + 60 * minute + second
    return np.where(valid & (seconds <= DAY_SECONDS), seconds, np.nan)


def _zones(written: pd.Series) -> pd.Categorical | None:
    return pd.Categorical(written) if written.notna().any() else None
