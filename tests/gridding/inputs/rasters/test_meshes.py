"""Rasters in any projection, as backgrounds, terrain and templates."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nnkit

pyproj = pytest.importorskip("pyproj")
ROTATED = {
    "grid_mapping_name": "rotated_latitude_longitude",
    "grid_north_pole_latitude": 39.25,
    "grid_north_pole_longitude": -162.0,
}
LAMBERT = "+proj=lcc +lat_1=40 +lat_2=50 +lat_0=46 +lon_0=20 +x_0=500000 +ellps=WGS84"
MESHES = ["rotated", "lambert", "km", "parameters", "km parameters", "2-D", "no axes", "grads"]


def plane(lon, lat):
    return 15 + 0.2 * lon + 0.1 * (lat - 46)


def raster(how):
    """The plane on a mesh, and the mesh's longitudes and latitudes."""
    crs = (
        pyproj.CRS.from_cf(ROTATED)
        if how == "rotated"
        else pyproj.CRS(4807 if how == "grads" else LAMBERT)
    )
    to_mesh = pyproj.Transformer.from_crs(4326, crs, always_xy=True)
    west, south, east, north = to_mesh.transform_bounds(-1, 43, 7, 49)
    x, y = np.linspace(west, east, 30), np.linspace(north, south, 25)
    lon, lat = to_mesh.transform(*np.meshgrid(x, y), direction="INVERSE")
    mapping, units = crs.to_cf(), "degrees" if crs.is_geographic else "m"
    if how == "rotated" or "parameters" in how:
        del mapping["crs_wkt"]
    if "km" in how:
        x, y, units, mapping["false_easting"] = x / 1000, y / 1000, "km", 500
    names = ("rlat", "rlon") if how == "rotated" else ("y", "x")
    axes = {k: (k, v, {"units": units}) for k, v in zip(names, (y, x), strict=True)}
    made = xr.Dataset({"field": (names, plane(lon, lat))}, {} if how == "no axes" else axes)
    if how in ("2-D", "no axes"):
        return made.assign_coords(longitude=(names, lon), latitude=(names, lat)), lon, lat
    made["field"].attrs["grid_mapping"] = "projection"
    return made.assign(projection=((), 0, mapping)), lon, lat


@pytest.mark.parametrize("how", MESHES)
def test_any_mesh_is_sampled(stations, prepared, on_slope, how):
    made, at = raster(how)[0], {"lon": [3, 40, -177], "lat": [45, 46, -45]}
    job = prepared(stations, background=made, terrain=made, at=at)
    np.testing.assert_allclose(job.network.elevation, on_slope(job), atol=1e-3)
    np.testing.assert_allclose(
        job.predictors[0][0].at_targets(0), [15.5, np.nan, np.nan], atol=1e-3
    )


@pytest.mark.parametrize("how", MESHES)
def test_any_mesh_is_a_template(stations, how):
    (made, lon, lat), table = raster(how), stations.assign(value=plane(stations.lon, stations.lat))
    result = nnkit.grid(table, value="value", template=made, output="out.nc")
    inside = (abs(lon - 3) < 2.5) & (abs(lat - 46) < 1.5)
    np.testing.assert_allclose(result["value"].values[inside], plane(lon, lat)[inside], atol=0.03)
    np.testing.assert_allclose(result["x"], made[made["field"].dims[1]])
    if "lon" in result.coords:
        np.testing.assert_allclose(result["value"]["lon"], lon, atol=1e-4)
    again = nnkit.grid(table, value="value", template="out.nc")
    np.testing.assert_allclose(again["value"], result["value"], atol=1e-4)


def test_a_curved_grid_in_other_formats(stations):
    made, lon, _ = raster("no axes")
    nnkit.grid(stations, value="value", template=made, output=["out.csv", "out.png"])
    cells = pd.read_csv("out.csv")
    np.testing.assert_allclose(cells["lon"], lon[cells["y"].astype(int), cells["x"].astype(int)])


def test_a_rotated_pole_as_the_crs(stations):
    table = stations.assign(value=plane(stations.lon, stations.lat))
    result = nnkit.grid(
        table, value="value", crs=pyproj.CRS.from_cf(ROTATED).to_wkt(), resolution=0.5
    )
    assert result["crs"].grid_mapping_name == "rotated_latitude_longitude"
    assert abs(result["value"] - plane(result["lon"], result["lat"])).median() < 0.02


@pytest.mark.parametrize("units", ["degree_east", "degrees_E", "degreeE"])
def test_axes_are_known_by_their_units(stations, slope, prepared, on_slope, units):
    made = slope.rename(lon="y", lat="x")
    made["y"].attrs["units"], made["x"].attrs["units"] = units, "degree_N"
    job = prepared(stations, background=made)
    np.testing.assert_allclose(job.predictors[0][0].at_stations(0), on_slope(job))


@pytest.mark.parametrize("how", ["lambert", "rotated", "2-D"])
def test_a_wind_along_the_axes_is_turned(stations, prepared, how):
    made, lon, lat = raster(how)
    # A west wind of 10 blows along the parallels.
    angle = np.arctan2(np.gradient(lat, axis=1), np.gradient(lon, axis=1) * np.cos(np.radians(lat)))
    for name, values in {"x_wind": 10 * np.cos(angle), "y_wind": -10 * np.sin(angle)}.items():
        made[name[0] * 2] = made["field"].copy(data=values).assign_attrs(standard_name=name)
    table = stations.assign(u=stations["value"] - 5, v=stations["value"] - 15)
    east, north = prepared(table, value="u,v", background=made, resolution=1).predictors[0]
    assert abs(angle).min() > 0.1
    np.testing.assert_allclose([*east.at_stations(0), *east.at_targets(0)], 10, atol=0.05)
    np.testing.assert_allclose([*north.at_stations(0), *north.at_targets(0)], 0, atol=0.05)
