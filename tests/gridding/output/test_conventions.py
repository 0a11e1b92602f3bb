"""The CF conventions, in station files and in outputs."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nnkit


@pytest.fixture
def attributes(stations, prepared):
    """Those of the first layer, of a column with this name."""

    def of(name, offset=0, **settings):
        table = stations.assign(**{name: stations["value"] + offset})
        return prepared(table, value=name, resolution=1, **settings).header.layers[0].attributes

    return of


@pytest.mark.parametrize(
    ("name", "written", "units", "standard_name"),
    [
        ("temperature", "C", "degC", "air_temperature"),
        ("temperature", "mm", "mm", None),
        ("wet_bulb_temperature", "F", "degF", "wet_bulb_temperature"),
        ("skin_temperature", "degC", "degC", "surface_temperature"),
        ("surface_air_temperature", "degC", "degC", "air_temperature"),
        ("road_temperature", "degC", "degC", None),
        ("wind_gust", "mph", "mile h-1", "wind_speed_of_gust"),
        ("rain (mm/h)", [], "mm/h", "lwe_precipitation_rate"),
        ("rain", "kg m-2", "kg m-2", "precipitation_amount"),
    ],
)
def test_standard_names_and_units(attributes, name, written, units, standard_name):
    found = attributes(name, units=written)
    assert (found["units"], found.get("standard_name")) == (units, standard_name)


def test_units_that_udunits_lacks_are_only_a_label(attributes):
    found = attributes("cloud", units="oktas")
    assert (found["long_name"], found.get("units")) == ("cloud (oktas)", None)


@pytest.fixture
def station_file(stations):
    """Its coordinates are known only by their units."""
    times = ("T", [0, 1], {"units": "days since 2000-01-01"})
    coordinates = {
        "a": ("n", stations["lon"], {"units": "degrees_east"}),
        "b": ("n", stations["lat"], {"units": "degree_N"}),
    }
    values = np.tile(stations[["value"]], 2)
    return xr.Dataset({"temp": (("n", "T"), values, {"units": "degC"})}, coordinates | {"T": times})


def test_an_input_keeps_its_standard_name(station_file, prepared):
    station_file["temp"].attrs["standard_name"] = "sea_water_temperature"
    station_file.to_netcdf("in.nc")
    job = prepared("in.nc", value="temp")
    assert job.header.layers[0].attributes["standard_name"] == "sea_water_temperature"
    assert job.observations.histories[0].variable.kind.name == "generic"
    assert job.header.geographic and list(job.header.times.day) == [1, 2]


@pytest.mark.parametrize(
    ("stated", "elevation"),
    [
        ({"standard_name": "height"}, None),
        ({"standard_name": "altitude", "units": "km"}, 7000),
        ({"standard_name": "altitude", "positive": "down"}, -7),
    ],
)
def test_a_station_file_s_heights(station_file, prepared, stated, elevation):
    station_file.assign(alt=("n", np.full(60, 7), stated)).to_netcdf("in.nc")
    found = prepared("in.nc", value="temp").network.elevation
    assert (found if found is None else found[0]) == elevation


def test_a_date_that_no_year_has_is_refused(station_file):
    station_file["T"].attrs = {"units": "days since 2000-02-29", "calendar": "360_day"}
    station_file.to_netcdf("in.nc")
    with pytest.raises(nnkit.InputError, match="no real date"):
        nnkit.read("in.nc")


@pytest.mark.parametrize(
    "crs", ["EPSG:3857", "+proj=utm +zone=31 +datum=WGS84 +units=km", "EPSG:2154"]
)
def test_a_grid_mapping_holds_without_its_wkt(stations, prepared, crs):
    pyproj = pytest.importorskip("pyproj")
    header = prepared(stations, crs=crs).header
    mapping = {k: v for k, v in header.fixed["crs"].attributes.items() if k != "crs_wkt"}
    unit = 1000 if header.coordinates["x"].attributes["units"] == "km" else 1
    mapping |= {key: unit * mapping[key] for key in ("false_easting", "false_northing")}
    theirs, ours = pyproj.Proj(pyproj.CRS.from_cf(mapping))(3, 46), pyproj.Proj(crs)(3, 46)
    np.testing.assert_allclose(theirs, unit * np.array(ours), atol=0.01)


def test_periods_have_bounds_and_methods(hours):
    table = hours.eval("rain = value \n tmax = value")
    settings = {"value": ["rain", "tmax", "value"], "time_step": "1D", "resolution": 1}
    result = nnkit.grid(table, **settings)
    methods = [result[name].cell_methods for name in settings["value"]]
    assert methods == ["time: sum", "time: maximum", "time: mean"]
    edges = result[result["time"].attrs["bounds"]].values[0]
    assert list(edges) == list(pd.to_datetime(["2024-01-13", "2024-01-14"]))
    with nnkit.grid(table, output="out.nc", **settings) as stored:
        xr.testing.assert_equal(stored, result)
    assert "bounds" not in nnkit.grid(hours, value="value", resolution=1)["time"].attrs
