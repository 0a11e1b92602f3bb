"""Parses dates and times as people write them."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from nnkit.errors import InputError, Setting
from nnkit.tables.cells import USUAL_MARKERS

ISO = r"\d{4}-\d\d-\d\d([ T][\d:.]+(Z|[-+][\d:]+)?)?"
CLOCK = r"(?P<clock>(?:[ T,]+\d\d?:\d\d.*)?)"
COMPACT = re.compile(r"(\d{4})(\d\d)?(\d\d)?(?:[ T_]?(\d\d)(\d\d)?(\d\d)?)?")
YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?" + CLOCK)
YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)" + CLOCK)
MONTH_YEAR = re.compile(r"(\d\d?)[-/](\d{4})")
MONTH = r"((jan|febr?)(uary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|oct(ober)?"
MONTH += r"|(sept?|nov|dec)(ember)?)"
MONTH_NAME = re.compile(rf"(?=.*(?<![a-z]){MONTH}(?![a-z]))(.*\d{{4}}|\d\d?-{MONTH}-\d\d)", re.I)
END_OF_DAY = re.compile(r"(?<=[ T])24(?=:00(:00)?($|[Z+ -]))")
SERIAL = re.compile(r"\d{5}(\.\d+)?")


def parse_times(
    column: pd.Series, day_first: bool | None, where: Callable[[int], str]
) -> pd.DatetimeIndex:
    """A column as UTC times without a zone. `where(position)` names a row, for errors."""
    if pd.api.types.is_datetime64_any_dtype(column.dtype):
        return pd.DatetimeIndex(pd.to_datetime(column, utc=True)).tz_localize(None)
    codes, distinct = pd.factorize(column)

    def cite(index: int, text: str) -> str:
        return f"{where(int(np.argmax(codes == index)))}: {text[:60]!r} in column {column.name!r}"

    times = _iso(distinct)
    if times is None:
        times = _spelt(distinct, day_first, cite)
    return times.take(codes, fill_value=pd.NaT)


def time_text(times: pd.Index) -> pd.Index:
    """Times as ISO 8601 text, without the parts that are zero in all of them."""
    if not isinstance(times, pd.DatetimeIndex):
        return times.map("{:g}".format)
    if (times == times.normalize()).all():
        return times.strftime("%Y-%m-%d")
    return times.strftime("%Y-%m-%dT%H:%M" + (":%SZ" if times.second.any() else "Z"))


def looks_like_time(text: str) -> bool:
    """Whether text has the form of a date, other than a bare number."""
    return any(form.fullmatch(text) for form in (YEAR_FIRST, YEAR_LAST, MONTH_YEAR)) or bool(
        len(text) < 40 and MONTH_NAME.match(text)
    )


def _iso(distinct: pd.Index) -> pd.DatetimeIndex | None:
    """The quick way, for times that are all in the standard form."""
    if not distinct.astype("string[pyarrow]").str.fullmatch(ISO).to_numpy(bool).all():
        return None
    times = pd.to_datetime(distinct.astype(str), format="ISO8601", utc=True, errors="coerce")
    return None if times.hasnans else times.tz_localize(None)


def _spelt(
    distinct: pd.Index, day_first: bool | None, cite: Callable[[int, str], str]
) -> pd.DatetimeIndex:
    """The times that a column's distinct values spell."""
    texts = [str(value).strip().removesuffix(".0") for value in distinct.tolist()]
    texts = ["" if text.lower() in (*USUAL_MARKERS, "nat") else text for text in texts]
    if day_first is None:
        day_first, doubt = _day_order(texts)
        if doubt is not None:
            raise InputError(
                f"{cite(doubt, texts[doubt])} could be more than one date: give ",
                Setting("day_first", True, of="reader"),
                " or ",
                Setting("day_first", False, of="reader"),
            )
    times = _parsed([_year_first(text, day_first) for text in texts])
    if bad := [int(index) for index in np.flatnonzero(times.isna()) if texts[index]]:
        serial = " but a spreadsheet's day number" if SERIAL.fullmatch(texts[bad[0]]) else ""
        raise InputError(
            f"{cite(bad[0], texts[bad[0]])} is no date{serial}. "
            "Write it like 2024-01-31 or 2024-01-31 18:00"
        )
    return times


def _day_order(texts: list[str]) -> tuple[bool, int | None]:
    """Whether the day comes first and, if nothing settles that, the index of a date in doubt."""
    dates = {i: found for i, text in enumerate(texts) if (found := YEAR_LAST.fullmatch(text))}
    for date in dates.values():
        # In 24/01/31, the first number may also be the year.
        if date[2] == "." or int(date[3]) > 12 or (int(date[1]) > 12 and len(date[4]) == 4):
            return int(date[3]) <= 12, None
    return True, next((i for i, date in dates.items() if int(date[1]) != int(date[3])), None)


def _year_first(text: str, day_first: bool) -> str:
    """A date respelt as year-month-day, or as it is if it names its month, or else empty."""
    if found := YEAR_FIRST.fullmatch(text):
        year, month, day = found[1], found[2], found[3] or "01"
    elif found := YEAR_LAST.fullmatch(text):
        day, month = (found[1], found[3]) if day_first else (found[3], found[1])
        year = found[4] if len(found[4]) == 4 else ("20" if found[4] < "69" else "19") + found[4]
    elif found := COMPACT.fullmatch(text):
        date = "-".join(found.groups("01")[:3])
        return f"{date} {':'.join(found.groups('00')[3:])}"
    elif found := MONTH_YEAR.fullmatch(text):
        return f"{found[2]}-{found[1]:0>2}-01"
    else:
        return text if looks_like_time(text) or re.fullmatch(r"[\d-]{8,10}[T ]\d+Z?", text) else ""
    return f"{year}-{month:0>2}-{day:0>2} {found['clock'].lstrip(' T,')}".strip()


def _parsed(texts: list[str]) -> pd.DatetimeIndex:
    """ISO 8601 is parsed at once, and the other spellings one by one. 24:00 ends its day."""
    written = pd.Series([END_OF_DAY.sub("00", text) for text in texts], dtype=object)
    times = pd.to_datetime(written, format="ISO8601", utc=True, errors="coerce")
    # Only a month name or a clock such as 6:00 PM may go to the lenient parser.
    lenient = times.isna() & written.map(lambda text: bool(re.search("[A-Za-z]{2}", text)))
    if lenient.any():
        others = pd.to_datetime(written[lenient], format="mixed", utc=True, errors="coerce")
        times = pd.concat([times[~lenient], others]).sort_index()
    next_day = np.array([bool(END_OF_DAY.search(text)) for text in texts], "timedelta64[D]")
    return pd.DatetimeIndex(times).tz_localize(None) + next_day
