"""Describes a result by the CF conventions, for netCDF files and xarray alike."""

import json
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import nnkit
from nnkit.gridding.layers import Layer, layers_of
from nnkit.gridding.outcome import Outcome
from nnkit.gridding.plan import Plan
from nnkit.gridding.targets import Grid

WGS84 = {
    "grid_mapping_name": "latitude_longitude",
    "semi_major_axis": 6378137.0,
    "inverse_flattening": 298.257223563,
}


class Field(NamedTuple):
    dims: tuple[str, ...]
    values: Any
    attributes: dict[str, Any]


def dimensions(plan: Plan) -> tuple[str, ...]:
    return (*([] if plan.times is None else ["time"]), *plan.targets.dims(plan.space))


def coordinates(plan: Plan) -> dict[str, Field]:
    targets, space, found = plan.targets, plan.space, {}
    if plan.times is not None:
        dated = isinstance(plan.times, pd.DatetimeIndex)
        attributes = {"standard_name": "time", "axis": "T"} if dated else {"long_name": "time step"}
        found["time"] = Field(("time",), plan.times.to_numpy(), attributes)
    for name, values, axis in zip(space.axis_names, (targets.x, targets.y), "XY", strict=True):
        attributes = _axis_attributes(name, space.distance_units)
        if isinstance(targets, Grid):
            found[name] = Field((name,), values, {**attributes, "axis": axis})
        else:
            found[name] = Field(("point",), values, attributes)
    return found


def _axis_attributes(name: str, units: str) -> dict[str, str]:
    if name in ("lon", "lat"):
        full, towards = ("longitude", "east") if name == "lon" else ("latitude", "north")
        return {"long_name": full, "standard_name": full, "units": f"degrees_{towards}"}
    projected = {"standard_name": f"projection_{name}_coordinate", "units": units}
    return {"long_name": name, **(projected if units else {})}


def fixed_fields(plan: Plan) -> dict[str, Field]:
    """What does not change with time."""
    coverage, space, dims = plan.coverage, plan.space, plan.targets.dims(plan.space)

    def field(values: np.ndarray, **attributes: str) -> Field:
        stated = {key: text for key, text in attributes.items() if text}
        return Field(
            dims, values.astype(np.float32).reshape(plan.targets.shape), stated | _links(plan)
        )

    blanking = f"Values are blank over {space.describe(coverage.reach)} from a report."
    found = {
        "distance": field(
            coverage.distance,
            long_name="distance to the nearest station",
            units=space.distance_units,
            comment=blanking if np.isfinite(coverage.reach) else "",
        )
    }
    if coverage.elevation is not None:
        found["terrain"] = field(
            coverage.elevation, long_name="elevation", standard_name="surface_altitude", units="m"
        )
    if space.on_earth:
        found["crs"] = Field((), np.int32(0), WGS84 if space.geographic else space.crs.to_cf())
    return found


def layer_attributes(plan: Plan, layer: Layer) -> dict[str, str]:
    return layer.attributes | _links(plan)


def _links(plan: Plan) -> dict[str, str]:
    return {"grid_mapping": "crs"} if plan.space.on_earth else {}


def score_attributes(outcome: Outcome) -> dict[str, dict[str, Any]]:
    """Cross-validation's figures, under the name of each variable's first layer."""
    return {layers_of(s.series.variable)[0].name: s.summary() for s in outcome.scores}


def global_attributes(outcome: Outcome) -> dict[str, str]:
    settings = outcome.plan.settings
    return {
        "Conventions": "CF-1.8",
        "title": title(outcome.plan),
        "source": f"nnkit {nnkit.__version__}",
        "history": "Analysed by nnkit. Repeat it with nnkit.grid(**json.loads(nnkit_settings)).",
        "nnkit_settings": json.dumps(settings.portable()),
        "quality_control": outcome.findings.to_csv(index=False, lineterminator="\n"),
    }


def title(plan: Plan) -> str:
    names = ", ".join(series.variable.name for series in plan.observations.series)
    return f"Analysis of {names}" + (
        f" from {plan.settings.file.name}" if plan.settings.file else ""
    )
