"""Backgrounds and covariates as columns and rasters: their choice, units, terrain and grid."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import nnkit
from nnkit.cli import main


def test_columns_of_reports_stations_and_points(hours, prepared):
    reports = hours.assign(radar=hours["value"] + 1).sample(frac=1, random_state=0)
    reports.loc[0, "radar"] = -9999
    listed = hours[:60][["station", "lon", "lat"]].assign(coast=lambda table: 2 * table["lon"])
    points = hours[::50].assign(Radar=[1, 2, 3, 4, np.nan], coast=7)
    job = prepared(
        reports.drop(columns=["lon", "lat"]),
        stations=listed,
        at=points,
        background="radar",
        covariates="coast",
    )
    (radar, coast), history = job.predictors[0], job.observations.histories[0]
    assert (radar.timed, radar.is_background, coast.timed, coast.is_background) == (1, 1, 0, 0)
    np.testing.assert_allclose(radar.at_stations(2), history.by_time(4)[2].values[:, 0] + 1)
    assert np.isnan(radar.at_stations(0)).sum() == 1
    np.testing.assert_allclose(coast.at_stations(2), 2 * job.observations.sites["x"])
    np.testing.assert_equal(radar.at_targets(1), points["Radar"].to_numpy())


def test_a_column_of_rain_is_summed_as_the_reports_are(hours, prepared):
    table = hours.assign(radar=2 * hours["value"])
    job = prepared(table, kind="rain", time_step="12h", background="radar", at=table[:3])
    reports = job.observations.histories[0].by_time(job.observations.slices)[1]
    assert reports.values.min() > 25
    np.testing.assert_allclose(job.predictors[0][0].at_stations(1), 2 * reports.values[:, 0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"background": "radr"}, "neither a file nor a column.*'radar'"),
        ({"background": "radar"}, "A grid needs a raster"),
        ({"background": "radar", "at": {"lon": [1], "lat": [45], "radar": [1]}}, "column of time"),
        ({"covariates": "lat", "at": {"lon": [1], "latitude": [45]}}, "has no column 'lat'"),
        ({"covariates": "cover"}, "holds words such as 'town'.*column of 0 and 1"),
        ({"covariates": "value"}, "cannot predict itself"),
        ({"covariates": [np.ones(3)]}, "not ndarray"),
        ({"background": "gone.nc:rain"}, "gone.nc: there is no such file"),
        ({"background": ["radar", "lat"]}, "takes one `background`"),
        ({"background_units": "K"}, "needs `background`"),
    ],
)
def test_wrong_columns_are_named(hours, prepared, settings, message):
    hours = hours.assign(cover=np.resize(["town", "wood"], len(hours)))
    with pytest.raises(nnkit.InputError, match=message) as caught:
        prepared(hours.assign(radar=hours["value"] + 1), **settings)
    assert caught.value.setting == next(iter(settings))


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (
            lambda a: a.assign_coords(lon=a.lon + 40),
            {},
            "covers none of the 60 stations.*lon 38 to",
        ),
        (lambda a: a * np.nan, {}, "only missing values"),
        (lambda a: xr.Dataset({"a": a, "b": a}), {}, r"several variables \(a, b\)"),
        (lambda a: a.assign_attrs(units="m s-1"), {"units": "degC"}, "measure different things"),
        (lambda a: a + 273.15, {"units": "degC"}, "units differ. Give `background_units`,"),
        (lambda a: (a + 273.15).assign_attrs(units="K"), {}, "units differ. Give `units`,"),
        (lambda a: (a + 273.15).assign_attrs(units="degC"), {"units": "degC"}, "units differ"),
        (lambda a: a.assign_attrs(units="mm/h"), {"kind": "rain"}, "is a rate"),
    ],
)
def test_an_unsuitable_raster_is_refused(stations, slope, prepared, change, settings, message):
    with pytest.raises(nnkit.InputError, match=message):
        prepared(stations, background=change(slope), **settings)


@pytest.mark.parametrize(
    ("kind", "factor", "offset"), [("temperature", 1.8, 32), ("rain", 1e-3, 0)]
)
def test_other_units_show_in_the_values(stations, slope, prepared, kind, factor, offset):
    table = stations.eval("value = 15 + 0.2 * lon")
    with pytest.raises(nnkit.InputError, match="units differ"):
        prepared(table, kind=kind, background=slope * factor + offset)
    assert prepared(table, kind=kind, background=slope * 1.5 + 3).predictors[0]


@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize(
    ("own", "wanted", "factor"), [("Pa", "mb", 100), ("kt", "m/s", 3600 / 1852)]
)
def test_units_are_converted(stations, slope, prepared, on_slope, own, wanted, factor, stated):
    raster = (slope * factor).assign_attrs({"units": own} if stated else {})
    job = prepared(
        stations, units=wanted, background=raster, background_units=[] if stated else own
    )
    np.testing.assert_allclose(job.predictors[0][0].at_stations(0), on_slope(job))


def test_each_value_finds_its_background(stations, slope, prepared):
    table = stations.eval("temperature = value \n rain = value \n u = value \n v = value")
    model = xr.Dataset({"v10": slope + 1, "t2m": slope, "u10": slope - 1})

    def names(**settings):
        job = prepared(table, value=["rain", "temperature", "u,v"], resolution=1, **settings)
        return [[one.name.rpartition(":")[2] for one in each] for each in job.predictors]

    assert names(background=model) == [[], ["t2m"], ["u10", "v10"]]
    listed = names(background=[slope.rename("a"), "none", "none"], covariates=slope.rename("b"))
    assert listed == [["a", "b"], ["b"], ["b"]]
    with pytest.raises(nnkit.InputError, match="for each of them in turn"):
        names(background=slope)
    with pytest.raises(nnkit.InputError, match="an east and a north component"):
        prepared(table, value="u,v", background=slope)


def test_a_coded_name_is_known_by_its_long_name(stations, slope, prepared, caplog):
    table = stations.eval("temperature = value \n rain = value \n ozone = value")
    described = slope.assign_attrs(standard_name="unknown", long_name="Total precipitation")
    model = xr.Dataset({"tp": described, "t2m": slope.assign_attrs(standard_name="unknown")})

    def names(*values):
        job = prepared(table, value=list(values), background=model, resolution=1)
        return [one.name.rpartition(":")[2] for each in job.predictors for one in each]

    assert names("rain") == ["tp"]
    assert names("rain", "temperature") == ["tp", "t2m"]
    assert "No background" not in caplog.text
    assert names("ozone", "temperature") == ["t2m"]
    assert "No background was recognised for ozone." in caplog.text.replace("'", "")
    model["cp"] = described
    with pytest.raises(nnkit.InputError, match=r"tp.*cp"):
        names("rain")


def test_a_model_s_terrain(stations, slope, prepared, on_slope):
    model = xr.Dataset({"t": slope, "z": (98.0665 * slope).assign_attrs(units="m**2 s**-2")})
    at = {"lon": [0], "lat": [46]}
    job = prepared(stations, background=model, at=at)
    np.testing.assert_allclose(
        np.concatenate(job.predictors[0][0].ground), [*10 * on_slope(job), 150]
    )
    given = prepared(stations, background=model, background_terrain=20 * slope, at=at)
    assert given.predictors[0][0].ground[1] == pytest.approx(300)
    assert prepared(stations, background=slope).predictors[0][0].ground is None


def test_the_footprint_is_filled(stations, slope):
    table, radar = stations.query("lon < 3").eval("other = value"), slope.where(slope.lon < 7.1)
    settings = {"value": ["value", "other"], "region": (0, 8, 45, 47), "resolution": 1}
    result = nnkit.grid(table, background=[radar, "none"], **settings).sel(lat=46)
    assert result["value"].notnull().values.tolist() == [True] * 8 + [False]
    assert result["other"].sel(lon=[2, 7]).notnull().values.tolist() == [True, False]
    limited = nnkit.grid(table, background=[radar, "none"], max_distance=100, **settings)
    assert limited["value"].sel(lon=7).isnull().all()


def test_an_area_in_the_footprint_has_a_mean(stations, slope, prepared):
    far = {"type": "Polygon", "coordinates": [[[7, 45], [8, 45], [8, 46], [7, 46], [7, 45]]]}
    job = prepared(stations.query("lon < 3"), background=slope, areas=far)
    assert job.coverage.means @ job.predictors[0][0].at_targets(0) == pytest.approx(16.45, abs=1e-3)


def test_the_default_grid_is_the_background_s(stations, slope, prepared):
    np.testing.assert_equal(prepared(stations, background=slope).targets.y, slope["lat"].values)
    world = slope.reindex(lon=np.arange(0, 360, 0.25), lat=np.arange(30, 60, 0.25), fill_value=15)
    around = prepared(stations, background=world).targets
    assert -4 < around.x[0] < -2 and 8 < around.x[-1] < 10 and set(np.diff(around.x)) == {0.25}
    fine = slope.interp(lon=np.arange(-1, 7, 0.05))
    for settings in ({"background": slope[::4, ::4]}, {"background": slope, "terrain": fine}):
        assert len(prepared(stations, **settings).targets.x) > 200


def test_the_command_line_and_a_config(stations, slope):
    Path("job").mkdir()
    stations.to_csv("job/in.csv")
    xr.Dataset({"a": slope, "b": slope}).to_netcdf("job/two.nc")

    def run(words):
        return CliRunner().invoke(main, words.split())

    rasters = "--background job/two.nc:a --covariate job/two.nc:b --covariate job/two.nc:a"
    assert run(f"grid job/in.csv --value value {rasters} -o out.csv").exit_code == 0
    assert set(pd.read_csv("out.csv")["lon"]) == set(slope["lon"].values)
    assert "also an input" in run(f"grid job/in.csv --value value {rasters} -o job/two.nc").output
    for keys, said in [
        ("background: 'two.nc:a', covariates: ['two.nc:b'], terrain: 'two.nc:b'", None),
        ("background: two.nc", "several variables"),
        ("covariates: gone.tif", "gone.tif does not exist"),
    ]:
        Path("job/a.yaml").write_text(f"grid: {{file: in.csv, value: value, output: o.nc, {keys}}}")
        done = run("check job/a.yaml")
        assert said in done.output if said else done.exit_code == 0, done.output
