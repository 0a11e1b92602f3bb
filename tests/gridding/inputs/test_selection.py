"""`where`, and tables with a row for each parameter."""

from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import nnkit

AT = {"lon": [2, 4], "lat": [45, 47]}


@pytest.fixture
def plain(hours):
    few = hours[hours["station"].str.len() == 2]
    return few.rename(columns={"value": "air_temperature"}).assign(humidity=few["value"] * 4)


@pytest.fixture
def long(plain):
    table = plain.melt(["station", "lon", "lat", "time"], var_name="parameter")
    table["unit"] = table["parameter"].map({"air_temperature": "°C", "humidity": "%"})
    table.to_csv("long.csv", index=False)
    return table


def test_parameters_are_values(plain, long):
    values = ["air_temperature", "humidity"]
    found = nnkit.grid(long.sample(frac=1, random_state=0), value=values, at=AT)
    xr.testing.assert_allclose(found, nnkit.grid(plain, value=values, at=AT))
    assert [found[name].units for name in values] == ["degC", "%"]


def test_where_gives_the_kind_and_units(plain, long):
    found = nnkit.grid(long, value="value", where={"Parameter": "AIR_temperature"}, at=AT)["value"]
    expected = nnkit.grid(plain, value="air_temperature", at=AT)["air_temperature"]
    xr.testing.assert_equal(found, expected)
    assert (found.units, found.standard_name) == ("degC", "air_temperature")


@pytest.mark.parametrize("time", ["", "--time time"])
def test_mixed_parameters_are_refused_with_a_remedy_that_works(long, nnkit_cli, time):
    command, remedy = "grid long.csv --value value -o o.csv", "--where parameter=air_temperature"
    assert remedy in nnkit_cli(f"{command} {time}").output
    assert nnkit_cli(f"{command} {remedy} --resolution 2").exit_code == 0
    assert pd.read_csv("o.csv")["value"].between(10, 25).all()


def test_mixed_units_are_refused(long):
    long.loc[0, "unit"] = "F"
    with pytest.raises(nnkit.InputError, match="several units"):
        nnkit.grid(long, value="air_temperature", at=AT)


@pytest.mark.parametrize(
    ("where", "reports"),
    [
        ({"quality": 0}, 20),
        ({"quality": ["0.0", 1.5]}, 32),
        ({"quality": None}, 8),
        ({"time": "13.01.2024 06:00"}, 10),
        ({"time": pd.Timestamp("2024-01-13"), "quality": 0}, 5),
    ],
)
def test_where_takes_any_type(plain, where, reports):
    table = plain.assign(quality=([0] * 5 + [1.5] * 3 + [None] * 2) * 4)
    assert nnkit.grid(table, value="humidity", where=where, at=AT)["humidity"].reports == reports


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"parameter": "humidty"}, "Did you mean 'humidity'"),
        ({"paramter": "humidity"}, "Did you mean 'parameter'"),
        ({"parameter": "humidity", "unit": "°C"}, "every condition"),
    ],
)
def test_a_wrong_condition_is_named(long, where, message):
    with pytest.raises(nnkit.InputError, match=message) as caught:
        nnkit.grid(long, value="value", where=where)
    assert caught.value.setting == "where"


def test_a_config(long):
    where = "{parameter: humidity, time: [2024-01-13, 2024-01-13 06:00]}"
    keys = f"file: long.csv, value: value, output: o.nc, resolution: 2, where: {where}"
    Path("job.yaml").write_text(f"grid: {{{keys}}}")
    nnkit.run("job.yaml")
    with xr.open_dataset("o.nc") as found:
        assert (found.sizes["time"], found["value"].units) == (2, "%")


@pytest.mark.parametrize("order", [{"day_first": True}, {"time_format": "%d/%m/%Y"}])
def test_a_date_is_chosen_as_the_settings_read_it(order):
    table = {"lon": 2, "lat": 45, "date": ["01/02/2024", "02/01/2024"], "v": [1.0, 2.0]}
    point = {"lon": [2], "lat": [45]}
    found = nnkit.grid(table, value="v", at=point, where={"date": "2024-02-01"}, **order)
    assert found["v"].item() == pytest.approx(1)
