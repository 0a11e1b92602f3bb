from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nnkit
from nnkit.gridding.running import delivery

pytest.importorskip("zarr")
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
GRID = {"value": "t", "resolution": 0.25, "quantiles": [0.1, 0.9]}


@pytest.fixture
def days(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nnkit.gridding.batches.BATCH_TIMES", 2)
    places = pd.DataFrame({"lon": 3 * rng.random(20), "lat": 45 + 2 * rng.random(20)})
    days = places.merge(pd.Series(pd.date_range("1970-01-01", periods=6), name="time"), "cross")
    return days.assign(t=np.sin(days["lon"] + days["time"].dt.day) + rng.normal(0, 0.05, 120))


@pytest.mark.parametrize("shape", ["cube", "map", "series", "own times"])
def test_it_holds_what_netcdf_holds(days, shape):
    at = {"series": days[["lon", "lat"]][::30], "own times": days[::7]}.get(shape)
    settings = GRID if at is None else {"value": "t", "at": at}
    table = days[::6].drop(columns="time") if shape == "map" else days
    nnkit.grid(table, **settings, output="a.zarr").close()
    with nnkit.grid(table, **settings, output="a.nc") as wanted:
        xr.testing.assert_identical(xr.open_zarr("a.zarr", chunks=None), wanted)


@pytest.mark.parametrize("where", ["jobs", "scheduler"])
def test_workers_write_their_own_times(days, where, request, monkeypatch):
    wanted = nnkit.grid(days, **GRID)
    place = 2 if where == "jobs" else request.getfixturevalue("cluster").scheduler_address
    sizes, batches = [], delivery.Delivery.batches

    def noted(*arguments):
        for batch in batches(*arguments):
            sizes.append(batch.values.size)
            yield batch

    monkeypatch.setattr(delivery.Delivery, "batches", noted)
    xr.testing.assert_equal(nnkit.grid(days, **GRID, **{where: place}, output="a.zarr"), wanted)
    assert [size > 0 for size in sizes] == [False, False, True]  # the last has the time to draw
    assert [path.name for path in Path().iterdir()] == ["a.zarr"]


def test_the_client_writes_for_a_worker_that_cannot(days, monkeypatch):
    monkeypatch.setattr(delivery.os, "access", lambda *_: False)
    xr.testing.assert_equal(nnkit.grid(days, **GRID, output="a.zarr"), nnkit.grid(days, **GRID))


def test_it_replaces_a_store_and_no_other_folder(days):
    nnkit.grid(days, **GRID, output="a.zarr")
    assert "t_quantile" not in nnkit.grid(days, value="t", resolution=1, output="a.zarr")
    assert not Path("a.zarr/t_quantile").exists()
    Path("b.zarr").mkdir()
    Path("b.zarr/notes.txt").touch()
    days.to_csv("a.zarr/days.csv")
    for table, output, problem in [
        (days, "b.zarr", "another format"),
        ("a.zarr/days.csv", "a.zarr", "holds an input"),
        (days, ["a.zarr", "a.zarr/map.png"], "inside another"),
        (days, "s3://bucket/a.zarr", "is a URL"),
    ]:
        with pytest.raises(nnkit.InputError, match=problem):
            nnkit.grid(table, **GRID, output=output)


@pytest.mark.parametrize("output", ["a.nc", "a.zarr"])
def test_a_name_that_is_too_long_is_refused(days, output):
    with pytest.raises(nnkit.InputError, match="over 255 bytes"):
        nnkit.grid(days.rename(columns={"t": "t" * 300}), value="t" * 300, output=output)
