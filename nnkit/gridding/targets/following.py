"""The grid that a raster background gives, when the user asks for none."""

import numpy as np

from nnkit.gridding.inputs.rasters import Mesh
from nnkit.gridding.space import Space
from nnkit.gridding.targets.extent import MAX_CELLS
from nnkit.numerics.spatial.sphere import longitude_span, wrapped
from nnkit.numerics.types import Array, Indices

FEWEST_CELLS = 10  # across the network; a coarser grid would hide what the stations show
FINER = 0.5  # terrain with cells of under this share of the background's is there to downscale it


def cells_around(
    mesh: Mesh, terrain: Mesh | None, x: Array, y: Array, space: Space, snug: bool
) -> Mesh | None:
    """The background's cells around some places, if they make a useful grid.

    `snug` is for a mask's corners, which must all be on it. A network gets half its width more.
    """
    if not mesh.on_earth if space.on_earth else mesh.space.on_earth:
        return None
    if mesh.space.geographic and np.ptp(mesh.x) > 180:  # its seam may cross the network
        west, east = longitude_span(space.convert(x, y, mesh.space, mesh.name)[0])
        turned = np.unique(wrapped(mesh.x, (west + east) / 2 - 180).round(9))
        if np.diff(turned).max() < 2 * np.diff(turned).min():
            mesh = Mesh(mesh.name, turned, mesh.y, mesh.space)
    rows, columns = _cells(mesh, x, y, space)
    width = _width(rows, columns)
    if len(rows) < len(x) * (1 if snug else 0.5) or width < FEWEST_CELLS:
        return None
    if terrain and FINER * _width(*_cells(terrain, x, y, space)) > width:
        return None
    margin = 1 if snug else width // 2
    around = mesh.cropped(
        *(slice(max(i.min() - margin, 0), i.max() + margin + 2) for i in (rows, columns))
    )
    return around if len(around.x) * len(around.y) <= MAX_CELLS else None


def cells_at(mesh: Mesh, x: Array, y: Array) -> Mesh | None:
    """The background's cells that have these axes, if it has them all."""
    rows, columns = np.flatnonzero(np.isin(mesh.y, y)), np.flatnonzero(np.isin(mesh.x, x))
    if (len(rows), len(columns)) != (len(y), len(x)):
        return None
    return mesh.cropped(*(slice(found[0], found[-1] + 1) for found in (rows, columns)))


def _cells(mesh: Mesh, x: Array, y: Array, space: Space) -> tuple[Indices, Indices]:
    """The row and column of each place that lies on the mesh."""
    rows, columns = mesh.around(x, y, space)
    inside = np.isfinite(rows.share + columns.share)
    return rows.before[inside], columns.before[inside]


def _width(rows: Indices, columns: Indices) -> int:
    return int(max(np.ptp(rows), np.ptp(columns))) if len(rows) else 0
