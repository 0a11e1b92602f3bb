"""The layers that a variable becomes, with their CF attributes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from nnkit.contracts.gridded import Layer
from nnkit.gridding.analysis.analyser import Analysis
from nnkit.gridding.output.conventions import standard_name
from nnkit.gridding.stations.variables import Variable
from nnkit.gridding.wind import TOWARDS, direction_of
from nnkit.numerics.types import Array
from nnkit.tables.names import unaccented
from nnkit.tables.units import standard

TAKEN = ("lon", "lat", "x", "y", "time", "point", "crs", "distance", "terrain")
WIND_COMPONENTS = ("eastward_wind", "northward_wind")


class VariableLayers(NamedTuple):
    components: list[Layer]
    errors: list[Layer]
    #: A wind's speed, its direction and the speed's standard error.
    derived: list[Layer]
    quantiles: list[Layer]

    @property
    def all(self) -> list[Layer]:
        return [*self.components, *self.errors, *self.derived, *self.quantiles]

    @property
    def shaded(self) -> Layer:
        """The one that a map shows."""
        return (self.derived or self.components)[0]

    @property
    def levels(self) -> list[int]:
        """The positions in `all` of the first component and of the quantiles."""
        return [0, *range(len(self.all) - len(self.quantiles), len(self.all))]


def layers_of(variable: Variable, quantiles: Sequence[float] = ()) -> VariableLayers:
    kind, units = variable.kind, variable.units
    if not kind.vector:
        value, error = _with_error(variable.name, standard_name(variable), units)
        return VariableLayers([value], [error], [], _quantiles(value, quantiles))
    names = WIND_COMPONENTS if variable.polar else variable.columns
    of_speed = standard_name(variable)
    of_parts = WIND_COMPONENTS if of_speed == "wind_speed" else (None, None)
    pairs = [_with_error(*both, units) for both in zip(names, of_parts, strict=True)]
    values, errors = [value for value, _ in pairs], [error for _, error in pairs]
    columns = variable.columns if variable.polar else ("wind_speed", "wind_direction")
    source = TOWARDS.sub("from", columns[-1])
    direction = _layer(source, source, "wind_from_direction", "degree")
    if variable.is_direction_alone:
        steadiness = _layer("steadiness", "steadiness", None, None)
        return VariableLayers(values, errors, [steadiness, direction], [])
    speed, error = _with_error(columns[0], of_speed, units)
    return VariableLayers(values, errors, [speed, direction, error], _quantiles(speed, quantiles))


def layer_values(variable: Variable, analysis: Analysis) -> list[Array]:
    """In the order of `VariableLayers.all`."""
    values, errors, quantiles = analysis.values.T, analysis.errors.T, analysis.quantiles[:, 0].T
    if not variable.kind.vector:
        return [*values, *errors, *quantiles]
    east, north, speed = values
    direction = direction_of(east, north, speed)
    return [east, north, *errors[:2], speed, direction, *errors[2:], *quantiles]


def _quantiles(value: Layer, levels: Sequence[float]) -> list[Layer]:
    long_name = f"quantile of a new observation of {value.column}"
    whole = _layer(f"{value.column}_quantile", long_name, None, value.attributes.get("units"))
    return [
        replace(
            whole,
            name=_identifier(f"{whole.column}_{level}"),
            column=f"{whole.column}_{level}",
            part_of=whole.name,
            position={"quantile": level},
        )
        for level in levels
    ]


def _with_error(column: str, standard_name: str | None, units: str | None) -> tuple[Layer, Layer]:
    error_name = standard_name and f"{standard_name} standard_error"
    error = _layer(f"{column}_standard_error", f"standard error of {column}", error_name, units)
    return _layer(column, column, standard_name, units, ancillary_variables=error.name), error


def _layer(
    column: str, long_name: str, standard_name: str | None, units: str | None, **more: str
) -> Layer:
    valid = units and standard(units)
    attributes = {
        "long_name": f"{long_name} ({units})" if units and not valid else long_name,
        "standard_name": valid and standard_name,  # CF allows none without units
        "units": valid,
        **more,
    }
    return Layer(_identifier(column), column, {k: text for k, text in attributes.items() if text})


def _identifier(column: str) -> str:
    name = re.sub(r"_*\W[\W_]*", "_", unaccented(column)).strip("_")
    if name in TAKEN:
        return f"{name}_value"
    return name if name[:1].isalpha() else f"value_{name}"
