"""Points in well-known text, and Vietnamese names."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nnkit


def coarse(table, **settings):
    return nnkit.grid(table, **{"value": "value", "resolution": 1, **settings})


def as_wkt(table, form):
    return table[["value"]].assign(shape=[form.format(**row) for _, row in table.iterrows()])


@pytest.mark.parametrize(
    "form", ["POINT ({lon} {lat})", "SRID=4326;point z({lon} {lat} 0)", "POINT M ({lon} {lat} 9)"]
)
def test_points_are_degrees(stations, form):
    xr.testing.assert_equal(coarse(as_wkt(stations, form)), coarse(stations))


def test_large_coordinates_are_planar_unless_they_have_an_srid(stations):
    pytest.importorskip("pyproj")
    metres = stations.assign(lon=5e5 + 1e4 * stations["lon"], lat=1e4 * stations["lat"])
    assert "x" in coarse(as_wkt(metres, "POINT({lon} {lat})"), resolution=1e4).dims
    placed = coarse(as_wkt(metres, "SRID=32632;POINT({lon} {lat})"), resolution=0.1)
    assert 9 < placed["lon"].mean() < 9.6


def test_another_shape_is_named(stations):
    table = as_wkt(stations, "POINT ({lon} {lat})")
    table.loc[2:3, "shape"] = "POINT EMPTY", "LINESTRING (0 0, 1 1)"
    with pytest.raises(nnkit.InputError, match=r"row 3: 'LINESTRING.*not one point"):
        coarse(table)


def test_vietnamese_names(hours):
    names = {"lon": "Kinh độ", "lat": "Vĩ độ", "station": "Trạm", "value": "Nhiệt độ (°C)"}
    when = hours.pop("time").dt
    parts = {"Gió": 3, "Năm": when.year, "Tháng": when.month, "Ngày": when.day, "Giờ": when.hour}
    result = coarse(hours.rename(columns=names).assign(**parts), value="nhiet do")
    assert list(result.indexes["time"]) == list(pd.date_range("2024-01-13", periods=4, freq="6h"))
    field = next(iter(result.data_vars.values()))
    assert field.standard_name == "air_temperature" and np.isfinite(field).any()


def test_a_first_row_without_a_number_is_no_row_of_units(stations):
    table = as_wkt(stations, "POINT ({lon} {lat})").astype(str)
    table.loc[0, "value"] = "mq"
    table.to_csv("in.csv", index=False)
    assert len(nnkit.read("in.csv")) == 60
