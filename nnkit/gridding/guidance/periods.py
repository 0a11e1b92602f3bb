"""The ways in which a raster's bands may make up the reports' times. Times are in seconds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from nnkit.gridding.inputs.rasters import RasterTimes
from nnkit.gridding.stations.time.numbers import as_numbers
from nnkit.numerics.types import Array, Indices

MINUTE, HOUR, DAY = 60, 3600, 86_400
#: What a report of a single time may be the total of.
USUAL_PERIODS = (*(MINUTE * n for n in (10, 15, 30)), *(HOUR * n for n in (1, 3, 6, 12, 24)))
CALENDAR = {"D": (1, 1), "M": (28, 31), "Y": (360, 366)}  # each unit's length in days
WHOLE = 0.8  # the share of a period that bands must cover
Spans = tuple[Array, Array]


class Blend(NamedTuple):
    """The bands that make one time, whose shares add up to 1."""

    bands: Indices
    shares: Array
    #: How long the report's period is, and each band's; NaN if nothing says.
    length: float = np.nan
    band_lengths: Array | float = np.nan


class Matching(NamedTuple):
    #: For each time of the reports; None if the raster lacks it.
    blends: list[Blend | None]
    #: In words, unless each time simply has its own band.
    how: str = ""


def usual_gap(times: Array) -> float:
    """NaN of a single time. Gaps in a series are longer than its step."""
    gaps = np.diff(np.unique(times[np.isfinite(times)]))
    return float(np.quantile(gaps, 0.25, method="lower")) if len(gaps) else np.nan


def matchings(
    wanted: Array, period: float, known: Spans | None, own: RasterTimes, totals: bool
) -> Iterator[Matching]:
    """The likeliest first.

    `totals` says that the reports add up over their `period`. `known` are the periods over which a
    time step combined them.
    """
    stamps = as_numbers(own.stamps)
    step, dated = usual_gap(stamps), not (wanted % DAY).any()
    bounds = own.bounds and (as_numbers(own.bounds[0]), as_numbers(own.bounds[1]))
    alike = 0.9 < step / period < 1.12
    if alike and not bounds and np.isin(wanted, stamps).mean() >= 0.5:
        yield _at_stamps(wanted, stamps, 0, period, step)
        return
    if np.isnan(step) and not bounds:  # a single band, which a bare date stamps for all that day
        if period >= DAY or (np.isnan(period) and (dated or not np.nansum(stamps % DAY))):
            yield _at_stamps(wanted // DAY, stamps // DAY, 0, period, period)
        else:
            yield _at_stamps(wanted, stamps, np.fmin(period, HOUR) / 2, period, period)
        return
    reports = list(_report_spans(wanted, period, step))
    if known:
        reports.insert(0, (known, "over the periods of the time step"))
    if not (totals or known or bounds or period >= DAY or step >= DAY):
        yield _interpolated(wanted, stamps, step)
        reports = [] if np.isin(wanted, stamps).any() or not dated else reports[-2:]
    elif np.isnan(period) and not bounds:
        yield _at_stamps(wanted, stamps, 0, step, step)
    for spans, how in reports:
        centred = [(stamps - step / 2, stamps + step / 2)] if spans is known else []
        for bands in [bounds] if bounds else [*_spans(stamps, step), *centred]:
            yield Matching(_overlapping(spans, bands), "" if alike else how)
    if period >= DAY and not totals:  # one report a day may be of that moment
        yield _at_stamps(wanted, stamps, 0, period, step)


def _report_spans(wanted: Array, period: float, step: float) -> Iterator[tuple[Spans, str]]:
    lengths = [period] if np.isfinite(period) else [step, *USUAL_PERIODS]
    for length in dict.fromkeys(filter(np.isfinite, lengths)):
        for start, end in _spans(wanted, length):
            side = "up to" if end[0] == wanted[0] else "from" if start[0] == wanted[0] else "around"
            yield (start, end), f"over the {duration(length)} {side} each report"


def _spans(stamps: Array, step: float) -> Iterator[Spans]:
    """The periods that stamps may stand for: one of the calendar, or one that they end or start."""
    unit = next(
        (k for k, (low, high) in CALENDAR.items() if low <= round(step / DAY, 1) <= high), None
    )
    if unit:
        first = stamps.astype("datetime64[s]").astype(f"datetime64[{unit}]")
        edges = first, first + np.ones((), f"timedelta64[{unit}]")
        start, end = (edge.astype("datetime64[s]").astype(float) for edge in edges)
        yield np.where(np.isnan(stamps), np.nan, start), end
    if unit in (None, "D"):
        if step < DAY or np.nansum(stamps % DAY):
            yield stamps - step, stamps
        yield stamps, stamps + step


def _overlapping(reports: Spans, bands: Spans) -> list[Blend | None]:
    order = np.argsort(bands[0], kind="stable")[: np.isfinite(bands[0]).sum()]
    starts, ends = bands[0][order], bands[1][order]
    firsts, lasts = np.searchsorted(ends, reports[0], "right"), np.searchsorted(starts, reports[1])
    blends: list[Blend | None] = []
    for start, end, near in zip(*reports, map(slice, firsts, lasts), strict=True):
        overlaps = np.minimum(ends[near], end) - np.maximum(starts[near], start)
        lengths, covered = ends[near] - starts[near], overlaps.sum()
        whole = covered >= WHOLE * (end - start)
        blends.append(
            Blend(order[near], overlaps / covered, end - start, lengths) if whole else None
        )
    return blends


def _at_stamps(wanted: Array, stamps: Array, slack: float, period: float, step: float) -> Matching:
    found = pd.Index(stamps).dropna().sort_values().get_indexer(wanted, "nearest", tolerance=slack)
    bands = np.argsort(stamps)
    return Matching(
        [
            Blend(bands[[i]], np.ones(1), period, period if period > 0 else step)
            if i >= 0
            else None
            for i in found
        ]
    )


def _interpolated(wanted: Array, stamps: Array, step: float) -> Matching:
    """Linearly between consecutive bands, and never across one that is missing."""
    order = np.argsort(stamps)[: np.isfinite(stamps).sum()]
    known = stamps[order]
    blends = _at_stamps(wanted, stamps, min(step / 4, 10 * MINUTE), np.nan, step).blends
    between = False
    for i, after in enumerate(np.searchsorted(known, wanted)):
        if blends[i] is None and 0 < after < len(known):
            gap = known[after] - known[after - 1]
            if gap <= 1.5 * step:
                share, between = (wanted[i] - known[after - 1]) / gap, True
                blends[i] = Blend(order[after - 1 : after + 1], np.array([1 - share, share]))
    return Matching(blends, "between its times" if between else "")


def duration(length: float) -> str:
    size, unit = next(
        pair
        for pair in ((DAY, "D"), (HOUR, "h"), (MINUTE, "min"), (1, "s"))
        if length % pair[0] == 0 or pair[0] == 1
    )
    return f"{length / size:g}{unit}"
