"""Mends polygons, and moves them between projections and across the antimeridian.

An edge is straight in the coordinates in which it was given. Each function takes and gives an array
of shapely geometries.
"""

from typing import Any

import numpy as np
import shapely
from shapely.affinity import translate

from nnkit.errors import require
from nnkit.numerics.spatial.sphere import EARTH_RADIUS, longitude_span
from nnkit.numerics.types import Array

LONGEST_EDGE = 270  # degrees of longitude: a longer one goes the short way, over the antimeridian
STRAIGHT = 5.0  # km: an edge this short is straight enough in any projection
MOST_PIECES = 2000  # into which an edge as long as its polygon is cut


def polygonal(geometries: np.ndarray) -> np.ndarray:
    """Each as a flat multipolygon, without its points and lines. It is empty if nothing is left."""
    parts, owners = shapely.force_2d(geometries), np.arange(len(geometries))
    while (shapely.get_type_id(parts) > shapely.GeometryType.POLYGON).any():
        parts, within = shapely.get_parts(parts, return_index=True)
        owners = owners[within]
    kept = (shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)
    found = np.full(len(geometries), shapely.MultiPolygon())
    return (
        shapely.multipolygons(parts[kept], indices=owners[kept], out=found) if kept.any() else found
    )


def mended(polygons: np.ndarray) -> np.ndarray:
    """Valid ones: a bow tie is two lobes, and where parts overlap they count once."""
    polygons, invalid = polygons.copy(), ~shapely.is_valid(polygons)
    valid = shapely.make_valid(polygons[invalid], method="structure", keep_collapsed=False)
    polygons[invalid] = polygonal(valid)
    return polygons


def projected(polygons: np.ndarray, source: Any, target: Any) -> np.ndarray:
    """In another CRS. Coordinates are infinite where it does not reach."""
    transformer = require("pyproj", "geo").Transformer.from_crs(source, target, always_xy=True)
    unit = transformer.source_crs.axis_info[0].unit_conversion_factor  # in metres or radians
    step = STRAIGHT / unit * (1 / EARTH_RADIUS if transformer.source_crs.is_geographic else 1000)
    return shapely.transform(_densified(polygons, step), transformer.transform, interleaved=False)


def _densified(polygons: np.ndarray, step: float) -> np.ndarray:
    """With edges of about this length or less."""
    parts, owners = shapely.get_parts(polygons, return_index=True)
    rings, holders = shapely.get_rings(parts, return_index=True)
    west, south, east, north = shapely.bounds(polygons).T
    longest = np.maximum(np.hypot(east - west, north - south) / MOST_PIECES, step)[owners][holders]
    parts = shapely.polygons(shapely.segmentize(rings, longest), indices=holders)
    return shapely.multipolygons(parts, indices=owners)


def on_globe(polygons: np.ndarray) -> np.ndarray:
    """Valid polygons in degrees, numbered so that together they span the fewest meridians."""
    west, _, east, _ = shapely.bounds(polygons).T
    polygons = polygons.copy()
    for number in np.flatnonzero(east - west > LONGEST_EDGE):
        polygons[number] = shapely.union_all([_unwrapped(p) for p in polygons[number].geoms])
    polygons = mended(polygonal(polygons))
    return _numbered_from(_western_edge(polygons), polygons)


def _unwrapped(polygon: shapely.Polygon) -> Any:
    """With longitudes that do not jump, and may pass 180."""
    shell, *holes = (
        _enclosed(shapely.get_coordinates(ring)) for ring in shapely.get_rings(polygon)
    )
    copies = [translate(hole, turn) for hole in holes for turn in (-360, 0, 360)]
    return shell.difference(shapely.union_all(copies)) if holes else shell


def _enclosed(ring: Array) -> Any:
    """What a ring encloses. One that goes round the Earth holds the nearer pole."""
    lon, lat = ring.T
    steps = np.diff(lon, prepend=lon[0])
    jumps = (np.abs(steps) > LONGEST_EDGE) & ~np.isclose(np.abs(steps), 360, rtol=0, atol=1e-6)
    turns = np.cumsum(np.sign(steps) * jumps)
    lon = lon - 360 * turns
    if turns[-1]:
        pole = np.copysign(90, lat.mean())
        lon, lat = np.append(lon, [lon[-1], lon[0]]), np.append(lat, [pole, pole])
    return mended(np.array([shapely.polygons(np.column_stack([lon, lat]))]))[0]


def _western_edge(polygons: np.ndarray) -> float:
    """Of the narrowest band that holds them all; -180 if they go all the way round."""
    west, _, east, _ = shapely.bounds(shapely.get_parts(polygons[~shapely.is_empty(polygons)])).T
    if not len(west):
        return -180
    spans = shapely.linestrings(np.column_stack([west, 0 * west, east, 0 * east]).reshape(-1, 2, 2))
    first, last = longitude_span(shapely.get_coordinates(shapely.segmentize(spans, 1))[:, 0])
    return first if last - first < 358 else -180


def _numbered_from(start: float, polygons: np.ndarray) -> np.ndarray:
    west, _, east, _ = shapely.bounds(polygons).T
    polygons, slack = polygons.copy(), 1e-9
    window = shapely.box(start - slack, -90, start + 360 + slack, 90)
    for number in np.flatnonzero((west < start - slack) | (east > start + 360 + slack)):
        copies = [translate(polygons[number], turn) for turn in (-720, -360, 0, 360, 720)]
        pieces = shapely.get_parts(polygonal(shapely.intersection(copies, window)))
        wide = shapely.bounds(pieces)[:, 2] - shapely.bounds(pieces)[:, 0] > 10 * slack
        polygons[number] = shapely.union_all(pieces[wide])
    return polygonal(polygons)


def rings_of(polygons: np.ndarray) -> list[list[Array]]:
    """Each one's closed rings as (vertices, 2): shells anticlockwise, and holes clockwise."""
    parts, owners = shapely.get_parts(shapely.orient_polygons(polygons), return_index=True)
    rings, holders = shapely.get_rings(parts, return_index=True)
    ends = np.cumsum(shapely.get_num_coordinates(rings))
    found: list[list[Array]] = [[] for _ in polygons]
    for owner, ring in zip(
        owners[holders], np.split(shapely.get_coordinates(rings), ends), strict=False
    ):
        found[owner].append(ring)
    return found
