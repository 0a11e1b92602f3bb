"""What the services' readers share: quantities, markers, flags and tenths."""

import logging
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import nnkit
from nnkit import param
from nnkit.reader import read_lines
from nnkit.tables import Table
from nnkit_plugins.readers.csv import CsvReader

log = logging.getLogger("nnkit")

TRACE = "a trace counts as 0"
SPREADSHEET_DAYS = 367, 73_050  # 1901 to 2099
NO_DIRECTION = 990  # WMO's code for a variable wind, of which gridding uses the speed


class Quantity(NamedTuple):
    """What a column holds, once it is multiplied by `scale`."""

    units: str | None
    kind: str = "generic"
    scale: float = 1.0


CELSIUS, HUMIDITY = Quantity("degC", "temperature"), Quantity("%", "humidity")
DEW_POINT, RAIN = Quantity("degC", "dew_point"), Quantity("mm", "rain")
SPEED, DIRECTION = Quantity("m s-1", "speed"), Quantity("degree", "direction")
SEA_PRESSURE, PRESSURE = Quantity("hPa", "sea_level_pressure"), Quantity("hPa", "station_pressure")


def tenths(quantity: Quantity) -> Quantity:
    return quantity._replace(scale=0.1)


def by_name(names: Collection[str], known: Mapping[str, Quantity]) -> dict[str, Quantity]:
    """For each name, the quantity of the first regular expression that it matches in any case."""
    spellings = {name: (name, name.replace(" ", "_"), name.replace("_", " ")) for name in names}
    found = {
        name: [q for form, q in known.items() if any(re.fullmatch(form, t, re.I) for t in texts)]
        for name, texts in spellings.items()
    }
    return {name: quantities[0] for name, quantities in found.items() if quantities}


def column(table: Table, name: str) -> str | None:
    """The table's own spelling of a name, if it has that column."""
    return next(iter(table.matching(name)), None)


def described(table: Table, quantities: Mapping[str, Quantity], *markers: float) -> Table:
    """With these columns as numbers in their units. Markers and words are missing values."""
    columns = {}
    for name, quantity in quantities.items():
        values = table.measurements(name)
        values[np.isin(values, markers)] = np.nan
        columns[name] = values / 10 if quantity.scale == 0.1 else values * quantity.scale
    each = quantities.items()
    return replace(
        table,
        frame=table.frame.assign(**columns),
        units={**table.units, **{name: one.units for name, one in each if one.units}},
        kinds={**table.kinds, **{name: one.kind for name, one in each}},
        scales={**table.scales, **{name: one.scale for name, one in each if one.scale != 1}},
    )


def flagged(table: Table, name: str, rows: Any, reason: Any, value: float = np.nan) -> Table:
    """With `value` in these rows of a column, and the reason, or one for each, beside it."""
    if not (rows := np.asarray(rows, bool)).any():
        return table
    remarks = table.flags.get(name, f"{name}_remark")
    reasons = np.array(table.frame.get(remarks, [None] * len(table)), object)
    reasons[rows] = reason
    changed = {name: table.frame[name].mask(rows, value), remarks: pd.Categorical(reasons)}
    return replace(table, frame=table.frame.assign(**changed), flags={**table.flags, name: remarks})


def with_aimless_zeros(table: Table) -> Table:
    """For a service whose north is 360, and whose direction of 0 is none."""
    names = [name for name, kind in table.kinds.items() if kind == DIRECTION.kind]
    return replace(table, frame=table.frame.replace({name: {0: NO_DIRECTION} for name in names}))


def with_spreadsheet_days(table: Table, name: str) -> Table:
    """Where a service writes dates as text, numbers there are a spreadsheet's days."""
    found = column(table, name)
    if not found or table.time_format or table.frame[found].dtype.kind not in "iuf":
        return table
    if not table.frame[found].dropna().between(*SPREADSHEET_DAYS).all():
        return table
    times = replace(table, time_format="spreadsheet", time_zone="none").times(found)
    return replace(table, frame=table.frame.assign(**{found: times.round("min")}))


def with_places(table: Table, ids: Any, places: pd.DataFrame) -> Table:
    """With the columns of `places`, whose index holds the stations, for each row's id."""
    found = places.groupby(level=0).first().reindex(ids).set_axis(table.frame.index)
    return replace(table, frame=table.frame.assign(**found))


def beside(path: Path, name: str, read: Callable[[Path], Any]) -> Any:
    """What `read` makes of the file of this name in the same folder, if there is one."""
    other = path.with_name(name)
    try:
        return _remembered(read, other, other.stat().st_mtime_ns) if other.is_file() else None
    except nnkit.InputError as error:
        raise nnkit.InputError(f"in the {name} beside it, {error}") from error


@lru_cache(maxsize=1)
def _remembered(read: Callable[[Path], Any], path: Path, modified: int) -> Any:
    """Thousands of files may share a list of stations, so it is kept until it is `modified`."""
    return read(path)


def utc(table: Table, parts: Mapping[str, Any], names: str) -> pd.DatetimeIndex:
    """From each row's year, month, day and so on. `names` says where they came from."""
    known = pd.DataFrame({part: np.asarray(values, float) for part, values in parts.items()})
    limits = {"year": 2200, "month": 12, "day": 31, "hour": 24, "minute": 59, "second": 59}
    possible = ((known >= 0) & (known <= pd.Series(limits)[known.columns])).all(axis=1)
    possible &= (known["year"] >= 1700) & (known % 1 == 0).all(axis=1)
    if possible.all():
        times = pd.DatetimeIndex(pd.to_datetime(known, errors="coerce", utc=True))
        if (possible := times.notna()).all():
            return times
    raise nnkit.InputError(f"{table.where(np.argmin(possible))}: there is no date in {names}")


class ServiceReader(CsvReader):
    """A reader of delimited text whose meaning its service has documented."""

    def read(self, path: Path) -> Table:
        return self.interpreted(super().read(path))

    def interpreted(self, table: Table) -> Table:
        """The file's table, with what the service's documentation says of it."""
        return table

    def rows(self, path: Path, **layout: Any) -> Table:
        """As the csv reader gives them with these options, unless the user has set others."""
        return CsvReader.read(self.configured(layout | self.changed_params()), path)

    def above_and_rows(self, path: Path, header: str) -> tuple[list[str], Table]:
        """The lines above the one of names, which matches `header`, and the table below it."""
        text = read_lines(path, self.encoding)
        if not (found := re.search(rf"(?m)^(?={header})(.*)", text)):
            raise nnkit.InputError("it has no line of column names that this reader knows")
        above = text[: found.start()].split("\n")[:-1]
        del text
        line = found[1].replace('"', "").strip("# \t")
        cells = re.split("[,;|\t]" if re.search("[,;|\t]", line) else " ", line)
        names = [name.replace(" ", "_") for cell in cells if (name := cell.strip("# "))]
        return above, self.rows(path, columns=names, header=False, skip=len(above) + 1)


class FlaggedReader(ServiceReader):
    """A reader of a service that flags the values which it distrusts."""

    flags: bool = param(True, "Whether values that fail the service's quality checks are missing.")


class TenthsReader(ServiceReader):
    """A reader of a service that writes whole numbers of tenths."""

    tenths: bool | None = param(
        None, "Whether values are still in tenths; by default, as the layout and numbers show."
    )

    def scaled(
        self, table: Table, quantities: Mapping[str, Quantity], *markers: float, usual: bool = True
    ) -> Table:
        """Like `described`. Decimals show that someone has converted the file, to unknown units."""
        coded = (table.measurements(name) for name, one in quantities.items() if one.scale != 1)
        whole = not any(np.nan_to_num(values % 1).any() for values in coded)
        if self.tenths or (self.tenths is None and usual and whole):
            return described(table, quantities, *markers)
        if self.tenths is None:
            remedy = nnkit.Setting("tenths", True, of="reader")
            log.warning(
                "Values are taken as written, in unknown units. For tenths, give %s.", remedy
            )
        as_written = {name: Quantity(None, one.kind) for name, one in quantities.items()}
        return described(table, as_written, *markers)
