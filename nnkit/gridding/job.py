"""From settings to a checked job, through the inputs, the stations and the targets."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nnkit import host
from nnkit.contracts.gridded import Summary
from nnkit.errors import InputError, Setting, blame
from nnkit.gridding.execution import GridJob
from nnkit.gridding.inputs.opening import GridInputs, open_inputs
from nnkit.gridding.output import files, summary
from nnkit.gridding.output.header import make_header, with_polygons
from nnkit.gridding.settings import INPUTS, GridSettings
from nnkit.gridding.space import Places, Space
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.heights import station_heights
from nnkit.gridding.stations.levels import with_height_law
from nnkit.gridding.stations.observations import Observations, observe
from nnkit.gridding.stations.rows import near_region, place_rows
from nnkit.gridding.stations.variables import choose_variables, with_aggregates
from nnkit.gridding.targets.area_coverage import cover_areas
from nnkit.gridding.targets.areas import Areas
from nnkit.gridding.targets.coverage import cover
from nnkit.gridding.targets.extent import Region, checked_region, grid_axes
from nnkit.gridding.targets.shapes import Grid, Points, read_points
from nnkit.numerics.types import Array

log = logging.getLogger("nnkit")


def run(settings: GridSettings) -> Summary:
    """Write the settings' outputs."""
    return prepare(settings).run()


def prepare(settings: GridSettings, objects: Mapping[str, Any] | None = None) -> GridJob:
    """Read and check every input and output, without fitting or writing.

    `objects` holds the inputs that are already in memory, under their settings' names.
    """
    paths = {name: path for name in INPUTS if (path := getattr(settings, name))}
    given = paths | dict(objects or {})
    with blame("output"):
        writers = files.writers_for(settings.output)
        files.check_paths(settings.output, writers, settings.inputs)
    with blame("findings"):
        files.check_paths(settings.outputs, writers, settings.inputs)
    _check_targets(given, settings.region, settings.resolution)
    _check_model(settings.model, settings.parameters)
    findings = Findings()
    with open_inputs(settings, given) as inputs:
        observations, space = _observations(inputs, settings, findings)
        polygons = {name: one.moved_to(space) for name, one in inputs.polygons.items()}
        targets = _targets(inputs, settings, observations, space)
        heights = station_heights(observations.sites, space, inputs.terrain, findings)
        network = Places(space.positions(*observations.sites[["x", "y"]].to_numpy().T), heights)
        around = network, space, inputs.terrain, settings.max_distance
        if isinstance(targets, Areas):
            coverage = cover_areas(targets, observations.sites, *around)
        else:
            coverage = cover(targets, *around, polygons.get("mask"))
    histories = [with_height_law(history, network) for history in observations.histories]
    observations = replace(observations, histories=histories)
    variables, times = [history.variable for history in histories], observations.times
    header = make_header(
        variables, times, network, targets, coverage, space, settings.quantiles, settings.portable()
    )
    header = with_polygons(header, targets, polygons)
    with blame("output"):
        files.check_size(header)
        for writer in writers.values():
            writer.check(header)
    with blame("map_time"):
        drawn = summary.time_to_draw(header.times, observations.histories, settings.map_time)
    found = tuple(findings.parts)
    return GridJob(
        settings, space, observations, network, targets, coverage, found, header, writers, drawn
    )


def _check_targets(given: Collection[str], region: Region | None, resolution: float | None) -> None:
    if "file" not in given:
        raise InputError("give the file of observations")
    ways = [name for name in ("at", "areas", "template") if name in given]
    if "areas" in given and "mask" in given:
        ways.append("mask")
    if region or (resolution and "areas" not in given):
        ways.append("region" if region else "resolution")
    if len(ways) > 1:
        either = Setting(ways[0]), " or ", Setting(ways[1])
        raise InputError("give either ", *either, ", not both", setting=ways[1])


def _check_model(name: str | None, parameters: Mapping[str, Any]) -> None:
    if parameters and not name:
        raise InputError(Setting("parameters"), " needs ", Setting("model"), setting="parameters")
    if not name:
        return
    with blame("model"):
        cls = host.find(name, "model").cls
    with blame("parameters" if parameters else "model"):
        if cls.configured(parameters).classifies:
            raise InputError("gridding needs a model with ", Setting("task", "regression", "model"))


def _observations(
    inputs: GridInputs, settings: GridSettings, findings: Findings
) -> tuple[Observations, Space]:
    """The screened reports, in the space of the output, in which the analysis runs too."""
    table, template = inputs.reports.table, inputs.template
    variables = choose_variables(
        table, settings.value, settings.kind, settings.units, settings.direction
    )
    variables = with_aggregates(variables, settings.aggregate)
    roles = replace(inputs.reports, values=[name for one in variables for name in one.columns])
    placed = place_rows(roles, inputs.station_list, settings.crs, settings.trust, findings)
    log.info("Gridding %s.", ", ".join(map(str, variables)))
    space = Space.of_crs(settings.crs) if settings.crs else placed.space
    # Converting degrees to a template's plain plane fails, and asks for a projection.
    if template and (template.space.on_earth or (placed.space.geographic and not settings.crs)):
        space = template.space
    extent: tuple[Array, Array] | None = (template.x, template.y) if template else None
    if not template and (shapes := inputs.polygons.get("areas") or inputs.polygons.get("mask")):
        extent = shapes.moved_to(space).extent
    if settings.region:
        edges = np.array(checked_region(settings.region, space))
        extent = edges[:2], edges[2:]
    placed = near_region(placed, space, extent, findings)
    return observe(roles, variables, placed, settings, findings), space


def _targets(
    inputs: GridInputs, settings: GridSettings, observations: Observations, space: Space
) -> Grid | Points | Areas:
    if areas := inputs.polygons.get("areas"):
        return Areas(areas.moved_to(space).by_name(settings.area_name), space, settings.resolution)
    if inputs.points:
        roles = replace(inputs.points, values=settings.value)
        return read_points(roles, space, settings.crs, observations.times, observations.step)
    if inputs.template:
        return Grid.like(inputs.template)
    x, y = observations.sites[["x", "y"]].to_numpy().T
    extent = mask.moved_to(space).extent if (mask := inputs.polygons.get("mask")) else None
    return Grid(*grid_axes(x, y, space, settings.region, settings.resolution, extent))
