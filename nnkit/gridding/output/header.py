"""Describes a result by the CF conventions, for every writer alike."""

from __future__ import annotations

import json
import math
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import nnkit
from nnkit.contracts.gridded import Field, Header
from nnkit.errors import InputError, Setting, listing
from nnkit.gridding.analysis.estimates.requests import Requests
from nnkit.gridding.output.conventions import grid_mapping
from nnkit.gridding.output.layers import layers_of, requested_axes
from nnkit.gridding.space import LON_LAT, SPHERE, Places, Space
from nnkit.gridding.stations.variables import Variable
from nnkit.gridding.targets.areas import Areas
from nnkit.gridding.targets.coverage import Coverage
from nnkit.gridding.targets.shapes import Grid, Points
from nnkit.tables import time_text

if TYPE_CHECKING:
    from nnkit.gridding.inputs.polygons import Polygons

HISTORY = "Analysed by nnkit. Repeat it with nnkit.grid(**json.loads(nnkit_settings))."


def make_header(
    variables: list[Variable],
    times: pd.Index | None,
    network: Places,
    targets: Grid | Points | Areas,
    coverage: Coverage,
    space: Space,
    requests: Requests,
    settings: dict[str, Any],
) -> Header:
    """`settings` are recorded in the result, as JSON values."""
    if isinstance(targets, Points) and targets.slices is not None:
        times = None  # each point has a time of its own
    layers = [layer for variable in variables for layer in layers_of(variable, requests).all]
    curved = targets.curved if isinstance(targets, Grid) else None
    axes = curved.space if curved else space
    coordinates = _coordinates(times, targets, axes)
    stacks = dict.fromkeys(layer.part_of for layer in layers if layer.part_of)
    if len(requests) and not stacks:
        name = next(name for name, value in vars(requests).items() if value)
        problem = " of a wind are of its speed, and there is only a direction"
        raise InputError(Setting(name), problem, setting=name)
    units = {variable.units for variable in variables}
    coordinates |= requested_axes(requests, units.pop() if len(units) == 1 else None)
    fixed = _fixed_fields(targets, coverage, space, axes)
    names = [*(layer.name for layer in layers), *stacks, *coordinates, *fixed]
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        problem = f"two layers would be named {listing(repeated)}: grid them separately"
        raise InputError(problem, setting="value")
    title = f"Analysis of {', '.join(variable.name for variable in variables)}"
    if "file" in settings:
        title += f" from {listing([PurePath(file).name for file in np.ravel(settings['file'])], 2)}"
    return Header(
        title=title,
        description=_description(times, network, targets, coverage, space),
        settings=settings,
        x=targets.x,
        y=targets.y,
        points=None if isinstance(targets, Grid) else targets.table,
        geographic=axes.geographic,
        crs=LON_LAT if axes.geographic else axes.crs and axes.crs.to_wkt(),
        times=times,
        layers=[replace(layer, attributes=layer.attributes | _links(axes)) for layer in layers],
        coordinates=coordinates,
        fixed=fixed,
        attributes={
            "Conventions": "CF-1.8",
            "title": title,
            "source": f"nnkit {nnkit.__version__}",
            "history": HISTORY,
            "nnkit_settings": json.dumps(settings),
        },
        on_axes=curved.on_axes if curved else None,
    )


def with_polygons(
    header: Header, targets: Grid | Points | Areas, polygons: dict[str, Polygons]
) -> Header:
    """`polygons` go by the names of their settings."""
    if isinstance(targets, Areas):
        header = replace(header, areas=targets.polygons.rings())
    if (mask := polygons.get("mask")) and not header.on_axes:
        header = replace(header, mask=mask.merged().rings()[0])
    drawn = (one for name, one in polygons.items() if name != "areas")
    outlines = [ring for one in drawn for rings in one.rings() for ring in rings]
    if header.on_axes:
        outlines = [np.column_stack(header.on_axes(*ring.T)) for ring in outlines]
    return replace(header, outlines=outlines)


def _description(
    times: pd.Index | None,
    network: Places,
    targets: Grid | Points | Areas,
    coverage: Coverage,
    space: Space,
) -> str:
    size = " by ".join(f"{length:,}" for length in targets.shape[::-1])
    text = f"{len(network.positions):,} stations onto {size} {targets.noun}"
    text = text.removesuffix("s") if size == "1" else text
    if times is not None and len(times) > 1:
        first, last = time_text(times)[[0, -1]]
        text += f", at {len(times):,} times from {first} to {last}"
    if blanking := _blanking(coverage, space):
        text += f". {blanking.removesuffix('.')}"
    if network.elevation is not None and coverage.elevation is None:
        text += ". No terrain was given, so values follow the stations' heights"
    return f"{text}."


def _blanking(coverage: Coverage, space: Space) -> str:
    if math.isinf(coverage.reach):
        return ""
    far = (
        f"over {space.describe(coverage.reach)} from a {'report' if coverage.strict else 'station'}"
    )
    if coverage.guided is not None:
        far += " and outside the background"
    if coverage.means is None:
        return f"Values are blank {far}."
    return f"An area is blank if {'most' if coverage.strict else 'all'} of it is {far}."


def _coordinates(
    times: pd.Index | None, targets: Grid | Points | Areas, space: Space
) -> dict[str, Field]:
    found = {}
    if times is not None:
        dated = isinstance(times, pd.DatetimeIndex)
        attributes = {"standard_name": "time", "axis": "T"} if dated else {"long_name": "time step"}
        found["time"] = Field(("time",), times.to_numpy(), attributes)
    if isinstance(targets, Areas):
        names = targets.table["area"].to_numpy(object)
        found["area"] = Field(("area",), names, {"long_name": "name of the area"})
    for name, values, axis in zip(space.axis_names, (targets.x, targets.y), "XY", strict=True):
        attributes = _axis_attributes(name, space)
        if isinstance(targets, Grid):
            numbered = targets.degrees and not space.on_earth  # such axes place nothing
            found[name] = Field((name,), values, attributes | ({} if numbered else {"axis": axis}))
        else:
            found[name] = Field(_dims(targets, space), values, attributes)
    if isinstance(targets, Grid) and targets.degrees:
        for name, values in zip(SPHERE.axis_names, targets.degrees, strict=True):
            found[name] = Field(("y", "x"), values, _axis_attributes(name, SPHERE))
    return found


def _dims(targets: Grid | Points | Areas, space: Space) -> tuple[str, ...]:
    if isinstance(targets, Grid):
        return space.axis_names[::-1]
    return ("area",) if isinstance(targets, Areas) else ("point",)


def _axis_attributes(name: str, space: Space) -> dict[str, str]:
    if name in ("lon", "lat"):
        full, towards = ("longitude", "east") if name == "lon" else ("latitude", "north")
        return {"long_name": full, "standard_name": full, "units": f"degrees_{towards}"}
    if space.angular:
        full = "longitude" if name == "x" else "latitude"
        unit = space.crs.axis_info[0].unit_conversion_factor / math.radians(1)
        units = "degree" if math.isclose(unit, 1) else f"{unit:g} degree"
        return {
            "long_name": f"the grid's own {full}",
            "standard_name": f"grid_{full}",
            "units": units,
        }
    units = space.distance_units
    projected = {"standard_name": f"projection_{name}_coordinate", "units": units}
    return {"long_name": name, **(projected if units else {})}


def _fixed_fields(
    targets: Grid | Points | Areas, coverage: Coverage, space: Space, axes: Space
) -> dict[str, Field]:
    """Distances are those of `space`, and the targets' x and y of `axes`."""
    dims = _dims(targets, axes)

    def field(values: np.ndarray, **attributes: str) -> Field:
        stated = {key: text for key, text in attributes.items() if text}
        return Field(dims, values.astype(np.float32).reshape(targets.shape), stated | _links(axes))

    found = {
        "distance": field(
            coverage.distance,
            long_name="distance to the nearest station",
            units=space.distance_units,
            comment=_blanking(coverage, space),
        )
    }
    if coverage.elevation is not None:
        found["terrain"] = field(
            coverage.elevation, long_name="elevation", standard_name="surface_altitude", units="m"
        )
    if isinstance(targets, Areas):
        units = "km2" if space.on_earth else ""
        found["area_size"] = field(targets.sizes, long_name="size of the area", units=units)
    if axes.on_earth:
        found["crs"] = Field((), np.int32(0), grid_mapping(axes))
    return found


def _links(space: Space) -> dict[str, str]:
    return {"grid_mapping": "crs"} if space.on_earth else {}
