"""What stands for a missing value: the markers that a user declares, and the usual ones."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nnkit.numerics.types import Array
from nnkit.tables import cells

NUMBER = re.compile(r"[-+]?(\d*[.,]?\d+\.?([eE][-+]?\d+)?|(?i:inf(inity)?))")
NINES = [999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 99999.9, 999999, 9999999]
#: 99 and 99.9 are left out: they are ordinary amounts of rain and humidity, unless they recur.
USUAL_NUMBERS = np.array(
    [*NINES, *np.negative(NINES), -99, -99.9, -99.99, -888, -8888, -7777, -32768, -32767, 32767]
)
OFTEN = 3  # so many reports of the very same number are no coincidence
FILL_VALUE = 1e19  # netCDF, GRIB and GIS fill values are all larger
FILL_RATIO = 1e6  # and dwarf the measurements, even those that are as large as that


@dataclass(frozen=True)
class Markers:
    """Declared markers. A word matches in any letter case, and a number however it is spelt."""

    texts: tuple[str, ...] = ()

    @classmethod
    def of(cls, declared: Iterable[Any] | str | float | None) -> Self:
        """From one marker, several or none."""
        listed = declared if isinstance(declared, list | tuple) else [declared]
        return cls(tuple(str(marker).strip() for marker in listed if marker is not None))

    def found_in(self, column: pd.Series | cells.Cells) -> NDArray[np.bool_]:
        """Whether each value of a pandas or Arrow column is one of the markers."""
        if not isinstance(column, pd.Series):
            if pa.types.is_floating(column.type):
                return self._among_numbers(np.asarray(column))
            return self._among_cells(pc.utf8_trim_whitespace(column))
        if column.dtype.kind in "iu":
            return column.isin(self._numbers).to_numpy()
        if column.dtype.kind == "f":
            return self._among_numbers(column.to_numpy(np.float64, na_value=np.nan))
        return self._among_cells(cells.of_column(column))

    def removed_from(self, column: pd.Series | cells.Cells) -> Any:
        """A pandas or Arrow column, with the markers made missing."""
        if not self.texts or not (found := self.found_in(column)).any():
            return column
        if isinstance(column, pd.Series):
            return column.mask(found)
        return pc.if_else(found, pa.scalar(None, column.type), column)

    @property
    def _numbers(self) -> list[float]:
        return [float(text.replace(",", ".")) for text in self.texts if NUMBER.fullmatch(text)]

    def _among_numbers(self, values: Array) -> NDArray[np.bool_]:
        found = np.zeros(len(values), dtype=bool)
        for marker in self._numbers:
            found |= np.isclose(values, marker, rtol=1e-7, atol=0)  # as float32 stores it
        return found

    def _among_cells(self, text: cells.Cells) -> NDArray[np.bool_]:
        markers = list(self.texts)
        if self._numbers:
            distinct = text.unique()
            spelt = distinct.filter(cells.matches(distinct, NUMBER))
            values = pc.replace_substring(spelt, ",", ".").cast(pa.float64())
            markers += spelt.filter(self._among_numbers(np.asarray(values))).to_pylist()
        return np.asarray(pc.and_(text.is_valid(), cells.without(text, markers).is_null()))


def looks_like_marker(values: Array) -> NDArray[np.bool_]:
    """Whether each value is one of the numbers that often stand for a missing one."""
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32)
    return np.isin(rounded, USUAL_NUMBERS.astype(np.float32)) | _fill_values(values)


def _fill_values(values: Array) -> NDArray[np.bool_]:
    sizes = np.abs(values)
    huge = sizes > FILL_VALUE
    if huge.any() and (smaller := np.unique(sizes[np.isfinite(sizes)])[:-1]).size:
        huge &= sizes / FILL_RATIO > smaller[(len(smaller) - 1) // 2]
    return huge


def _may_be_marker(values: Array, also: Sequence[float] | Array) -> bool:
    """Whether the least or the greatest value may. If neither is, none lies outside the others."""
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    usual = np.isclose(ends[:, None], [*USUAL_NUMBERS, 99, 99.9, 99.99], rtol=1e-6)
    return bool(usual.any() or np.isin(ends, also).any() or np.abs(ends).max() > FILL_VALUE)


def undeclared_markers(values: Array, also: Sequence[float] | Array = ()) -> NDArray[np.bool_]:
    """Usual markers, and those in `also`, that lie far outside the other values.

    A depth of -999 m among others stays.
    """
    if not values.size or not _may_be_marker(values, also):
        return np.zeros(values.shape, bool)
    suspected = looks_like_marker(values) | np.isin(values, also)
    others = values[~suspected & np.isfinite(values)]
    for nines in (99.9, 99.99, 99) if np.any(others % 1) else (99.9, 99.99):
        if (found := np.isclose(values, nines, rtol=1e-7)).sum() >= OFTEN:
            suspected |= found
    others = values[~suspected & np.isfinite(values)]
    if not others.size:
        return looks_like_marker(values)
    markers, counts = np.unique(values[suspected], return_counts=True)
    gaps = np.maximum(others.min() - markers, markers - others.max())
    needed = np.ptp(others) / np.where(counts >= OFTEN, 4, 1)
    # The second bound keeps 999 hPa among pressures from 1005 to 1010.
    return np.isin(values, markers[(gaps > needed) & (gaps > np.abs(markers) / 4)])
