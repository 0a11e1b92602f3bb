from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nnkit

HOLDOUT = {"method": "holdout", "test_size": 12}
EXACT = {"model": "adaline", "parameters": {"solver": "exact"}}


@pytest.fixture
def sales(rng):
    """Synthetic months with a trend, and a season that grows with it."""
    months = np.arange(108)
    season = 1 + 0.2 * np.sin(months * np.pi / 6) + 0.1 * (months % 12 == 11)
    values = (100 + 2.5 * months) * season * rng.normal(1, 0.015, 108)
    return pd.DataFrame({"Month": pd.date_range("2000", periods=108, freq="MS"), "v": values})


def errors(trials):
    assert trials["error"].dropna().tolist() == []
    return trials.groupby("model")["rmse"].mean()


def predictions(model, output="out"):
    return nnkit.load_results(output).predictions().query("model == @model")


@pytest.mark.parametrize("series", [{"steps": 12}, {"horizon": 12, "lags": 12}], ids=str)
def test_bounded_models_beat_seasonal_naive_on_a_growing_series(study, sales, series):
    mlp = {"model": "mlp", "parameters": {"hidden_layer_sizes": 8, "max_iter": 120}}
    models = ["rfnn", mlp, "rbf-lsq", "knn"]
    found = errors(study(models, {"table": sales, "series": series}, split=HOLDOUT))
    assert found[["rfnn", "mlp", "rbf-lsq", "knn"]].max() < 0.5 * found["baseline: seasonal naive"]


@pytest.mark.parametrize(
    ("columns", "series", "removed"),
    [
        (["v"], {}, "trend, multiplicative season of 12"),
        (["v", "Month"], {"season": False}, "trend"),
        (["v"], {"season": 6, "trend": False}, "season of 6"),
    ],
)
def test_what_is_removed_is_recorded(study, sales, columns, series, removed):
    trials = study("knn", {"table": sales[columns], "series": series}, split=HOLDOUT)
    assert trials["removed"].dropna().item().endswith(removed)


def test_a_stationary_series_reaches_the_model_as_it_is(study, spy, sales, rng):
    table = sales.assign(v=rng.normal(size=108))
    assert "removed" not in study("spy", {"table": table, "series": {}}, split=HOLDOUT)
    np.testing.assert_array_equal(spy[0]["Y"][:, 0], table["v"][1:96])


@pytest.mark.parametrize("series", [{"steps": 6, "lags": 3}, {"horizon": 2, "steps": 3}], ids=str)
def test_no_forecast_depends_on_a_value_after_its_origin(study, sales, series):
    spoilt, found = sales.assign(v=sales["v"] * np.where(sales.index > 95, 9, 1)), []
    for output, table in ("a", sales), ("b", spoilt):
        study(EXACT, {"table": table, "series": series}, output, split=HOLDOUT)
        every = nnkit.load_results(output).predictions()
        found.append(every["predicted"][every["origin"] <= sales["Month"][95]])
    assert len(found[0]) > 40
    np.testing.assert_array_equal(*found)


def test_a_transform_comes_before_the_trend(study):
    data = {"table": pd.DataFrame({"v": 1.1 ** np.arange(90)}), "series": {"steps": 5}}
    study("knn", data | {"transform": "log"}, split=HOLDOUT)
    np.testing.assert_allclose(*predictions("knn")[["predicted", "observed"]].T.values, rtol=1e-3)


def test_other_inputs_still_explain_an_adjusted_target(study, rng):
    price = rng.normal(0.3, 1, 150).cumsum()
    table = pd.DataFrame({"u": price, "v": 3 * np.roll(price, 1)})[1:]
    trials = study(EXACT, {"table": table, "inputs": "u", "series": {}}, split=HOLDOUT)
    assert trials["removed"].dropna().item() == "trend" and errors(trials)["adaline"] < 0.2


def test_each_series_has_its_own_season_and_level(study, sales):
    other = sales.assign(v=5000 - np.roll(sales["v"] / (100 + 2.5 * sales.index), 4) * 300)
    table = pd.concat([sales.assign(shop="p"), other.assign(shop="q")])
    found = errors(study("knn", {"table": table, "series": {"by": "shop"}}, split=HOLDOUT))
    assert found["knn"] < 0.4 * found["baseline: persistence"]


def test_a_test_table_that_goes_on_in_time_keeps_the_season(study, sales):
    data = {"table": sales[:84], "test": {"table": sales[84:]}, "series": {"steps": 6}}
    found = errors(study("knn", data))
    assert found["knn"] < 0.5 * found["baseline: seasonal naive"] < 20


def test_the_baselines_and_each_steps_row_and_time(study, sales):
    sales.to_csv("s.csv", index=False)
    study("knn", {"table": None, "file": "s.csv", "series": {"steps": 14}}, split=HOLDOUT)
    values, naive = sales["v"].to_numpy(), predictions("baseline: seasonal naive")
    target, step = naive["row"].to_numpy() - 2, naive["step"].to_numpy()
    origin = target - step
    np.testing.assert_allclose(naive["observed"], values[target])
    np.testing.assert_array_equal(
        naive[["time", "origin"]].T, sales["Month"].values[[target, origin]]
    )
    np.testing.assert_allclose(naive["predicted"], values[target - np.where(step > 12, 24, 12)])
    drift = values[origin] + step * (values[origin] - values[0]) / origin
    np.testing.assert_allclose(predictions("baseline: drift")["predicted"], drift)


def test_seasonal_naive_steps_back_over_a_gap(study, sales):
    study("knn", {"table": sales.drop(index=90), "series": {}}, split=HOLDOUT)
    naive = predictions("baseline: seasonal naive").set_index("time")["predicted"]
    assert naive[sales["Month"][[101, 102]]].tolist() == sales["v"][[89, 78]].tolist()


@pytest.mark.parametrize(("every", "period"), [("30min", 48), ("D", 7), ("B", 5), ("QE", 4)])
def test_the_calendar_gives_the_cycle(study, every, period):
    table = pd.DataFrame({"t": pd.date_range("1970", periods=150, freq=every), "v": range(150)})
    trials = study("knn", {"table": table, "series": {}}, split=HOLDOUT)
    assert errors(trials)["baseline: seasonal naive"] == period


def test_a_report_draws_forecasts_beside_other_data(sales, table):
    shops = pd.concat([sales.assign(shop="p"), sales.assign(shop="q")])
    data = [
        {"name": "shops", "table": shops, "target": "v", "series": {"steps": 3, "by": "shop"}},
        {"name": "undated", "table": sales[["v"]], "target": "v", "series": {}},
        {"name": "table", "table": table, "target": "v"},
    ]
    nnkit.run({"data": data, "models": "knn", "split": "holdout"}, "out")
    assert Path("out/report.html").read_text("utf-8").count("<figcaption>Forecasts of v") == 2
    times = pd.read_csv("out/predictions.csv").groupby("data")["time"].last()
    assert times["shops"].startswith("2008-12-01") and times["undated"] == "107"
    assert pd.isna(times["table"])
