"""The files that are written, the command line, and what is refused."""

import json
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from matplotlib.image import imread

import nnkit
from nnkit_plugins.writers.netcdf import NetcdfWriter


def test_netcdf_follows_cf_and_can_be_repeated(hours):
    hours.rename(columns={"value": "Temp (°C)"}).to_csv("hours.csv", index=False)
    result = nnkit.grid("hours.csv", value="temp (°c)", resolution=0.5, output="cube.nc")
    with netCDF4.Dataset("cube.nc") as file:
        for name in ("time", "lat", "lon"):
            assert "_FillValue" not in file[name].ncattrs()
            assert (np.diff(file[name][:]) > 0).all()
        field = file["Temp_C"]
        assert (field.standard_name, field.units) == ("air_temperature", "degC")
        assert file[field.ancillary_variables].standard_name == "air_temperature standard_error"
    again = nnkit.grid(**json.loads(result.attrs["nnkit_settings"]))
    xr.testing.assert_identical(again, result)


def test_geotiff_puts_a_peak_where_it_is():
    rasterio = pytest.importorskip("rasterio")
    lon, lat = (axis.ravel() for axis in np.meshgrid(np.arange(250, 262.0), np.arange(30, 37.0)))
    table = {"lon": lon, "lat": lat, "v": np.exp(-((lon - 253) ** 2 + (lat - 35) ** 2) / 6)}
    nnkit.grid(table, value="v", region=(250, 261, 30, 36), resolution=0.5, output="v.tif")
    with rasterio.open("v.tif") as image:
        assert (image.shape, image.crs.to_epsg()) == ((13, 23), 4326)
        assert tuple(image.bounds) == (-110.25, 29.75, -98.75, 36.25)
        assert image.xy(*np.unravel_index(image.read(1).argmax(), image.shape)) == (-107, 35)
        assert image.descriptions == ("v", "v_standard_error")


def test_every_format_holds_the_same_cube(hours):
    rasterio = pytest.importorskip("rasterio")
    result = nnkit.grid(hours, value="value", resolution=0.5, output=["c.csv", "c.tif"])["value"]
    rows = pd.read_csv("c.csv")
    assert rows["time"].iloc[-1] == "2024-01-13T18:00Z"
    expected = result.to_dataframe().dropna().reset_index()[["lon", "lat", "value"]]
    np.testing.assert_allclose(rows[["lon", "lat", "value"]], expected, rtol=1e-6)
    with rasterio.open("c.tif") as image:
        np.testing.assert_array_equal(image.read([1, 2, 3, 4]), result[:, ::-1])


def test_points_keep_their_rows_in_order(stations, nnkit_cli):
    stations.to_csv("in.csv", index=False)
    Path("at.csv").write_text("id,lat,lon,value\n007,47,1,5\n=1+1,,,6\n003,45,4,7\n004,-60,100,8\n")
    assert nnkit_cli("grid in.csv --value value --at at.csv -o out.csv -o out.png").exit_code == 0
    rows = pd.read_csv("out.csv", dtype={"id": str})
    assert rows["id"].tolist() == ["007", "'=1+1", "003", "004"]
    assert rows["value_observed"].tolist() == [5, 6, 7, 8]
    assert rows["value"].notna().tolist() == [True, False, True, True]
    assert rows["value"][0] == pytest.approx(15 + np.sin(1 / 1.5) + np.cos(47 / 1.3), abs=0.2)


def test_the_report_keeps_text_as_text(hours):
    hours = hours.rename(columns={"value": "$\\bad{$"}).replace({"s3": "<script>", "s4": "=1+1"})
    hours.loc[[3, 4], "lat"] = 200
    nnkit.grid(hours, value="$\\bad{$", resolution=0.5, output="r.html", findings="f.csv")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert page.count("<img") == page.count('src="data:image/png') == 3
    assert pd.read_csv("f.csv")["station"][:2].tolist() == ["<script>", "'=1+1"]


def test_init_writes_a_job_that_runs(nnkit_cli):
    assert nnkit_cli("init demo").exit_code == 0
    assert nnkit_cli("run demo/grid.yaml").exit_code == 0
    with xr.open_dataset("demo/results/island.nc") as result:
        assert result["temperature"].lapse_rate_per_km == pytest.approx(-6.5, abs=0.5)
        assert "synthetic-042" in result.attrs["quality_control"]
    assert len(np.unique(imread("demo/results/island.png")[::9, ::9, 0])) > 20
    Path("demo/grid.yaml").write_text("mine")
    assert "already holds" in nnkit_cli("init demo").output
    assert Path("demo/grid.yaml").read_text() == "mine"


def test_init_has_areas_and_maps(nnkit_cli):
    assert nnkit_cli("init demo").exit_code == 0
    assert nnkit_cli("run demo/maps.yaml").exit_code == 0
    coarse = "-s grid.0.resolution=0.2 -s grid.0.output=day.nc -s grid.1.resolution=0.2"
    assert nnkit_cli(f"run demo/areas.yaml {coarse}").exit_code == 0
    means = pd.read_csv("demo/results/districts.csv").groupby("area")["temperature"].mean()
    assert (len(means), means.idxmin()) == (5, "Highlands")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--value valeu", "Did you mean 'value'"),
        ("--kind snow", "kind: Input should be 'generic'"),
        ("--kind rain --kind rain", "one for each of the 1 values"),
        ("--kind wind", "wind needs two columns"),
        ("--resolution 0", "resolution: Input should be greater than 0"),
        ("--resolution 1e-5", "the limit is 25,000,000"),
        ("--resolution 5000", "too coarse"),
        ("--region 0 6 48 44", "west, east, south and north"),
        ("--region 100 110 0 10", "all the cells are over"),
        ("--at in.csv --resolution 1", "either --at or --resolution"),
        ("--at in.csv -o a.tif", "GeoTIFF"),
        ("--model knn --set neighbours=3", "no parameter"),
        ("--model krige", "no model is named"),
        ("--terrain none.nc", "cannot read the terrain"),
        ("--terrain in.csv", "is not a grid"),
        ("--lon east", "no column 'east'"),
        ("-o in.csv", "also an input"),
        ("-o map.jpg", "must end in one of"),
    ],
)
def test_bad_settings_are_named(stations, nnkit_cli, options, message):
    stations.to_csv("in.csv", index=False)
    value = "" if "--value" in options else "--value value"
    result = nnkit_cli(f"grid in.csv {value} {options} -o out.nc")
    assert result.exit_code == 1
    assert message in result.output
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_a_failure_leaves_the_earlier_file(stations, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    Path("out.nc").write_text("earlier")
    monkeypatch.setattr(NetcdfWriter, "write", full_disk)
    with pytest.raises(nnkit.InputError, match="No space left"):
        nnkit.grid(stations, value="value", resolution=1, output=["out.nc", "out.csv"])
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]


def test_any_regressor_will_do(stations, registry):
    class Mean(nnkit.Model):
        def _fit(self, X, Y, weights):
            self.mean_ = Y.mean(axis=0)

        def _predict(self, X):
            return np.tile(self.mean_, (len(X), 1))

    nnkit.register("the-mean", Mean)
    result = nnkit.grid(stations, value="value", model="the-mean", resolution=1)["value"]
    assert float(result.min()) == pytest.approx(stations["value"].mean(), abs=0.1)
    assert float(result.max()) == pytest.approx(float(result.min()))


cell = st.sampled_from([0, 1, 1, 2.5, 45, 90, -90, 180, -999, 1e300, np.nan, np.inf, "M"])


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(cell, cell, cell, cell), min_size=1, max_size=6), st.booleans())
def test_any_table_gives_a_field_or_a_clear_error(rows, planar):
    table = pd.DataFrame(rows, columns=["lon", "lat", "elevation", "value"])
    try:
        result = nnkit.grid(table, value="value", planar=planar, at=table)
    except nnkit.InputError:
        return
    assert (np.isfinite(result["value"]) == result["distance"].notnull()).all()
