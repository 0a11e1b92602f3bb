"""Long tables, station lists and workers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nnkit
from nnkit.gridding import batches


def cube(table, **settings):
    return nnkit.grid(table, **{"value": "value", "resolution": 0.5, **settings})


def test_each_time_is_a_slice(hours):
    result = cube(hours.sample(frac=0.8, random_state=0))["value"]
    assert result.dims == ("time", "lat", "lon")
    np.testing.assert_allclose(result.sel(lon=3, lat=46).diff("time"), 1, atol=0.2)


def test_an_hour_with_one_report_or_none(hours):
    hours.loc[61:179, "value"] = np.nan
    result = cube(hours)["value"]
    filled = (result[1] - result[0]).to_numpy()  # from the other stations' histories
    np.testing.assert_allclose(filled[np.isfinite(filled)], 1, atol=0.05)
    assert result[1].count() == result[0].count()
    near = nnkit.grid(hours, value="value", resolution=0.5, max_distance=150)["value"]
    assert 0 < near[1].count() < near[0].count() / 2  # only near the one station
    assert result[2].count() == 0
    assert result[3].count() == result[0].count()


@pytest.mark.parametrize(
    "spelling",
    [
        {"DATE": "%Y%m%d%H%M%S"},
        {"date": "%d/%m/%Y", "time": "%H:%M"},
        {"date": "%Y-%m-%d", "time": "%I:%M %p"},
        {"date": "%Y%m%d", "hour": "%H"},
        {"date": "%Y%m%d", "time": "%H%M"},
        {"date": "%Y-%m-%d", "time": "%Y-%m-%d %H:%M"},
        {"datetime": "%Y-%m-%d %H:%M", "hour": "%H"},
        {"Year": "%Y", "Month": "%m", "Day": "%d", "Hour": "%H"},
        {"year": "%Y", "month": "%b", "day": "%d", "time": "%H:%M"},
    ],
)
def test_time_in_one_column_or_several(hours, spelling):
    times = hours.pop("time")
    columns = {name: times.dt.strftime(form) for name, form in spelling.items()}
    hours.assign(**columns).to_csv("in.csv", index=False)
    np.testing.assert_array_equal(cube("in.csv")["time"], times.unique())


def test_times_become_utc(hours):
    local = hours.assign(time=hours["time"].dt.strftime("%Y-%m-%dT%H:%M+07:00"))
    assert cube(local, output="cube.nc")["time"][0] == np.datetime64("2024-01-12T17:00")


def test_time_may_count_steps(hours):
    hours["month"] = 1 + hours.pop("time").dt.hour // 6
    assert cube(hours, output="cube.nc")["time"].values.tolist() == [1, 2, 3, 4]


def test_an_unrecognised_time_column_is_not_averaged_silently(hours):
    hours = hours.rename(columns={"time": "when"})
    for table in (hours, hours.drop(columns="station")):
        with pytest.raises(nnkit.InputError, match="Name it with `time`"):
            cube(table)
    assert cube(hours, time="when").sizes["time"] == 4
    assert cube(hours, time="none")["value"].dims == ("lat", "lon")


def test_time_stamps_do_not_split_a_snapshot(stations):
    stamped = stations.assign(time=[f"2024-01-13 11:5{row % 10}" for row in stations.index])
    xr.testing.assert_equal(cube(stamped), cube(stations))
    assert cube(stamped, time="time").sizes["time"] == 10


def test_ids_are_text(findings):
    Path("list.csv").write_text("ID,Latitude,Longitude\n7005,45,1\nNA,46,2\nLyon,45,3\nHue,46,1\n")
    Path("obs.csv").write_text("numer_sta;value\n07005;10\nNA;11\nLyons;12\nHUẾ;9\n", "utf-8")
    result = cube("obs.csv", stations="list.csv")
    assert result["value"].stations == 3
    dropped, matched = findings(result).to_dict("records")
    assert dropped["station"] == "Lyons"
    assert "Did you mean 'Lyon'" in dropped["reason"]
    assert "leading zeros" in matched["reason"]


def test_a_station_list_gives_the_same_cube(hours):
    listed = hours[["station", "lon", "lat"]][:60][::-1]
    xr.testing.assert_equal(cube(hours.drop(columns=["lon", "lat"]), stations=listed), cube(hours))


def test_a_list_that_matches_nothing_or_contradicts_itself(hours, findings):
    listed = hours[["station", "lon", "lat"]][:60]
    with pytest.raises(nnkit.InputError, match=r"no station in the table \(s0"):
        cube(hours, stations=listed.assign(station=range(60)))
    result = cube(hours, stations=pd.concat([listed, listed[:1].assign(lon=5.0)]))
    assert "more than one place" in findings(result).query("station == 's0'")["reason"].item()


def test_points_with_times_of_their_own(hours):
    points = hours.iloc[[200, 5, 70]]
    result = nnkit.grid(hours, value="value", at=points)
    np.testing.assert_allclose(result["value"], points["value"], atol=0.15)
    always = nnkit.grid(hours, value="value", at=points.drop(columns="time"))
    assert always["value"].dims == ("time", "point")


def test_workers_and_streaming_change_nothing(hours, monkeypatch):
    serial = cube(hours)
    monkeypatch.setattr(batches, "BATCH_TIMES", 1)
    xr.testing.assert_allclose(cube(hours, jobs=2, output="cube.nc"), serial, atol=1e-5)


def test_a_dask_cluster_changes_nothing(hours, cluster):
    remote = cube(hours, scheduler=cluster.scheduler_address)
    xr.testing.assert_allclose(remote, cube(hours), atol=1e-5)


def test_staggered_reports_share_their_hour(hours):
    early = hours.assign(time=hours["time"] - pd.to_timedelta(3 + hours.index % 7, "min"))
    early.loc[::4, "time"] -= pd.Timedelta("15min")
    xr.testing.assert_equal(cube(early), cube(hours))
    assert nnkit.grid(early, value="value", at=early[:5])["value"].notnull().all()
    assert cube(early[:120], time_step="none").sizes["time"] == 28


def test_a_time_step_averages_within_it(hours, stations):
    daily = cube(hours, time_step="1D")["value"].squeeze("time", drop=True)
    xr.testing.assert_allclose(daily, cube(stations)["value"] + 1.5, atol=0.01)
    with pytest.raises(nnkit.InputError, match="not a duration"):
        cube(hours, time_step="hourly")


def test_variables_in_rows_are_not_averaged(hours):
    long = pd.concat([hours.assign(element="TMAX"), hours.assign(element="PRCP", value=0)])
    with pytest.raises(nnkit.InputError, match="'element' tells apart"):
        cube(long)
