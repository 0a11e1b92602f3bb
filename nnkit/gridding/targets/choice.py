"""Which targets the settings ask for, and in which space they are analysed."""

import logging
from dataclasses import replace

import numpy as np

from nnkit.gridding.inputs.opening import GridInputs
from nnkit.gridding.inputs.rasters import Mesh, RasterFile
from nnkit.gridding.settings import GridSettings
from nnkit.gridding.space import SPHERE, Space
from nnkit.gridding.stations.observations import Observations
from nnkit.gridding.stations.rows import PlacedRows
from nnkit.gridding.stations.strays import main_places
from nnkit.gridding.targets.areas import Areas
from nnkit.gridding.targets.extent import checked_region, grid_axes
from nnkit.gridding.targets.following import cells_around, cells_at
from nnkit.gridding.targets.shapes import Grid, Points, read_points
from nnkit.numerics.types import Array

#: A grid's x and y. Those of an `earlier` run hold, whichever stations now report.
Axes = tuple[Array, Array]


def choose_frame(
    inputs: GridInputs, settings: GridSettings, placed: PlacedRows, earlier: Axes | None
) -> tuple[Mesh | None, Space, tuple[Array, Array] | None]:
    """Any grid to copy; the space of the analysis; and x and y that span the targets, if known."""
    template = inputs.template or _background_cells(inputs, settings, placed, earlier)
    axes = Space.of_crs(settings.crs) if settings.crs else placed.space
    # Converting degrees to a template's plain plane fails, and asks for a projection.
    if template and (template.space.on_earth or (placed.space.geographic and not settings.crs)):
        axes = template.space
    curved = axes.angular or bool(template and template.degrees and placed.space.on_earth)
    space = SPHERE if curved else axes
    extent = template.extent(space) if template else None
    if not template and (shapes := inputs.polygons.get("areas") or inputs.polygons.get("mask")):
        extent = shapes.moved_to(space).extent
    if settings.region:
        edges = np.array(checked_region(settings.region, axes))
        extent = axes.convert(edges[[0, 1, 0, 1]], edges[[2, 2, 3, 3]], space, "the region")
    return template, space, extent


def _background_cells(
    inputs: GridInputs, settings: GridSettings, placed: PlacedRows, earlier: Axes | None
) -> Mesh | None:
    first = next((one for one in inputs.background if isinstance(one, RasterFile)), None)
    chosen = inputs.points or "areas" in inputs.polygons or settings.region or settings.resolution
    if not first or chosen or settings.crs:
        return None
    if earlier:
        return cells_at(first.mesh, *earlier)
    x, y = main_places(placed.rows.drop_duplicates(["x", "y"]))
    if mask := inputs.polygons.get("mask"):
        x, y = (corners.ravel() for corners in np.meshgrid(*mask.moved_to(placed.space).extent))
    terrain = inputs.terrain.mesh if inputs.terrain else None
    if cells := cells_around(first.mesh, terrain, x, y, placed.space, snug=bool(mask)):
        logging.getLogger("nnkit").info("The grid is that of %s.", first.name)
    return cells


def choose_targets(
    inputs: GridInputs,
    settings: GridSettings,
    template: Mesh | None,
    observations: Observations,
    space: Space,
    earlier: Axes | None,
) -> Grid | Points | Areas:
    if areas := inputs.polygons.get("areas"):
        return Areas(areas.moved_to(space).by_name(settings.area_name), space, settings.resolution)
    if inputs.points:
        roles = replace(inputs.points, values=settings.value)
        return read_points(roles, space, settings.crs, observations.times, observations.step)
    if template:
        return Grid.like(template, space)
    axes = Space.of_crs(settings.crs) if settings.crs else space
    x, y = space.convert(*main_places(observations.sites), axes, "the grid")
    extent = mask.moved_to(axes).extent if (mask := inputs.polygons.get("mask")) else None
    x, y = earlier or grid_axes(x, y, axes, settings.region, settings.resolution, extent)
    return Grid.like(Mesh("the grid", x, y, axes), space)
