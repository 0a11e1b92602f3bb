"""Test rows cannot reach scaling, target transforms or tuning."""

import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit.experiment.config.metrics import metric_named
from nnkit.experiment.trials import trial

TUNED = {"model": "spy", "tune": {"offset": [0.0, 2.0, 1e6]}, "tune_folds": 2}
SPLITS = [
    {"method": "holdout"},
    {"method": "kfold", "folds": 2},
    {"method": "group", "column": "g", "folds": 2},
    {"method": "column", "column": "g"},
    {"method": "blocks", "folds": 2},
    {"method": "rolling", "folds": 2},
]
CALLS_IN_A_TRIAL = 3 * 2 * 2 + 1  # a fit and a score for each choice and inner fold, then a fit


@pytest.fixture(autouse=True)
def spy_on_tuning_scores(spy, monkeypatch):
    class Watched(type(metric_named("rmse"))):
        def score(self, predictions):
            spy.append({"observed": predictions.observed, "predicted": predictions.predicted})
            return super().score(predictions)

    monkeypatch.setattr(trial, "metric_named", lambda name: Watched())


def first_fold(study, spy, table, output, **data):
    """All that was seen while tuning and fitting for fold 0, and that fold's test rows."""
    spy.clear()
    trials = study(TUNED, {"table": table, **data}, output)
    first = trials.query("model == 'spy' and fold == 0")
    assert first["status"].item() == "ok"
    assert "X" in spy[CALLS_IN_A_TRIAL - 1] and "observed" in spy[CALLS_IN_A_TRIAL - 2]
    return spy[:CALLS_IN_A_TRIAL], nnkit.load_results(output).predictions(first)["row"].unique()


@pytest.mark.parametrize("scale", ["standard", "minmax"])
@pytest.mark.parametrize("split", SPLITS, ids=lambda split: split["method"])
def test_changing_test_rows_changes_nothing_that_training_sees(
    study, spy, table, rng, split, scale
):
    table = table.assign(g=np.arange(60) % 6, x=rng.random(60), y=rng.random(60))
    data = {"inputs": ["a", "b"], "scale": scale, "transform": "standard", "split": split}
    before, test = first_fold(study, spy, table, "clean", **data)
    table.loc[test, ["a", "b", "v"]] += 1e6
    after, _ = first_fold(study, spy, table, "spoilt", **data)
    np.testing.assert_equal(after, before)
    table.loc[table.index.difference(test)[0], "a"] += 1  # while a training row does matter
    assert not np.array_equal(
        first_fold(study, spy, table, "c", **data)[0][-1]["X"], before[-1]["X"]
    )


def test_a_series_future_cannot_reach_training_or_tuning(study, spy, rng):
    table = pd.DataFrame({"v": rng.random(200)})
    series = {"lags": [0, 3], "horizon": 3, "steps": 4}
    data = {"series": series, "scale": "standard", "split": "holdout"}
    before, test = first_fold(study, spy, table, "clean", **data)
    first_origin = test.min() - 3
    table.loc[first_origin + 1 :, "v"] += 1e9
    after, _ = first_fold(study, spy, table, "spoilt", **data)
    np.testing.assert_equal(after, before)


def test_tuning_picks_the_best_choice_and_skips_one_that_fails(study, spy, table):
    model = {"model": "spy", "tune": {"offset": [0, 2, 5], "fault": ["raise", ""]}}
    trials = study(model, {"table": table.assign(v=table["b"] + 2)}).query("model == 'spy'")
    assert set(trials["tuned"]) == {"offset=2, fault="}
    assert trials["rmse"].max() < 1e-12
    assert trials["warnings"].str.contains("out of luck").all()


@pytest.mark.parametrize("transform", ["standard", "log", "log1p", "sqrt"])
def test_scores_are_in_the_targets_own_units(study, table, transform):
    inverse = {"log": np.exp, "log1p": np.expm1, "sqrt": np.square}.get(
        transform, lambda z: 9 * z + 4
    )
    data = {"table": table.assign(v=inverse(table["b"] + 1)), "transform": transform}
    trials = study({"model": "adaline", "parameters": {"solver": "exact"}}, data)
    assert trials.query("model == 'adaline'")["max_error"].max() < 1e-6


@pytest.mark.parametrize("split", ["kfold", "holdout"])
def test_a_row_is_never_tested_against_its_copy(study, table, split):
    nearest = {"name": "nearest", "model": "knn", "parameters": {"n_neighbors": 1}}
    tuned = {"model": "knn", "tune": {"n_neighbors": [1, 3]}}
    study([nearest, tuned], {"table": pd.concat([table] * 3)}, split=split)
    found = nnkit.load_results("out").predictions().query("model == 'nearest'")
    assert (found["observed"] != found["predicted"]).all()
    assert len(found) == (180 if split == "kfold" else 36)


def test_inputs_that_are_categories_may_repeat(study):
    a, b = np.tile([[0, 0, 1, 1], [0, 1, 0, 1]], 15)
    trials = study(data={"table": pd.DataFrame({"a": a, "b": b, "v": a ^ b})})
    assert trials.query("model == 'knn'")["accuracy"].min() == 1


def test_training_rows_inside_a_test_file_are_not_scored(study, table, caplog):
    study(data={"table": table[10:50], "test": {"table": table}})
    assert set(nnkit.load_results("out").predictions()["row"]) == {*range(10), *range(50, 60)}
    assert "40 row(s) of the test set" in caplog.text
    with pytest.raises(nnkit.InputError, match="repeat the training rows"):
        study(data={"test": {"table": table[::-2]}})
    with pytest.raises(nnkit.InputError, match="repeat the training rows"):
        study(data={"table": table[:20], "test": {"table": table[:20]}})


@pytest.mark.parametrize(
    ("model", "task"),
    [
        ("scipy-rbf", "regression"),
        ({"model": "sklearn", "parameters": {"estimator": "SVR"}}, "regression"),
        ({"model": "sklearn", "parameters": {"estimator": "SVC"}}, "classification"),
    ],
)
def test_outside_models_are_not_handicapped_by_units(study, table, model, task):
    table = table.assign(b=table["b"] * 1e4)
    data = {"table": table if task == "regression" else table.assign(v=table["a"] > 0.5)}
    default, scaled, raw = (
        study(model, data | {"scale": scale}).iloc[:, 5].tolist()
        for scale in ("auto", "standard", "none")
    )
    assert default == scaled != raw
