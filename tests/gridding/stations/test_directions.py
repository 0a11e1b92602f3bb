"""The WMO's codes for calm, variable and north winds, and other ways to write a direction."""

import numpy as np
import pytest

import nnkit

MIDDLE = {"lon": [3], "lat": [46]}


def wind(table, **settings):
    result = nnkit.grid(table, **{"value": "ff", "direction": "dd", **settings}, at=MIDDLE)
    return result["ff"].item(), result.get("wind_from_direction", result.get("dd")).item()


@pytest.mark.parametrize("code", [0, 990, "VRB"])
def test_a_variable_wind_keeps_its_speed_and_is_not_from_the_north(stations, code):
    near = np.hypot(stations["lon"] - 3, stations["lat"] - 46) < 1.5
    table = stations.assign(ff=np.where(near, 1.0, 3.0), dd=[code if n else 180 for n in near])
    table.loc[stations["lon"].idxmin(), "dd"] = 360
    speed, direction = wind(table)
    assert speed == pytest.approx(1, abs=0.3)
    assert direction == pytest.approx(180, abs=10)


@pytest.mark.parametrize(
    ("speed", "written", "meant"),
    [(5, 0, 360), (5, 360, 360), (5, "N", 360), (0, 0, 0), (0, 90, 0)],
)
def test_north_is_360_and_a_calm_0(stations, speed, written, meant):
    assert wind(stations.assign(ff=speed, dd=written)) == pytest.approx((speed, meant))


def test_tens_of_degrees_must_be_declared(stations):
    table = stations.assign(ff=5, dd=26 + stations.index % 3)
    with pytest.raises(nnkit.InputError, match="`direction_as='tens'`"):
        wind(table)
    assert wind(table, direction_as="tens")[1] == pytest.approx(270, abs=10)
    assert wind(table, direction_as="from")[1] == pytest.approx(27, abs=1)


def test_where_the_wind_goes(stations):
    table = stations.assign(ff=5, dd=90, wind_to_direction=90)
    assert wind(table, direction_as="to")[1] == pytest.approx(270, abs=0.1)
    assert wind(table, direction="wind_to_direction")[1] == pytest.approx(270, abs=0.1)


def test_a_standard_name_says_where_the_wind_goes(stations):
    table = stations.assign(ff=5, dd=90)
    table.attrs["standard_names"] = {"dd": "wind_to_direction"}
    assert wind(table)[1] == pytest.approx(270, abs=0.1)


def test_a_little_snow_is_no_gap(stations):
    table = stations.assign(snow_depth=np.where(stations["lon"] < 4.5, -0.01, 0.2))
    assert nnkit.grid(table, value="snow_depth", at=MIDDLE)["snow_depth"].item() < 0.005


@pytest.mark.parametrize("columns", [["x", "y"], ["lon", "lat"]])
def test_components_along_a_projections_axes_are_turned(stations, columns):
    """At 90 E, the x axis of this polar projection points south and its y axis east."""
    to_plane = pytest.importorskip("pyproj").Transformer.from_crs(4326, 3995, always_xy=True)
    table = stations.assign(lon=stations["lon"] + 87, lat=stations["lat"] + 25)
    table["x"], table["y"] = to_plane.transform(table["lon"], table["lat"])
    table = table.assign(x_wind=3.0, y_wind=4.0)
    settings = {"value": "x_wind,y_wind", "at": {"lon": [90], "lat": [71]}}
    result = nnkit.grid(table[[*columns, "x_wind", "y_wind"]], crs="EPSG:3995", **settings)
    found = result["eastward_wind"].item(), result["northward_wind"].item()
    assert found == pytest.approx((4, -3), abs=0.02)
    with pytest.raises(nnkit.InputError, match="lie along x and y"):
        nnkit.grid(table, **settings)


@pytest.mark.parametrize(("other", "expected"), [("W", 90), ("E", 270), ("N", None)])
def test_o_is_east_or_west_only_if_another_point_shows_which(stations, other, expected):
    table = stations.assign(ff=5.0, dd="O")
    table.loc[stations["lon"].idxmin(), "dd"] = other
    if expected:
        assert wind(table)[1] == pytest.approx(expected, abs=1)
    else:
        with pytest.raises(nnkit.InputError, match="'dd' may be east"):
            wind(table)


def test_a_direction_in_radians(stations):
    table = stations.assign(ff=5.0, dd=-np.pi / 2)
    table.attrs["units"] = {"dd": "rad"}
    assert wind(table)[1] == pytest.approx(270)
