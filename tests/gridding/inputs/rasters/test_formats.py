"""One synthetic field in every format gives the same predictor."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nnkit

TIMES = pd.date_range("2024-01-13", periods=4, freq="6h")


@pytest.fixture
def cube(slope):
    return (xr.DataArray(np.arange(4.0), {"time": TIMES}) + slope).rename("guess")


def write_tiff(path, values, descriptions=None, tags=(), units=None):
    rasterio = pytest.importorskip("rasterio")
    place = rasterio.Affine(0.25, 0, -2.125, 0, -0.25, 50.125)
    size = *values.shape[:0:-1], len(values)
    with rasterio.open(path, "w", "GTiff", *size, "EPSG:4326", place, "float32") as image:
        image.write(np.asarray(values, "float32"))
        image.descriptions = descriptions or [""] * len(values)
        image.units = [units or ""] * len(values)
        for band, tag in enumerate(tags, 1):
            image.update_tags(band, **tag)


def write_grib(path, cube):
    """A forecast of 2 m temperature, and its orography."""
    pytest.importorskip("pyproj")
    eccodes = pytest.importorskip("eccodes")
    grid = {"Ni": 41, "Nj": 33, "dataDate": 20240113, "dataTime": 0, "bitsPerValue": 24}
    for axis, (first, last) in {"longitude": (358, 8), "latitude": (50, 42)}.items():
        grid |= {f"{axis}OfFirstGridPointInDegrees": first, f"{axis}OfLastGridPointInDegrees": last}
    grid |= {"iDirectionIncrementInDegrees": 0.25, "jDirectionIncrementInDegrees": 0.25}
    fields = [("2t", 6 * i, one + 273.15) for i, one in enumerate(cube.values)]
    with Path(path).open("wb") as file:
        for name, step, values in [*fields, ("orog", 0, 10 * cube.values[0])]:
            message = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib2")
            eccodes.codes_set_key_vals(message, grid | {"shortName": name, "step": step})
            eccodes.codes_set_values(message, values.ravel())
            eccodes.codes_write(message, file)
            eccodes.codes_release(message)


def forecast(cube):
    steps = {"time": TIMES[0], "step": TIMES - TIMES[0], "valid_time": ("step", TIMES)}
    return cube.drop_vars("time").rename(time="step").assign_coords(steps)


NAMES = [f"guess {time:%Y-%m-%dT%H:%MZ}" for time in TIMES]
WRITERS = {
    "a.nc": lambda path, cube: cube.transpose("lon", "time", "lat").to_netcdf(path),
    "backwards.nc": lambda path, cube: cube[::-1].expand_dims(height=[2]).to_netcdf(path),
    "forecast.nc": lambda path, cube: forecast(cube).to_netcdf(path),
    "noleap.nc": lambda path, cube: cube.convert_calendar("noleap").to_netcdf(path),
    "packed.nc": lambda path, cube: cube.to_netcdf(
        path, encoding={"guess": {"dtype": "i2", "scale_factor": 0.001, "_FillValue": -1}}
    ),
    "two.nc:guess": lambda path, cube: xr.Dataset({"a": -cube, "guess": cube}).to_netcdf(path),
    "a.zarr": lambda path, cube: (
        pytest.importorskip("zarr") and cube.to_dataset().to_zarr(path, zarr_format=2)
    ),
    "plain.tif": write_tiff,
    "later.tif@2024-01-12T18:00": lambda path, cube: write_tiff(path, cube[[0, 0, 1, 2, 3]]),
    "step.tif@2024-01-13/3h": lambda path, cube: write_tiff(path, cube[[0, 0, 1, 0, 2, 0, 3]]),
    "named.tif": lambda path, cube: write_tiff(path, cube[::-1], NAMES[::-1]),
    "both.tif:guess": lambda path, cube: write_tiff(
        path, np.r_[-cube, cube], [*(f"other_{name}" for name in NAMES), *NAMES]
    ),
    "tagged.tif": lambda path, cube: write_tiff(
        path, cube[::-1], tags=[{"GRIB_VALID_TIME": int(t.timestamp())} for t in TIMES[::-1]]
    ),
    "kelvin.tif": lambda path, cube: write_tiff(path, cube + 273.15, units="K"),
    "model.f000": write_grib,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_field(hours, cube, prepared, on_slope, name):
    path = name.partition("@")[0].partition(":")[0]
    WRITERS[name](path, cube)
    job = prepared(hours, background=name, units="degC", at={"lon": [1, 30], "lat": [46, 46]})
    [guess] = pickle.loads(pickle.dumps(job.predictors[0]))
    assert guess.is_background and guess.timed
    for step in (3, 0, 1):
        np.testing.assert_allclose(guess.at_stations(step), on_slope(job) + step, atol=2e-3)
        np.testing.assert_allclose(guess.at_targets(step), [15.2 + step, np.nan], atol=2e-3)
    assert [file.name for file in Path().iterdir()] == [path]


def test_a_table_of_cells(stations, slope, cube, prepared, on_slope):
    slope.to_dataframe("guess").assign(elevation=7).to_csv("cells.csv")
    job = prepared(stations, background="cells.csv")
    np.testing.assert_allclose(job.predictors[0][0].at_stations(0), on_slope(job))
    np.testing.assert_allclose(job.predictors[0][0].ground[0], 7)
    cube.to_dataframe().to_csv("times.csv")
    with pytest.raises(nnkit.InputError, match="cannot hold times"):
        prepared(stations, background="times.csv")


def test_grib_brings_its_terrain(hours, cube, prepared, on_slope):
    write_grib("model.grib2", cube)
    job = prepared(hours, background="model.grib2", units="degC")
    np.testing.assert_allclose(job.predictors[0][0].ground[0], 10 * on_slope(job), atol=0.01)


@pytest.mark.parametrize("projection", ["lambert", "polar_stereographic"])
def test_projected_grib(stations, prepared, projection):
    pytest.importorskip("pyproj")
    eccodes = pytest.importorskip("eccodes")
    message = eccodes.codes_grib_new_from_samples("polar_stereographic_sfc_grib2")
    Path("sample.grib2").write_bytes(eccodes.codes_get_message(message))
    grid = {"gridType": projection, "Nx": 70, "Ny": 70, "DxInMetres": 25000, "DyInMetres": 25000}
    grid |= {"latitudeOfFirstGridPointInDegrees": 40, "longitudeOfFirstGridPointInDegrees": 354}
    grid |= {"LaDInDegrees": 45, "jScansPositively": 1, "bitsPerValue": 24}
    cone = {"Latin1InDegrees": 45, "Latin2InDegrees": 45, "LoVInDegrees": 0}
    eccodes.codes_set_key_vals(message, grid | (cone if projection == "lambert" else {}))
    eccodes.codes_set_values(message, np.zeros(70 * 70))
    eccodes.codes_set_values(message, eccodes.codes_get_array(message, "latitudes"))
    Path("model.grib2").write_bytes(eccodes.codes_get_message(message))
    job = prepared(stations, covariates="model.grib2", resolution=1)
    found = job.predictors[0][0].at_stations(0)
    np.testing.assert_allclose(found, job.observations.sites["y"], atol=0.005)
    with pytest.raises(nnkit.InputError, match="all its cells at one place"):
        prepared(stations, covariates="sample.grib2")

    with Path("wind.grib2").open("wb") as file:  # along y, which is north only at longitude 0
        for name, speed in ("10u", 0.0), ("10v", 10.0):
            eccodes.codes_set_key_vals(
                message, {"shortName": name, "resolutionAndComponentFlags": 8}
            )
            eccodes.codes_set_values(message, np.full(70 * 70, speed))
            eccodes.codes_write(message, file)
    job = prepared(stations.assign(u=0.5, v=9.0), value="u,v", background="wind.grib2")
    turn = np.radians(job.observations.sites["x"]) * (0.5**0.5 if projection == "lambert" else 1)
    np.testing.assert_allclose(job.predictors[0][0].at_stations(0), 10 * np.sin(turn), atol=0.05)


def test_a_worker_gets_the_file_and_not_its_values(hours, cube, prepared):
    cube.interp(lon=np.linspace(-2, 8, 500), lat=np.linspace(42, 50, 500)).to_netcdf("fine.nc")
    jobs = [prepared(hours, background="fine.nc", resolution=1) for _ in range(2)]
    first, second = (pickle.dumps(job.predictors) for job in jobs)
    assert len(first) < 50_000
    assert first == second  # by which a job that was killed knows itself


@pytest.mark.parametrize("name", ["a.nc", "a.tif", "a.grib2", "a.zarr"])
@pytest.mark.parametrize("content", [b"", b"GRIB, but then nothing of it" * 9])
def test_a_damaged_file_is_named(stations, prepared, name, content):
    Path(name).write_bytes(content)
    with pytest.raises(nnkit.NnkitError, match=f"cannot read the background {name}|extra"):
        prepared(stations, background=name)


def test_a_pickled_zarr_is_refused(stations, slope, prepared):
    pytest.importorskip("zarr")
    slope.to_dataset(name="a").to_zarr("a.zarr", zarr_format=2, consolidated=False)
    described = Path("a.zarr/lon/.zarray")
    described.write_text(
        json.dumps(json.loads(described.read_text()) | {"filters": [{"id": "pickle"}]})
    )
    with pytest.raises(nnkit.InputError, match="pickled arrays"):
        prepared(stations, background="a.zarr")


@pytest.mark.parametrize(
    ("dtype", "void", "attributes"),
    [
        ("i2", 32767, {"valid_range": np.int16([-500, 9000])}),
        ("i2", -9999, {"valid_min": np.int16(-500)}),
        ("i2", 9500, {"valid_max": np.int16(9000), "scale_factor": 0.5}),
        ("f4", 9.96920996838687e36, {}),
        ("i2", -32767, {}),
    ],
)
def test_what_cf_calls_missing_is_blank(stations, slope, dtype, void, attributes):
    ground = (slope * 0 + 100).where(abs(slope["lon"] - 3) > 0.3, void).astype(dtype)
    ground.attrs, ground.encoding = attributes, {"_FillValue": None}
    ground.to_netcdf("dem.nc")
    heights = nnkit.grid(stations, value="value", terrain="dem.nc", resolution=1)["terrain"]
    assert heights.sel(lon=3).isnull().all()
    assert (heights.sel(lon=2) == 100 * attributes.get("scale_factor", 1)).all()


@pytest.mark.parametrize(
    ("factor", "attributes"),
    [
        (9.80665, {"units": "m**2 s**-2"}),
        (0.001, {"units": "kilometers"}),
        (100, {"units": "cm"}),
        (1 / 0.3048, {"units": "foot"}),
        (1, {"units": "gpm"}),
        (-1, {"units": "m", "positive": "down"}),
        (1 / 0.3048, None),
    ],
)
def test_terrain_in_any_unit(stations, slope, prepared, on_slope, factor, attributes):
    terrain = (50 * slope * factor).assign_attrs(attributes or {})
    if attributes is None:
        write_tiff(terrain := "dem.tif", 50 * slope.values[None] * factor, units="ft")
    job = prepared(stations, terrain=terrain, resolution=1)
    np.testing.assert_allclose(job.network.elevation, 50 * on_slope(job), rtol=1e-5)


@pytest.mark.parametrize("units", ["K", "cubits"])
def test_an_unknown_unit_is_never_metres(stations, slope, prepared, units):
    with pytest.raises(nnkit.InputError, match=f"'{units}', which is no unit of height"):
        prepared(stations, terrain=slope.assign_attrs(units=units))
