"""Cuts the body of a text table into columns of cells."""

import csv
import logging
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

import nnkit
from nnkit.errors import listing
from nnkit.numerics.threads import thread_count
from nnkit.tables import is_identifier
from nnkit_plugins.readers._sheets.sheet import Sheet
from nnkit_plugins.readers._sheets.text import (
    CELL_ERROR,
    HASHED,
    REMARK,
    SPACES,
    TextLayout,
    has_values,
    parsed,
    split,
)
from nnkit_plugins.readers._table import COLUMNS

log = logging.getLogger("nnkit")


def delimited(layout: TextLayout, width: int, floats: Collection[int]) -> Sheet:
    """The cells between separators. Columns expected to be `floats` may come already parsed."""
    if layout.separator != SPACES and "\0" < layout.separator < "\x7f":  # as Arrow needs
        sheet = _regular(layout, width, floats) if floats else None
        if sheet := sheet or _regular(layout, width, ()):
            return sheet
    if layout.holds('"'):
        rows, numbers = _quoted_rows(layout)
    else:
        lines, numbers = _data_lines(layout)
        rows = (
            pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
            if layout.separator == SPACES
            else pc.split_pattern(lines, layout.separator)
        )
    if layout.separator == SPACES and _ragged(rows, width):
        return fixed_width(layout, width)  # spaces cannot tell which cell is missing
    return Sheet.of_rows(rows, numbers, layout.names, width)


def fixed_width(
    layout: TextLayout, width: int | None, widths: Sequence[int] | None = None
) -> Sheet:
    """The cells at fixed positions: of the given widths, or between the blanks on every line."""
    lines, numbers = _data_lines(layout)
    if not len(lines):
        raise nnkit.InputError("it has no rows of data")
    edges = [0, *accumulate(widths)] if widths else _edges(lines.to_pylist(), width)
    if width and len(edges) - 1 != width:
        counts = np.array([len(line.split()) for line in lines.to_pylist()])
        row = np.argmax(counts != width)
        raise nnkit.InputError(
            f"line {numbers[row]} has {counts[row]} values, and the table has {width} columns. "
            "Name the columns with ",
            COLUMNS,
            ", or use the fixed-width reader and give their widths with ",
            nnkit.Setting("widths", of="reader"),
        )
    columns = [pc.utf8_slice_codeunits(lines, start, stop) for start, stop in pairwise(edges)]
    return Sheet(columns, numbers, layout.names)


def _regular(layout: TextLayout, width: int, floats: Collection[int]) -> Sheet | None:
    """The quick way, which serves where every line is one row of the full width."""
    quoted, names = layout.holds('"'), [str(number) for number in range(width)]
    if layout.holds("#") and layout.holds("\n#"):
        return None
    if quoted and layout.holds(f'{layout.separator} "'):
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(layout.body),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=thread_count() > 1),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator, ignore_empty_lines=False, newlines_in_values=quoted
            ),
            pyarrow.csv.ConvertOptions(
                column_types={
                    n: pa.float64() if int(n) in floats else pa.large_string() for n in names
                },
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if quoted and len(table) != np.count_nonzero(np.asarray(layout.body[:-1]) == ord("\n")) + 1:
        return None
    return Sheet(table.columns, np.arange(len(table)) + layout.line, layout.names)


def _data_lines(layout: TextLayout) -> tuple[Any, np.ndarray]:
    """The lines that are not blank or remarks, and their numbers."""
    lines = pc.split_pattern(pa.array([bytes(layout.body)], pa.large_string()), "\n").flatten()
    kept = ~np.asarray(pc.match_substring_regex(lines, rf"{REMARK}|^[\s\x1a\x00]*$"))
    if layout.holds("#"):
        kept |= np.asarray(pc.match_substring_regex(lines, CELL_ERROR))
        hashed = np.flatnonzero(~kept & np.asarray(pc.match_substring_regex(lines, r"^\s*#")))
        kept[hashed] = _are_rows(lines.take(hashed).to_pylist(), layout)
        if comments := (hashed[~kept[hashed]] + layout.line).tolist():
            message = "Passed over comments among the data, line %s: see %s."
            log.info(message, listing(comments), nnkit.Setting("comments", of="reader"))
    return lines.filter(kept), np.flatnonzero(kept) + layout.line


def _are_rows(lines: list[str], layout: TextLayout) -> list[bool]:
    """Which of these lines that start with # have a row's shape, with a name for a first cell."""
    if layout.comments != "auto":
        return [not layout.comments] * len(lines)
    sample, names = [*filter(any, layout.sample)], layout.names or [""]
    if sample and has_values(sample[-1][:1]) and not is_identifier(names[0]):
        return [False] * len(lines)
    width, worded = max(len(names), layout.width), not any(map(has_values, sample[:5]))
    rows = (split(line, layout.separator) if HASHED.match(line) else [] for line in lines)
    return [
        len(row) == width and (has_values(row[1:]) or (worded and row[1:] != names[1:]))
        for row in rows
    ]


def _quoted_rows(layout: TextLayout) -> tuple[Any, np.ndarray]:
    """The rows, which may run over several lines, and the line that each starts on."""
    starts = set(_data_lines(layout)[1].tolist())
    rows: list[list[str]] = []
    numbers: list[int] = []

    def lines() -> Iterator[str]:
        for number, line in enumerate(str(layout.body, "utf-8").split("\n"), layout.line):
            if len(numbers) == len(rows):  # between rows
                if number not in starts:
                    continue
                numbers.append(number)
            yield (line.replace("\t", " ").strip() if layout.separator == SPACES else line) + "\n"
        if len(numbers) > len(rows):
            raise csv.Error

    try:
        for row in parsed(lines(), layout.separator):
            rows.append(row)
    except csv.Error:  # the file ended
        raise nnkit.InputError(f"line {numbers[-1]} opens a quotation that never closes") from None
    return pa.array(rows, pa.list_(pa.large_string())), np.array(numbers)


def _ragged(rows: Any, width: int) -> bool:
    lengths = np.asarray(pc.list_value_length(rows))
    return bool(((lengths != width) & (lengths > 0)).any())


def _edges(lines: list[str], count: int | None) -> list[int]:
    """Where columns begin, and the last one ends. Gaps inside names are closed to meet `count`."""
    lengths = np.array([len(line) for line in lines], dtype=np.intp)
    characters = np.frombuffer("".join(lines).encode("utf-32-le"), np.uint32)
    places = np.arange(len(characters)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    used = np.bincount(places[characters > ord(" ")])
    bounds = np.flatnonzero(np.diff(np.r_[False, used > 0, False]))
    starts, stops = bounds[::2].tolist(), bounds[1::2].tolist()

    def inside_text(span: int) -> bool:
        words = (line[starts[span] : stops[span]] for line in lines[:1000])
        return starts[span] == stops[span - 1] + 1 and any(map(str.isalpha, "".join(words)))

    gaps = sorted(filter(inside_text, range(1, len(starts))), key=lambda span: used[starts[span]])
    closed = set(gaps[: max(len(starts) - (count or len(starts)), 0)])
    return [start for span, start in enumerate(starts) if span not in closed] + stops[-1:]
