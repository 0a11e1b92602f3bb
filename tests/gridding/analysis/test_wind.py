import numpy as np
import pandas as pd
import pytest

import nnkit


@pytest.mark.parametrize("crs", [None, "EPSG:3413"])
def test_a_steady_wind_across_the_pole(rng, crs):
    if crs:
        pytest.importorskip("pyproj")

    def wind(lon, lat):
        east, north = np.radians(lon), np.radians(lat)
        u, v = -10 * np.sin(east), -10 * np.cos(east) * np.sin(north)
        return pd.DataFrame({"lon": lon, "lat": lat, "u": u, "v": v})

    table = wind(rng.uniform(-180, 180, 40), rng.uniform(80, 86, 40))
    points = wind(np.array([0, 90, 180, -45, 30]), np.array([89, 89.5, 89.9, 88, 90]))
    if crs:
        points = points[:-1]  # a projection forgets the longitude of the pole
    result = nnkit.grid(table, value="u,v", at=points[["lon", "lat"]], crs=crs)
    for name in "uv":
        np.testing.assert_allclose(result[name], points[name], atol=0.2)


def test_scattered_directions_do_not_slow_the_wind(stations, rng):
    table = stations.assign(ff=rng.normal(8, 0.5, 60), dd=rng.normal(180, 60, 60) % 360)
    result = nnkit.grid(table, value="ff,dd", resolution=0.5, quantiles=[0.1, 0.9])
    assert result["ff"].mean() == pytest.approx(8, rel=0.03)
    assert result["ff_standard_error"].mean() == pytest.approx(0.5, rel=0.4)
    assert result["ff_quantile"].mean() == pytest.approx(8, rel=0.03)
    east, north = result["eastward_wind"], result["northward_wind"]
    assert not (np.hypot(east, north) > result["ff"] + 1e-9).any()
    np.testing.assert_allclose(np.degrees(np.arctan2(-east, -north)) % 360, result["dd"], atol=1e-3)


def test_scores_and_errors_are_those_of_one_component(rng):
    lon, lat = rng.uniform(0, 6, 400), rng.uniform(44, 48, 400)
    table = {"lon": lon, "lat": lat, "u": rng.normal(5, 1, 400), "v": rng.normal(0, 1, 400)}
    result = nnkit.grid(table, value="u,v", resolution=0.5)
    assert result["u"].cross_validated_rmse == pytest.approx(1, abs=0.1)
    assert result["u"].coverage_90 == pytest.approx(0.9, abs=0.05)
    assert result["v_standard_error"].mean() == pytest.approx(1, abs=0.15)


def test_a_time_step_keeps_the_speed_of_a_turning_wind(hours):
    table = hours.assign(ff=5, dd=15 * hours["time"].dt.hour)
    result = nnkit.grid(table, value="ff,dd", time_step="1D", resolution=1)
    assert result["ff"].mean() == pytest.approx(5)
