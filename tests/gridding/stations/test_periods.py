"""How a time step combines reports, and which reports make one map."""

import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit.gridding import GridSettings, job

PLACES = pd.DataFrame({"station": [*"abcd"], "lon": [0, 1, 0, 1], "lat": [45, 45, 46, 46]})


def series(start="2024-01-01", periods=48, freq="h", **values):
    """Four stations with the same reports, which by default count the times from 0."""
    times = pd.date_range(start, periods=periods, freq=freq)
    values = values or {"value": np.arange(periods, dtype=float)}
    return PLACES.merge(pd.DataFrame({"time": times, **values}), "cross")


def observed(table, value="value", **settings):
    settings = GridSettings.checked({"value": value, "resolution": 1, **settings})
    return job.prepare(settings, {"file": table}).observations


def first_site(observations):
    history = observations.histories[0]
    return history.values[history.rows["site"] == 0, -1].round(9).tolist()


@pytest.mark.parametrize(
    ("names", "method", "days"),
    [
        ("tmax TX MaxTemp temperature_2m_max wind_gust rain_max_10min", "maximum", [23, 47]),
        ("tmin TN tasmin Minimum_Temperature rh_min", "minimum", [0, 24]),
        ("rain rain_10min", "sum", [276, 852]),
        ("temperature temp_10min illumination sunshine_min", "mean", [11.5, 35.5]),
    ],
)
def test_a_name_says_how_reports_combine(names, method, days):
    for name in names.split():
        found = observed(series(**{name: np.arange(48.0)}), name, time_step="1D")
        assert (found.time_methods, first_site(found)) == ((method,), days), name
    np.testing.assert_array_equal(
        found.time_bounds[1], pd.to_datetime(["2024-01-02", "2024-01-03"])
    )


def test_aggregate_overrides_it(nnkit_cli):
    series(rain=np.arange(48.0), t=np.arange(48.0)).to_csv("in.csv", index=False)
    options = "--time-step 1D --aggregate max --aggregate min --day-start 0 --time-zone UTC"
    nnkit_cli(f"grid in.csv --value rain --value t {options} --resolution 1 -o out.csv")
    days = pd.read_csv("out.csv").groupby("time")[["rain", "t"]].median()
    np.testing.assert_allclose(days, [[23, 0], [47, 24]], atol=1e-4)


def test_the_strongest_wind_keeps_its_direction():
    table = series(periods=24, ff=[9.0] + [2.0] * 23, dd=[90] + [270] * 23)
    found = observed(table, "ff,dd", time_step="1D", aggregate="max")
    np.testing.assert_allclose(found.histories[0].values[0], [-9, 0, 9], atol=1e-9)


@pytest.mark.parametrize(
    ("settings", "start", "first"),
    [
        ({"day_start": "09:00"}, "2024-01-01 09:00", 9),
        ({"day_start": 9, "period_ending": True}, "2024-01-01 09:00", 10),
        ({"day_start": "09:00", "time_zone": "Asia/Bangkok"}, "2024-01-01 02:00", 9),
    ],
)
def test_a_day_may_start_in_the_morning(settings, start, first):
    found = observed(series(), time_step="1D", aggregate="sum", **settings)
    assert first_site(found) == [sum(range(first, first + 24))]
    assert found.times[found.histories[0].rows["slice"].iloc[0]] == pd.Timestamp(start)


def test_a_point_with_a_date_gets_the_day_that_starts_on_it():
    point = {"lon": [0], "lat": [45], "date": ["2024-01-01"]}
    result = nnkit.grid(series(), value="value", at=point, time_step="1D", day_start="09:00")
    assert result["value"].item() == pytest.approx(20.5)


def test_a_local_day_may_have_25_hours():
    table = series("2024-10-25 22:00Z", 49, rain=1.0)
    found = observed(table, "rain", time_step="1D", time_zone="Europe/Berlin")
    assert first_site(found) == [24, 25]
    assert (np.diff(found.time_bounds)[:, 0] / np.timedelta64(1, "h")).tolist() == [24, 25]


def test_hours_from_1_to_24_are_of_their_date():
    table = series(rain=np.repeat([1.0, 2.0], 24))
    times = table.pop("time")
    table = table.assign(date=times.dt.date, hour=times.dt.hour + 1)
    assert first_site(observed(table, "rain", time_step="1D")) == [24, 48]


@pytest.mark.parametrize(
    ("step", "totals"), [("1month", [31, 29, 31]), ("3MS", [91]), ("1Y", [366])]
)
def test_months_and_years(step, totals):
    found = observed(series(periods=366, freq="D", rain=1.0), "rain", time_step=step)
    assert first_site(found)[: len(totals)] == totals
    assert found.time_bounds[-1, 1] == np.datetime64("2025-01-01")


@pytest.mark.parametrize("name", ["temperature", "tmax"])
def test_a_few_hours_do_not_make_a_day(name, findings):
    table = series(periods=51, **{name: 5.0}).drop(index=3)
    result = nnkit.grid(table, value=name, time_step="1D", at=PLACES[:1])
    np.testing.assert_allclose(result[name][:, 0], [5, 5, np.nan])
    counts = findings(result).set_index("reason")["reports"]
    assert counts.filter(like="incomplete").item() == 4 * 3
    assert counts.filter(like="lacks some").item() == 23


def test_rounding_alone_gives_no_bounds():
    found = observed(series(), time_step="1h")
    assert (found.time_methods, found.time_bounds) == (("point",), None)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"aggregate": "sum"}, "needs `time_step"),
        ({"day_start": "09:00"}, "needs `time_step"),
        ({"time_step": "1D", "day_start": "25:00"}, "not a time of day"),
        ({"time_step": "1.0000001s"}, "not a duration"),
        ({"time_step": "1D", "time": "none"}, "needs a time column"),
    ],
)
def test_settings_that_would_do_nothing_are_refused(settings, message):
    with pytest.raises(nnkit.InputError, match=message):
        observed(series(), **settings)


def test_the_latest_report_of_each_station_makes_one_map(stations, findings):
    times = pd.Timestamp("2024-01-13 04:00") + pd.to_timedelta(stations.index % 6 * 35, "min")
    latest = stations.assign(time=times.where(stations.index > 0, pd.Timestamp("2023-07-01")))
    result = nnkit.grid(latest, value="value", resolution=0.5)
    assert (result["value"].dims, result["value"].reports) == (("lat", "lon"), 59)
    assert "a day or more" in findings(result)["reason"][0]


@pytest.mark.parametrize("places", [1, 4])
def test_different_days_are_never_averaged_silently(places):
    table = series(periods=3, freq="D")[: 2 + places]
    assert observed(table.rename(columns={"time": "LOCAL_DATE"})).slices == 3
    with pytest.raises(nnkit.InputError, match="'when' tells apart"):
        observed(table.rename(columns={"time": "when"}))


def test_an_id_of_each_row_is_no_station():
    table = series(rain=1.0).rename(columns={"station": "name"}).rename_axis("id").reset_index()
    assert first_site(observed(table, "rain", time_step="1D")) == [24, 24]


@pytest.mark.parametrize("mode", [True, "list"])
def test_a_trusted_report_is_not_averaged_with_a_suspect_one(stations, mode):
    table = pd.concat([stations, stations[:1]]).assign(station=["trusted", *range(59), "twin"])
    table.loc[table["station"] == "twin", "value"] += 20
    found = observed(table, trust="trusted", quality_control=mode)
    assert found.histories[0].values[found.trusted, 0] == table["value"].iloc[0]


@pytest.mark.parametrize("step", ["1W", "7D", "1week", "1 weeks"])
def test_weeks_start_on_mondays(step):
    found = observed(series(periods=14, freq="D", rain=np.arange(14.0)), "rain", time_step=step)
    assert found.times.day_name().tolist() == ["Monday", "Monday"]
    assert first_site(found) == [21, 70]


def test_m_may_be_minutes_or_months():
    with pytest.raises(nnkit.InputError, match="1min or 1month"):
        observed(series(), time_step="1m")


def test_a_few_early_reports_join_the_rest():
    table = series(periods=3)
    table.loc[table["station"] == "a", "time"] -= pd.Timedelta("1min")
    assert observed(table).times.tolist() == observed(series(periods=3)).times.tolist()


def test_a_station_that_reports_more_often_keeps_its_times():
    often = series(periods=13, freq="5min").query("station == 'a'")
    assert len(observed(pd.concat([often, series(periods=2).query("station != 'a'")])).times) == 13


def in_parts(names):
    table = series("2024-01-30 05:10", periods=40, freq="D")
    times = table.pop("time").dt
    parts = times.year, times.month, times.day, times.hour, times.minute
    return table.assign(**dict(zip(names.split(), parts, strict=False)))


@pytest.mark.parametrize(
    ("names", "first"),
    [
        ("YYYY MM DD hh mm", "2024-01-30 05:10"),
        ("yy mm dd", "2024-01-30"),
        ("Año Mes Día", "2024-01-30"),
    ],
)
def test_a_dates_parts_under_letters_or_in_spanish(names, first):
    found = observed(in_parts(names))
    assert found.times.tolist() == pd.date_range(first, periods=40).tolist()


def test_millimetres_beside_a_year_are_no_month():
    table = PLACES.merge(pd.DataFrame({"year": [2020, 2021], "mm": [0, 7], "value": 1.0}), "cross")
    assert observed(table).times.month.tolist() == [1, 1]


def test_days_under_unknown_names_are_not_averaged():
    table = in_parts("rok miesiac dzien")
    with pytest.raises(nnkit.InputError, match="miesiac, dzien tell apart"):
        observed(table)
    assert len(observed(table, time="rok,miesiac,dzien").times) == 40
