"""What coordinates mean, on the plane or the sphere, and places as the analysis sees them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from nnkit.errors import InputError, Setting, require
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.sphere import arc_length, as_points, on_sphere
from nnkit.numerics.types import Array, Indices

LON_LAT = "EPSG:4326"
SAME_PLACE = 2e-4  # degrees, or about 20 m


@dataclass(frozen=True)
class Space:
    """What a pair of coordinates means: degrees on the sphere, or a plane."""

    geographic: bool
    #: The `pyproj.CRS` of any other axes than longitude and latitude, if it is known.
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
            problem = f"the projection {description!r} is not known: write it as EPSG:2154"
            raise InputError(problem, setting="crs") from error
        return cls(geographic=True) if _is_lon_lat(crs) else cls(geographic=False, crs=crs)

    @property
    def angular(self) -> bool:
        """Whether the axes are angles but not longitude and latitude, as about a rotated pole."""
        return self.crs is not None and self.crs.is_geographic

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
        return on_sphere(x, y) if self.geographic else as_points(x, y)

    def coordinates(self, positions: Array) -> tuple[Array, Array]:
        """The x and y of positions."""
        if not self.geographic:
            return positions[:, 0], positions[:, 1]
        x, y, z = positions.T
        return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))

    def on_sphere(self, positions: Array) -> Array:
        """Where positions lie on the sphere. The space must be on the Earth."""
        if self.geographic:
            return positions
        x, y = positions.T
        return on_sphere(*self.convert(x, y, Space(geographic=True), "the sphere"))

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
                "other planar. Give the plane's projection with ",
                Setting("crs"),
            )
        return x, y


SPHERE = Space(geographic=True)


def _is_lon_lat(crs: Any) -> bool:
    """Another pole, meridian, unit of angle or a distant datum makes other coordinates."""
    if not crs.is_geographic or crs.equals(LON_LAT, ignore_axis_order=True):
        return crs.is_geographic
    west, south, east, north = crs.area_of_use.bounds if crs.area_of_use else (0, 40, 20, 50)
    place = (west + east + 360 * (east < west)) / 2, (south + north) / 2
    moved = require("pyproj", "geo").Transformer.from_crs(LON_LAT, crs, always_xy=True)
    lon, lat = moved.transform(*place)
    return abs((lon - place[0] + 180) % 360 - 180) + abs(lat - place[1]) < SAME_PLACE


@dataclass(frozen=True)
class Places:
    """Stations or targets. Every number is finite."""

    #: (places, 2) on a plane, in the user's units, or (places, 3) on the sphere, in km.
    positions: Array
    #: Metres. Targets have it only if the stations do; stations may have it alone.
    elevation: Array | None = None
    #: The x and y axes, if the places are cells of a planar grid.
    axes: tuple[Array, Array] | None = None
    #: With `axes`: which of its cells, numbered row by row.
    cells: Indices | slice | None = None
    #: (places, predictors): those that do not change with time.
    covariates: Array | None = None

    def without_heights(self) -> "Places":
        return replace(self, elevation=None)

    def take(self, rows: Indices | slice) -> "Places":
        elevation = None if self.elevation is None else self.elevation[rows]
        covariates = None if self.covariates is None else self.covariates[rows]
        return Places(self.positions[rows], elevation, covariates=covariates)


def nearest(points: Array, queries: Array, k: int = 1) -> tuple[Array, Indices]:
    """Distances to the k nearest points (or to all, if there are fewer), and which they are."""
    return NeighborIndex(points).query(queries, min(k, len(points)))
