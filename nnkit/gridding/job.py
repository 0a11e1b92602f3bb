"""From settings to a checked job, through the inputs, the stations and the targets."""

import logging
import math
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnkit import host
from nnkit.contracts.gridded import Header, Summary
from nnkit.contracts.writer import Writer
from nnkit.errors import InputError, Setting, blame
from nnkit.gridding.analysis.estimates.ensemble import check_draws
from nnkit.gridding.analysis.estimates.requests import Requests
from nnkit.gridding.appending.addition import Addition, continued
from nnkit.gridding.appending.cube import Cube
from nnkit.gridding.appending.new_times import on_schedule
from nnkit.gridding.execution import GridJob
from nnkit.gridding.guidance.assembly import Guidance
from nnkit.gridding.inputs.opening import GridInputs, open_inputs
from nnkit.gridding.inputs.rasters import Mesh
from nnkit.gridding.output import files, summary
from nnkit.gridding.output.header import make_header, with_polygons
from nnkit.gridding.output.maps import map_options
from nnkit.gridding.output.periods import with_periods
from nnkit.gridding.output.rounding import with_rounding
from nnkit.gridding.settings import INPUTS, GridSettings
from nnkit.gridding.stations.axis_winds import with_bearings
from nnkit.gridding.stations.findings import Findings
from nnkit.gridding.stations.levels import with_height_law
from nnkit.gridding.stations.observations import Observations, observe
from nnkit.gridding.stations.rows import PlacedRows, near_region, place_rows
from nnkit.gridding.stations.strays import without_strays
from nnkit.gridding.stations.variables import Variable, choose_variables, with_aggregates
from nnkit.gridding.targets.choice import choose_frame
from nnkit.gridding.targets.coverage import Coverage
from nnkit.gridding.targets.extent import Region
from nnkit.gridding.targets.scene import Scene
from nnkit.numerics.memory import keep_freed_memory
from nnkit.tables.roles import Roles

log = logging.getLogger("nnkit")
MANY_TARGETS = 1_000_000  # covering more takes long, so a result that is too large is refused first
Writers = dict[Path, type[Writer]]


def run(settings: GridSettings) -> Summary:
    """Write the settings' outputs."""
    with in_turn(settings):
        return prepare(settings).run()


def in_turn(settings: GridSettings) -> AbstractContextManager[Any]:
    """With `append`, keeps other runs from the outputs, from before a cube is read."""
    return files.claimed(settings.outputs if settings.append and _writers(settings) else [])


def prepare(settings: GridSettings, objects: Mapping[str, Any] | None = None) -> GridJob:
    """Read and check every input and output, without fitting or writing.

    `objects` holds the inputs that are already in memory, under their settings' names.
    """
    keep_freed_memory()
    paths = {name: path for name in INPUTS if (path := getattr(settings, name))}
    given = paths | dict(objects or {})
    named = {*given, *(name for name in ("background", "covariates") if getattr(settings, name))}
    cube = Cube.of(settings, writers := _writers(settings))
    settings = cube.settings(settings, named)
    _check_targets(given, settings.region, settings.resolution)
    _check_model(settings.model, settings.parameters)
    with open_inputs(settings, given) as inputs:
        return _job(inputs, settings, cube, writers, named)


def _job(
    inputs: GridInputs, settings: GridSettings, cube: Cube, writers: Writers, named: set[str]
) -> GridJob:
    findings = Findings()
    variables, placed, template = _placed(inputs, settings, cube, findings)
    placed, timing = on_schedule(cube, placed, settings)
    observations = observe(_roles(inputs, variables), variables, placed, timing, findings)
    observations = continued(cube, observations, placed, settings, findings)
    guidance = Guidance.of(inputs, timing, placed, observations)
    scene = Scene.of(inputs, settings, template, observations, placed.space, cube.axes, findings)
    coverage = _coverage(scene, observations, guidance, cube, writers)
    predictors = guidance.predictors(scene.targets, coverage)
    histories = [with_height_law(history, scene.network) for history in observations.histories]
    observations = replace(observations, histories=histories)
    header = _checked_header(scene, observations, coverage, writers)
    with blame("map_time"):
        drawn = summary.time_to_draw(header.times, histories, settings.map_time)
    addition = Addition.of(cube, header, observations, placed, named, coverage.reach)
    where = scene.space, observations, scene.network, scene.targets, coverage
    found = tuple(findings.parts)
    return GridJob(settings, *where, found, header, writers, drawn, predictors, addition)


def _coverage(
    scene: Scene, observations: Observations, guidance: Guidance, cube: Cube, writers: Writers
) -> Coverage:
    if (size := math.prod(scene.targets.shape)) > MANY_TARGETS:
        _checked_header(scene, observations, Coverage.of_nothing(size), writers)
    return scene.coverage(observations.sites, guidance.footprint, cube.notes.get("reach"))


def _checked_header(
    scene: Scene, observations: Observations, coverage: Coverage, writers: Writers
) -> Header:
    settings, requests = scene.settings, Requests.of(scene.settings)
    variables = [history.variable for history in observations.histories]
    where = scene.network, scene.targets, coverage, scene.space
    header = make_header(variables, observations.times, *where, requests, settings.portable())
    header = with_periods(header, observations, requests)
    header = with_rounding(with_polygons(header, scene.targets, scene.polygons), settings)
    header = replace(header, maps=map_options(settings, variables, header))
    with blame("output"):
        files.check_size(header)
        for writer in writers.values():
            writer.check(header)
    check_draws(settings.members, len(variables), coverage)
    return header


def _writers(settings: GridSettings) -> Writers:
    with blame("output"):
        writers = files.writers_for(settings.output)
        files.check_paths(settings.output, writers, settings.inputs)
    with blame("findings"):
        files.check_paths(settings.outputs, writers, settings.inputs)
    return writers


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


def _placed(
    inputs: GridInputs, settings: GridSettings, cube: Cube, findings: Findings
) -> tuple[list[Variable], PlacedRows, Mesh | None]:
    """The variables; their rows, in the space of the analysis; and any grid to copy."""
    variables = choose_variables(
        inputs.reports.table,
        settings.value,
        settings.kind,
        settings.units,
        settings.direction,
        settings.scale,
    )
    variables = with_aggregates(cube.variables(variables, settings), settings.aggregate)
    roles = _roles(inputs, variables)
    placed = place_rows(roles, inputs.station_list, settings.crs, settings.trust, findings)
    variables, placed = with_bearings(variables, placed, roles, settings.crs)
    log.info("Gridding %s.", ", ".join(map(str, variables)))
    bounded = bool(settings.region or inputs.template or inputs.polygons.keys() - {"outlines"})
    placed = without_strays(placed, settings.screening, bounded, findings)
    template, space, extent = choose_frame(inputs, settings, placed, cube.axes)
    return variables, near_region(placed, space, extent, findings), template


def _roles(inputs: GridInputs, variables: list[Variable]) -> Roles:
    return replace(inputs.reports, values=[name for one in variables for name in one.columns])
