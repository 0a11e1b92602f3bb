from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit.numerics.spatial.sphere import on_sphere

LAST_ROWS = {"method": "holdout", "shuffle": False, "test_size": 5}


def predictions(model):
    return nnkit.load_results("out").predictions().query("model == @model")


def test_lon_lat_go_on_the_sphere_and_are_not_scaled_apart(study, spy, table):
    table = table.assign(Longitude=(170 + 20 * table["a"] + 180) % 360 - 180, Lat=table["b"])
    study("spy", {"table": table, "inputs": ["Lat", "Longitude"]}, split=LAST_ROWS)
    places = on_sphere(table["Longitude"], table["Lat"])[:55]
    np.testing.assert_allclose(spy[0]["X"], places)
    assert spy[0]["scaling"] == "none"
    study("spy", {"table": table, "inputs": ["Longitude", "Lat", "a"]}, split=LAST_ROWS)
    np.testing.assert_allclose(
        spy[-1]["X"].std(axis=0)[:3], places.std(axis=0) / places.std(axis=0).max()
    )


def test_kilometres_named_as_degrees_are_refused(study, table):
    data = {"table": (table * 500).rename(columns={"a": "lon", "b": "lat"})}
    with pytest.raises(nnkit.InputError, match="planar: true"):
        study(data=data)
    assert set(study(data=data | {"planar": True})["status"]) == {"ok"}


def test_only_rows_without_a_target_are_left_out(study, table, caplog):
    table.loc[3, "a"] = table.loc[9, "v"] = np.nan
    study()
    assert set(predictions("knn")["row"]) == set(range(60)) - {9}
    assert "1 row(s) with no target; the first is row 9" in caplog.text


def test_a_stray_word_does_not_turn_numbers_into_classes(command, table):
    table["v"] = table["v"].astype(object).mask(table.index == 4, "broken")
    result = command("check", "data: {file: t.csv, target: v}\nmodels: knn")
    assert "line 6: column 'v' holds 'broken'" in result.output


@pytest.mark.parametrize("labels", [("low", "high"), (-1, 1), (False, True)])
def test_classes_are_recognised_and_the_baseline_is_the_majority(study, table, labels):
    table["v"] = np.where(table["a"].rank() > 40, labels[1], labels[0])
    accuracy = study().groupby("model")["accuracy"].mean()
    assert accuracy["baseline: majority"] == pytest.approx(2 / 3)
    assert accuracy["knn"] > 0.85


def test_weights_reach_the_model_and_the_baseline(study, spy, table):
    study("spy", {"weight": "a"}, split=LAST_ROWS)
    np.testing.assert_array_equal(spy[0]["weights"], table["a"][:55])
    mean = np.average(table["v"][:55], weights=table["a"][:55])
    np.testing.assert_allclose(predictions("baseline: mean")["predicted"], mean)


def test_several_targets(study, table):
    study(data={"target": ["v", "b"]})
    observed = predictions("knn").pivot(index="row", columns="target", values="observed")
    np.testing.assert_array_equal(observed[["v", "b"]], table[["v", "b"]])


def test_sparse_rows_serve_sparse_and_dense_models(table):
    with open("t.svm", "w") as file:  # noqa: PTH123
        file.writelines(f"{1 if a > b else -1} 1:{a} 7:{b}\n" for a, b, _ in table.to_numpy())
    data = {"file": "t.svm", "target": nnkit.read("t.svm").columns[0]}
    trials = nnkit.run({"data": data, "models": ["knn", "perceptron"], "report": False})
    assert trials.groupby("model")["accuracy"].mean()[["knn", "perceptron"]].min() > 0.9


def test_the_seed_reaches_the_model_unless_it_is_fixed(study, spy):
    study(
        ["spy", {"model": "spy", "parameters": {"random_state": 9}}], seeds=[3, 4], split="holdout"
    )
    assert {call["random_state"] for call in spy} == {3, 4, 9}


def test_lags_horizon_and_persistence(study, spy):
    table = pd.DataFrame({"v": np.arange(30.0), "u": 100 + np.arange(30.0)})
    series = {"lags": [4, 0], "input_lags": [1], "horizon": 2, "trend": False}
    trials = study("spy", {"table": table, "inputs": "u", "series": series}, split=LAST_ROWS)
    assert (spy[0]["X"][0].tolist(), spy[0]["Y"][0].tolist()) == ([0, 4, 103], [6])
    assert spy[0]["Y"].max() == 23  # the first test forecast starts there
    assert trials.set_index("model").loc["baseline: persistence", "rmse"] == 2


def test_chained_forecasts_feed_on_themselves(study, spy):
    data = {"table": pd.DataFrame({"v": np.arange(30.0)}), "series": {"steps": 3}}
    study({"model": "spy", "parameters": {"offset": 1.5}}, data, split=LAST_ROWS)
    errors = predictions("spy").eval("error = predicted - observed").groupby("step")["error"]
    assert errors.unique().map(list).to_dict() == {1: [0.5], 2: [1.0], 3: [1.5]}


def test_windows_never_span_a_gap_a_missing_value_or_two_series(study, spy):
    months = pd.DataFrame(
        {"date": pd.date_range("2020", periods=40, freq="MS"), "v": np.arange(40.0)}
    )
    first = months.drop(index=7).assign(site="p")
    second = months.assign(site="q", v=(months["v"] + 1000).mask(months.index == 12))
    table = pd.concat([first, second]).sample(frac=1, random_state=0)
    study("spy", {"table": table, "series": {"lags": [1, 0], "by": "site"}}, split=LAST_ROWS)
    windows = np.hstack([spy[0]["X"], spy[0]["Y"]])
    assert (np.diff(windows) == 1).all()
    assert len(windows) == 2 * (38 - 5 - 3)
    with pytest.raises(nnkit.InputError, match=r"date is repeated.*series\.by"):
        study("spy", {"table": table, "series": {}})


def test_a_model_with_memory_runs_up_to_the_test_rows(study, registry):
    class Counter(nnkit.Model):
        sequential = True

        def _fit(self, X, Y, weights):
            pass

        def _predict(self, X):
            return np.arange(1.0, len(X) + 1)[:, None]

    nnkit.register("counter", Counter)
    table = pd.DataFrame({"v": np.arange(30.0)})
    trials = study("counter", {"table": table, "series": {"trend": False}})
    assert trials.query("model == 'counter'")["rmse"].max() == 0


@pytest.mark.parametrize(
    "clock",
    [
        {"Year": 2000 + np.arange(30) // 12, "Month": np.arange(30) % 12 + 1},
        {"date": pd.date_range("2024-01-20", periods=30).strftime("%Y%m%d").astype(int)},
        {"time": 70_000 + 5 * np.arange(30)},
    ],
    ids=["parts", "compact", "counter"],
)
def test_a_series_written_newest_first_is_put_in_order(study, spy, clock):
    table = pd.DataFrame({**clock, "v": np.arange(30.0)})[::-1]
    study("spy", {"table": table, "series": {"trend": False}}, split=LAST_ROWS)
    assert spy[0]["Y"].ravel().tolist() == list(range(1, 25))


def test_row_numbers_are_no_default_input(study, table):
    study(data={"table": table.assign(Id=range(1, 61), year=range(60))})
    assert nnkit.load_results("out").manifest["data"][0]["inputs"] == ["a", "b", "year"]
    study(data={"table": table.assign(ID=np.arange(60)[::-1] * 3)})
    assert nnkit.load_results("out").manifest["data"][0]["inputs"] == ["a", "b"]


def test_a_column_of_rare_remarks_costs_no_rows(study, table):
    study(data={"table": table.assign(remark=["odd"] * 12 + [None] * 48)})
    assert len(predictions("knn")) == 60


def test_weekends_are_no_gaps_in_working_days_but_a_holiday_is(study, spy, caplog):
    table = pd.DataFrame({"date": pd.bdate_range("2024", periods=40), "v": np.arange(40.0)})
    study(
        "spy",
        {"table": table.drop(index=20), "series": {"lags": 7, "trend": False}},
        split=LAST_ROWS,
    )
    assert spy[0]["Y"].ravel().tolist() == [*range(7, 20), *range(28, 35)]
    assert "1 gap(s) in time" in caplog.text


@pytest.mark.parametrize(
    ("target", "settings", "task"),
    [
        ("count", {}, "regression"),
        ("Class", {}, "classification"),
        ("count", {"metric": "f1_macro"}, "classification"),
        ("count", {"split": "stratified"}, "classification"),
    ],
)
def test_a_few_whole_numbers_are_classes_on_any_sign_of_it(study, table, target, settings, task):
    study(data={"table": table.assign(**{target: np.arange(60) % 3}), "target": target}, **settings)
    assert nnkit.load_results("out").manifest["data"][0]["task"] == task


def test_a_station_number_is_no_default_input_beside_its_place(study, table):
    places = table.rename(columns={"a": "lon", "b": "lat"})
    study(data={"table": places.assign(station_id=np.arange(60) % 7)})
    assert nnkit.load_results("out").manifest["data"][0]["inputs"] == ["lon", "lat"]


def test_fit_and_a_study_choose_the_same_default_inputs(study, table, nnkit_cli):
    table = table.rename(columns={"a": "lon", "b": "lat"}).assign(
        id=range(60),
        fold=np.arange(60) % 3,
        station=7000 + np.arange(60) % 7,
        remark=["odd"] * 12 + [None] * 48,
        depth=np.arange(60) % 11,
    )
    table.to_csv("t.csv", index=False)
    study(data={"table": None, "file": "t.csv"})
    assert nnkit_cli("fit t.csv --target v --model knn -o model").exit_code == 0
    in_study = nnkit.load_results("out").manifest["data"][0]["inputs"]
    assert in_study == list(nnkit.load("model").columns_["inputs"]) == ["lon", "lat", "depth"]


def test_a_plugins_own_scaling_parameter_is_left_alone(study, table, registry):
    seen = []

    class Own(nnkit.Model):
        scaling: str = nnkit.param("mine", "Nothing to do with maps.")
        map_axes: int = nnkit.param(7, "Nor is this.")

        def _fit(self, X, Y, weights):
            seen.append((self.scaling, self.map_axes))

        def _predict(self, X):
            return X[:, :1]

    nnkit.register("own", Own)
    study("own", {"table": table.rename(columns={"a": "lon", "b": "lat"})})
    assert set(seen) == {("mine", 7)}


def test_the_config_overrules_a_models_map_parameters(study, spy, table):
    places = table.rename(columns={"a": "lon", "b": "lat"})
    study({"model": "spy", "parameters": {"scaling": "mine"}}, {"table": places})
    assert {call["scaling"] for call in spy} == {"mine"}


@pytest.mark.parametrize(
    ("settings", "inputs", "axes"),
    [
        ({}, ["lon", "lat", "x", "y"], 5),
        ({"planar": True}, ["lon", "lat", "x", "y"], 4),
        ({"coordinates": ["lat", "lon"]}, ["lon", "lat", "x", "y"], 5),
        ({"coordinates": ["y", "x"]}, ["y", "x", "lat", "lon"], 4),
        ({"coordinates": []}, ["x", "y", "lat", "lon"], 4),
    ],
)
def test_the_choice_of_coordinates(study, spy, table, settings, inputs, axes):
    table = table.rename(columns={"a": "x", "b": "y"}).eval("lat = 45 + y").eval("lon = 3 + x")
    study("spy", {"table": table, **settings})
    assert nnkit.load_results("out").manifest["data"][0]["inputs"] == inputs
    assert spy[0]["X"].shape[1] == axes


def test_a_test_file_inherits_options_only_in_the_same_format(table, registry):
    class Marked(nnkit.Reader):
        @classmethod
        def recognises(cls, opening):
            return opening.startswith(b"MARKED")

        def read(self, path):
            return pd.read_csv(path, skiprows=1)

    nnkit.register("marked", Marked)
    Path("elsewhere").mkdir()
    table[:40].to_csv("elsewhere/train.txt", index=False, header=False)
    table[40:].to_csv("elsewhere/same.txt", index=False, header=False)
    Path("elsewhere/other.txt").write_text("MARKED\n" + table[40:].to_csv(index=False))
    Path("elsewhere/c.yaml").write_text(
        "data: {file: train.txt, options: {columns: [a, b, v]}, target: v}\nmodels: knn"
    )
    for name in ("same.txt", "other.txt"):
        nnkit.check("elsewhere/c.yaml", {"data.0.test": name})


def test_a_study_reads_angles_as_gridding_does(study, spy, table):
    places = table.assign(a=-table["a"].round(3), b=table["b"].round(3))
    places = places.rename(columns={"a": "lon", "b": "lat"})
    study("spy", data={"table": places})
    expected = spy[0]["X"]
    spy.clear()
    angles = places.assign(lon=places["lon"].abs().map("{}W".format))
    study("spy", data={"table": angles}, output="angles")
    np.testing.assert_array_equal(spy[0]["X"], expected)
    with pytest.raises(nnkit.InputError, match="no longitude and latitude"):
        study("spy", data={"table": angles.assign(lat="95N")})
