import numpy as np
import pandas as pd
import pytest

import nnkit


def test_an_earlier_time_is_refused(series, append):
    append(series.query("hour in (2, 4)"))
    for hour in 1, 3:
        with pytest.raises(nnkit.InputError, match=f"lacks 2024-01-13T0{hour}.* goes on to .*T04"):
            append(series.query(f"hour in ({hour}, 5)"))


def test_reports_without_times_are_refused(series, append):
    with pytest.raises(nnkit.InputError, match="needs times"):
        append(series.query("hour == 0")[["lon", "lat", "t"]])


@pytest.mark.parametrize("staggered_from", [0, 4])
def test_a_staggered_hour_is_one_time(series, append, staggered_from):
    early = pd.to_timedelta(series["station"] % 9 * (series["hour"] >= staggered_from), unit="min")
    table = series.assign(time=series["time"] - early)
    append(table.query("hour < 4"))
    cube = append(table.query("hour == 4"))
    np.testing.assert_array_equal(cube["time"], series["time"].unique()[:5])


@pytest.mark.parametrize("aggregate", ["sum", "mean"])
def test_a_period_waits_until_it_is_over(series, append, aggregate):
    settings = {"time_step": "6h", "aggregate": aggregate}
    counts = [append(series[series["hour"] <= h], **settings).sizes["time"] for h in (5, 10, 11)]
    assert counts == [1, 1, 2]
    for hours in "== 17", ">= 15":
        with pytest.raises(nnkit.InputError, match="no whole period"):
            append(series.query(f"hour {hours}"), **settings)
    cube = append(series.query("12 <= hour < 18"), **settings)
    wanted = series.query("12 <= hour < 18").groupby("station")["t"].agg(aggregate).mean()
    assert cube["t"][2].mean() == pytest.approx(wanted, rel=0.05)


def test_a_period_may_lack_a_variable(series, append, suffix):
    table = series.assign(rain=series["lon"].where(series["hour"] < 6))
    settings = {"value": ["t", "rain"], "time_step": "6h", "output": f"cube.{suffix}"}
    append(table.query("hour < 6"), **settings)
    cube = append(table.query("6 <= hour < 12"), **settings)
    assert cube["rain"].notnull().any(["lon", "lat"]).values.tolist() == [True, False]
    assert cube["time_bounds"].dt.hour.values.tolist() == [[0, 6], [6, 12]]


def test_numbered_steps_are_appended(series, append):
    table = series.drop(columns="time").rename(columns={"hour": "step"})
    append(table.query("step < 2"), time="step")
    assert append(table.query("step < 3"), time="step")["time"].values.tolist() == [0, 1, 2]
