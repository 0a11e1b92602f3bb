"""Stations in the wrong place."""

import numpy as np
import pytest
import xarray as xr

import nnkit


@pytest.fixture
def networks(stations):
    named = stations.assign(station=[f"s{number}" for number in stations.index])
    planar = named.rename(columns={"lon": "x", "lat": "y"})
    return {
        "degrees": named.assign(lon=named["lon"] - 100),
        "metres": planar.assign(x=280e3 + 1e5 * planar["x"], y=1.1e5 * planar["y"]),
    }


@pytest.mark.parametrize(
    ("network", "slip", "cause"),
    [
        ("degrees", lambda x, y: (-x, y), "lon may have the wrong sign"),
        ("degrees", lambda x, y: (x, -y), "lat may have the wrong sign"),
        ("degrees", lambda x, y: (x, y / 10), "decimal point"),
        ("metres", lambda x, y: (y, x), "swapped"),
        ("metres", lambda x, y: (x / 1000, y), "x may have other units"),
        ("metres", lambda x, y: (x / 1000, y / 1000), "both may have other units"),
        ("metres", lambda x, y: (x, y * 1000), "y may have other units"),
    ],
)
def test_a_slip_is_named_and_does_not_stretch_the_grid(networks, findings, network, slip, cause):
    table, step = networks[network], 0.5 if network == "degrees" else 5e4
    clean = nnkit.grid(table.drop(index=3), value="value", resolution=step)
    table.iloc[3, :2] = slip(*table.iloc[3, :2])
    result = nnkit.grid(table, value="value", resolution=step)
    xr.testing.assert_equal(result, clean)
    found = findings(result).iloc[0]
    assert (found["action"], found["station"]) == ("dropped", "s3")
    assert cause in found["reason"]


@pytest.mark.parametrize(
    ("place", "settings", "actions"),
    [
        ((55.5, -21.0), {}, ["suspect"]),
        ((97.0, 46.0), {"quality_control": "list"}, ["suspect"]),
        ((97.0, 46.0), {"trust": "s3"}, []),
    ],
)
def test_a_remote_station_may_stay(networks, findings, place, settings, actions):
    table = networks["degrees"]
    table.iloc[3, :2] = place
    result = nnkit.grid(table, value="value", resolution=5, **settings)
    assert result["value"].stations == 60
    assert findings(result).query("reason.str.contains('far from')")["action"].tolist() == actions


def test_degrees_and_minutes_that_look_like_decimals(stations, caplog):
    nnkit.grid(stations, value="value", resolution=2)
    assert "degrees.minutes" not in caplog.text
    places = stations[["lon", "lat"]]
    stations[["lon", "lat"]] = places // 1 + np.floor(60 * (places % 1)) / 100
    nnkit.grid(stations, value="value", resolution=2)
    assert "degrees.minutes" in caplog.text


def test_x_and_y_that_could_be_degrees(stations, caplog):
    caplog.set_level("INFO")
    nnkit.grid(stations.rename(columns={"lon": "x", "lat": "y"}), value="value", resolution=2)
    assert "If they are degrees, give `lon='x'` `lat='y'`" in caplog.text


def test_rounded_minutes_and_leading_hemispheres(stations):
    points = {"lon": "E 3°", "lat": ["45°60'", "45°59'60\"", "N46.0", "46\u00ba00\u2019N"]}
    result = nnkit.grid(stations, value="value", at=points)
    np.testing.assert_allclose([result["lon"], result["lat"]], [[3] * 4, [46] * 4])


def test_a_remote_station_stretches_the_grid_only_if_trusted(networks):
    table = networks["degrees"]
    clean = nnkit.grid(table.drop(index=3), value="value")
    table.iloc[3, :2] = 55.5, -21.0
    result = nnkit.grid(table, value="value")
    xr.testing.assert_equal(result[["lon", "lat"]], clean[["lon", "lat"]])
    assert nnkit.grid(table, value="value", resolution=5, trust="s3")["lat"].min() < -21


@pytest.mark.parametrize(
    "written",
    [
        lambda x, y: {"Longitude (W)": x, "Latitude (°S)": y},
        lambda x, y: {"Longitude (W)": -x, "Latitude (deg S)": -y},
        lambda x, y: {"lon [degrees_west]": x, "lat (N/S)": -y},
        lambda x, y: {"lon": x, "lon_dir": "W", "lat": y, "N/S": "south", "wind": "E"},
        lambda x, y: {"lon (rad)": -np.radians(x), "lat (radians)": -np.radians(y)},
    ],
)
def test_a_heading_or_a_column_gives_the_hemisphere(stations, written):
    table = {**written(stations["lon"], stations["lat"]), "value": stations["value"]}
    result = nnkit.grid(table, value="value", resolution=1)
    assert (result["lon"].mean(), result["lat"].mean()) == (-3, -46)


@pytest.mark.parametrize(
    ("heading", "north"),
    [
        ("Latitude (degrees)", 46),
        ("LATITUDE_DEGREES", 46),
        ("lat (degs)", 46),
        ("station's latitude", 46),
        ("lat (d m s)", 46),
        ("lat (degS)", -46),
        ("lat (degrees S)", -46),
    ],
)
def test_not_every_s_is_south(stations, heading, north):
    table = stations.rename(columns={"lat": heading})
    result = nnkit.grid(table, value="value", lon="lon", lat=heading, resolution=1)
    assert result["lat"].mean() == north


def test_the_country_around_a_dense_city_is_kept(rng):
    X = np.vstack([rng.normal([0.6, 0.35], 0.04, (500, 2)), rng.random((100, 2))])
    table = {"x": X[:, 0], "y": X[:, 1], "v": X.sum(axis=1)}
    assert nnkit.grid(table, value="v", resolution=0.1)["v"].attrs["stations"] == 600
