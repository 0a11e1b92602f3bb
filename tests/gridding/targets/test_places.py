"""Regions, projections and terrain."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nnkit
from nnkit.numerics.spatial.sphere import on_sphere


def coarse(table, **settings):
    return nnkit.grid(table, **{"value": "value", "resolution": 0.5, **settings})


def test_no_seam_at_the_antimeridian(stations):
    home = coarse(stations)
    for lon in (stations["lon"] + 177, (stations["lon"] + 357) % 360 - 180):
        moved = coarse(stations.assign(lon=lon))
        np.testing.assert_allclose(moved["lon"], home["lon"] + 177)
        np.testing.assert_allclose(moved["value"], home["value"], atol=0.05)


def test_either_longitude_range(stations):
    lon = stations["lon"] - 3
    west, east = coarse(stations.assign(lon=lon)), coarse(stations.assign(lon=lon % 360))
    xr.testing.assert_allclose(west, east, atol=1e-3)


def test_a_pole_has_one_value(rng):
    lon, lat = rng.uniform(0, 360, 80), np.append(rng.uniform(60, 88, 78), [90, 90])
    table = pd.DataFrame({"lon": lon, "lat": lat, "value": on_sphere(lon, lat)[:, 0] / 1000})
    pole = coarse(table, resolution=5)["value"].sel(lat=90)
    assert len(pole) == 72
    np.testing.assert_allclose(pole, 0, atol=0.1)
    assert np.ptp(pole.values) < 1e-6


def test_distant_cells_are_blank(stations):
    result = coarse(stations, region=(-10, 16, 40, 52), max_distance=150)
    assert result["lon"][[0, -1]].values.tolist() == [-10, 16]
    assert (result["value"].isnull() == (result["distance"] > 150)).all()
    assert "150" in result["distance"].comment
    by_default = coarse(stations, region=(-10, 16, 40, 52))["value"]
    assert by_default.sel(lon=-10).isnull().all()
    assert by_default.sel(lon=slice(0, 6), lat=slice(44, 48)).notnull().all()


def test_overseas_stations_do_not_touch_a_region(stations, findings):
    mainland = coarse(stations, region=(0, 6, 44, 48))
    stations.loc[60] = 55.5, -20.9, 31
    result = coarse(stations, region=(0, 6, 44, 48))
    xr.testing.assert_equal(result, mainland)
    assert findings(result)["action"].tolist() == ["unused"]


def test_planar_cells_match_points(base):
    table = pd.DataFrame({"x": 3 * base[0][:, 0], "y": base[0][:, 1], "value": base[1]})
    cells = coarse(table, resolution=0.1)["value"].to_dataframe().dropna()
    points = nnkit.grid(table, value="value", at=cells.reset_index()[["x", "y"]])
    np.testing.assert_allclose(points["value"], cells["value"], atol=1e-3)


def test_a_projected_grid(stations):
    pyproj = pytest.importorskip("pyproj")
    result = coarse(stations, crs="EPSG:2154", resolution=10_000)
    assert pyproj.CRS.from_cf(result["crs"].attrs).to_epsg() == 2154
    # Lambert-93 has its false origin at 3 E, 46.5 N.
    origin = result["value"].sel(x=700_000, y=6_600_000)
    assert origin == pytest.approx(15 + np.sin(2) + np.cos(46.5 / 1.3), abs=0.15)


def hill(lon, lat):
    return 2500 * np.exp(-((lon - 2) ** 2 + (lat - 47) ** 2) / 0.3)


@pytest.fixture
def terrain():
    """North first and numbered from 360 E, with sea in the south."""
    lon, lat = np.arange(-1, 7.01, 0.1), np.arange(49, 42.99, -0.1)
    height = np.where(lat[:, None] < 44.2, -3000, hill(lon, lat[:, None]))
    return xr.DataArray(height, {"latitude": lat, "longitude": lon + 360}, name="ROSE")


@pytest.fixture
def valley(stations, rng):
    elevation = rng.uniform(0, 900, len(stations))
    return stations.assign(elevation=elevation, value=15 - 0.0065 * elevation)


@pytest.mark.parametrize("file", [None, "dem.nc", "dem.csv", "dem.tif"])
def test_a_hill_above_all_stations_is_cold(valley, terrain, file):
    terrain.to_netcdf("dem.nc")
    western = terrain.assign_coords(longitude=terrain["longitude"] - 360)
    western.to_dataframe("elevation").to_csv("dem.csv")
    if file == "dem.tif":
        rasterio = pytest.importorskip("rasterio")
        place = rasterio.Affine(0.1, 0, -1.05, 0, -0.1, 49.05)
        with rasterio.open(file, "w", "GTiff", 81, 61, 1, "EPSG:4326", place, "float64") as image:
            image.write(terrain.values, 1)
    result = coarse(valley, kind="temperature", terrain=file or terrain)
    assert result["terrain"].sel(lon=2, lat=47) == pytest.approx(2500)
    assert result["value"].sel(lon=2, lat=47) == pytest.approx(15 - 0.0065 * 2500, abs=0.3)
    assert result["value"].sel(lon=3, lat=44) == pytest.approx(15, abs=0.1)  # at sea level
    assert result["value"].lapse_rate_per_km == pytest.approx(-6.5, abs=0.15)


def test_global_terrain_wraps_round(valley):
    lon = np.arange(20.0, 381, 10)  # the last column repeats the first
    height = np.tile(1000 + 900 * np.sin(np.radians(lon)), (2, 1))
    terrain = xr.DataArray(height, {"lat": [40, 50], "lon": lon})
    result = coarse(valley.assign(lon=valley["lon"] + 17), terrain=terrain)
    expected = 1000 + 900 * np.sin(np.radians(result["lon"]))
    np.testing.assert_allclose(result["terrain"].sel(lat=46), expected, atol=2)


def test_points_use_their_own_elevations(valley):
    points = pd.DataFrame({"lon": 3, "lat": 46, "Altitude (ft)": [0, 10_000]})
    result = nnkit.grid(valley, value="value", at=points)
    np.testing.assert_allclose(result["value"], [15, 15 - 0.0065 * 3048], atol=0.3)


def test_without_terrain_it_says_so(valley, caplog):
    caplog.set_level("INFO", "nnkit")
    coarse(valley)
    assert "Without `terrain`" in caplog.text


def test_unknown_elevations_come_from_the_terrain(stations, terrain, findings):
    inland = stations[stations["lat"] > 44.4]
    elevation = hill(inland["lon"], inland["lat"])
    table = inland.assign(value=15 - 0.0065 * elevation)
    table["elevation"] = elevation.mask(elevation == elevation.max(), -9999)
    result = coarse(table, terrain=terrain)
    assert result["value"].lapse_rate_per_km == pytest.approx(-6.5, abs=0.5)
    assert findings(result)["reason"].str.contains("no elevation").sum() == 1


def test_a_template_is_copied(stations):
    template = xr.Dataset(coords={"lat": [47.0, 46.5, 45.0], "lon": [1.0, 2.0]})
    result = nnkit.grid(stations, value="value", template=template)["value"]
    np.testing.assert_allclose(result, coarse(stations)["value"].sel(template.coords), atol=1e-6)
