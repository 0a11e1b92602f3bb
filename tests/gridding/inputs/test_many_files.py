"""Several files as one table, and places from their title lines."""

import json
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import nnkit
from nnkit.tables import Table
from nnkit.tables.joining import joined

AT = {"lon": [2, 4], "lat": [45, 47]}


@pytest.fixture
def few(hours):
    return hours[hours["station"].str.len() == 2]


def write_each(table, titles=""):
    Path("data [1]").mkdir(exist_ok=True)
    for name, rows in table.groupby("station"):
        title = titles.format(**rows.iloc[0])
        Path(f"data [1]/{name}.csv").write_text(title + rows[["time", "value"]].to_csv(index=False))
    return "data [1]/*.csv"


def estimate(table, **settings):
    return nnkit.grid(table, value="value", at=AT, **settings)


def test_a_pattern_or_a_list(few):
    pattern = write_each(few, "Station: {station}\nLatitude: {lat}\nLongitude: {lon}\n")
    xr.testing.assert_equal(estimate(pattern), estimate(few))
    listed = estimate(sorted(Path("data [1]").iterdir()))
    xr.testing.assert_equal(nnkit.grid(**json.loads(listed.nnkit_settings), at=AT), estimate(few))


def test_files_are_named_by_their_stations(few, nnkit_cli):
    pattern = write_each(few)
    few[["station", "lon", "lat"]].drop_duplicates().to_csv("data [1]/list.csv", index=False)
    xr.testing.assert_equal(estimate(pattern, stations="data [1]/list.csv"), estimate(few))
    rest = "--stations 'data [1]/list.csv' --value value --resolution 2 -o"
    assert "8 rows" in nnkit_cli(f"grid 'data [1]/s0.csv' 'data [1]/s1.csv' {rest} o.nc").output
    assert "also an input" in nnkit_cli(f"grid '{pattern}' {rest} 'data [1]/s1.csv'").output


@pytest.mark.parametrize("file", ["day*.csv", "[day0.csv, day6.csv, day1?.csv]"])
def test_a_config(few, file):
    Path("job").mkdir()
    for time, rows in few.groupby("time"):
        rows.to_csv(f"job/day{time.hour}.csv", index=False)
    Path("job/a.yaml").write_text(f"grid:\n file: {file}\n value: value\n output: o.nc\n")
    nnkit.run("job/a.yaml", overrides={"grid.resolution": 2})
    with xr.open_dataset("job/o.nc") as result:
        assert result["value"].reports == 40


@pytest.mark.parametrize(
    ("titles", "place"),
    [
        ("LATITUDE:;-14,5\nLONGITUDE:;-48,25\nALTITUDE:;800,5\n", [-48.25, -14.5, 800.5]),
        ("# Site 12 Lat=14.5S Lon=48.25 W, elevation (ft): 1000\n", [-48.25, -14.5, 304.8]),
        ("Latitude: 14°30'00\" N\nLongitude (deg W): 48.25\nSensor height: 2 m\n", [-48.25, 14.5]),
        ("Place: Latitude 14 30 Longitude 48 15 East\nHöhe: 12 m\n", [48.25, 14.5, 12]),
        ("latitude,longitude,elevation\n14.5,48.25,38.0\n\n", [48.25, 14.5, 38]),
        ("Station;One\nLatitude;14.5\nLongitude;48.25\n", [48.25, 14.5]),
        ("Lat: 1\nLon: 2\nElevation (ft a.s.l.): 1000\n", [2, 1, 304.8]),
        ("Lat: 1\nLon: 2\nElevation: 1000'\n", [2, 1, 304.8]),
        ("Lat: 1\nLon: 2\nAltitude: 120 dm\n", [2, 1, 12]),
        ("Lat: 1\nLon: 2\nAltitud: 120 s.n.m.\n", [2, 1, 120]),
        ("Min lat: 10, max lat: 20, lon: 5\n", []),
    ],
)
def test_title_lines(titles, place):
    for name in "ab":
        rows = "".join(f"2024-01-0{day};{day}\n" for day in range(1, 9))
        Path(f"{name}.txt").write_text(f"{titles}date;value\n{rows}", encoding="utf-8")
    found = nnkit.read("?.txt").filter(["lon", "lat", "elevation"]).iloc[0]
    assert found.tolist() == pytest.approx(place)


def test_titles_do_not_place_a_table_of_many_stations():
    Path("in.csv").write_text("Centre: lat 45, lon 3\nwest,up,value\n1,44,5\n2,45,6\n3,46,7\n")
    with pytest.raises(nnkit.InputError, match="which columns are coordinates"):
        estimate("in.csv")


def test_files_may_differ_in_spelling_and_columns():
    Path("a.csv").write_text("ID;Höhe;Rain\n007;5;1,5\n")
    Path("b.csv").write_text("id;rain;hohe;more\n8;T;6;1\n")
    table = nnkit.read(["a.csv", "b.csv", "./a.csv"])
    assert table[["ID", "Höhe", "Rain"]].to_numpy().tolist() == [["007", 5, "1,5"], ["8", 6, "T"]]
    assert table["file"].tolist() == ["a.csv", "b.csv"] and pd.isna(table["more"].iloc[0])


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("lon,lat,value\n,,(C)\n1,2,3\n2,3,4x4\n", r"b\.csv, line 4"),
        ("lon,lat,value\n,,(F)\n1,2,3\n", r"degC in a\.csv, and degF in b\.csv"),
        ("p,q\n1,2\n", "none of the columns"),
        ("STN,YYYYMMDD,TG\n1,20200101,5\n", r"b\.csv is a knmi file, unlike a\.csv"),
    ],
)
def test_the_file_at_fault_is_named(second, message):
    Path("a.csv").write_text("lon,lat,value\n,,(C)\n1,2,3\n")
    Path("b.csv").write_text(second)
    with pytest.raises(nnkit.InputError, match=message):
        estimate("*.csv")


def test_a_pattern_without_files():
    with pytest.raises(nnkit.InputError, match="no file matches"):
        estimate("*.csv")


def test_a_file_for_each_day_is_not_averaged(few):
    for time, rows in few.groupby("time"):
        rows.drop(columns="time").to_csv(f"{time.hour}.csv", index=False)
    with pytest.raises(nnkit.InputError, match="'file' tells apart"):
        estimate("*.csv")


@pytest.mark.parametrize("below", [("UTC", "CET"), ("days since 2020-1-1", "days since 2021-1-1")])
def test_times_that_are_counted_otherwise_are_not_joined(below):
    tables = [
        Table(pd.DataFrame({"time": [1]}), text, subheadings={"time": text}) for text in below
    ]
    with pytest.raises(nnkit.InputError, match=f"time is in {below[0]} .* and {below[1]}"):
        joined(tables, "both")


def test_netcdf_files_may_each_count_from_their_own_day():
    for day in 1, 2:
        time = ("time", [6], {"units": f"hours since 2024-01-0{day}"})
        places = {"lon": ("station", [2.0]), "lat": ("station", [45.0]), "time": time}
        xr.Dataset({"v": (("station", "time"), [[1.0]])}, places).to_netcdf(f"{day}.nc")
    assert nnkit.read("?.nc")["time"].dt.strftime("%d %H").tolist() == ["01 06", "02 06"]
