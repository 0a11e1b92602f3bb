from io import StringIO

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def stations(rng):
    """60 synthetic stations from 0 to 6 E and 44 to 48 N, on a smooth field from 13 to 17."""
    lon, lat = np.round(6 * rng.random(60), 3), np.round(44 + 4 * rng.random(60), 3)
    value = np.round(15 + np.sin(lon / 1.5) + np.cos(lat / 1.3) + rng.normal(0, 0.03, 60), 2)
    return pd.DataFrame({"lon": lon, "lat": lat, "value": value})


@pytest.fixture
def hours(stations):
    """The stations at four times, warming by one each time."""
    named = stations.assign(station=[f"s{number}" for number in stations.index])
    times = pd.date_range("2024-01-13", periods=4, freq="6h")
    slices = [named.assign(time=t, value=named["value"] + i) for i, t in enumerate(times)]
    return pd.concat(slices, ignore_index=True)


@pytest.fixture
def findings():
    """What quality control listed in a result."""

    def read(dataset):
        text = StringIO(dataset.attrs["quality_control"])
        return pd.read_csv(text, dtype={"station": str}, keep_default_na=False)

    return read


@pytest.fixture
def prepared():
    """The checked job of `nnkit.grid`'s arguments, with any xarray objects or tables in memory."""
    from nnkit.gridding import job, settings_and_objects

    def prepare(table, **settings):
        return job.prepare(*settings_and_objects({"file": table, "value": "value", **settings}))

    return prepare


@pytest.fixture
def slope():
    """A synthetic field that bilinear sampling gives exactly, around the `stations`."""
    import xarray as xr

    lon, lat = np.arange(-2, 8.1, 0.25), np.arange(50, 41.9, -0.25)
    return xr.DataArray(15 + 0.2 * lon + 0.1 * (lat[:, None] - 46), {"lat": lat, "lon": lon})


@pytest.fixture
def on_slope():
    """That field at a job's sites."""
    return lambda job: 15 + job.observations.sites.eval("0.2 * x + 0.1 * (y - 46)").to_numpy()
