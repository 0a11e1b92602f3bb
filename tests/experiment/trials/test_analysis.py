import numpy as np
import pandas as pd
import pytest

import nnkit


@pytest.fixture
def reports(rng):
    """20 stations over 12 days, each with an offset of its own."""
    x, y, offset = rng.random((3, 20))
    stations = pd.DataFrame({"station": [f"s{n}" for n in range(20)], "lon": x, "lat": 45 + y})
    days = [
        stations.assign(date=day, v=np.sin(2 * x + n) + n + 3 * offset + rng.normal(0, 0.05, 20))
        for n, day in enumerate(pd.date_range("2024-01-01", periods=12))
    ]
    return pd.concat(days, ignore_index=True)


def hidden(model="knn"):
    return nnkit.load_results("out").predictions().query("model == @model and fold == 0")


def test_the_entrant_is_nnkit_grid_and_wins_in_outages(study, reports):
    trials = study(
        ["grid", "knn"], {"table": reports}, split={"length": 3, "folds": 2}, metric="crps"
    )
    rows = (found := hidden("grid"))["row"]
    direct = nnkit.grid(reports.drop(index=rows), value="v", at=reports.loc[rows].drop(columns="v"))
    np.testing.assert_allclose(found["predicted"], direct["v"], rtol=1e-6)
    errors = trials.groupby("model")["rmse"].mean()
    assert errors["grid"] < 0.7 * errors["knn"] and errors["baseline: mean"] < 1.5
    by_time, by_station = pd.read_csv("out/by_time.csv"), pd.read_csv("out/by_station.csv")
    assert (len(by_time), len(by_station)) == (3 * 12, 3 * 20)
    assert by_time.query("model == 'knn'")["score"].mean() == pytest.approx(
        trials.query("model == 'knn'")["mae"].mean()
    )


@pytest.mark.parametrize(("split", "run"), [("stations", 12), ("times", 1), ("outages", 3)])
def test_how_long_each_split_hides_a_station(study, reports, split, run):
    study(data={"table": reports}, split={"method": split, "folds": 4})
    mask = np.isin(range(240), hidden()["row"]).reshape(12, 20)
    edges = np.flatnonzero(np.diff(np.pad(mask.T, [(0, 0), (1, 1)]).ravel()))
    assert np.median(edges[1::2] - edges[::2]) == run and set(mask.sum(axis=1)) == {5}


def test_other_models_are_fitted_at_each_time_unless_told(study, spy, reports):
    data = {"table": reports, "station": "station"}
    study("spy", data)
    assert {call["X"].shape for call in spy} == {(16, 3)}
    study({"model": "spy", "per_time": False}, data)
    assert spy[-1]["X"].shape == (12 * 16, 3)


def test_a_lone_report_is_left_out_and_noted(study, reports):
    study(data={"table": reports[:41], "station": "station"})
    assert nnkit.load_results("out").left_out["row"].tolist() == [40]


@pytest.mark.parametrize(
    ("model", "split", "message"),
    [
        ({"parameters": {"output": "a.nc"}}, "stations", "not 'output'"),
        ({"parameters": {"terrain": "absent.nc"}}, "stations", "absent.nc does not exist"),
        ({"parameters": {"covariates": "absent"}}, "stations", "absent"),
        ({"sweep": {"kind": ["rain", "snow"]}}, "stations", "snow"),
        ({}, "rolling", "need training rows at their times"),
    ],
)
def test_check_finds_what_would_stop_gridding(reports, model, split, message):
    config = {"data": {"table": reports, "target": "v"}, "models": {"model": "grid", **model}}
    with pytest.raises(nnkit.InputError, match=message):
        nnkit.check(config | {"split": split})
