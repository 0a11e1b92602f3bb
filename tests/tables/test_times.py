"""Times as programs count them, in their zones, and from several columns."""

import pandas as pd
import pytest

import nnkit
from nnkit.tables import Table, as_times, time_text
from nnkit.tables.clock import row_times
from nnkit.tables.roles import Roles


def utc(columns, names=None, **options):
    table = Table(pd.DataFrame(columns), **options)
    return row_times(table, names or Roles(table).time).tolist()


def stamps(*texts):
    return [pd.Timestamp(text) for text in texts]


@pytest.mark.parametrize(
    "written",
    [
        "2024-01-31 18:00 UTC+02:00",
        "2024-01-31 18:00 GMT+2",
        "31.01.2024 18:00 UTC+0200",
        "2024-01-31T18+02",
        "2024-01-31 11:00 GMT-5",
        "2024-01-31 21:30 +0530 IST",
        "2024-01-31 08:00:00 PST",
        "2024-01-31 17:00 CET",
        "2024-01-31 23:00 Asia/Bangkok",
        "2024-01-31T17:00+01:00[Europe/Paris]",
        "Wed Jan 31 2024 18:00:00 GMT+0200 (Eastern European Standard Time)",
        "Wed, 31 Jan 2024 11:00:00 -0500",
        "Wed Jan 31 17:00:00 CET 2024",
        "January 31st, 2024 at 4 PM",
        "16Z 31 JAN 2024",
        "31JAN2024:16:00:00",
        "1/31/2024 11:00 AM EST",
        "31/01/2024 16h00",
        "2024013116:00",
        "20240131T1600Z",
        1706716800,
        1706716800000,
        "1706716800.0",
    ],
)
def test_one_moment_however_it_is_written(written):
    assert utc({"time": [written, None]}) == [pd.Timestamp("2024-01-31 16:00"), pd.NaT]


@pytest.mark.parametrize(
    ("columns", "meant"),
    [
        ({"date": ["31/01/61", "01/02/05"]}, ["1961-01-31", "2005-02-01"]),
        ({"date": ["61/01/31"]}, ["1961-01-31"]),
        ({"date": ["31-Jan-61"]}, ["1961-01-31"]),
        ({"date": [45322.75]}, ["2024-01-31 18:00"]),
        ({"time": [-157766400]}, ["1965-01-01"]),
        ({"time": [2023.0, 2023.5]}, ["2023-01-01", "2023-07-02 12:00"]),
        ({"time": [2024.09, 2024.1]}, ["2024-09-01", "2024-10-01"]),
        ({"year": [98], "month": [2], "day": [3]}, ["1998-02-03"]),
        ({"year": [2024], "doy": [60], "hour": [6]}, ["2024-02-29 06:00"]),
        ({"LOCAL_YEAR": [2024], "LOCAL_MONTH": [2], "LOCAL_DAY": [3]}, ["2024-02-03"]),
        ({"obs_date": ["2024-02-03"], "time": ["06:30"]}, ["2024-02-03 06:30"]),
        ({"opening_date": ["1990-01-01"], "valid": ["2024-02-03 06:30"]}, ["2024-02-03 06:30"]),
        ({"date": ["2024-02-03"], "time": ["0030 UTC"]}, ["2024-02-03 00:30"]),
        ({"date": ["2024-02-03"], "time": ["0010"]}, ["2024-02-03 00:10"]),
        ({"date": ["2024-02-03"], "time": [63000]}, ["2024-02-03 06:30"]),
        ({"date": ["2024-02-03"], "time": [0.25]}, ["2024-02-03 06:00"]),
        ({"date": ["2024-02-03"], "time": [6.3]}, ["2024-02-03 06:30"]),
        ({"date": ["2024-02-03"], "hour": [6], "minute": [5]}, ["2024-02-03 06:05"]),
        ({"date": ["2024-02-03"] * 2, "hour": [1, 25]}, ["2024-02-03 01:00", "2024-02-04 01:00"]),
        ({"Time (GMT+7)": ["2024-02-03 07:00"]}, ["2024-02-03"]),
        (
            {"time": ["2024-07-03 07:00"] * 2, "tz_cd": ["CDT", "CST"]},
            ["2024-07-03 12:00", "2024-07-03 13:00"],
        ),
        ({"time": ["2024-07-03 07:00"], "timezone": ["Europe/Paris"]}, ["2024-07-03 05:00"]),
        ({"time": ["2024-07-03 07:00"], "utc_offset": [-3.5]}, ["2024-07-03 10:30"]),
        ({"time_utc": ["2024-07-03 07:00"], "timezone": ["Europe/Paris"]}, ["2024-07-03 07:00"]),
        ({"date": ["2024-07-03"], "timezone": ["Europe/Paris"]}, ["2024-07-03"]),
    ],
)
def test_what_the_columns_leave_in_no_doubt(columns, meant):
    assert utc(columns) == stamps(*meant)


def test_a_run_of_two_digit_years_is_not_broken_at_the_present():
    years = list(range(1915, 1991))
    dates = as_times(pd.Series([f"15.01.{year % 100}" for year in years]))
    assert dates.dt.year.tolist() == years


def test_parts_go_by_their_names():
    columns = {"day": [3], "month": [2], "year": [2024], "week": [5]}
    assert utc(columns, ["day", "month", "year"]) == stamps("2024-02-03")
    for names in ["month", "day"], ["year", "week"]:
        with pytest.raises(nnkit.InputError, match="not a year, month and day"):
            utc(columns, names)


@pytest.mark.parametrize(
    ("columns", "options", "meant"),
    [
        ({"time": [757382400]}, {"time_format": "unix"}, "1994-01-01"),
        ({"time": [1701011200]}, {"time_format": "unix"}, "2023-11-26 15:06:40"),
        ({"time": [45322]}, {"time_format": "spreadsheet"}, "2024-01-31"),
        ({"date": [19753]}, {"time_format": "days since 1970-01-01"}, "2024-01-31"),
        ({"date": [50131]}, {"time_format": "%y%m%d"}, "2005-01-31"),
        ({"date": [610131]}, {"time_format": "%y%m%d"}, "1961-01-31"),
        ({"date": [2024031]}, {"time_format": "%Y%j"}, "2024-01-31"),
        (
            {"date": ["24/01/31"], "time": [630]},
            {"time_format": "%y/%m/%d %H%M"},
            "2024-01-31 06:30",
        ),
        ({"date": ["24/01/31"], "time": [630]}, {"time_format": "%y/%m/%d"}, "2024-01-31 06:30"),
        (
            {"time": ["24/01/31 08:00 EST"]},
            {"time_format": "%y/%m/%d %H:%M %Z"},
            "2024-01-31 13:00",
        ),
        ({"time": ["2024-01-31 08:00 CST"]}, {"time_zone": "Asia/Shanghai"}, "2024-01-31"),
        ({"time": ["2024-01-31 05:30 IST"]}, {"time_zone": "UTC+05:30"}, "2024-01-31"),
        ({"time": ["2024-01-31 05:00"], "tz": [-300]}, {"time_zone": "none"}, "2024-01-31 05:00"),
    ],
)
def test_a_doubt_is_refused_with_the_option_that_settles_it(columns, options, meant):
    with pytest.raises(nnkit.InputError, match=next(iter(options))):
        utc(columns)
    assert utc(columns, **options) == stamps(meant)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"time": [2024013100, 2024013101, 2024023000]}, {}, "row 2.*no date"),
        ({"time": ["2024-01-31 18:00+25:00"]}, {}, "not the name of one time zone"),
        ({"date": ["2024-01-31"] * 2, "hour": [0, 48]}, {}, "row 1.*not a time of day"),
        ({"date": ["2024-01-31"] * 2, "time": [60, 1380]}, {}, "row 0.*not a time of day"),
        ({"time": ["2024-01-31 18:00"]}, {"time_zone": "Paris"}, "is not one zone"),
        ({"time": ["31012024"]}, {"time_format": "ddMMyyyy"}, "neither a pattern"),
        ({"time": ["31012024"]}, {"time_format": "%Y-%m"}, "does not have the form"),
        ({"time": [1e300]}, {"time_format": "unix"}, "too large"),
    ],
)
def test_what_is_no_time(columns, options, message):
    with pytest.raises(nnkit.InputError, match=message):
        utc(columns, **options)


@pytest.mark.parametrize("steps", [[1380], [0, 1234561, 1234562], [1800, 1900]])
def test_other_numbers_are_steps_with_all_their_digits(steps):
    assert time_text(pd.Index(utc({"time": steps}))).tolist() == list(map(str, steps))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("start", ["2024-03-30 22:00", "2024-10-26 22:00"])
def test_local_clocks_through_their_changes(start, order):
    times = pd.date_range(start, periods=12, freq="30min").repeat(2)[::order]
    clocks = times.tz_localize("UTC").tz_convert("Europe/Berlin").strftime("%d.%m.%Y %H:%M")
    assert utc({"station": ["a", "b"] * 12, "time": clocks}, time_zone="Europe/Berlin") == [*times]


def test_clocks_that_do_not_show_their_changes(caplog):
    once = [f"2024-10-27 0{hour}:30" for hour in (1, 2, 3)]
    assert utc({"time": once}, time_zone="Europe/Berlin")[1] is pd.NaT
    assert "row 1: clocks in Europe/Berlin show 2024-10-27 02:30:00 twice" in caplog.text
    with pytest.raises(nnkit.InputError, match="ignore summer time"):
        utc({"time": ["2024-03-31 02:00", "2024-03-31 03:00"]}, time_zone="Europe/Berlin")


@pytest.mark.parametrize(("day", "hours"), [("2024-10-27", 25), ("2024-03-31", 23)])
def test_numbered_hours_of_a_long_or_short_day(day, hours):
    days = [pd.Timestamp(day)] * hours + [pd.Timestamp(day) + pd.Timedelta(days=1)] * 24
    columns = {"date": days, "hour": [*range(1, hours + 1), *range(1, 25)]}
    times = pd.Series(utc(columns, time_zone="Europe/Madrid"))
    assert set(times.diff().dropna()) == {pd.Timedelta(hours=1)}
    if hours == 25:
        with pytest.raises(nnkit.InputError, match=r"hour 25.*time_zone"):
            utc(columns)


def test_a_reader_passes_on_its_options(tmp_path):
    (path := tmp_path / "log.csv").write_text("when,x\n3101240700,1\n")
    table = nnkit.read(path, time_format="%d%m%y%H%M", time_zone="Asia/Bangkok")
    assert as_times(table["when"]).tolist() == stamps("2024-01-31")
