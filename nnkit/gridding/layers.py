"""The layers that a variable becomes, with their CF attributes."""

import re
from dataclasses import dataclass

import numpy as np

from nnkit.gridding.analysis import Analysis
from nnkit.gridding.columns import unaccented
from nnkit.gridding.variables import Variable
from nnkit.numerics.types import Array

STANDARD_NAMES = {
    "temperature": "air_temperature",
    "pressure": "air_pressure",
    "rain": "lwe_thickness_of_precipitation_amount",
    "humidity": "relative_humidity",
    "speed": "wind_speed",
}
RAIN_DEPTHS = ("mm", "cm", "m", "inch")  # a rate has another standard name
TAKEN = ("lon", "lat", "x", "y", "time", "point", "crs", "distance", "terrain")


@dataclass(frozen=True)
class Layer:
    #: As a column of a CSV file.
    column: str
    attributes: dict[str, str]

    @property
    def name(self) -> str:
        """As a netCDF variable."""
        return identifier(self.column)


def identifier(column: str) -> str:
    name = re.sub(r"_*\W[\W_]*", "_", unaccented(column)).strip("_")
    if name in TAKEN:
        return f"{name}_value"
    return name if name[:1].isalpha() else f"value_{name}"


def layers_of(variable: Variable) -> list[Layer]:
    """Each component, then each one's standard error, then a wind's speed and direction."""
    if variable.kind != "wind":
        known = variable.kind != "rain" or variable.units in RAIN_DEPTHS
        standard_name = STANDARD_NAMES.get(variable.kind) if known else None
        return list(_with_error(variable.name, standard_name, variable))
    components = ("eastward_wind", "northward_wind")
    polar = (
        ("steadiness", *variable.columns)[-2:]
        if variable.polar
        else ("wind_speed", "wind_direction")
    )
    names = components if variable.polar else variable.columns
    values, errors = zip(*map(_with_error, names, components, [variable] * 2), strict=True)
    direction = {"long_name": polar[1], "standard_name": "wind_from_direction", "units": "degree"}
    speed = _attributes(polar[0], "wind_speed", variable)
    return [*values, *errors, Layer(polar[0], speed), Layer(polar[1], direction)]


def layer_values(variable: Variable, analysis: Analysis) -> list[Array]:
    """In the order of `layers_of`."""
    layers = [*analysis.values.T, *analysis.errors.T]
    if variable.kind != "wind":
        return layers
    east, north = analysis.values.T
    direction = np.round(np.degrees(np.arctan2(-east, -north)), 4) % 360
    return [*layers, np.hypot(east, north), direction]


def _with_error(name: str, standard_name: str | None, variable: Variable) -> tuple[Layer, Layer]:
    error_name = standard_name and f"{standard_name} standard_error"
    attributes = _attributes(f"standard error of {name}", error_name, variable)
    error = Layer(f"{name}_standard_error", attributes)
    linked = {**_attributes(name, standard_name, variable), "ancillary_variables": error.name}
    return Layer(name, linked), error


def _attributes(long_name: str, standard_name: str | None, variable: Variable) -> dict[str, str]:
    attributes = {
        "long_name": long_name,
        "standard_name": variable.units and standard_name,  # CF allows none without units
        "units": variable.units,
    }
    return {key: text for key, text in attributes.items() if text}
