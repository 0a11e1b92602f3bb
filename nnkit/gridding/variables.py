"""Works out which variables the settings ask for: their columns, kinds and units."""

from dataclasses import dataclass, replace

import numpy as np

from nnkit.errors import InputError
from nnkit.gridding.columns import recognise, units_in
from nnkit.gridding.markers import looks_like_marker
from nnkit.gridding.settings import GridSettings, Kind
from nnkit.gridding.sources import Source

NAMED_KINDS: tuple[Kind, ...] = ("temperature", "pressure", "rain", "humidity")
#: What a report can be. Humidity sensors read a little over 100%.
BOUNDS = {"rain": (0.0, np.inf), "humidity": (0.0, 110.0), "pressure": (0.0, np.inf)}


@dataclass(frozen=True)
class Variable:
    #: One column or, for wind, two: east and north, or speed and direction.
    columns: tuple[str, ...]
    kind: Kind
    units: str | None = None
    #: The units follow from the size of the values, not from anything the user wrote.
    units_assumed: bool = False
    #: The columns are speed and direction, or direction alone, which counts as a speed of 1.
    polar: bool = False

    @property
    def name(self) -> str:
        return ",".join(self.columns)

    def __str__(self) -> str:
        kind = "wind speed and direction" if self.polar and self.columns[1:] else self.kind
        units = self.units and "assumed " * self.units_assumed + self.units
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
    return recognise(columns[-1:], "direction") is not None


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
        role, named = ("speed", None) if _is_wind(columns) else ("direction", direction)
        columns += tuple(filter(None, [source.find(role, named)]))
    if len(columns) == 1 and _is_wind(columns):
        return Variable(columns, kind, polar=True)
    if len(set(columns)) != 2:
        raise InputError(
            f"wind needs two columns, not {','.join(columns)}: write --value EAST,NORTH, or "
            "--value SPEED --direction COLUMN"
        )
    if _is_wind(columns[:1]):
        columns = columns[::-1]
    polar = _is_wind(columns) or (direction is not None and source.column(direction) == columns[1])
    return Variable(columns, kind, polar=polar)


def _kind_by_name(source: Source, columns: tuple[str, ...], direction: str | None) -> Kind:
    """The kind that a column's name states, unless its values contradict it, as anomalies do."""
    kind = next((kind for kind in NAMED_KINDS if recognise(columns, kind)), None)
    if _is_wind(columns) or (direction and not kind):
        return "wind"
    low, high = BOUNDS.get(kind or "", (-np.inf, np.inf))
    values = _plausible(source, columns[0])
    outside = np.unique(values[(values < low) | (values > high)])
    return kind if kind and len(outside) <= max(3, 0.05 * len(np.unique(values))) else "generic"


def _with_units(source: Source, variable: Variable, units: str | None) -> Variable:
    if variable.polar and len(variable.columns) == 1:
        return variable
    if stated := units or source.units(variable.columns[0]) or units_in(variable.columns[0]):
        return replace(variable, units=stated)
    values = _plausible(source, variable.columns[0])
    if not values.size:
        return variable
    typical = np.median(values)
    usual = {
        "temperature": "K" if 180 < typical < 340 else "degC" if typical < 45 else None,
        "pressure": "Pa" if 3e4 < typical < 1.1e5 else "hPa" if 300 < typical < 1100 else None,
        "humidity": "%" if typical > 1 else "1",
        "rain": "mm",
        "wind": "m s-1",
    }.get(variable.kind)
    return replace(variable, units=usual, units_assumed=usual is not None)


def _plausible(source: Source, column: str) -> np.ndarray:
    values = source.numbers(column)
    return values[np.isfinite(values) & ~looks_like_marker(values)]
