"""The plane and the sphere, where straight-line distance has no seam and no pole."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nnkit.errors import InputError, require
from nnkit.numerics.neighbors import NeighborIndex
from nnkit.numerics.types import Array, Indices

EARTH_RADIUS = 6371.0088  # km
LON_LAT = "EPSG:4326"


@dataclass(frozen=True)
class Space:
    """What a pair of coordinates means: degrees on the sphere, or a plane."""

    geographic: bool
    #: The plane's `pyproj.CRS`, if it is known.
    crs: Any = None

    @classmethod
    def of_crs(cls, description: Any) -> Self:
        """The space of anything that pyproj understands; of None, a plain plane."""
        if description is None:
            return cls(geographic=False)
        pyproj = require("pyproj", "geo")
        try:
            crs = pyproj.CRS.from_user_input(description)
        except pyproj.exceptions.CRSError as error:
            raise InputError(f"crs {description!r} is not known: write it as EPSG:2154") from error
        return cls(geographic=True) if crs.is_geographic else cls(geographic=False, crs=crs)

    @property
    def on_earth(self) -> bool:
        return self.geographic or self.crs is not None

    @property
    def axis_names(self) -> tuple[str, str]:
        return ("lon", "lat") if self.geographic else ("x", "y")

    @property
    def distance_units(self) -> str:
        if not self.on_earth:
            return ""
        if self.geographic:
            return "km"
        metres = self.crs.axis_info[0].unit_conversion_factor
        return {1: "m", 1000: "km"}.get(metres, f"{metres} m")

    def describe(self, distance: float) -> str:
        return f"{distance:g} {self.distance_units}".strip()

    def positions(self, x: Array, y: Array) -> Array:
        """What models are given. A row of x and a column of y make a grid."""
        return on_sphere(x, y) if self.geographic else _columns(x, y)

    def distance(self, straight: Array) -> Array:
        """A distance between positions, as it is measured on the ground."""
        return arc_length(straight) if self.geographic else straight

    def convert(self, x: Array, y: Array, to: "Space", what: str) -> tuple[Array, Array]:
        """The same places in another space. `what` names the other party, for the error."""
        if self.on_earth and to.on_earth and self != to:
            transformer = require("pyproj", "geo").Transformer.from_crs(
                self.crs or LON_LAT, to.crs or LON_LAT, always_xy=True
            )
            return transformer.transform(x, y)
        if self.geographic != to.geographic:
            raise InputError(
                f"{what} does not share the stations' coordinates: one is in degrees and the "
                "other planar. Give the plane's projection with --crs"
            )
        return x, y


def nearest(points: Array, queries: Array, k: int = 1) -> tuple[Array, Indices]:
    """Distances to the k nearest points (or to all, if there are fewer), and which they are."""
    return NeighborIndex(points).query(queries, min(k, len(points)))


def on_sphere(lon: Array, lat: Array) -> Array:
    """Degrees as (points, 3) positions in km. Distances between them are chords."""
    lon, lat = np.radians(np.mod(lon, 360)), np.radians(lat)
    ring = EARTH_RADIUS * np.cos(lat)
    return _columns(ring * np.cos(lon), ring * np.sin(lon), EARTH_RADIUS * np.sin(lat))


def _columns(*coordinates: Array) -> Array:
    return np.stack(np.broadcast_arrays(*coordinates), axis=-1).reshape(-1, len(coordinates))


def arc_length(chord: Array) -> Array:
    """The distance along the ground, in km."""
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS), 1))


def longitude_span(lon: Array) -> tuple[float, float]:
    """West and east of the narrowest band that holds every longitude. East may pass 180."""
    ring = np.unique(wrapped(lon, -180))
    gaps = np.diff(ring, prepend=ring[-1] - 360)
    first = int(gaps.argmax())
    west = ring[first] + (360 if lon.min() >= 0 and ring[first] < 0 and ring[first - 1] < 0 else 0)
    return float(west), float(west + 360 - gaps[first])


def wrapped(lon: Array, west: float) -> Array:
    """The same meridians, numbered from `west` up to `west` + 360."""
    return lon - 360 * np.floor((lon - west) / 360)
