import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nnkit
from nnkit import host


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def recalled(path):
    return host.claiming("writer", Path(path).suffix)[0].cls.recall(Path(path))


def test_a_new_hour_continues_the_cube(series, append, suffix):
    output, hollow = f"cube.{suffix}", series.iloc[0]
    before = append(series.query("hour < 23"), output, append=False, quantiles=0.9)
    learnt, last = recalled(output), series.query("hour == 23")
    after = append(last.query("station > 0"), output, resolution=None)
    xr.testing.assert_equal(after.isel(time=slice(23)), before)
    assert after["time"][-1] == last["time"].iloc[0]
    assert after["t"].attrs["reports"] == 24 * 30 - 1

    whole = nnkit.grid(series.query("hour < 23 or station > 0"), value="t", resolution=0.2).isel(
        time=-1
    )["t"]
    alone = nnkit.grid(last.query("station > 0"), value="t", template=whole)["t"][0]
    there = {"lon": hollow["lon"], "lat": hollow["lat"], "method": "nearest"}
    assert abs(after["t"][-1] - whole).max() < 0.1 < 0.2 < abs(alone - whole).sel(**there)
    np.testing.assert_array_equal(after["t_quantile"][0, -1] > after["t"][-1], whole.notnull())
    settled = [name for name in learnt if {"spectrum", "frame", "scale"} & {*name.split("_")}]
    assert len(settled) > 10
    for name, now in recalled(output).items():
        assert name not in settled or np.array_equal(now, learnt[name])


def test_new_times_or_all_give_the_same_and_a_repeat_changes_nothing(series, append, suffix):
    series.loc[series.index[[100, 700]], "t"] = 60
    for name in "ab":
        append(series.query("hour < 22"), f"{name}.{suffix}")
    only_new = append(series.query("hour >= 22"), f"a.{suffix}")
    xr.testing.assert_identical(append(series, f"b.{suffix}"), only_new)
    assert only_new.attrs["quality_control"].count("rejected") == 2
    written = contents()
    for table in series, series.query("hour == 5"):
        xr.testing.assert_identical(append(table, [f"a.{suffix}", "map.png"]), only_new)
    assert contents() == written


def test_a_cube_grows_from_one_hour_and_takes_new_stations(series, append):
    far = series.query("station == 1").assign(station=99, lon=3.4, lat=47.3)
    table = pd.concat([series.query("station > 0 or hour in (2, 3, 4)"), far.query("hour > 1")])
    points = series[:1][["lon", "lat"]]
    for hour in range(6):
        cube = append(table[table["hour"] == hour], at=points)
    misses = cube["t"][:, 0] - series.query("station == 0")["t"][:6].to_numpy()
    assert abs(misses[3:]).max() < 0.5 < 1 < misses[0]


def test_the_grid_and_its_blanks_stay(series, append):
    before = append(series.query("hour < 3"), resolution=0.1)
    few = series.query("hour == 3 and lon > 1.5")
    beyond = few[:1].assign(station=99, lon=9)
    after = append(pd.concat([few, beyond]), resolution=0.1)
    np.testing.assert_array_equal(after["t"][-1].isnull(), before["t"][-1].isnull())


def test_a_dry_start_settles_nothing_and_a_variable_may_be_absent(series, append, suffix):
    wet = (series["lon"] + series["offset"]).clip(0).round(1)
    series = series.assign(rain=wet * (series["hour"] > 2), u=series["t"] - 9, v=series["lon"])
    settings = {"value": ["t", "rain", "u,v"], "output": f"cube.{suffix}"}
    append(series.query("hour < 3"), **settings)
    append(series.query("hour == 3").assign(rain=np.nan, u=np.nan), **settings)
    cube = append(series.query("hour in (4, 5)"), **settings)
    assert cube["t"].notnull().any(["lon", "lat"]).all()
    assert cube["rain"][3].isnull().all() and cube["u"][3].isnull().all()
    assert cube["rain"][5].mean() == pytest.approx(wet.mean(), rel=0.3)
    assert cube["v"][5].mean() == pytest.approx(1.5, rel=0.2)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"resolution": 0.3}, "made with `resolution=0.2`"),
        ({"quantiles": 0.5}, "made without `quantiles"),
        ({"model": "knn"}, "made without `model"),
        ({"value": "offset"}, "it holds t"),
        ({"units": "K"}, "in degC, not K"),
        ({"kind": "rain"}, "has `kind='generic'`"),
        ({"at": {"lon": [1], "lat": [46]}}, "made without `at`"),
        ({"planar": True}, "made without `planar"),
        ({"time": "hour"}, "its times are dates"),
        ({"output": "cube.csv"}, "needs an output that can grow"),
    ],
)
def test_other_settings_are_refused(series, append, settings, problem):
    append(series.query("hour == 0"), units="degC")
    written = contents()
    with pytest.raises(nnkit.InputError, match=problem):
        append(series.query("hour == 1"), **settings)
    assert contents() == written


def test_other_points_are_refused(series, append):
    append(series.query("hour == 0"), at={"lon": [1], "lat": [46]})
    with pytest.raises(nnkit.InputError, match="other values of lat"):
        append(series.query("hour == 1"), at={"lon": [1], "lat": [46.5]})


def test_what_is_not_a_cube_is_left_alone(series, append, suffix):
    hour = series.query("hour == 0")
    append(hour.drop(columns=["time", "hour"]), f"map.{suffix}", append=False)
    Path("text.nc").write_text("notes")
    written = contents()
    for output, problem in (f"map.{suffix}", "not a cube"), ("text.nc", "cannot be read"):
        with pytest.raises(nnkit.InputError, match=problem):
            append(hour, output)
    assert contents() == written


def test_a_kill_at_any_rename_leaves_a_whole_cube(series, append, suffix, monkeypatch):
    output, rename, allowed = f"cube.{suffix}", os.replace, 0
    for name in output, f"unbroken.{suffix}":
        before = append(series.query("hour < 2"), name)
    wanted = append(series.query("hour == 2"), f"unbroken.{suffix}")

    def failing(source, target):
        if ".partial" not in str(target) and not next(budget, False):
            raise KeyboardInterrupt
        rename(source, target)

    monkeypatch.setattr(os, "replace", failing)
    for allowed in 0, 5, 11, 99:
        budget = iter([True] * allowed)
        try:
            after = append(series.query("hour == 2"), output)
        except KeyboardInterrupt:
            xr.testing.assert_identical(xr.load_dataset(output), before)
    xr.testing.assert_identical(after, wanted)
    assert [path.name for path in Path().glob(".*")] == []


def test_two_cubes_that_a_kill_left_unequal_catch_up(series, append):
    pytest.importorskip("zarr")
    append(series.query("hour == 0"), ["a.nc", "a.zarr"])
    append(series.query("hour == 1"), "a.nc")
    with pytest.raises(nnkit.InputError, match="other times than another output"):
        append(series.query("hour == 2"), ["a.nc", "a.zarr"])
    cube = append(series.query("hour == 1"), ["a.nc", "a.zarr"])
    xr.testing.assert_identical(xr.load_dataset("a.zarr"), cube)


def test_runs_at_once_add_an_hour_once(series, append):
    pytest.importorskip("zarr")  # HDF5 cannot be used from several threads
    append(series.query("hour == 0"), "a.zarr")
    with ThreadPoolExecutor(3) as threads:
        cubes = threads.map(append, [series.query("hour == 1")] * 3, ["a.zarr"] * 3)
    assert [cube.sizes["time"] for cube in cubes] == [2, 2, 2]


def test_an_outage_of_the_background_does_not_stop_the_hours(series, append, caplog):
    lon, lat = np.linspace(-1, 6, 30), np.linspace(44, 48, 20)
    model = xr.DataArray(10 + np.sin(lon) + 0 * lat[:, None], {"lat": lat, "lon": lon})
    hours = [series[series["hour"] == hour] for hour in range(3)]
    with pytest.raises(nnkit.InputError, match="only missing values"):
        append(hours[0], background=model * np.nan)
    for table, guess in zip(hours, (model, model * np.nan, model), strict=True):
        cube = append(table, background=guess)
    assert "they alone speak" in caplog.text
    means = cube["t"].sel(lon=slice(0, 3), lat=slice(45, 47)).mean(["lon", "lat"])
    np.testing.assert_allclose(means, [table["t"].mean() for table in hours], atol=0.4)
    assert (cube["t"][0].isnull() == cube["t"][2].isnull()).all()
