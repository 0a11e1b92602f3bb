"""Units and scales of values, heights and axes."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import nnkit
from nnkit.cli import main

SUMMIT = {"lon": [3], "lat": [46], "elevation": [2000]}


def test_fahrenheit_has_the_same_lapse_rate(stations, rng):
    table = stations.assign(elevation=rng.uniform(0, 3, 60)).eval(
        "temp_c = value \n temp_f = 1.8 * value + 32"
    )
    celsius, fahrenheit = (
        nnkit.grid(table, value=name, at=SUMMIT)[name].item() for name in ("temp_c", "temp_f")
    )
    assert celsius < 10
    assert (fahrenheit - 32) / 1.8 == pytest.approx(celsius, abs=0.05)


@pytest.mark.parametrize(
    ("name", "factor", "offset", "units", "remedy"),
    [
        ("tmax", 10, 0, "degC", {"scale": 0.1}),
        ("tmax", 1, 273, "degC", {"units": "K"}),
        ("tmax", 1, 0, "K", {"units": "degC"}),
        ("mslp", 10, 10_000, "hPa", {"scale": 0.1}),
        ("mslp", 1, 1000, "Pa", {"units": "hPa"}),
        ("humidity", 40, 0, "%", {"scale": 0.1}),
        ("tmax", 100, 0, "degC", {"kind": "generic"}),
    ],
)
def test_impossible_values_get_a_remedy_that_works(
    stations, prepared, name, factor, offset, units, remedy
):
    table = stations.assign(**{name: stations["value"] * factor + offset})
    with pytest.raises(nnkit.InputError, match="impossible") as caught:
        prepared(table, value=name, units=units)
    assert nnkit.Setting(*next(iter(remedy.items()))) in caught.value.args
    [history] = prepared(table, value=name, **{"units": units, **remedy}).observations.histories
    assert history.values.mean() == pytest.approx(table[name].mean() * remedy.get("scale", 1))


def test_a_recurring_marker_is_no_wrong_unit(stations, prepared):
    table = stations.assign(temp_c=stations["value"].where(stations.index > 15, -998))
    assert len(prepared(table, value="temp_c").observations.histories[0].values) == 44


@pytest.mark.parametrize(
    ("header", "options"),
    [("t (0.1 °C)", ""), ("t", "--scale 0.1 --units C"), ("t (0.1 °C)", "--scale 0.1")],
)
def test_tenths(stations, header, options):
    tenths = (10 * stations["value"]).round().where(stations.index > 0, -9999)
    stations.assign(**{header: tenths}).to_csv("in.csv")
    done = CliRunner().invoke(
        main, f"grid in.csv --value t --resolution 1 -o o.nc {options}".split()
    )
    assert done.exit_code == 0, done.output
    with xr.open_dataset("o.nc") as result:
        field = result[next(name for name in result if "reports" in result[name].attrs)]
        assert (field.units, field.reports, round(field.mean().item())) == ("degC", 59, 15)


def test_a_wind_s_direction_is_not_scaled(stations):
    table = stations.assign(ff=10 * stations["value"], dd=270, rain=stations["value"])
    result = nnkit.grid(
        table,
        value=["ff", "rain"],
        direction="dd",
        scale=[0.1, 1],
        kind=["wind", "rain"],
        at=SUMMIT,
    )
    assert result["ff"].item() == pytest.approx(result["rain"].item(), abs=0.1)
    assert result["dd"].item() == pytest.approx(270, abs=0.1)


def test_heights_in_any_known_unit(stations, prepared):
    job = prepared(stations.assign(**{"Elevation (yards)": 100}))
    np.testing.assert_allclose(job.network.elevation, 91.44)
    with pytest.raises(nnkit.InputError, match="'cubits', which is no unit of height"):
        prepared(stations.assign(**{"Elevation (cubits)": 100}))


def test_a_sensor_s_height_is_no_elevation(stations, rng, prepared):
    table = stations.assign(height=rng.choice([1.5, 2, 10], 60))
    assert prepared(table).network.elevation is None
    assert prepared(table, elevation="height").network.elevation is not None
    assert prepared(table.assign(height=rng.integers(0, 10, 60))).network.elevation is not None


@pytest.mark.parametrize(("units", "metres"), [("hm", 100), ("miles", 1609.344), ("UTM", 1)])
def test_axes_in_any_length(stations, prepared, units, metres):
    pytest.importorskip("pyproj")
    x, y = 5e5 + 1e4 * stations.lon, 1e5 * stations.lat
    table = pd.DataFrame({f"x ({units})": x / metres, f"y ({units})": y / metres, "value": 1})
    np.testing.assert_allclose(
        prepared(table, crs="EPSG:32632").network.positions[:, 0], np.sort(x)
    )


def test_axes_in_km_beside_a_projection_in_metres(stations, prepared):
    pytest.importorskip("pyproj")
    table = pd.DataFrame({"x_km": 500 + 10 * stations.lon, "y_km": 100 * stations.lat, "value": 1})
    axes = {"x": ("x", [490, 570], {"units": "km"}), "y": ("y", [4300, 4900], {"units": "km"})}
    terrain = xr.DataArray([[490, 570]] * 2, axes, ("y", "x"))
    job = prepared(table, crs="EPSG:32632", terrain=terrain)
    np.testing.assert_allclose(job.network.positions[:, 0], np.sort(1000 * table["x_km"]))
    np.testing.assert_allclose(job.network.elevation, np.sort(table["x_km"]))


def test_a_column_of_units_beside_a_value(stations):
    settings = {"value": "temperature", "resolution": 2}
    table = stations.rename(columns={"value": "temperature"})
    assert nnkit.grid(table.assign(temp_unit="°F"), **settings)["temperature"].units == "degF"
    with pytest.raises(nnkit.InputError, match="several units, C, F"):
        nnkit.grid(table.assign(unit=["C", "F"] * 30), **settings)


def test_a_value_under_a_detection_limit_is_not_negative(stations):
    written = [f"{x - 2.5:.2f}" if x > 3 else "<0.5" for x in stations["lon"]]
    result = nnkit.grid(stations.assign(nitrate=written), value="nitrate", resolution=1)["nitrate"]
    assert 0 <= result.sel(lon=1, lat=46) < 0.5


def test_complex_numbers_are_refused(stations):
    with pytest.raises(nnkit.InputError, match="complex numbers"):
        nnkit.grid(stations.assign(value=stations["value"] + 1j), value="value", resolution=2)
