"""What names, units and values say of a variable."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nnkit


def at_stations(table, value, **settings):
    return nnkit.grid(table, value=value, at=table[["lon", "lat"]], **settings)


def test_a_german_export_with_a_row_of_units(stations):
    stations["elevation"] = 100.0 * (stations.index % 9)
    stations["value"] -= 0.0065 * stations["elevation"]
    rows = stations.assign(elevation=stations["elevation"] / 0.3048)
    rows = rows.to_csv(sep=";", decimal=",", header=False, index=False)
    Path("de.csv").write_text(f"Länge;Breite;Temperatur;Höhe\n°;°;°C;ft\n{rows}", "cp1252")
    summit = {"lon": [3], "lat": [46], "elevation": [2000]}
    field = nnkit.grid("de.csv", value="temperatur", at=summit)["Temperatur"]
    assert (field.units, field.standard_name) == ("degC", "air_temperature")
    assert field.lapse_rate_per_km == pytest.approx(-6.5, abs=0.3)


def test_a_value_may_be_named_without_its_units(stations):
    table = stations.rename(columns={"value": "Température (°F)"})
    assert at_stations(table, "temperature")["Temperature_F"].units == "degF"
    with pytest.raises(nnkit.InputError, match="no column"):
        at_stations(table, "temperature_c")


def test_a_repeated_name_is_refused_if_its_columns_differ():
    Path("twice.csv").write_text("lon,lat,lat,temp,temp\n1,45,45,3,9\n2,46,46,3,9\n")
    with pytest.raises(nnkit.InputError, match="no column 'temp'"):
        nnkit.grid("twice.csv", value="temp")
    assert nnkit.grid("twice.csv", value="temp_4", resolution=1)["temp_4"].max() == pytest.approx(3)


def test_showers_survive_under_any_name(stations):
    stations["value"] = np.append([40, 3, 12], np.zeros(57))
    assert at_stations(stations, "value")["value"].values == pytest.approx(
        stations["value"], abs=0.01
    )


def test_clear_spots_in_fog_are_kept(stations):
    stations["rh"] = np.append([70, 85, 60], np.full(57, 100))
    assert at_stations(stations, "rh")["rh"].suspects == 0


def test_speed_is_never_negative(stations):
    stations["wind_speed"] = np.maximum(stations["lon"] - 1, 0) ** 2
    assert nnkit.grid(stations, value="wind_speed", resolution=0.25)["wind_speed"].min() == 0


@pytest.mark.parametrize(
    "points", [["SW", "ene", "VRB"], ["SW", "ONO", "VRB"], ["SO", "ENE", "VRB"]]
)
def test_compass_points_and_calms(points):
    table = pd.DataFrame({"lon": [0, 1, 2], "lat": [45, 46, 45], "ff": ["4", "6", "Calm"]})
    numeric = table.assign(ff=[4, 6, 0], dd=[225, 67.5, 0])
    xr.testing.assert_equal(at_stations(table.assign(dd=points), "dd"), at_stations(numeric, "dd"))


@pytest.mark.parametrize(("count", "wrong"), [(6, 1), (60, 8)])
def test_stations_in_fahrenheit_among_celsius(stations, count, wrong):
    table = stations[:count].rename(columns={"value": "temp"})
    mixed = table.assign(temp=table["temp"].mask(table.index < wrong, 1.8 * table["temp"] + 32))
    result = at_stations(mixed, "temp")["temp"]
    assert result.suspects == wrong
    assert result.max() < 17.5


def test_two_stations_do_not_set_the_lapse_rate():
    table = {"lon": [0, 3], "lat": 45, "elevation": [100, 200], "temp": [10, 12]}
    result = nnkit.grid(table, value="temp", at={"lon": [1], "lat": [45], "elevation": [2000]})
    assert result["temp"].lapse_rate_per_km == pytest.approx(-6.5, abs=1.5)  # not their +20
    assert result["temp_standard_error"] > 1


@pytest.mark.parametrize(("factor", "culprit"), [(1 / 0.3048, "they seem"), (0.3048, "terrain")])
def test_feet_beside_metres_are_refused(stations, factor, culprit):
    lon, lat = np.arange(-1.0, 8), np.arange(43.0, 50)
    terrain = xr.DataArray(np.tile(500 + 100 * lon, (7, 1)), {"lat": lat, "lon": lon}, name="z")
    stations["elevation"] = factor * (500 + 100 * stations["lon"])
    with pytest.raises(nnkit.InputError, match=f"{culprit}.* in feet"):
        nnkit.grid(stations, value="value", terrain=terrain)


def test_pressure_with_a_slipped_decimal_point(stations):
    table = stations[:7].assign(mslp=[1013, 1012, 1014, 101.3, 1015, 1011, 1012])
    assert at_stations(table, "mslp")["mslp"].min() > 1010


def test_directions_may_run_from_minus_180(stations):
    table = stations.assign(ff=5, dd=10 * stations["lon"] - 30)
    turned = at_stations(table.assign(dd=table["dd"] % 360), "dd")
    xr.testing.assert_allclose(at_stations(table, "dd"), turned)


def test_a_shallow_inversion_does_not_reach_the_summits(stations):
    table = stations.assign(elevation=2.0 * stations.index, temp=5 + 0.08 * stations.index)
    points = {"lon": [3, 3], "lat": [46, 46], "elevation": [100, 2500]}
    result = nnkit.grid(table, value="temp", at=points)
    hillside, summit = result["temp"].values
    assert result["temp_standard_error"].values == pytest.approx([0, 7], abs=0.2)
    assert hillside == pytest.approx(9, abs=0.01)
    assert 0 < summit < hillside


def test_a_mistyped_elevation_does_not_bend_the_map(stations):
    stations["elevation"] = 100.0 * (stations.index % 9)
    stations["temp"] = stations["value"] - 0.0065 * stations["elevation"]
    points = stations.assign(lon=stations["lon"] + 0.05)
    clean = nnkit.grid(stations, value="temp", at=points)["temp"]
    stations.loc[4, "elevation"] *= 100
    errors = nnkit.grid(stations, value="temp", at=points)["temp"] - clean
    assert abs(errors).max() < 3


@pytest.mark.parametrize("unit", [1, 100, 0.02953])
@pytest.mark.parametrize(
    ("name", "relief", "reduced"),
    [("pressure", 900, True), ("pressure", 900, False), ("pressure", 0, False), ("qnh", 0, True)],
)
def test_only_station_pressure_follows_terrain(stations, rng, name, relief, reduced, unit):
    heights = rng.uniform(0, relief, 60)
    pressure = (1000 + stations["value"]) * (1 if reduced else np.exp(-heights / 8400))
    table = stations.assign(elevation=heights, **{name: unit * pressure})
    points = {"lon": [3, 3], "lat": [46, 46], "elevation": [0, 500]}
    result = nnkit.grid(table, value=name, kind="pressure", units="any", at=points)[name]
    assert np.diff(result)[0] / unit == pytest.approx(0 if reduced else -59, abs=3 * (not reduced))
    units = {1: "hPa", 100: "Pa"}.get(unit, "inHg")
    result = nnkit.grid(table, value=name, kind="pressure", units=units, at=points)[name]
    assert result.standard_name == "air_pressure" + ("_at_mean_sea_level" if reduced else "")


@pytest.mark.parametrize(
    "names", [("dewpoint", "temperature"), ("tmin", "tmean", "tmax"), ("TN", "TX"), ("td", "t")]
)
def test_variables_keep_their_order(stations, rng, names):
    values = stations["value"] + rng.normal(size=60)
    gap = np.maximum(6 * np.sin(2 * stations["lat"]), 0)
    table = stations.assign(**{name: values + rank * gap for rank, name in enumerate(names)})
    result = nnkit.grid(table, value=names, resolution=0.2, quantiles=[0.05, 0.95])
    for low, high in pairwise(names):
        assert not (result[low] > result[high]).any()
        assert not (result[f"{low}_quantile"] > result[f"{high}_quantile"]).any()
        assert (result[high] - result[low]).max() > 4


def test_an_order_that_the_reports_break_is_not_imposed(stations):
    table = stations.assign(tmin=stations["value"], tmax=15)
    assert at_stations(table, ["tmin", "tmax"])["tmin"].max() > 16


def test_dew_point_has_its_own_name_and_no_usual_lapse_rate():
    table = {"lon": [0, 3], "lat": 45, "elevation": [100, 200], "dew_point": [280.5, 281.5]}
    field = nnkit.grid(table, value="dew_point", at={"lon": [1], "lat": [45], "elevation": [2000]})
    field = field["dew_point"]
    assert (field.units, field.standard_name) == ("K", "dew_point_temperature")
    assert field.item() == pytest.approx(281, abs=1)
