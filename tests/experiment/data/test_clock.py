import numpy as np
import pandas as pd
import pytest

import nnkit

MONTHS = pd.date_range("1990", periods=30, freq="MS")
QUARTERS = pd.period_range("1990", periods=30, freq="Q")
WEEKS = pd.date_range("2020-09-07", periods=30, freq="7D")
LAST_ROWS = {"method": "holdout", "test_size": 5}
CLOCKS = [
    *({name: MONTHS.strftime("%Y-%m")} for name in ["Month", "Day", "Period", "ds", "Year"]),
    {"start": MONTHS},
    {"x": MONTHS.strftime("%b %Y")},
    {"Month": MONTHS.strftime("%Y%m").astype(int)},
    {"TIME_PERIOD": MONTHS.strftime("%YM%m")},
    {"Quarter": QUARTERS.astype(str)},
    {"date": QUARTERS.strftime("Q%q %Y")},
    {"q": QUARTERS},
    {"Week": WEEKS.strftime("%G-W%V")},
    {"k": WEEKS.strftime("%Y%m%d").astype(int)},
    {"season": 1950 + np.arange(30)},
    {"Year": MONTHS.year, "Period": MONTHS},
    {"from": WEEKS, "to": WEEKS + pd.Timedelta(days=6), "printed": "2024-01-05"},
]


def learnt(study, spy, table, **data):
    study("spy", {"table": table, "series": {"trend": False}, **data}, split=LAST_ROWS)
    return spy[0]["Y"].ravel().tolist()


@pytest.mark.parametrize("clock", CLOCKS, ids=lambda clock: "+".join(clock))
def test_dates_of_any_name_order_a_series_and_show_its_gaps(study, spy, clock):
    table = pd.DataFrame({**clock, "v": np.arange(30.0)}).drop(index=9)[::-1]
    assert learnt(study, spy, table) == [*range(1, 9), *range(11, 25)]


def test_an_index_of_dates_orders_a_series(study, spy):
    table = pd.DataFrame({"v": np.arange(30.0)}, MONTHS)[::-1]
    assert learnt(study, spy, table) == list(range(1, 25))


def test_measurements_and_cycles_order_nothing(study, spy, rng):
    others = {"mass": rng.integers(1700, 2200, 30), "Month": np.arange(30) % 12 + 1}
    assert learnt(study, spy, pd.DataFrame({"v": np.arange(30.0), **others})) == list(range(1, 25))


def test_dates_that_disagree_need_a_choice(study, spy):
    table = pd.DataFrame({"sown": MONTHS, "cut": MONTHS[::-1], "v": np.arange(30.0)})
    with pytest.raises(nnkit.InputError, match="'sown' and 'cut' hold dates in different orders"):
        learnt(study, spy, table)
    assert learnt(study, spy, table, time="cut")[0] == 28
