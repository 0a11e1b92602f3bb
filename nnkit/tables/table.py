"""A table with what is known of it, and its columns as text, numbers or times."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from nnkit.errors import InputError, Setting, listing, suggestion
from nnkit.numerics.types import Array
from nnkit.tables import cells
from nnkit.tables.angles import parse_angles
from nnkit.tables.markers import Markers
from nnkit.tables.names import abbreviates, units_in
from nnkit.tables.times import stamps_of
from nnkit.tables.times.local import in_utc
from nnkit.tables.times.stamps import TIME_FORMAT, Stamps, TimeCells

MISSING = Setting("missing", of="reader")
TIME_OPTIONS = ("day_first", "time_format", "time_zone")
#: What does the work of a reader's option, once the table has been read.
BY_HAND = {
    "missing": "replace the marker with NaN",
    **dict.fromkeys(TIME_OPTIONS, "convert the column with `nnkit.tables.as_times`"),
}


def _is_text_by_column(value: Any) -> bool:
    return isinstance(value, Mapping) and all(isinstance(text, str) for text in value.values())


#: What a DataFrame's `attrs` carry to and from a script, under the names of a table's fields. Other
#: programs use such keys in their own ways, so each has a test of its value.
EXPORTED: dict[str, Callable[[Any], bool]] = {
    "path": lambda value: isinstance(value, str),
    "units": _is_text_by_column,
    "standard_names": _is_text_by_column,
    "subheadings": _is_text_by_column,
    "kinds": _is_text_by_column,
    "flags": _is_text_by_column,
    "scales": lambda value: isinstance(value, Mapping) and {*map(type, value.values())} == {float},
    "titles": lambda value: isinstance(value, tuple) and {*map(type, value)} == {str},
    "file_column": lambda value: isinstance(value, str),
    "decimal": lambda value: isinstance(value, str) and value in cells.OTHER_MARK,
    "day_first": lambda value: isinstance(value, bool),
    "time_format": lambda value: isinstance(value, str),
    "time_zone": lambda value: isinstance(value, str),
    "period_ending": lambda value: value is True,
}


@dataclass(frozen=True, eq=False)
class Table:
    """Rows under distinct text names, with what their file says of them. Errors cite the row.

    Parameters
    ----------
    frame
        The rows, as a DataFrame. An index named "line" holds their line numbers.
    path
        The file, or what to call the table in a message.
    units
        The units that the file declares, by column, such as {"rain": "mm"}.
    subheadings
        By column, what stands under its name and above the data, which is usually its units.
    decimal
        The file's decimal mark, for columns that stray text keeps from being numbers.
    day_first
        Whether 01/02/2024 is in February, if the user has said.
    missing
        Declared `Markers` that are still in the frame. `column` takes them out.
    repeated
        The names that several columns had in what `of` was given. The frame has the first column
        of each name, and `column` refuses it.
    standard_names
        The CF standard names that the file declares, by column.
    kinds
        By column, the kind of variable that gridding takes it for, such as {"RH": "rain"};
        or "direction", for a bearing.
    time_format
        How its times are written, if the user has said.
    time_zone
        The zone of the times that state none, if the user has said. A reader that knows a column's
        zone gives it as the subheading, such as {"time": "UTC"}.
    flags
        By column, the column that says why the reader blanked or changed a value, where it did.
    scales
        By column, the factor by which the reader multiplied the file's numbers.
    titles
        The lines above the data, which may give the station and its place.
    file_column
        The column that names each row's file, if the table has several.
    period_ending
        True if the reader knows that each report covers the interval up to its time.
    """

    frame: pd.DataFrame
    path: str = ""
    units: Mapping[str, str] = field(default_factory=dict)
    subheadings: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    day_first: bool | None = None
    missing: Markers = field(default_factory=Markers)
    repeated: tuple[str, ...] = ()
    standard_names: Mapping[str, str] = field(default_factory=dict)
    kinds: Mapping[str, str] = field(default_factory=dict)
    time_format: str | None = None
    time_zone: str | None = None
    flags: Mapping[str, str] = field(default_factory=dict)
    scales: Mapping[str, float] = field(default_factory=dict)
    titles: tuple[str, ...] = ()
    file_column: str = ""
    period_ending: bool | None = None

    @classmethod
    def of(cls, given: Any, name: str = "the table") -> Self:
        """From a DataFrame or a mapping of columns. One from `nnkit.read` keeps its file's name."""
        if isinstance(given, cls):
            return given
        try:
            frame = pd.DataFrame(given)
        except (ValueError, TypeError):
            raise InputError(f"{name} must be a table, not {type(given).__name__}") from None
        if not all(isinstance(column, str) for column in frame.columns):
            frame = frame.rename(columns=str)
        again = frame.columns.duplicated()
        if repeated := tuple(frame.columns[again].unique()):
            frame = frame.loc[:, ~again]
        attrs = getattr(given, "attrs", {})
        known = {key: attrs[key] for key, suits in EXPORTED.items() if suits(attrs.get(key))}
        frame.attrs = {}
        return cls(frame, repeated=repeated, **{"path": name, **known})

    def to_frame(self) -> pd.DataFrame:
        """The DataFrame for a script, with the rest in its `attrs` so that `of` gets it back."""
        frame, known = self.frame.copy(deep=False), {key: vars(self)[key] for key in EXPORTED}
        frame.attrs = {
            key: value for key, value in known.items() if value not in (None, "", {}, ())
        }
        return frame

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def names(self) -> list[str]:
        """The columns' names."""
        return self.frame.columns.tolist()

    @property
    def listed(self) -> str:
        """The first few names, for a message."""
        return listing(self.names, 12)

    @property
    def lines(self) -> np.ndarray | None:
        """Each row's line in its file, if that is known."""
        return self.frame.index.to_numpy() if self.frame.index.name == "line" else None

    def where(self, position: Any) -> str:
        """Where the row at a position came from, such as "stations.csv, line 12"."""
        place = f"{'row' if self.lines is None else 'line'} {self.frame.index[position]}"
        path = (
            self.frame[self.file_column].iloc[position]
            if self.file_column in self.frame
            else self.path
        )
        return f"{path}, {place}" if path else place

    def find(self, name: Hashable, loosely: bool = True) -> str:
        """The table's own spelling of a name, in whatever letter case it is given.

        `loosely`, it may also leave out the column's units, accents and punctuation.
        """
        if len(found := self.matching(name, loosely)) == 1:
            return found[0]
        owner = self.path or "the table"
        raise InputError(f"{owner} has no column {name!r}. {suggestion(name, self.names)}")

    def matching(self, name: Hashable, loosely: bool = True) -> list[str]:
        """The columns that `find` could take a name for."""
        if (wanted := str(name)) in self.frame.columns:
            return [wanted]
        folded = wanted.strip().casefold()
        found = [column for column in self.names if column.strip().casefold() == folded]
        if loosely and not found:
            found = [column for column in self.names if abbreviates(wanted, column)]
        return found

    def check_distinct(self, names: Iterable[str]) -> None:
        """Refuse any of these names that several columns had."""
        for name in names:
            if name in self.repeated:
                owner = self.path or "the table"
                raise InputError(f"{owner} has more than one column named {name!r}: rename them")

    def split_names(self, given: Iterable[str]) -> list[str]:
        """Names written as "a,b" taken apart, unless a column is really called that."""
        parted = ([text] if text in self.frame.columns else text.split(",") for text in given)
        return [name for names in parted for name in names]

    def units_of(self, name: str) -> str | None:
        """The units that the file declares for a column, or that its header gives."""
        below = self.subheadings.get(name, "")
        return self.units.get(name) or units_in(name) or units_in(f"value ({below})")

    def column(self, name: str) -> pd.Series:
        """A column as it is stored, but with the declared markers made missing."""
        self.check_distinct([name])
        column = self.frame[name]
        return column if column.dtype.kind in "mM" else self.missing.removed_from(column)

    def texts(self, name: str) -> pd.Series:
        """A column of ids, by position. 7005.0 is 7005."""
        column = self.column(name)
        if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all():
            column = column.map("{:.0f}".format, na_action="ignore")
        return cells.of_column(column).to_pandas()

    def numbers(self, name: str) -> Array:
        """A column as floats, with NaN where a value is missing. Other text is refused."""
        return self._parsed(self.column(name))

    def measurements(self, name: str) -> Array:
        """Like `numbers`, with NaN for the `words` too. A cell such as "1O.5" is still refused."""
        return np.array(self._parsed(_without_words(self.column(name))))

    def readings(self, name: str) -> tuple[Array, np.ndarray]:
        """Like `measurements`, with "<0.5" as 0.5; and which values are such upper limits."""
        column, below = self.column(name), np.zeros(len(self), bool)
        if column.dtype.kind not in "iufb":
            text = cells.of_column(column)
            below = np.asarray(cells.matches(text, cells.UPPER_LIMIT).fill_null(False))
            if below.any():
                bare = pc.replace_substring_regex(text, f"^{cells.UPPER_LIMIT.pattern}$", r"\1")
                column = bare.to_pandas().rename(name)
        return np.array(self._parsed(_without_words(column))), below

    def words(self, name: str) -> pd.Series:
        """The undeclared words, such as "mq", in a column of numbers, by position."""
        return _words(self.column(name))

    def coordinates(self, name: str) -> Array:
        """Like `measurements`, but also angles such as 3.5W or 45°07'30"N."""
        if self.frame[name].dtype.kind in "iuf":
            return self.measurements(name)
        angles = parse_angles(self.texts(name))
        others = _without_words(self.column(name).mask(np.isfinite(angles)))
        return np.where(np.isfinite(angles), angles, self._parsed(others))

    def with_degrees(self, name: str) -> Self:
        """The table with this column as numbers, if it has angles such as 3.5W."""
        if name in self.repeated or self.frame[name].dtype.kind in "iuf":
            return self
        angles = parse_angles(self.texts(name))
        if not (found := np.isfinite(angles)).any():
            return self
        frame = self.frame.copy(deep=False)
        frame[name] = np.where(found, angles, self._parsed(self.column(name).mask(found)))
        return replace(self, frame=frame)

    def times(self, name: str) -> pd.DatetimeIndex:
        """A column as UTC times without a zone, and NaT where one is missing."""
        if isinstance(stamps := self.stamps(name), Stamps):
            return in_utc(stamps, self, [name])
        row = np.isfinite(stamps).argmax()
        problem = f"{self.where(row)}: {stamps[row]:g} in column {name!r} is no date: see "
        raise InputError(problem, TIME_FORMAT)

    def stamps(self, name: str) -> Stamps | Array:
        """A column's times as they are written, or its numbers if they count steps."""
        stated = self.units.get(name) or self.subheadings.get(name, "")
        form = self.time_format or (stated if " since " in stated else None)
        return stamps_of(TimeCells.of(self.column(name), self.where), self.day_first, form)

    def _parsed(self, column: pd.Series) -> Array:
        if column.dtype.kind == "c":
            raise InputError(f"{self.path or 'the table'}: {column.name!r} holds complex numbers")
        if pd.api.types.is_numeric_dtype(column.dtype):
            return column.to_numpy(np.float64, na_value=np.nan)
        text = cells.without(cells.of_column(column), cells.USUAL_MARKERS)
        if self.decimal is None and (row := cells.comma_in_doubt(text)) is not None:
            raise InputError(
                f"{self.where(row)}: the comma of {text[row].as_py()!r} in column {column.name!r} "
                "may mark decimals or thousands. Convert the column to numbers"
            )
        for mark in ",." if self.decimal == "," else ".,":
            if (numbers := cells.numbers(text, mark)) is not None:
                return np.asarray(numbers, dtype=np.float64)
        if (stray := np.flatnonzero(_is_stray(text))).size:
            raise InputError(
                f"{self.where(stray[0])}: column {column.name!r} holds "
                f"{text[int(stray[0])].as_py()[:60]!r}, which is not a number. If it marks a "
                "missing value, declare it with ",
                MISSING,
            )
        first = pc.index(cells.matches(text, cells.NUMBER_BY_MARK["."]), False).as_py()
        raise InputError(
            f"{self.where(first)}: column {column.name!r} mixes decimal points and commas, "
            f"as in {text[first].as_py()!r}"
        )


@contextmanager
def already_read(files: Iterable[object] = ()) -> Iterator[None]:
    """For work on a script's DataFrames, whose errors cannot be mended by a reader's option here.

    An error that cites one of the `files` keeps its remedy.
    """
    try:
        yield
    except InputError as error:
        options = [part for part in error.args if isinstance(part, Setting) and part.of == "reader"]
        cited = str(error).startswith(tuple(f"{file}{mark}" for file in files for mark in ",:"))
        if options and options[0].name in BY_HAND and not cited:
            parts = [_read_call(part) if part in options else part for part in error.args]
            error.args = (*parts, f". In a DataFrame, {BY_HAND[options[0].name]}")
        raise


def _read_call(option: Setting) -> str:
    return f"`nnkit.read(..., {option.name}={'...' if option.value is None else option.value})`"


def as_times(
    column: pd.Series,
    day_first: bool | None = None,
    time_format: str | None = None,
    time_zone: str | None = None,
) -> pd.Series:
    """A column as UTC times without a zone, and NaT where one is missing.

    Dates with dots have the day first. Each option defaults to the reader's option of that name.

    Parameters
    ----------
    column
        Dates as people write them.
    day_first
        Whether 01/02/2024 is in February. Without it, some date in the column must settle that.
    time_format
        A pattern such as "%d%m%Y", a count such as "hours since 2024-01-31", "unix" or
        "spreadsheet".
    time_zone
        The zone of times that state none, such as "Asia/Bangkok". By default it is UTC.

    Examples
    --------
    >>> import pandas as pd
    >>> from nnkit.tables import as_times
    >>> as_times(pd.Series(["01/02/2024 18:00"]), day_first=True)[0]
    Timestamp('2024-02-01 18:00:00')
    """
    table = Table.of(column, name="")
    given = zip(TIME_OPTIONS, (day_first, time_format, time_zone), strict=True)
    options: dict[str, Any] = {name: value for name, value in given if value is not None}
    times = replace(table, **options).times(table.names[0])
    return pd.Series(times, column.index, name=column.name)


def _is_stray(text: cells.Cells) -> np.ndarray:
    return ~np.asarray(cells.matches(text, cells.ANY_NUMBER).fill_null(True))


def _words(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iufb":
        return pd.Series([], dtype="string")
    text = cells.without(cells.of_column(column), cells.USUAL_MARKERS)
    strays = text.to_pandas()[_is_stray(text)].astype("string")
    return strays[~strays.str.contains(r"\d") | (strays == "#DIV/0!")]


def _without_words(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iufb":
        return column
    words = _words(column)
    return column.mask(np.isin(np.arange(len(column)), words.index)) if len(words) else column
