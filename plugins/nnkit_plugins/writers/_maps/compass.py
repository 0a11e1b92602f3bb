"""Which way a map's axes run on the Earth."""

import numpy as np

from nnkit.contracts.gridded import Header
from nnkit.errors import require
from nnkit.numerics.types import Array, Indices


def is_mirrored(header: Header) -> bool:
    """Whether y must run down the page, as on a curvilinear grid that is stored from the top."""
    if not header.on_axes:
        return False
    (x_east, x_north), (y_east, y_north) = _steps(header, header.x, header.y, slice(1, None, 8))
    return bool(np.nansum(np.sign(x_east * y_north - x_north * y_east)) < 0)


def on_page(
    header: Header, x: Array, y: Array, thin: slice, east: Array, north: Array
) -> tuple[Array, Array]:
    """Vectors at these places, rightwards and upwards. A grid's are the cells that `thin` keeps."""
    if not (steps := _steps(header, x, y, thin)):
        return east, north
    right, up = ((east * e + north * n) / np.hypot(e, n) for e, n in steps)
    return right, -up if is_mirrored(header) else up


def _steps(header: Header, x: Array, y: Array, thin: slice) -> list[tuple[Array, Array]]:
    """How far east and north a step along x leads, and one along y; none if north is up."""
    if header.on_axes:
        cells = np.array([header.coordinates[name].values for name in ("lon", "lat")])
        rows, columns = np.arange(len(header.y))[thin, None], np.arange(len(header.x))[thin]
        (down, sign_y), (across, sign_x) = _beside(rows, header.y), _beside(columns, header.x)
        here = cells[:, rows, columns]
        ends = (cells[:, rows, across], sign_x), (cells[:, down, columns], sign_y)
        return [_step(here, there, sign) for there, sign in ends]
    if header.geographic or not header.crs:
        return []
    back = require("pyproj", "geo").Transformer.from_crs(header.crs, "EPSG:4326", always_xy=True)
    here, *moved = (np.array(back.transform(x + i, y + j)) for i, j in ((0, 0), (1, 0), (0, 1)))
    return [_step(here, there) for there in moved]


def _beside(cells: Indices, axis: Array) -> tuple[Indices, Array]:
    """A neighbour of each, and 1 if it lies farther along the axis or else -1."""
    others = np.abs(cells - 1)
    return others, np.sign(axis[others] - axis[cells])


def _step(here: Array, there: Array, sign: Array | int = 1) -> tuple[Array, Array]:
    """The east and north of the way between two (longitudes, latitudes)."""
    (lon, lat), (to_lon, to_lat) = np.radians(here), np.radians(there)
    north = np.cos(lat) * np.sin(to_lat) - np.sin(lat) * np.cos(to_lat) * np.cos(to_lon - lon)
    return sign * np.cos(to_lat) * np.sin(to_lon - lon), sign * north
