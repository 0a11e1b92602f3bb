"""What the CF conventions call a variable, and how they describe a projection."""

import math
import re
import warnings
from typing import Any

from nnkit.gridding.space import Space
from nnkit.gridding.stations.variables import Variable
from nnkit.tables.names import words
from nnkit.tables.units import conversion

WGS84 = {
    "grid_mapping_name": "latitude_longitude",
    "semi_major_axis": 6378137.0,
    "inverse_flattening": 298.257223563,
}
WEB_MERCATOR = "Popular Visualisation Pseudo Mercator"


def standard_name(variable: Variable) -> str | None:
    """Its file's, or else its kind's if its name and units agree. Of a wind, that of the speed."""
    kind, name = variable.kind, " ".join(words(variable.columns[0]))
    if variable.standard_name and (variable.polar or not kind.vector):
        return variable.standard_name
    suited = (
        usual
        for units, usual in kind.standard_names.items()
        if conversion(variable.units or "", units)
    )
    usual = next(suited, None)
    related = (other for pattern, other in kind.relatives.items() if re.search(pattern, name))
    return usual and next(related, usual)


def grid_mapping(space: Space) -> dict[str, Any]:
    """The attributes of the variable `crs`, for a space on the Earth."""
    if space.geographic:
        return WGS84
    plane = space.crs.source_crs if space.crs.is_bound else space.crs
    with warnings.catch_warnings(action="ignore"):  # about parameters that only the WKT can hold
        mapping, operation = space.crs.to_cf(), plane.coordinate_operation
    if not plane.is_projected:
        return mapping
    stated = {one.name: one for one in operation.params}
    if operation.method_name == WEB_MERCATOR:  # Mercator's formulae for a sphere
        mapping |= {
            "grid_mapping_name": "mercator",
            "earth_radius": plane.ellipsoid.semi_major_metre,
            "longitude_of_projection_origin": stated["Longitude of natural origin"].value,
            "standard_parallel": 0.0,
        }
    if mapping.get("grid_mapping_name") == "polar_stereographic" and "standard_parallel" in mapping:
        mapping["latitude_of_projection_origin"] = math.copysign(90, mapping["standard_parallel"])
    for name, parameter in stated.items():
        if found := re.match(r"(?:false )?(easting|northing)", name.lower()):
            metres = parameter.value * parameter.unit_conversion_factor
            mapping[f"false_{found[1]}"] = metres / plane.axis_info[0].unit_conversion_factor
    return mapping
