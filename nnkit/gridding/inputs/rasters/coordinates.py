"""Places the cells of a dataset's variable, by the CF conventions (their sections 4 and 5)."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from nnkit.errors import InputError, require
from nnkit.gridding.inputs.rasters.mesh import Mesh
from nnkit.gridding.space import SPHERE, Space
from nnkit.numerics.types import Array
from nnkit.tables import cf_role
from nnkit.tables.names import usual_for
from nnkit.tables.units import conversion

OTHER_NAMES = {
    "lon": ("xlong", "nav_lon", "lons", "lon_rho"),
    "lat": ("xlat", "nav_lat", "lats", "lat_rho"),
    "x": ("rlon", "xc"),
    "y": ("rlat", "yc"),
}
RADIANS = ("rad", "radian", "radians")
MAPPING_KEYS = ("crs_wkt", "spatial_ref", "grid_mapping_name")
PROJ_KEYS = ("proj4", "proj4_params", "proj4text", "proj4string", "proj4_string", "epsg_code")


class Assumed(NamedTuple):
    """The settings of these names."""

    #: Longitudes and latitudes are taken for a plane.
    planar: bool
    #: The projection of x and y, if they have a unit of length and nothing else places them.
    crs: str | None


class Placement(NamedTuple):
    """The names of what places a variable."""

    #: Its dimensions of rows and columns.
    dims: tuple[Hashable, Hashable]
    #: The variables that play each role, if any does.
    x: str | None
    y: str | None
    lon: str | None
    lat: str | None
    #: The variable that has the grid mapping.
    mapping: str | None


def placement(dataset: Any, field: Any = None) -> Placement | None:
    """Of one variable or, without one, of the dataset's coordinates."""
    within = {
        str(key): one
        for key, one in dataset.variables.items()
        if one.ndim and (field is None or set(one.dims) <= set(field.dims))
    }
    axes = {key: one for key, one in within.items() if one.ndim == 1}
    x, y, mapping = _playing("x", axes), _playing("y", axes), _mapping(dataset, field)
    others = {key: one for key, one in within.items() if key not in (x, y)}
    lon, lat = _playing("lon", others), _playing("lat", others)
    if lon and lat and within[lon].ndim > 1 and within[lon].dims == within[lat].dims:
        dims = within[lon].dims[-2:]
        if not (x and y and {*axes[x].dims, *axes[y].dims} == set(dims)):
            return Placement(dims, None, None, lon, lat, None)
        return Placement((*axes[y].dims, *axes[x].dims), x, y, lon, lat, mapping)
    if lon in axes and lat in axes and axes[lon].dims != axes[lat].dims:
        return Placement((*axes[lat].dims, *axes[lon].dims), None, None, lon, lat, mapping)
    if x and y and axes[x].dims != axes[y].dims:
        return Placement((*axes[y].dims, *axes[x].dims), x, y, None, None, mapping)
    return None


def _playing(role: str, variables: Mapping[str, Any]) -> str | None:
    """What a variable declares comes before its name. Bounds have more dimensions than centres."""
    roles = {key: cf_role(one.attrs) for key, one in variables.items()}
    silent = [key for key in variables if roles[key] is None]
    found = [key for key in variables if roles[key] == role]
    found += usual_for(role, silent) + [key for key in silent if key.lower() in OTHER_NAMES[role]]
    if role in ("x", "y"):
        named = [*usual_for("lon", silent), *usual_for("lat", silent)]
        axial = (key for key in silent if variables[key].attrs.get("axis") == role.upper())
        found += [key for key in axial if key not in named]
    return min(found, key=lambda key: variables[key].ndim, default=None)


def _mapping(dataset: Any, field: Any) -> str | None:
    stated = {} if field is None else field.encoding | field.attrs
    if (named := str(stated.get("grid_mapping", "")).partition(":")[0]) in dataset.variables:
        return named
    described = (k for k, one in dataset.variables.items() if {*MAPPING_KEYS} & {*one.attrs})
    return next(described, None)


def mesh_of(dataset: Any, found: Placement, name: str, assumed: Assumed) -> Mesh:
    mapping = dataset[found.mapping].attrs if found.mapping else {}
    x, y = (found.x, found.y) if found.x else (found.lon, found.lat)
    if dataset[x].ndim > 1:
        rows, columns = (np.arange(float(dataset.sizes[dim])) for dim in found.dims)
        return _from_degrees(dataset, found, name, columns, rows)
    xs, ys = (dataset[axis].to_numpy().astype(float) for axis in (x, y))
    units = str(dataset[x].attrs.get("units", ""))
    if units.lower() in RADIANS:
        height = mapping.get("perspective_point_height")  # of a satellite, which scans by angle
        factor, units = (float(height), "m") if height else (np.degrees(1), "degree")
        xs, ys = xs * factor, ys * factor
    space = _space(mapping, units, name)
    if assumed.crs and not (space.on_earth or found.lon) and conversion(units, "m"):
        space = _in_units(Space.of_crs(assumed.crs), units, name)
    if not found.x and not space.angular:
        space = Space(geographic=not assumed.planar)
    if not space.on_earth and found.x and found.lon:
        return _from_degrees(dataset, found, name, xs, ys)
    return Mesh(name, np.unwrap(xs, period=360) if space.geographic else xs, ys, space)


def _from_degrees(dataset: Any, found: Placement, name: str, x: Array, y: Array) -> Mesh:
    def plane(key: str | None) -> Array:
        first = {dim: 0 for dim in dataset[key].dims if dim not in found.dims}
        return dataset[key].isel(first).transpose(*found.dims).to_numpy().astype(float)

    lon, lat = plane(found.lon), plane(found.lat)
    if str(dataset[found.lon].attrs.get("units")).lower() in RADIANS:
        lon, lat = np.degrees(lon), np.degrees(lat)
    lat[~(np.abs(lat) <= 90)] = np.nan  # such as a satellite's pixels that miss the Earth
    if lon.size > 1 and (lon == lon.flat[0]).all() and (lat == lat.flat[0]).all():
        raise InputError(f"{name} puts all its cells at one place, as a cell size of 0 would")
    if (lon == lon[:1]).all() and (lat == lat[:, :1]).all():
        return Mesh(name, np.unwrap(lon[0], period=360), lat[:, 0], SPHERE)
    return Mesh(name, x, y, Space(geographic=False), (lon, lat))


def _space(mapping: Mapping[str, Any], units: str, name: str) -> Space:
    """The space of a grid mapping, in the units of its axes."""
    proj = next((mapping[key] for key in PROJ_KEYS if key in mapping), None)
    if not {*MAPPING_KEYS} & {*mapping}:
        return _in_units(Space.of_crs(proj), units, name)
    pyproj, length = require("pyproj", "geo"), conversion(units, "m")
    # A false origin is in the units of the axes, and pyproj takes it in metres.
    origin = {key: mapping[key] for key in ("false_easting", "false_northing") if key in mapping}
    try:
        metres = {key: length(float(value)) for key, value in origin.items() if length}
        crs = pyproj.CRS.from_cf({**mapping, **metres})
    except (pyproj.exceptions.CRSError, KeyError, ValueError, TypeError) as error:
        if not proj:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{name} has a grid mapping that cannot be used: {cause}") from error
        crs = proj
    return _in_units(Space.of_crs(crs), units, name)


def _in_units(space: Space, units: str, name: str) -> Space:
    if space.crs is None or space.angular or not units:
        return space
    if not (length := conversion(units, "m")):
        raise InputError(f"{name} has projected axes in {units!r}, which is no unit of length")
    if np.isclose(length.factor, space.crs.axis_info[0].unit_conversion_factor, rtol=1e-5):
        return space
    described = space.crs.to_json_dict()
    plane = described.get("source_crs", described)
    plane.pop("id", None)
    for axis in plane["coordinate_system"]["axis"]:
        axis["unit"] = {"type": "LinearUnit", "name": units, "conversion_factor": length.factor}
    return Space.of_crs(described)
