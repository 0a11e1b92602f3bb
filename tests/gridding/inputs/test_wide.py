"""A column for each station gives what a row for each report gives."""

from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import nnkit

AT = {"lon": [2, 4], "lat": [45, 47]}


@pytest.fixture
def long(hours):
    return hours[hours["station"].str.len() == 2].rename(columns={"value": "temp"})


@pytest.fixture
def listed(long):
    return long[["station", "lon", "lat"]].drop_duplicates()


@pytest.fixture
def wide(long):
    return long.pivot(index="time", columns="station", values="temp").rename_axis(columns=None)


def estimate(table, **settings):
    return nnkit.grid(table, **{"value": "temp", "at": AT, **settings})


@pytest.mark.parametrize(
    "header", ["{}", "{} (°C)", "{}_temp", "Temp.{} [degC]"], ids=lambda header: header
)
@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ",", "index_label": "when"}])
def test_columns_named_by_the_list(long, listed, wide, header, options):
    wide.rename(columns=header.format).to_csv("wide.csv", **options)
    found = estimate("wide.csv", stations=listed)["temp"]
    xr.testing.assert_equal(found, estimate(long)["temp"])
    assert found.attrs.get("units") == ("degC" if header[-1] in ")]" else None)


@pytest.mark.parametrize("prefix", ["", "X"])
def test_numbered_stations(long, listed, wide, prefix):
    wide.rename(columns=lambda name: f"{prefix}700{name[1]}").to_csv("wide.csv")
    listed["station"] = "0700" + listed["station"].str[1]
    xr.testing.assert_equal(estimate("wide.csv", stations=listed), estimate(long))


def test_words_among_decimal_commas(long, listed, wide, findings):
    wide.iloc[0, 0] = None
    wide.to_csv("wide.csv", sep=";", decimal=",", na_rep="mq")
    found = estimate("wide.csv", stations=listed)
    xr.testing.assert_equal(found, estimate(long.iloc[1:]))
    assert "'mq' is not a number" in findings(found)["reason"].tolist()


def test_an_unlisted_station_is_named(listed, wide, findings):
    found = findings(estimate(wide, stations=listed.drop(3)))
    assert found.query("station == 's3'")["reason"].item().startswith("not in the station list")


def test_an_unknown_column_of_hours_is_not_averaged(listed, wide):
    table = wide.reset_index(drop=True)
    table.insert(0, "HH24", [0, 6, 12, 18])
    with pytest.raises(nnkit.InputError, match="'HH24' tells apart"):
        estimate(table, stations=listed)


def test_coordinates_under_the_names(long, listed, wide):
    places = listed.set_index("station").T.rename(str.upper)
    pd.concat([places, wide.rename(str)]).to_csv("wide.csv", index_label="ID")
    xr.testing.assert_equal(estimate("wide.csv"), estimate(long))


def test_several_variables_need_their_own_columns(listed, wide):
    with pytest.raises(nnkit.InputError, match="one variable"):
        estimate(wide, stations=listed, value=["temp", "other"])
    both = wide.add_suffix("_temp").join(wide.add_suffix("_other") + 10)
    found = estimate(both, stations=listed, value=["temp", "other"])
    xr.testing.assert_allclose(found["other"], found["temp"] + 10, atol=0.1)


def test_mixed_units_are_refused(listed, wide):
    wide.columns = [f"{name} ({'F' if name == 's4' else 'C'})" for name in wide]
    with pytest.raises(nnkit.InputError, match="different units"):
        estimate(wide, stations=listed)


def test_a_misspelt_value_is_still_an_error(long, listed):
    with pytest.raises(nnkit.InputError, match="Did you mean 'temp'"):
        estimate(long, stations=listed, value="temps")


def test_an_error_cites_the_line(listed, wide):
    lines = wide.to_csv().splitlines()
    lines[3] += "x"
    Path("wide.csv").write_text("\n".join(lines))
    with pytest.raises(nnkit.InputError, match=r"wide\.csv, line 4"):
        estimate("wide.csv", stations=listed)


def test_a_blank_first_cell(listed, wide, findings):
    table = wide.reset_index()
    table.loc[0, "time"] = None
    assert "no time" in findings(estimate(table, stations=listed))["reason"].tolist()


def test_coordinates_without_reports():
    with pytest.raises(nnkit.InputError, match="no rows of data"):
        estimate({"id": ["lon", "lat"], "A": [1, 44], "B": [2, 45]})
