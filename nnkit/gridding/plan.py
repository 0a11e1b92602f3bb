"""Reads and checks every input, and settles all that can be settled without fitting."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nnkit import host
from nnkit.errors import InputError, listing
from nnkit.gridding import extent
from nnkit.gridding.analysis import Places
from nnkit.gridding.coverage import Coverage, cover
from nnkit.gridding.findings import Findings
from nnkit.gridding.geometry import Space
from nnkit.gridding.heights import station_heights
from nnkit.gridding.layers import Layer, layers_of
from nnkit.gridding.observations import Observations, observe, placed_rows
from nnkit.gridding.rasters import Raster, open_raster
from nnkit.gridding.settings import INPUTS, GridSettings
from nnkit.gridding.sources import Source
from nnkit.gridding.targets import Grid, Points, read_points
from nnkit.gridding.variables import choose_variables

log = logging.getLogger("nnkit")


@dataclass(frozen=True)
class Plan:
    settings: GridSettings
    space: Space
    observations: Observations
    network: Places
    targets: Grid | Points
    coverage: Coverage
    findings: Findings

    @property
    def layers(self) -> list[Layer]:
        return [layer for s in self.observations.series for layer in layers_of(s.variable)]

    @property
    def times(self) -> pd.Index | None:
        """The output's time axis. Points with times of their own have none."""
        timed = isinstance(self.targets, Points) and self.targets.slices is not None
        return None if timed else self.observations.times

    @property
    def shape(self) -> tuple[int, ...]:
        return (*([] if self.times is None else [len(self.times)]), *self.targets.shape)

    @property
    def dtype(self) -> type:
        """Single precision halves a cube, and is finer than any measurement."""
        return np.float32 if len(self.shape) == 3 else np.float64


def make_plan(settings: GridSettings, objects: Mapping[str, Any]) -> Plan:
    """`objects` holds the inputs that are already in memory, under their settings' names."""
    given = {name: objects.get(name, getattr(settings, name)) for name in INPUTS}
    given = {name: thing for name, thing in given.items() if thing is not None}
    _check_settings(settings, set(given))
    tables: dict[str, Source] = {
        name: Source.open(given[name], name, settings)
        for name in ("file", "stations", "at")
        if name in given
    }
    with ExitStack() as stack:
        rasters: dict[str, Raster] = {
            name: stack.enter_context(open_raster(given[name], name, settings))
            for name in ("template", "terrain")
            if name in given
        }
        plan = _plan(settings, tables, rasters)
    names = [layer.name for layer in plan.layers]
    if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        raise InputError(f"two layers would be named {listing(repeated)}: grid them separately")
    return plan


def _check_settings(settings: GridSettings, given: set[str]) -> None:
    if "file" not in given:
        raise InputError("give the file of observations")
    shaping = [name for name in ("region", "resolution") if getattr(settings, name)]
    targets = [*sorted(given & {"at", "template"}), *shaping[:1]]
    if len(targets) > 1:
        raise InputError(f"give either {targets[0]} or {targets[1]}, not both")
    if settings.parameters and not settings.model:
        raise InputError("parameters need a model: name it")
    if settings.model and host.create(settings.model, **settings.parameters).classifies:
        raise InputError("gridding needs a model with task='regression'")


def _plan(settings: GridSettings, tables: dict[str, Source], rasters: dict[str, Raster]) -> Plan:
    source, findings = tables["file"], Findings()
    template, terrain = rasters.get("template"), rasters.get("terrain")
    variables = choose_variables(source, settings)
    rows, stated = placed_rows(source, tables.get("stations"), settings, findings)
    space = _working_space(stated, template, settings)
    x, y = stated.convert(rows["x"].to_numpy(), rows["y"].to_numpy(), space, "the template")
    rows = _near(rows.assign(x=x, y=y), space, template, settings, findings)
    observations = observe(source, variables, rows, space, settings, findings)

    x, y = observations.sites[["x", "y"]].to_numpy().T
    targets: Grid | Points
    if "at" in tables:
        targets = read_points(tables["at"], space, observations, settings)
    elif template:
        targets = Grid.like(template)
    else:
        targets = Grid(*extent.grid_axes(x, y, space, settings.region, settings.resolution))
    for table in tables.values():
        table.announce()
    log.info("Gridding %s.", ", ".join(map(str, variables)))
    heights = station_heights(observations.sites, space, terrain, findings)
    network = Places(space.positions(x, y), heights)
    coverage = cover(targets, network, space, terrain, settings.max_distance)
    return Plan(settings, space, observations, network, targets, coverage, findings)


def _working_space(stated: Space, template: Raster | None, settings: GridSettings) -> Space:
    """The space of the output, in which the analysis runs too."""
    if template and template.space.on_earth:
        return template.space
    if template and stated.geographic and not settings.crs:
        return template.space  # converting to it fails, and asks for a projection
    return Space.of_crs(settings.crs) if settings.crs else stated


def _near(
    rows: pd.DataFrame,
    space: Space,
    template: Raster | None,
    settings: GridSettings,
    findings: Findings,
) -> pd.DataFrame:
    """The rows that bear on the region, if one is given."""
    x, y = rows[["x", "y"]].to_numpy().T
    near = np.isfinite(x + y)  # a projection does not reach the whole Earth
    if not near.any():
        raise InputError(f"the projection {settings.crs} reaches none of the stations")
    if template:
        near[near] = extent.influential(x[near], y[near], space, (template.x, template.y))
    elif settings.region:
        edges = np.array(extent.checked(settings.region, space))
        near[near] = extent.influential(x[near], y[near], space, (edges[:2], edges[2:]))
    findings.add_stations("unused", "far outside the region", rows[~near])
    return rows[near]
