"""Units as headers and files spell them."""

import subprocess
import sys
from itertools import product

import pytest

from nnkit import InputError, PluginError
from nnkit.tables import cf_times
from nnkit.tables.names import units_in
from nnkit.tables.units import COMMON, SPELLINGS, conversion, in_metres, standard

cf_units = pytest.importorskip("cf_units")


def test_the_common_units_agree_with_udunits():
    assert all(cf_units.Unit(name).is_udunits() for name in SPELLINGS.values())
    for old, new in product(set(COMMON) - {"degree"}, repeat=2):
        found, unit = conversion(old, new), cf_units.Unit(old)
        assert bool(found) == unit.is_convertible(new)
        assert not found or found(7.0) == pytest.approx(unit.convert(7.0, new), rel=1e-6)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("C", "degC"),
        ("° F", "degF"),
        ("mb", "hPa"),
        ("mph", "mile h-1"),
        ("ug/m3", "ug/m3"),
        ("pa", "Pa"),
        ("KPA", "kPa"),
        ("MM", "mm"),
        ("mm/24h", "mm/(24 h)"),
        ("oktas", None),
        ("", None),
        ("m\0", None),
    ],
)
def test_weather_s_spellings(written, meant):
    assert standard(written) == meant


def test_an_amount_for_each_period_is_a_rate():
    assert conversion("mm/24h", "mm/h").factor == pytest.approx(1 / 24)
    assert conversion("mm / 10 min", "mm/h").factor == pytest.approx(6)


def test_decibels_have_no_factor():
    assert conversion("dBZ", "mm6 m-3") is None


@pytest.mark.parametrize(
    ("header", "units"),
    [
        ("rain (mm/h)", "mm/h"),
        ("PM10 [µg/m³]", "µg/m³"),
        ("rain (0.1 mm)", "0.1 mm"),
        ("TMAX (tenths of degrees C)", "0.1 degC"),
        ("Wind [m/s]", "m s-1"),
        ("Wind (ms-1)", "m s-1"),
        ("wind_ms", "m s-1"),
        ("rain_in", "inch"),
        *((name, None) for name in ["latency_ms", "latency (ms)", "pm10_in", "gust_dd", "t (min)"]),
    ],
)
def test_units_in_headers(header, units):
    assert units_in(header) == units


@pytest.mark.parametrize(
    ("metres", "spellings"),
    [
        (
            1,
            [
                "m a.s.l.",
                "m ü. M.",
                "mNN",
                "msnm",
                "m.ö.h.",
                "amsl",
                "WGS84",
                "Meters",
                "gpm",
                None,
            ],
        ),
        (0.3048, ["ft NAVD88", "feet above sea level", "Foot"]),
        (0.1, ["dm", "0.1 m", "1/10 m"]),
    ],
)
def test_heights(metres, spellings):
    assert [in_metres(units, "") for units in spellings] == pytest.approx([metres] * len(spellings))


@pytest.mark.parametrize("units", ["cubits", "hPa", "m AGL"])
def test_what_is_no_height(units):
    with pytest.raises(InputError, match="no unit of height"):
        in_metres(units, "")


@pytest.mark.parametrize(
    ("units", "calendar", "time"),
    [
        ("hours since 2000-01-01 00:00:00 -6:00", None, "2000-01-01 08:00"),
        ("hours since 2000-01-01T00:00+0530", None, "1999-12-31 20:30"),
        ("Hours since 2000-1-1 6 UTC", None, "2000-01-01 08:00"),
        ("days since 2000-02-27", "noleap", "2000-03-01"),
        ("days since 2000-02-28", "360_day", "NaT"),
        ("days since 2000-01-01", "julian", "2000-01-16"),
        ("months since 1999-12-15", None, "2000-02-15"),
        ("years since 2000", None, "2002-01-01"),
    ],
)
def test_cf_times(units, calendar, time):
    assert str(cf_times([2], {"units": units, "calendar": calendar})[0]).startswith(time)


def test_the_usual_job_loads_no_units_library():
    table = {"lon": [0, 1, 2], "lat": [0, 1, 0], "elevation_ft": [0, 9, 5], "temp_f": [50, 52, 51]}
    job = f"import nnkit, sys; nnkit.grid({table}, value='temp_f', resolution=1)"
    subprocess.run(
        [sys.executable, "-c", f"{job}; assert 'cf_units' not in sys.modules"], check=True
    )


def test_without_the_library_only_unusual_units_are_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "cf_units", None)
    assert conversion("°F", "K")(32) == pytest.approx(273.15)
    with pytest.raises(PluginError, match="'units' extra"):
        conversion("kg m-2", "mm")
