"""The layers that a variable becomes, with their CF attributes."""

import re
from typing import NamedTuple

from nnkit.contracts.gridded import Layer
from nnkit.gridding.analysis.analyser import Analysis
from nnkit.gridding.stations.variables import Variable
from nnkit.gridding.wind import speed_and_direction
from nnkit.numerics.types import Array
from nnkit.tables.names import unaccented

TAKEN = ("lon", "lat", "x", "y", "time", "point", "crs", "distance", "terrain")
WIND_COMPONENTS = ("eastward_wind", "northward_wind")


class VariableLayers(NamedTuple):
    components: list[Layer]
    errors: list[Layer]
    #: A wind's speed and direction.
    derived: list[Layer]

    @property
    def all(self) -> list[Layer]:
        return [*self.components, *self.errors, *self.derived]


def layers_of(variable: Variable) -> VariableLayers:
    kind, units = variable.kind, variable.units
    if not kind.vector:
        holds = not kind.standard_units or units in kind.standard_units
        value, error = _with_error(variable.name, kind.standard_name if holds else None, units)
        return VariableLayers([value], [error], [])
    if variable.is_direction_alone:
        speed, direction = "steadiness", variable.name
    else:
        speed, direction = variable.columns if variable.polar else ("wind_speed", "wind_direction")
    names = WIND_COMPONENTS if variable.polar else variable.columns
    pairs = [_with_error(*both, units) for both in zip(names, WIND_COMPONENTS, strict=True)]
    derived = [
        _layer(speed, speed, kind.standard_name, units),
        _layer(direction, direction, "wind_from_direction", "degree"),
    ]
    return VariableLayers([value for value, _ in pairs], [error for _, error in pairs], derived)


def layer_values(variable: Variable, analysis: Analysis) -> list[Array]:
    """In the order of `VariableLayers.all`."""
    derived = speed_and_direction(*analysis.values.T) if variable.kind.vector else ()
    return [*analysis.values.T, *analysis.errors.T, *derived]


def _with_error(column: str, standard_name: str | None, units: str | None) -> tuple[Layer, Layer]:
    error_name = standard_name and f"{standard_name} standard_error"
    error = _layer(f"{column}_standard_error", f"standard error of {column}", error_name, units)
    return _layer(column, column, standard_name, units, ancillary_variables=error.name), error


def _layer(
    column: str, long_name: str, standard_name: str | None, units: str | None, **more: str
) -> Layer:
    attributes = {
        "long_name": long_name,
        "standard_name": units and standard_name,  # CF allows none without units
        "units": units,
        **more,
    }
    return Layer(_identifier(column), column, {k: text for k, text in attributes.items() if text})


def _identifier(column: str) -> str:
    name = re.sub(r"_*\W[\W_]*", "_", unaccented(column)).strip("_")
    if name in TAKEN:
        return f"{name}_value"
    return name if name[:1].isalpha() else f"value_{name}"
