"""Works out which variables the settings ask for: their columns, kinds and units."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from nnkit.errors import InputError
from nnkit.gridding.markers import looks_like_marker
from nnkit.gridding.quantities import (
    are_components,
    evident_units,
    implied_kind,
    is_direction,
    is_speed,
)
from nnkit.gridding.settings import GridSettings, Kind
from nnkit.gridding.sources import Source


@dataclass(frozen=True)
class Variable:
    #: One column or, for wind, two: east and north, or speed and direction.
    columns: tuple[str, ...]
    kind: Kind
    units: str | None = None
    #: The columns are speed and direction, or direction alone, which counts as a speed of 1.
    polar: bool = False

    @property
    def name(self) -> str:
        return ",".join(self.columns)

    def __str__(self) -> str:
        kind = "wind speed and direction" if self.polar and self.columns[1:] else self.kind
        unitless = self.kind == "generic" or (self.polar and len(self.columns) == 1)
        units = self.units or ("" if unitless else "no --units given")
        notes = ", ".join(filter(None, ["" if kind == self.name else kind, units]))
        return f"{self.name} ({notes})" if notes else self.name


def choose_variables(source: Source, settings: GridSettings) -> list[Variable]:
    groups = _column_groups(source, settings)
    kinds = _one_each(settings.kind, len(groups), "kind")
    units = _one_each(settings.units, len(groups), "units")
    variables = [
        _with_units(source, _variable(source, columns, kind, settings.direction), unit)
        for columns, kind, unit in zip(groups, kinds, units, strict=True)
    ]
    columns = [column for variable in variables for column in variable.columns]
    if len(set(columns)) < len(columns):
        raise InputError(f"a column is asked for twice, among {', '.join(columns)}")
    if settings.direction and not any(variable.polar for variable in variables):
        raise InputError("--direction needs a value that is a wind speed: give its --kind as wind")
    source.reserved.update(columns)
    return variables


def _column_groups(source: Source, settings: GridSettings) -> list[tuple[str, ...]]:
    groups = [tuple(map(source.column, source.split([value]))) for value in settings.value]
    columns = tuple(column for group in groups for column in group)
    if settings.kind == ["wind"] and len(columns) == 2:
        return [columns]
    if "wind" in settings.kind or (not settings.kind and any(map(_is_wind, groups))):
        return groups
    return [(column,) for column in columns]


def _is_wind(columns: tuple[str, ...]) -> bool:
    return is_direction(columns[-1]) or are_components(columns)


def _one_each(given: list, count: int, setting: str) -> list:
    if len(given) > 1 and len(given) != count:
        raise InputError(f"give one {setting}, or one for each of the {count} values")
    return given if len(given) > 1 else (given or [None]) * count


def _variable(
    source: Source, columns: tuple[str, ...], kind: Kind | None, direction: str | None
) -> Variable:
    kind = kind or _kind_by_name(source, columns, direction)
    if kind != "wind":
        if len(columns) > 1:
            raise InputError(f"only wind takes two columns, and {','.join(columns)} is {kind}")
        return Variable(columns, kind)
    if len(columns) == 1:
        columns += _partner(source, columns[0], direction)
    if len(columns) == 1 and _is_wind(columns):
        return Variable(columns, kind, polar=True)
    if len(set(columns)) != 2:
        raise InputError(
            f"wind needs two columns, not {','.join(columns)}: write --value EAST,NORTH, or "
            "--value SPEED --direction COLUMN"
        )
    if _is_wind(columns[:1]):
        columns = columns[::-1]
    polar = is_direction(columns[1]) or bool(direction and source.column(direction) == columns[1])
    return Variable(columns, kind, polar=polar)


def _partner(source: Source, column: str, direction: str | None) -> tuple[str, ...]:
    """The speed that goes with a direction, or the reverse. Among several, the likest by name."""
    if direction and not is_direction(column):
        return (source.column(direction),)
    names = filter(is_speed if is_direction(column) else is_direction, source.table)
    return tuple(get_close_matches(column, list(names), n=1, cutoff=0))


def _kind_by_name(source: Source, columns: tuple[str, ...], direction: str | None) -> Kind:
    if _is_wind(columns):
        return "wind"
    kind = implied_kind(columns[0], _plausible(source, columns[0]))
    return "wind" if direction and kind in ("generic", "speed", "amount") else kind


def _with_units(source: Source, variable: Variable, units: str | None) -> Variable:
    if variable.polar and len(variable.columns) == 1:
        return variable
    column = variable.columns[0]
    stated = units or source.units(column)
    return replace(
        variable, units=stated or evident_units(variable.kind, _plausible(source, column))
    )


def _plausible(source: Source, column: str) -> np.ndarray:
    values = source.numbers(column)
    return values[np.isfinite(values) & ~looks_like_marker(values)]
