"""One column as times, and times as text."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.numerics.types import Array
from nnkit.tables import cells
from nnkit.tables.times import counted, written
from nnkit.tables.times.stamps import TIME_FORMAT, Stamps, TimeCells

ISO_DATE = r"\d{4}-\d\d-\d\d"
ISO_TIME = rf"{ISO_DATE}[ T]\d\d:\d\d(:\d\d(\.\d+)?)?"


def stamps_of(column: TimeCells, day_first: bool | None, form: str | None) -> Stamps | Array:
    """Each row's stamp, or its number if time is counted in steps. `form` is `time_format`."""
    if form and not (counted.is_count(form) or re.search("%[YyGcx]", form)):
        names = ", ".join(map(repr, [*counted.COUNTS, counted.YEARS, counted.STEPS]))
        raise InputError(
            TIME_FORMAT,
            f" {form!r} is neither a pattern with a year, such as '%d/%m/%Y %H:%M', nor like "
            f"'hours since 2024-01-31', nor one of {names}",
        )
    if column.values.empty:
        return Stamps(pd.DatetimeIndex([])).take(column.codes)
    found = _typed(column.values) or _parsed(column, day_first, form)
    return (
        found.take(column.codes)
        if isinstance(found, Stamps)
        else np.r_[found, np.nan][column.codes]
    )


def time_text(times: pd.Index) -> pd.Index:
    """Times as ISO 8601 text, without the parts that are zero in all of them."""
    if not isinstance(times, pd.DatetimeIndex):
        return times.map(lambda step: np.format_float_positional(step, trim="-"))
    if (times == times.normalize()).all():
        return times.strftime("%Y-%m-%d")
    seconds = ":%S.%f" if times.microsecond.any() else ":%S" if times.second.any() else ""
    return times.strftime(f"%Y-%m-%dT%H:%M{seconds}Z")


def _typed(values: pd.Index) -> Stamps | None:
    """For values that a script or a binary format has already made times."""
    if isinstance(values, pd.PeriodIndex):
        values = values.to_timestamp()
    if values.dtype.kind != "M":
        return None
    times = pd.DatetimeIndex(values)
    if times.tz:
        return Stamps.in_utc(times.tz_convert("UTC"))
    return Stamps(times, timed=not times.is_normalized)


def _parsed(column: TimeCells, day_first: bool | None, form: str | None) -> Stamps | Array:
    text = cells.of_column(pd.Series(column.values))
    text = cells.without(text, (*cells.USUAL_MARKERS, "nat"))
    standard = _standard(text.to_pandas())
    if standard and not (form and "%" in form):
        return standard
    texts = [(cell or "").removesuffix(".0") for cell in text.to_pylist()]
    if (found := cells.plain_numbers(text)) is not None and any(texts):
        numbers = np.asarray(found.to_numpy(zero_copy_only=False), dtype=float)
        if (infinite := np.isinf(numbers)).any():
            raise column.refusal(infinite.argmax(), "is no time")
        form = form or counted.evident_format(numbers[~np.isnan(numbers)], column)
        if form == counted.STEPS:
            return numbers
        if counted.is_count(form):
            return counted.from_count(numbers, column, form)
        if form == "%Y.%m" and column.values.dtype.kind == "f":
            texts = [f"{number:.2f}" for number in numbers]  # October has lost its 0
    if not form or "%" not in form:
        return written.from_text(texts, column, day_first)
    if standard:  # a workbook's dates arrive in the standard form, whatever they looked like
        with suppress(InputError):
            return written.from_format(texts, column, form)
    return standard or written.from_format(texts, column, form)


def _standard(texts: pd.Series) -> Stamps | None:
    """The quick way, for times that are all in one form of ISO 8601."""
    for form in ISO_DATE, ISO_TIME, rf"{ISO_TIME}(Z|[-+](0\d|1[0-4])(:?\d\d)?)":
        if texts.count() and texts.dropna().str.fullmatch(form).all():
            times = pd.DatetimeIndex(
                pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
            )
            if times.notna().sum() < texts.count():
                return None
            if form in (ISO_DATE, ISO_TIME):
                return Stamps(times.tz_localize(None), timed=form == ISO_TIME)
            return Stamps.in_utc(times)
    return None
