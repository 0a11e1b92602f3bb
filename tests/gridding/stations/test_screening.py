"""Markers, repeats, gross errors and the kinds of variable."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.spatial import KDTree

import nnkit
from nnkit.numerics.spatial.sphere import on_sphere


def coarse(table, **settings):
    return nnkit.grid(table, **{"value": "value", "resolution": 0.25, **settings})


@pytest.mark.parametrize(
    "marker", [-999, -9999, 9999.9, 9.96921e36, np.inf, np.nan, "mq", "MISS", "M"]
)
def test_undeclared_markers_are_dropped_and_counted(stations, findings, marker):
    pd.concat([stations, stations[:3].assign(lon=3.0, value=marker)]).to_csv("in.csv", index=False)
    result = coarse("in.csv")
    xr.testing.assert_equal(result, coarse(stations))
    assert findings(result).query("action == 'dropped'")["reports"].sum() == 3


@pytest.mark.parametrize(("marker", "scale"), [(99, 1), (99.9, 1), (-99, 15)])
def test_a_marker_that_recurs_need_not_be_so_far_out(stations, marker, scale):
    stations["value"] = scale * (stations["value"] - 15)
    marked = pd.concat([stations, stations[:9].assign(lon=3.0, value=marker)])
    xr.testing.assert_equal(coarse(marked), coarse(stations))


def test_a_report_is_not_rejected_for_its_rounding(stations):
    stations["value"] = np.append(101, np.full(59, 100))
    assert coarse(stations)["value"].suspects == 0


def test_declared_markers_are_honoured(stations):
    marked = pd.concat([stations, stations[:1].assign(lon=3.0, value=14.555)])
    xr.testing.assert_equal(coarse(marked, missing=14.555), coarse(stations))


@pytest.mark.parametrize(("scale", "real"), [(300, -999), (3, 999)])
def test_a_real_value_that_looks_like_a_marker_is_kept(stations, scale, real):
    stations["value"] = real + scale * (stations["value"] - stations["value"].min())
    assert coarse(stations)["value"].reports == 60


def test_a_mistyped_number_is_refused_by_line():
    Path("typo.csv").write_text("lon,lat,value\n1,45,10.5\n2,46,1O.5\n3,47,11\n")
    with pytest.raises(nnkit.InputError, match=r"typo\.csv, line 3.*1O\.5"):
        coarse("typo.csv")


def test_repeats_are_averaged_and_listed(stations, findings):
    result = coarse(pd.concat([stations, stations[:1].assign(value=stations["value"][0] + 0.2)]))
    stations.loc[0, "value"] += 0.1
    xr.testing.assert_allclose(result, coarse(stations), atol=1e-4)
    assert findings(result).query("action == 'merged'")["reports"].tolist() == [2]


def test_a_wild_repeat_does_not_spoil_the_good_one(stations):
    twice = pd.concat([stations[:1].assign(value=95), stations])
    xr.testing.assert_equal(coarse(twice), coarse(stations))


def test_a_station_with_anothers_coordinates(hours, findings):
    stray = hours.query("station == 's7'").assign(station="stray")
    stray["value"] += [11, 9, 7, 0.3]  # at the last time it would pass unnoticed
    result = coarse(pd.concat([stray, hours]))
    xr.testing.assert_equal(result, coarse(hours))
    first = findings(result).iloc[0]
    assert (first["action"], first["station"], first["reports"]) == ("dropped", "stray", 4)


@pytest.mark.parametrize(("noise", "action"), [(4, "dropped"), (0.2, "merged")])
def test_a_long_series_tells_a_stray_station_from_a_twin(stations, rng, findings, noise, action):
    table = stations.assign(station=stations.index).merge(
        pd.Series(range(60), name="time"), "cross"
    )
    table["value"] = rng.normal(size=len(table))
    other = table.query("station == 7").assign(station=99)
    other["value"] += rng.uniform(-noise, noise, len(other))
    result = coarse(pd.concat([table, other]), resolution=2, model="knn")
    assert findings(result).query("station == '99'")["action"].tolist() == [action]


def test_one_report_of_95_degrees(stations, findings):
    clean = coarse(stations, kind="temperature")
    stations.loc[60] = 3, 46, 95
    result = coarse(stations, kind="temperature")
    assert abs(result["value"] - clean["value"]).max() < 0.3
    assert float(findings(result)["value"][0]) == 95


def test_a_mountain_station_is_kept(stations, rng, findings):
    stations["elevation"] = np.append(1800, rng.uniform(0, 400, 59))
    stations["value"] -= 0.0065 * stations["elevation"]
    result = coarse(stations, kind="temperature")
    assert result["value"].reports == 60
    assert "rejected" not in findings(result)["action"].tolist()


def test_three_wet_gauges(stations, findings):
    wet = np.hypot(stations["lon"] - 3, stations["lat"] - 46).nsmallest(3).index
    stations["rain"] = pd.Series([12.0, 30, 55], wet).reindex(stations.index, fill_value=0)
    result = coarse(stations, value="rain", region=(0, 6, 44, 48))
    rain = result["rain"]
    assert rain.min() == 0
    assert rain.max() > 20
    assert (rain.where(abs(rain["lon"] - 3) > 2) > 0.1).sum() == 0
    gauges = on_sphere(stations["lon"], stations["lat"])
    cells = on_sphere(*(axis.ravel() for axis in np.meshgrid(rain["lon"], rain["lat"])))
    thiessen = stations["rain"].to_numpy()[KDTree(gauges).query(cells)[1]]
    assert rain.mean() < 1.1 * thiessen.mean()
    assert "rejected" not in findings(result)["action"].tolist()


def test_traces_and_negative_rain(findings):
    table = pd.DataFrame({"lon": range(6), "lat": 45, "rain": ["T", "-0.1", "-1", "0", "0", "0"]})
    result = coarse(table, value="rain")
    assert (result["rain"].reports, result["rain"].max()) == (5, 0)
    assert list(findings(result)["reason"]) == [
        "impossible for rain",
        "a trace of rain counts as 0",
    ]


def test_a_name_does_not_make_anomalies_rain(stations):
    anomalies = stations.assign(rain=stations["value"] - 16)
    assert coarse(anomalies, value="rain")["rain"].min() < -1
    with pytest.raises(nnkit.InputError, match="impossible for rain"):
        coarse(anomalies, value="rain", kind="rain")


def test_humidity_is_bounded(stations):
    stations["value"] = np.minimum(100 + 20 * (stations["value"] - 15), 100)
    assert 99 < coarse(stations, kind="humidity")["value"].max() <= 100


@pytest.mark.parametrize(
    "settings",
    [
        {"value": "ff,dd"},
        {"value": ["ff", "dd"], "kind": "wind"},
        {"value": "ff", "direction": "dd"},
        {"value": "ff", "kind": "wind"},
        {"value": "dd"},
    ],
)
def test_wind_from_350_and_10_degrees_is_from_the_north(settings):
    table = {"x": [-1, 1, -1, 1], "y": [0, 0, 1, 1], "ff": 5, "dd": [350, 10, 350, 10]}
    middle = nnkit.grid(table, at={"x": [0], "y": [0.5]}, **settings).isel(point=0)
    assert (middle["dd"] + 180) % 360 == pytest.approx(180, abs=2)
    assert middle["northward_wind"] == pytest.approx(-4.92, abs=0.1)


def test_direction_alone():
    table = {"x": [-1, 1], "y": 0, "direction": [350, 10]}
    middle = nnkit.grid(table, value="direction", at={"x": [0], "y": [0]})["direction"].item()
    assert (middle + 180) % 360 == pytest.approx(180, abs=0.1)


def test_wind_components_give_speed_and_direction(stations):
    result = coarse(stations.assign(u=3, v=-4), value="u,v", kind="wind").sel(lon=3, lat=46)
    assert result["wind_speed"] == pytest.approx(5)
    assert result["wind_direction"] == pytest.approx(323.13, abs=0.01)


def test_errors_are_never_negative_and_their_coverage_is_measured(stations):
    result = nnkit.grid(stations, value="value", at=stations)
    assert (result["value_standard_error"] >= 0).all()
    assert 0.75 < result["value"].coverage_90 <= 1


def test_row_order_does_not_matter(hours):
    xr.testing.assert_equal(coarse(hours.sample(frac=1, random_state=0)), coarse(hours))
