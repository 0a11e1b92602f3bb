"""Which bands of a synthetic raster make each time of the reports."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nnkit


@pytest.fixture
def showers(rng, slope):
    def make(start, step, count):
        times = pd.date_range(start, periods=count, freq=step)
        return xr.DataArray(
            rng.gamma(1, 1, (count, *slope.shape)),
            {"time": times, "lat": slope.lat, "lon": slope.lon},
        )

    return make


@pytest.fixture
def check(stations, prepared):
    """That reports of the `truth` get it back from a raster."""

    def compare(truth, raster, name="rain", lacking=(), **settings):
        places = stations.sort_values("lon")[["lon", "lat"]].to_xarray()
        table = truth.interp(places).to_dataframe(name).reset_index()
        job = prepared(table, value=name, background=raster, resolution=1, **settings)
        guess, history = job.predictors[0][0], job.observations.histories[0]
        for step, reports in enumerate(history.by_time(job.observations.slices)):
            if reports is None:
                continue
            expected = reports.values[:, 0] * (np.nan if step in lacking else 1)
            np.testing.assert_allclose(
                guess.at_stations(step)[reports.stations], expected, atol=1e-9
            )

    return compare


def shifted(raster, by):
    return raster.assign_coords(time=raster["time"] + pd.Timedelta(by))


@pytest.mark.parametrize("reports", ["0h", "1h"])
@pytest.mark.parametrize("radar", ["0min", "5min"])
@pytest.mark.parametrize("hours", [1, 3])
def test_finer_rain_is_summed_whichever_end_is_stamped(showers, check, reports, radar, hours):
    fine = showers("2024-01-13 09:00", "5min", 12 * hours)
    check(shifted(fine.resample(time="1h").sum(), reports), shifted(fine, radar))


@pytest.mark.parametrize(("units", "factor"), [("mm/h", 12), ("kg m-2 s-1", 1 / 300), ("m", 1e-3)])
def test_rates_become_totals(showers, check, units, factor):
    fine = showers("2024-01-13 09:00", "5min", 24)
    check(fine.resample(time="1h").sum(), (fine * factor).assign_attrs(units=units), units="mm")


def test_a_forecast_s_running_total(showers, check):
    hourly = showers("2024-01-13 09:00", "1h", 5)
    check(hourly[1:], hourly.cumsum("time").assign_coords(time=hourly["time"]))


def test_bounds_say_the_period(showers, check):
    daily = showers("2024-01-13", "1D", 4)
    ends = shifted(daily, "1D").to_dataset(name="a")
    ends["edges"] = ("time", "two"), np.c_[daily["time"], ends["time"]]
    ends["time"].attrs["bounds"] = "edges"
    check(daily, ends)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(("step", "stamp"), [("1D", "12h"), ("MS", "0D")])
def test_a_date_matches_its_day(showers, check, step, stamp, count):
    whole = showers("2024-01-01", step, count)
    check(whole, shifted(whole, stamp))


def test_a_month_stamped_in_its_middle(showers, check):
    monthly = showers("2024-01-01", "MS", 4)
    check(monthly, shifted(monthly, "14D"))


def test_a_day_s_temperature_is_the_mean_of_its_hours(showers, check):
    hourly = showers("2024-01-13", "3h", 24)
    check(hourly.resample(time="1D").mean(), hourly, "temperature")
    check(hourly[::8], hourly, "temperature")


def test_a_day_s_maximum(showers, stations, prepared, slope, on_slope):
    hourly = showers("2024-01-13", "1h", 48) * 0 + slope + np.arange(48.0)[:, None, None]
    table = pd.concat(
        [stations.assign(date=day, tmax=40 + stations.lon) for day in hourly.time.values[::24]]
    )
    job = prepared(table, value="tmax", background=hourly)
    np.testing.assert_allclose(job.predictors[0][0].at_stations(1), on_slope(job) + 47)


@pytest.mark.parametrize("step", [{"time_step": "3h"}, {"time_step": "1D", "day_start": "09:00"}])
def test_a_time_step_sums_the_raster_too(showers, check, step):
    hourly = showers("2024-01-13 09:00", "1h", 48)
    check(hourly, hourly, **step)


def test_temperature_is_interpolated_between_a_model_s_times(showers, check):
    model = showers("2024-01-13", "3h", 3)
    check(model.resample(time="1h").interpolate(), model, "temperature")


@pytest.mark.parametrize("name", ["rain", "temperature"])
def test_a_missing_time_is_a_hole(showers, check, name):
    hourly = showers("2024-01-13", "1h", 5)
    check(hourly, hourly.drop_isel(time=2), name, lacking=[2])


def test_reports_without_times(stations, showers, prepared):
    (hourly := showers("2024-01-13", "1h", 3)).to_netcdf("a.nc")
    with pytest.raises(nnkit.InputError, match=r"reports have no time.*@2024-01-13"):
        prepared(stations, background="a.nc")
    chosen, alone = (
        prepared(stations, background=one) for one in ("a.nc@2024-01-13T01:00", hourly[1])
    )
    assert not chosen.predictors[0][0].timed
    np.testing.assert_equal(
        chosen.predictors[0][0].at_targets(0), alone.predictors[0][0].at_targets(0)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda a: shifted(a, "365D"),
            "covers none of the reports' times: it has 4 times from 2025",
        ),
        (lambda a: a[0], "covers 1 of the reports' times.*@none"),
        (lambda a: a[:3].drop_vars("time"), "3 bands that state no times"),
        (lambda a: a[[0, 1, 1, 2]], "more than once"),
        (lambda a: a.expand_dims(member=2), "2 values of 'member'"),
    ],
)
def test_wrong_times_are_named(hours, showers, prepared, change, message):
    with pytest.raises(nnkit.InputError, match=message) as caught:
        prepared(hours, background=change(showers("2024-01-13", "6h", 4)))
    assert caught.value.setting == "background"


def test_a_covariate_s_single_time_serves_all(hours, showers, prepared):
    [fixed] = prepared(hours, covariates=showers("1979-01-01", "1D", 1)).predictors[0]
    assert not fixed.timed and np.isfinite(fixed.at_stations(3)).all()


@pytest.mark.parametrize("year", [1600, 2300])
def test_times_of_any_century(showers, check, year):
    days = np.datetime64(f"{year}-01-01", "s") + np.timedelta64(1, "D") * np.arange(3)
    raster = showers("2024-01-01", "D", 3).assign_coords(time=days)
    check(raster, raster)
