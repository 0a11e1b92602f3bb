"""Rain over a longer time step, and values below a limit of detection."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit.gridding import GridSettings, job


@pytest.fixture
def gauges(stations):
    times = pd.Series(pd.date_range("2024-01-01", periods=24, freq="h"), name="time")
    return stations[:8].assign(station=range(8), rain=2.0).merge(times, "cross")


def totals(table, value="rain", step="3h"):
    return nnkit.grid(table, value=value, time_step=step, at=table[["lon", "lat"]][:1])


@pytest.mark.parametrize(("step", "periods", "total"), [("1h", 24, 2), ("3h", 8, 6), ("1D", 1, 48)])
def test_rain_is_summed(gauges, step, periods, total):
    np.testing.assert_allclose(totals(gauges, step=step)["rain"], np.full((periods, 1), total))


def test_duplicates_twins_and_slower_gauges_give_the_same_total(gauges):
    twin = gauges.query("station == 0").assign(station=99)
    slow = gauges.query("station == 1 and time.dt.hour % 3 == 0").assign(rain=6.0)
    table = pd.concat([gauges.query("station != 1"), gauges[:5], twin, slow])
    np.testing.assert_allclose(totals(table)["rain"], np.full((8, 1), 6))


def test_staggered_reports_are_summed(gauges):
    gauges["time"] -= pd.to_timedelta(gauges.index % 7, "min")
    np.testing.assert_allclose(totals(gauges)["rain"], np.full((8, 1), 6))


def test_an_incomplete_period_is_left_out(gauges, findings):
    gauges.loc[4, "rain"] = np.nan
    result = totals(gauges[gauges["time"].dt.hour < 23])
    np.testing.assert_allclose(result["rain"][:, 0], [6] * 7 + [np.nan])
    assert findings(result).query("reason.str.contains('incomplete')")["reports"].item() == 2 + 16
    with pytest.raises(nnkit.InputError, match=r"time_step.*no total"):
        totals(gauges, step="2D")


def test_a_name_may_state_the_hours_that_a_report_covers(gauges):
    table = gauges.query("time.dt.hour % 3 == 0").assign(rr1=2.0, rr3=6.0, rain_24h=48.0)
    for name in "rr3", "rain_24h":
        assert totals(table, name, "1D")[name].item() == pytest.approx(48)
    with pytest.raises(nnkit.InputError, match="no total"):
        totals(table, "rr1", "1D")


@pytest.mark.parametrize("name", ["snow_depth", "rain_rate", "rain (mm/h)", "temperature"])
def test_states_and_rates_are_averaged(gauges, name):
    result = totals(gauges.assign(**{name: 2.0}), [name, "rain"])
    np.testing.assert_allclose(next(iter(result.values())), 2)
    np.testing.assert_allclose(result["rain"][:8], 6)


@pytest.mark.parametrize("written", ["<0,5", "< 0,5", "≤0,5", "<=0,5"])
def test_upper_limits_reach_the_analysis(written, findings):
    cells = [(0, written), (1, "2,5"), (2, written), (2, written), (3, written), (3, "0,75")]
    rows = "".join(f"{x};{x % 2};{cell}\n" for x, cell in cells)
    Path("air.csv").write_text(f"x;y;no2\n{rows}", "utf-8")
    prepared = job.prepare(GridSettings.checked({"file": "air.csv", "value": "no2"}))
    (reports,) = prepared.observations.histories[0].by_time(1)
    assert reports.values[:, 0].tolist() == [0.5, 2.5, 0.5, 0.5]
    assert reports.below.tolist() == [True, False, True, False]
    found = findings(nnkit.grid("air.csv", value="no2", resolution=1))
    assert found.query("action == 'censored'")["reports"].item() == 4


def test_a_limit_in_the_first_row_is_no_heading():
    Path("air.csv").write_text("site,no2\na,<0.5\nb,1.5\nc,2.5\n")
    assert len(nnkit.read("air.csv")) == 3
