"""Coordinates as people write them, and the impossible ones."""

import numpy as np
import pytest
import xarray as xr

import nnkit


def coarse(table, **settings):
    return nnkit.grid(table, **{"value": "value", "resolution": 0.5, **settings})


def test_degrees_minutes_and_hemispheres(stations):
    written = [
        "3.5W",
        "3°30'W",
        "-3 30",
        "003-30-00W",
        "-3:30:00",
        "3,5° W",
        "3° 30' 0\" W",
        "-3.5",
    ]
    points = {"lon": written, "lat": "45°07'30\"N"}
    result = nnkit.grid(stations, value="value", at=points)
    np.testing.assert_allclose(result["lon"], -3.5)
    np.testing.assert_allclose(result["lat"], 45.125)


def test_swapped_and_planar_coordinates_are_refused_with_the_remedy(stations):
    with pytest.raises(nnkit.InputError, match="swapped, give `lon='lat'` `lat='lon'`"):
        coarse(stations.assign(lat=stations["lon"] + 103, lon=21.0))
    kilometres = stations.assign(lon=100 * stations["lon"], lat=20 * stations["lat"])
    with pytest.raises(nnkit.InputError, match="give `planar=True`"):
        coarse(kilometres)
    assert coarse(kilometres, planar=True, resolution=20)["value"].dims == ("y", "x")


@pytest.mark.parametrize(
    ("lon", "lat", "cause"),
    [(-790, 45, "longitude"), (21, 105, "latitude"), (0, 0, "0, 0"), (np.nan, 45, "no coord")],
)
def test_one_impossible_place_is_dropped_and_named(stations, findings, lon, lat, cause):
    clean = coarse(stations)
    stations.loc[60] = lon, lat, 15
    result = coarse(stations)
    xr.testing.assert_equal(result, clean)
    assert cause in findings(result)["reason"][0]
