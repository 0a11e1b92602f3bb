"""Appending with a background or covariates."""

import numpy as np
import pandas as pd
import xarray as xr

AXES = {"lat": np.arange(44, 48.1, 0.25), "lon": np.arange(-1, 4.1, 0.25)}


def test_a_covariate_that_changes_is_not_taken_as_fixed_in_one_hour(series, append, rng):
    soil = xr.DataArray(rng.normal(size=(17, 21)), AXES, name="soil")
    hours = {"time": series["time"].unique()}
    cloud = xr.DataArray(rng.normal(size=(24, 17, 21)), hours | AXES, name="cloud")
    cloud[22] = 3 * soil.roll(lon=5)
    series["t"] += 2 * cloud[22].interp(series[["lon", "lat"]].to_xarray()).to_numpy()
    maps = []
    for last in 22, 23:
        for hour in 21, last:
            cube = append(series[series["hour"] <= hour], f"{last}.nc", covariates=[soil, cloud])
        maps.append(cube["t"][22])
    np.testing.assert_allclose(*maps, atol=0.05)


def test_one_new_hour_takes_an_hour_of_the_radar(series, append, prepared, rng):
    scans = pd.date_range("2024-01-12 23:10", "2024-01-14", freq="10min")
    radar = xr.DataArray(np.ones((len(scans), 17, 21)), {"time": scans} | AXES, name="radar")
    series["t"] = rng.gamma(6, 1, len(series)).round(1)
    settings = {"value": "t", "kind": "rain", "background": radar, "output": "cube.nc"}
    append(series[series["hour"] < 2], **settings)
    job = prepared(series[series["hour"] == 2], append=True, **settings)
    np.testing.assert_allclose(job.predictors[0][0].at_stations(0), 6)
