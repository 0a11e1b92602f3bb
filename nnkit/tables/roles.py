"""Decides what each column is for. Every command asks here, so they all agree."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from nnkit.errors import InputError, blame
from nnkit.tables.clock import PARTS, is_day_of_year
from nnkit.tables.names import plain, usual_for, words
from nnkit.tables.table import Table
from nnkit.tables.times import looks_like_time

DECLINED = "none"  # in place of a column's name: no column has this role
FOLD = "fold"
TRAINING, TESTING = ("train", "training"), ("test", "testing")
SUBSETS = (*TRAINING, *TESTING, "val", "valid", "validation", "dev")
COUNTER_NAMES = ("", "id", "index", "row", "rowid", "rownames", "unnamed0")
VAGUE_NAMES = ("no", "column1")  # these may be measurements, so they must count up by one
DATED = re.compile("date|time|datum|valid|fecha|ngay|thoigian|yymmdd|^data$|^dt$|^ts$")
#: Such a date is of the station or the record, and not of the report.
OF_STATION = re.compile(
    "start|begin|end|from|to$|first|last|open|clos|install|updat|creat|modif|birth"
)
DIGITS = re.compile(r"(1[89]|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d\d){0,3}")
#: The letters for each part of a date, and its highest value.
LETTERED = {"yy|yyyy|year": 9999, "mm": 12, "dd": 31, "hh": 25, "m[min]|min": 60}
#: "alti" is a height at Meteo-France and an altimeter setting at airports, in inHg or hPa.
ALTIMETER_SETTINGS = ((27, 32), (940, 1070))
#: Under these names, a column that has only the metres at which sensors are mounted is of those.
SENSOR_NAMES = ("height", "hght", "hoehe", "hohe", "z")
SENSOR_HEIGHTS = (0.05, 0.5, 1, 1.2, 1.25, 1.3, 1.5, 1.8, 2, 2.5, 3, 4, 5, 10)


class Coordinates(NamedTuple):
    """The two columns that give each row's place."""

    x: str
    y: str
    #: Whether they are longitude and latitude.
    geographic: bool


@dataclass(frozen=True)
class Roles:
    """The columns of a table by role: those that the user names, or else by their usual names."""

    table: Table
    #: The columns to predict or to grid, which play no other role.
    values: Collection[str] = ()
    #: The user's column for "lon", "lat", "x", "y", "elevation" or "station".
    named: Mapping[str, str | None] = field(default_factory=dict)
    #: The user's column of time, or its parts.
    named_time: Sequence[str] = ()
    #: Take the coordinates as planar, whatever their names.
    planar: bool = False
    #: Whether a named column must be here. Otherwise its usual name will do.
    strict: bool = True

    def column(self, role: str) -> str | None:
        """The column that plays a role of `names.USUAL_NAMES`, if any does."""
        if (name := self.named.get(role)) == DECLINED:
            return None
        return (name and self._find(name, role)) or self.usual(role)

    def usual(self, role: str) -> str | None:
        """The column whose name and values suit the role, whatever the user has named."""
        names = usual_for(role, self._free)
        suited = (n for n in names if not (self._is_no_elevation(n) or self._is_row_id(n)))
        return next(suited, None)

    @cached_property
    def coordinates(self) -> Coordinates | None:
        """Longitude and latitude if the table has them, unless the user asks for a plane."""
        on_plane = self.planar or self.named.get("x") or self.named.get("y")
        pairs = [("x", "y"), ("lon", "lat")] if on_plane else [("lon", "lat"), ("x", "y")]
        for first, second in pairs:
            if (x := self.column(first)) and (y := self.column(second)):
                return Coordinates(x, y, geographic=first == "lon" and not self.planar)
        return None

    @cached_property
    def time(self) -> list[str]:
        """A whole date or its parts, and then perhaps the time of day; none if there is no time."""
        if list(self.named_time) == [DECLINED]:
            return []
        named = [self._find(name, "time") for name in self.table.split_names(self.named_time)]
        if named and all(named):
            return list(filter(None, named))
        usual = [self.usual(part) for part in PARTS]
        whole, clock = self.usual("time"), self.usual("clock")
        if not usual[0] and all(worded := [self._worded(part) for part in PARTS[:2]]):
            usual = [*worded, *map(self._worded, PARTS[2:])]
        parts = max(list(filter(None, takewhile(bool, usual))), self._lettered(), key=len)
        if len(parts) == 1 and (days := [*filter(is_day_of_year, self._free)]):
            return [*parts, days[0], *filter(None, takewhile(bool, [clock or usual[3], usual[4]]))]
        if whole in (None, clock) and len(parts) < 3 and (dated := self._dated(whole)):
            whole = dated
        if not whole:
            if len(parts) == 3 and clock:
                return [*parts, clock]
            # Alone, a column called "tag" is more likely English than German.
            return parts or [name for name in usual[1:4] if name and name.lower() != "tag"][:1]
        if whole == clock:
            return [*parts, whole] if len(parts) == 3 else [whole]
        return [whole, clock] if clock else [whole, *filter(None, takewhile(bool, usual[3:]))]

    @cached_property
    def fold(self) -> str | None:
        """The column named "fold", or else one that marks rows as "train" and "test"."""
        if named := [name for name in self._free if name.lower() == FOLD]:
            return named[0]
        frame, kinds = self.table.frame, self.table.frame.dtypes
        worded = (name for name in self._free if kinds[name].kind == "O")
        return next((name for name in worded if _marks_subsets(frame[name])), None)

    @cached_property
    def bookkeeping(self) -> dict[str, str]:
        """The columns that describe the rows, and so are no default inputs, each with why."""
        frame = self.table.frame
        found = {name: "it numbers the rows" for name in self._free if _is_counter(frame, name)}
        station = self.usual("station") if self.usual("lon") and self.usual("lat") else None
        if station and frame[station].dtype.kind in "iuf":  # it would only distort distances
            found[station] = "it numbers the stations"
        if self.table.file_column in self._free:
            found[self.table.file_column] = "it names the files"
        if self.fold:
            found[self.fold] = "it assigns the rows to folds"
        return found

    @cached_property
    def _free(self) -> list[str]:
        return [name for name in self.table.names if name not in self.values]

    def _worded(self, part: str) -> str | None:
        """The only column with this part of a date as a word of its name, as in "LOCAL_YEAR"."""
        found = [name for name in self._free if part in words(name)]
        return found[0] if len(found) == 1 and not OF_STATION.search(plain(found[0])) else None

    def _lettered(self) -> list[str]:
        """The parts of a date under YYYY, MM, DD, hh and mm. Alone, mm and dd are rain and wind."""
        parts: list[str] = []
        for form, highest in LETTERED.items():
            names = (n for n in self._free if n not in parts and re.fullmatch(form, plain(n)))
            if not (name := next((n for n in names if _counts_to(self.table, n, highest)), None)):
                break
            parts.append(name)
        return parts if len(parts) > 1 and self.table.frame[parts[1]].min() > 0 else []

    def _dated(self, usual: str | None) -> str | None:
        """The only column of dates that is named so, as "LOCAL_DATE", unless `usual` has them."""
        frame = self.table.frame
        names = [name for name in self._free if DATED.search(plain(name))]
        found = [n for n in names if not OF_STATION.search(plain(n)) and holds_dates(frame[n])]
        if len(found) > 1:  # as in "datetime_utc" beside "datetime_local"
            found = [name for name in found if re.search("utc|gmt", name, re.I)]
        if len(found) != 1 or (usual and not _holds_clocks(self.table, usual)):
            return None
        return found[0]

    def _is_row_id(self, name: str) -> bool:
        """Whether an "id" differs on every row, while the places come again and again."""
        frame = self.table.frame
        if plain(name) != "id" or not self.coordinates or not frame[name].is_unique:
            return False
        return frame.duplicated(list(self.coordinates[:2])).mean() >= 0.5

    def _find(self, name: str, setting: str) -> str | None:
        try:
            with blame(setting):
                return self.table.find(name)
        except InputError:
            if self.strict:
                raise
            return None

    def _is_no_elevation(self, name: str) -> bool:
        """Whether a column is named like one, but is a sensor's height or an altimeter setting."""
        if plain(name) in SENSOR_NAMES and self.table.frame[name].dtype.kind in "iuf":
            heights = self.table.column(name).dropna()
            return len(heights) > 3 and bool(heights.isin(SENSOR_HEIGHTS).all())
        if plain(name) != "alti":
            return False
        if self.table.units_of(name) in ("m", "ft", "km"):
            return False
        values = pd.Series(self.table.measurements(name)).dropna()
        values = values[values > 0]  # without markers such as -999
        return any(values.between(*span).mean() > 0.9 for span in ALTIMETER_SETTINGS)


def holds_dates(column: pd.Series) -> bool:
    """Whether a column starts with dates, typed, written or as digits such as 20240131."""
    sample = column.iloc[:1000].dropna().iloc[:5]
    texts = [str(value).removesuffix(".0") for value in sample]
    return bool(texts) and all(looks_like_time(text) or DIGITS.fullmatch(text) for text in texts)


def _counts_to(table: Table, name: str, highest: int) -> bool:
    column = table.frame[name]
    return column.dtype.kind in "iuf" and bool(column.dropna().isin(range(highest + 1)).all())


def _holds_clocks(table: Table, name: str) -> bool:
    sample = table.frame[name].iloc[:1000].dropna().astype(str)
    return bool(sample.str.fullmatch(r"\d\d?:\d\d.*|[0-2]?\d{1,3}").all())


def only_train(subsets: pd.Index) -> np.ndarray:
    """Which values of a fold column are never tested: "train" and, beside "test", "valid" too."""
    names = subsets.astype(str).str.strip().str.lower()
    has_test = names.isin(TESTING).any()
    return names.isin(SUBSETS if has_test else TRAINING) & ~names.isin(TESTING)


def _marks_subsets(column: pd.Series) -> bool:
    found = {str(value).strip().lower() for value in column.dropna().unique()[: len(SUBSETS)]}
    return found <= {*SUBSETS} and len(found) > 1 and not found.isdisjoint(TRAINING)


def _is_counter(frame: pd.DataFrame, name: str) -> bool:
    """Row numbers give away the target in a file that is sorted by it."""
    if plain(name) not in (*COUNTER_NAMES, *VAGUE_NAMES) or frame[name].dtype.kind not in "iuf":
        return False
    column = frame[name]
    if plain(name) in VAGUE_NAMES:
        return bool((column.diff().iloc[1:] == 1).all())
    return column.is_unique and bool((column % 1 == 0).all())
