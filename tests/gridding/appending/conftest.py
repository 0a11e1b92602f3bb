import numpy as np
import pandas as pd
import pytest

import nnkit


@pytest.fixture
def series(rng):
    """24 synthetic hours of 30 stations, each with an offset. The first is in a frost hollow."""
    lon, lat = np.round(3 * rng.random(30), 3), np.round(45 + 2 * rng.random(30), 3)
    offsets = np.append(-2.5, rng.normal(0, 0.6, 29))
    places = pd.DataFrame({"station": np.arange(30), "lon": lon, "lat": lat, "offset": offsets})
    rows = pd.DataFrame({"hour": range(24)}).merge(places, "cross")
    weather = 10 + 3 * np.sin(rows["hour"] / 4) + np.sin(rows["lon"] + rows["hour"] / 9)
    return rows.assign(
        time=pd.Timestamp("2024-01-13") + pd.to_timedelta(rows["hour"], unit="h"),
        t=(weather + rows["offset"] + rng.normal(0, 0.1, len(rows))).round(2),
    )


@pytest.fixture(params=["nc", "zarr"])
def suffix(request):
    if request.param == "zarr":
        pytest.importorskip("zarr")
    return request.param


@pytest.fixture
def append():
    """Appends to a cube, and gives all of it."""

    def run(table, output="cube.nc", **settings):
        usual = {"value": "t", "append": True} | ({} if "at" in settings else {"resolution": 0.2})
        with nnkit.grid(table, output=output, **usual | settings) as cube:
            return cube.load()

    return run
