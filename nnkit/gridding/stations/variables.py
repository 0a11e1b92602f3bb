"""Works out which variables the settings ask for: their columns, kinds and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from nnkit.errors import InputError, Setting, blame
from nnkit.gridding.kinds import (
    AMOUNT,
    CONCENTRATION,
    GENERIC,
    KINDS,
    SPEED,
    WIND,
    Kind,
    implied_kind,
    named_kind,
)
from nnkit.gridding.stations.measures import Measure
from nnkit.gridding.wind import are_components, is_direction, is_speed
from nnkit.tables import Table
from nnkit.tables.markers import looks_like_marker
from nnkit.tables.names import words

#: What in a name or in units marks a rate, such as "rain_rate" or "mm/h".
RATE = re.compile(r"rate(?![a-z])|intensit|/|[a-z]\^?-1\b|(\b|_)per(\b|_)|mm_?hr?\b", re.I)
QUANTITY = r"(t|air|temp[a-z]*|tas|td|t2m|rh|hum[a-z]*|p|pres[a-z]*|w|ws|wind|f|v|u)?"
EXTREMES = {
    "min": rf"\b{QUANTITY}min(i|im(um|ale?|a))?{QUANTITY}(\b|\d)"
    r"|^(tnk?|un)\b|\blow(est)? temp|\bmn2t",
    "max": rf"\b{QUANTITY}max(i|im(um|ale?|a))?{QUANTITY}(\b|\d)"
    r"|^(txk?|ux|fx[xy1-9]?)\b|\bhigh(est)? temp|\bmx2t|(?<!au)gust|rafale|\bpeak\b",
}


@dataclass(frozen=True)
class Variable:
    #: One column or, for wind, two: east and north, or speed and direction.
    columns: tuple[str, ...]
    kind: Kind
    units: str | None = None
    #: The columns are speed and direction, or direction alone, which counts as a speed of 1.
    polar: bool = False
    #: How a time step combines a station's reports: "mean", "sum", "min" or "max".
    aggregate: str = "mean"
    #: By which the table's numbers are multiplied.
    scale: float = 1.0
    #: The CF standard name that the file gives its first column.
    standard_name: str | None = None
    #: The columns are a wind's components along a projection's x and y.
    along_axes: bool = False

    @property
    def name(self) -> str:
        return ",".join(self.columns)

    @property
    def is_direction_alone(self) -> bool:
        return self.polar and len(self.columns) == 1

    @property
    def accumulates(self) -> bool:
        return self.kind.accumulates and not RATE.search(f"{self.name} {self.units or ''}")

    def __str__(self) -> str:
        kind = "wind speed and direction" if self.polar and self.columns[1:] else self.kind.name
        unitless = self.kind == GENERIC or self.is_direction_alone
        units = self.units or ("" if unitless else "no units given")
        notes = ", ".join(filter(None, ["" if kind == self.name else kind, units]))
        return f"{self.name} ({notes})" if notes else self.name


def choose_variables(
    table: Table,
    values: Sequence[str],
    kind_names: Sequence[str],
    units: Sequence[str],
    direction: str | None,
    scales: Sequence[float] = (),
) -> list[Variable]:
    """The arguments are the settings of those names. One kind or unit serves all the values."""
    kinds = [KINDS[name] for name in kind_names]
    with blame("direction"):
        direction = direction and table.find(direction)
    with blame("value"):
        groups = _column_groups(table, values, kinds)
    each_kind, each_unit = (
        one_each(kinds, len(groups), "kind"),
        one_each(units, len(groups), "units"),
    )
    each_scale = one_each(scales, len(groups), "scale")
    variables = [
        _measured(table, columns, kind, direction, unit, scale)
        for columns, kind, unit, scale in zip(groups, each_kind, each_unit, each_scale, strict=True)
    ]
    columns = [column for variable in variables for column in variable.columns]
    if len(set(columns)) < len(columns):
        problem = f"a column is asked for twice, among {', '.join(columns)}"
        raise InputError(problem, setting="value")
    if direction and not any(variable.polar for variable in variables):
        raise InputError(
            Setting("direction"),
            " needs a value that is a wind speed: give it ",
            Setting("kind", WIND.name),
            setting="direction",
        )
    return variables


def with_aggregates(variables: list[Variable], given: Sequence[str]) -> list[Variable]:
    """With the `aggregate` that the user gives, or else that each one's name and kind imply."""
    chosen = []
    for variable, how in zip(variables, one_each(given, len(variables), "aggregate"), strict=True):
        if how == "sum" and variable.kind.vector:
            raise InputError(f"winds have no sum, and {variable.name} is one", setting="aggregate")
        implied = _extreme(variable) or ("sum" if variable.accumulates else "mean")
        chosen.append(replace(variable, aggregate=how or implied))
    return chosen


def _extreme(variable: Variable) -> str | None:
    """The `aggregate`, if the name is of an extreme: "tmin", "TX", "Max Temp" or "gust"."""
    name = " ".join(words(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", variable.columns[0])))
    name = re.sub(r"\b\d+ ?min\b", "", name)  # as in "rain_10min"
    # Beside an amount, such as sunshine, "min" is minutes.
    for how in ("max",) if variable.kind.traces else ("max", "min"):
        if re.search(EXTREMES[how], name):
            return how
    return None


def _column_groups(table: Table, values: Sequence[str], kinds: list[Kind]) -> list[tuple[str, ...]]:
    groups = [tuple(map(table.find, table.split_names([value]))) for value in values]
    columns = tuple(column for group in groups for column in group)
    if kinds == [WIND] and len(columns) == 2:
        return [columns]
    if WIND in kinds or (not kinds and any(map(_is_wind, groups))):
        return groups
    return [(column,) for column in columns]


def _is_wind(columns: tuple[str, ...]) -> bool:
    return is_direction(columns[-1]) or are_components(columns)


def one_each(given: Sequence[Any], count: int, setting: str) -> list[Any]:
    """A setting's item for each of `count` values. One serves all, and without any it is None."""
    if len(given) > 1 and len(given) != count:
        remedy = f" once, or one for each of the {count} values"
        raise InputError("give ", Setting(setting), remedy, setting=setting)
    return list(given) if len(given) > 1 else [next(iter(given), None)] * count


def _variable(
    table: Table,
    columns: tuple[str, ...],
    kind: Kind | None,
    direction: str | None,
    scale: float | None,
) -> Variable:
    declared = table.kinds.get(columns[0]) == "direction" and not is_direction(columns[0])
    if declared and len(columns) == 1 and kind in (None, WIND):
        return Variable(columns, WIND, polar=True)
    kind = kind or _kind_by_name(table, columns, direction, scale)
    if not kind.vector:
        if len(columns) > 1:
            problem = f"only wind takes two columns, and {','.join(columns)} is {kind}"
            raise InputError(problem, setting="value")
        return Variable(columns, kind)
    if len(columns) == 1:
        columns += _partner(table, columns[0], direction)
    if len(columns) == 1 and _is_wind(columns):
        return Variable(columns, kind, polar=True)
    if len(set(columns)) != 2:
        raise InputError(
            f"wind needs two columns, not {','.join(columns)}: give ",
            *(Setting("value", "EAST,NORTH"), ", or "),
            *(Setting("value", "SPEED"), " ", Setting("direction", "COLUMN")),
            setting="value",
        )
    if _is_wind(columns[:1]):
        columns = columns[::-1]
    return Variable(columns, kind, polar=is_direction(columns[1]) or direction == columns[1])


def _partner(table: Table, column: str, direction: str | None) -> tuple[str, ...]:
    """The speed that goes with a direction, or the reverse. Among several, the closest by name."""
    if direction and not is_direction(column):
        return (direction,)
    names = filter(is_speed if is_direction(column) else is_direction, table.names)
    return tuple(get_close_matches(column, list(names), n=1, cutoff=0))


def _kind_by_name(
    table: Table, columns: tuple[str, ...], direction: str | None, scale: float | None
) -> Kind:
    if _is_wind(columns):
        return WIND
    declared = KINDS.get(table.kinds.get(columns[0], ""))
    kind = declared or implied_kind(
        _telling_name(table, columns[0]), Measure.of(table, columns[0], None, scale).values
    )
    if kind == GENERIC and not declared and _has_detection_limits(table, columns[0]):
        kind = CONCENTRATION
    return WIND if direction and kind in (GENERIC, SPEED, AMOUNT) else kind


def _has_detection_limits(table: Table, column: str) -> bool:
    """Whether some values are written as "<0.5", and none is negative."""
    values, below = table.readings(column)
    return bool(below.any() and not ((values < 0) & ~looks_like_marker(values)).any())


def _telling_name(table: Table, column: str) -> str:
    """What the file declares comes before the column's own name."""
    return table.standard_names.get(column, column)


def _measured(
    table: Table,
    columns: tuple[str, ...],
    kind: Kind | None,
    direction: str | None,
    units: str | None,
    scale: float | None,
) -> Variable:
    """With its units, scale and standard name."""
    variable = _variable(table, columns, kind, direction, scale)
    if variable.is_direction_alone:
        return variable
    measure = Measure.of(table, column := variable.columns[0], units, scale)
    # Values in tenths may have hidden the kind that a name states.
    hidden = not kind and variable.kind in (GENERIC, AMOUNT) and column not in table.kinds
    named = named_kind(_telling_name(table, column)) if hidden else None
    measure.check(column, named if named and (measure.values >= 0).all() else variable.kind)
    units = measure.units
    if not units and measure.values.size:
        units = variable.kind.evident_units(measure.values)
    stated = table.standard_names.get(column)
    return replace(variable, units=units, scale=measure.scale, standard_name=stated)
