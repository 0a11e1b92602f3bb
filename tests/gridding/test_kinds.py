import numpy as np
import pytest

from nnkit.gridding.kinds import KINDS, implied_kind
from nnkit.gridding.wind import are_components, is_direction


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("temperature", ["January_temp", "Température (°C)", "Lufttemperatur", "tmpf", "TMK"]),
        ("rain", ["Précipitations (mm)", "rr24", "daily rain", "Niederschlagshöhe"]),
        ("pressure", ["air_pressure", "Luftdruck"]),
        ("sea_level_pressure", ["sea_level_pressure", "MSLP (hPa)", "pmer", "pressure_msl", "QNH"]),
        ("station_pressure", ["station_pressure", "QFE"]),
        ("dew_point", ["dew_point_temperature", "Dewpoint", "td", "dwpf"]),
        ("concentration", ["PM2.5", "pm10 (ug/m3)", "NO2", "o3", "so2_mean"]),
        ("generic", ["dewpoint_depression", "pressure_tendency", "sea_ice_concentration"]),
        ("speed", ["wind_speed_10m", "Wind gust [kt]"]),
        ("generic", ["soil_temperature", "specific_humidity", "wind_speed_east", "terrain", "t"]),
    ],
)
def test_names_imply_kinds(kind, names):
    assert {implied_kind(name, np.array([1.0, 2.0])).name for name in names} == {kind}


def test_names_of_wind():
    assert all(map(is_direction, ["Windrichtung", "wind_direction_10m", "Direction du vent"]))
    assert not is_direction("wave_direction")
    assert are_components(("u10", "v10"))
    assert are_components(("wind_speed_east_knots", "wind_speed_north_knots"))
    assert not are_components(("v", "u"))
    assert not are_components(("east", "north"))


@pytest.mark.parametrize(
    ("kind", "values", "units"),
    [
        ("temperature", [28.4, 31.2], None),  # a frosty day in Fahrenheit
        ("temperature", [250, 261], None),  # tenths of a degree
        ("temperature", [281.15, 283.2], "K"),
        ("pressure", [758, 761], None),  # millimetres of mercury
        ("pressure", [101300, 99800], "Pa"),
        ("rain", [0.1, 1.2], None),
        ("wind", [4, 12], None),
    ],
)
def test_units_are_never_guessed(kind, values, units):
    assert KINDS[kind].evident_units(np.array(values)) == units
