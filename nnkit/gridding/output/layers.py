"""The layers that a variable becomes, with their CF attributes."""

import re
import unicodedata
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nnkit.contracts.gridded import Field, Layer
from nnkit.gridding.analysis.analyser import Analysis
from nnkit.gridding.analysis.estimates.requests import Requests
from nnkit.gridding.output.conventions import standard_name
from nnkit.gridding.stations.variables import Variable
from nnkit.gridding.wind import TOWARDS, direction_of
from nnkit.numerics.types import Array
from nnkit.tables.names import unaccented
from nnkit.tables.units import standard

TAKEN = ("lon", "lat", "x", "y", "time", "point", "crs", "distance", "terrain")
WIND_COMPONENTS = ("eastward_wind", "northward_wind")
NOTHING_MORE = Requests()


class VariableLayers(NamedTuple):
    components: list[Layer]
    errors: list[Layer]
    #: A wind's speed, its direction and the speed's standard error.
    derived: list[Layer]
    #: Quantiles, chances of exceeding and members.
    requested: list[Layer]

    @property
    def all(self) -> list[Layer]:
        return [*self.components, *self.errors, *self.derived, *self.requested]

    @property
    def shaded(self) -> Layer:
        """The one that a map shows."""
        return (self.derived or self.components)[0]

    @property
    def levels(self) -> list[int]:
        """The positions in `all` of the first component and of those requested."""
        return [0, *range(len(self.all) - len(self.requested), len(self.all))]

    @property
    def by_error(self) -> dict[int, list[int]]:
        """The position in `all` of each standard error, and of the layers that it is of."""
        parts, first = len(self.components), len(self.all) - len(self.requested)
        found = {parts + number: [number] for number in range(parts)}
        if len(self.derived) == 3:
            found[first - 1] = [2 * parts]
        requested = enumerate(self.requested, first)
        found[max(found)] += [n for n, layer in requested if "threshold" not in layer.position]
        return found


def layers_of(variable: Variable, requests: Requests = NOTHING_MORE) -> VariableLayers:
    kind, units = variable.kind, variable.units
    if not kind.vector:
        value, error = _with_error(variable.name, standard_name(variable), units)
        return VariableLayers([value], [error], [], _requested(value, requests))
    names = WIND_COMPONENTS if variable.polar or variable.along_axes else variable.columns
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
    return VariableLayers(values, errors, [speed, direction, error], _requested(speed, requests))


def layer_values(variable: Variable, analysis: Analysis) -> list[Array]:
    """In the order of `VariableLayers.all`."""
    values, errors = analysis.values.T, analysis.errors.T
    if not variable.kind.vector:
        return [*values, *errors, *analysis.requested]
    east, north, speed = values
    direction = direction_of(east, north, speed)
    return [east, north, *errors[:2], speed, direction, *errors[2:], *analysis.requested]


def requested_axes(requests: Requests, units: str | None) -> dict[str, Field]:
    """The coordinates of what is requested. `units` are those of the thresholds."""
    chance = {"long_name": "probability of a lower observation", "units": "1"}
    threshold = {"long_name": "threshold"} | ({"units": units} if units else {})
    member = {"long_name": "ensemble member", "standard_name": "realization", "units": "1"}
    axes = {
        "quantile": (np.array(requests.quantiles), chance),
        "threshold": (np.array(requests.thresholds), threshold),
        "realization": (np.arange(requests.members, dtype=np.int32), member),
    }
    return {name: Field((name,), *axis) for name, axis in axes.items() if axis[0].size}


def _requested(value: Layer, requests: Requests) -> list[Layer]:
    name, (standard_name, units) = (
        value.column,
        map(value.attributes.get, ("standard_name", "units")),
    )
    wholes = {
        "quantile": _layer(
            f"{name}_quantile", f"quantile of a new observation of {name}", None, units
        ),
        "threshold": _layer(
            f"{name}_exceedance", f"chance that {name} exceeds the threshold", None, "1"
        ),
        "realization": _layer(
            f"{name}_members", f"ensemble member of {name}", standard_name, units
        ),
    }
    return [
        _part(wholes[axis], axis, position)
        for axis, coordinate in requested_axes(requests, units).items()
        for position in coordinate.values.tolist()
    ]


def _part(whole: Layer, axis: str, position: float) -> Layer:
    column = f"{whole.column}_{str(position).removesuffix('.0')}"
    name = _identifier(whole.column + column[len(whole.column) :].replace("_-", "_minus_"))
    return replace(whole, name=name, column=column, part_of=whole.name, position={axis: position})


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
    name = unicodedata.normalize("NFC", name)  # as netCDF stores it
    if name in TAKEN:
        return f"{name}_value"
    return name if name[:1].isalpha() else f"value_{name}"
