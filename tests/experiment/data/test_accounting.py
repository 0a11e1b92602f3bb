"""Missing values, copies and categories, and what the outputs say of them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nnkit

LAST = {"method": "holdout", "shuffle": False, "test_size": 20}
NEAREST = {"model": "knn", "parameters": {"n_neighbors": 1}}


def predictions(output="out"):
    return nnkit.load_results(output).predictions().query("model == 'knn'")


def test_inputs_are_imputed_from_the_training_rows_with_indicators(study, spy, table):
    table = table.assign(soil=np.where(table["a"] > 0.5, "clay", "sand"))
    table.loc[[2, 50], "a"] = table.loc[5, "soil"] = table.loc[55, "b"] = np.nan
    table.loc[40:, "a"] += 100
    trials = study("spy", {"table": table}, split=LAST)
    X = spy[0]["X"]
    assert X.shape == (40, 6) and X[2, 0] == table["a"][:40].median()
    assert np.argwhere(X[:, 4:]).tolist() == [[2, 0], [5, 1]]
    assert trials["test_rows"].tolist() == [20, 20] and set(trials["status"]) == {"ok"}
    assert "4 of 60 samples have inputs imputed" in Path("out/ranking.md").read_text("utf-8")


def test_every_output_names_the_rows_and_classes_left_out(study, table):
    table = table.assign(v=["p", "q"] * 29 + ["rare", "rare"], w=1.0)
    table.loc[58:, "w"] = table.loc[7, "v"] = np.nan
    study(data={"table": table, "weight": "w"}, report=True)
    for name in ("report.html", "ranking.md", "ranking.tex", "run.json"):
        text = Path("out", name).read_text("utf-8")
        assert all(part in text for part in ("2 row(s) with no weight", "no target", "rare"))
    listed = pd.read_csv("out/left_out.csv").fillna("")
    assert listed[["row", "class"]].to_numpy().tolist() == [[58, "rare"], [59, "rare"], [7, ""]]
    assert set(pd.read_csv("out/ranking.csv")["rows_left_out"]) == {3}
    assert json.loads(Path("out/run.json").read_text())["data"][0]["classes_left_out"] == ["rare"]


@pytest.mark.parametrize(
    ("distinct", "columns", "whole", "classes"),
    [(49, 3, False, False), (6, 1, True, False), (8, 1, False, True), (20, 6, True, True)],
)
def test_copies_of_few_rows_stay_together(study, rng, distinct, columns, whole, classes):
    X = np.column_stack([rng.permutation(distinct) for _ in range(columns)]) * (1 if whole else 0.3)
    v = np.arange(distinct) % 2 if classes else rng.normal(size=distinct)
    study(NEAREST, {"table": pd.concat([pd.DataFrame(X).assign(v=v)] * 5)})
    found = predictions()
    assert len(found) == 5 * distinct
    assert found.groupby(found["row"] % distinct)["fold"].nunique().max() == 1


def test_replicates_of_a_few_doses_are_no_copies(study, rng):
    dose = np.repeat([0.1, 0.5, 0.9], 30)
    study(data={"table": pd.DataFrame({"dose": dose, "v": rng.random(90) < dose})})
    assert len(predictions()) == 90


@pytest.mark.parametrize("split", [{"column": "g", "folds": 3}, {"shuffle": False}, LAST])
def test_no_split_tests_a_copy_unless_allowed(study, table, split):
    data = {
        "table": pd.concat([table, table[:5]]).assign(g=np.arange(65) // 5),
        "inputs": ["a", "b"],
    }
    data["table"].iloc[:5, -1] = 4  # so that groups dealt at random are likely apart
    study(NEAREST, data, split=split, seeds=3)
    assert (predictions().eval("observed != predicted")).all()
    assert {*range(60, 65)} <= {*nnkit.load_results("out").left_out["row"]}
    study(NEAREST, data | {"allow_copies": True}, split=split, seeds=3)
    assert predictions().eval("observed == predicted").any()


def test_an_equal_report_of_another_day_is_no_copy(study, table):
    days = pd.concat(
        [table.assign(date=day, fold=n - 1) for n, day in enumerate(["2024-01-01", "2024-01-02"])]
    )
    study(data={"table": days, "inputs": ["a", "b"]})
    assert len(predictions()) == 60


def test_one_split_gives_one_score_however_it_comes(study, table):
    table = table.assign(soil=["clay", "sand"] * 25 + ["peat"] * 10, note=[1.0] * 25 + [None] * 35)
    table.loc[[3, 45], "a"] = np.nan
    table = pd.concat([table, table[:4]], ignore_index=True)
    tuned = {"model": "knn", "tune": {"n_neighbors": [1, 2, 9]}}
    ways = [
        {"table": table[:40], "test": {"table": table[40:]}},
        {"table": table.assign(subset=["train"] * 40 + ["test"] * 24)},
        {"table": table, "split": {"test_rows": list(range(40, 64))}},
    ]
    found = [study(tuned, data)[["rmse", "test_rows"]].to_numpy().tolist() for data in ways]
    assert found[0] == found[1] == found[2] and found[0][0][1] == 20


def test_check_catches_test_labels_that_training_never_saw(table, caplog):
    table = table.assign(v=["no", "yes"] * 20 + ["no.", "yes."] * 10)
    marked = table.assign(fold=[-1] * 40 + [0] * 20)
    for data in ({"table": table[:40], "test": {"table": table[40:]}}, {"table": marked}):
        config = {"data": data | {"target": "v"}, "models": "knn"}
        with pytest.raises(nnkit.InputError, match=r"no training row has: 'no\.', 'yes\.'"):
            nnkit.check(config)
        nnkit.check(config, {"data.0.allow_unseen_classes": True})
    assert "classes that their training rows lack" in caplog.text
    data = {"table": table[:40], "test": {"table": table[40:].assign(v=1)}, "target": "v"}
    with pytest.raises(nnkit.InputError, match="write them alike"):
        nnkit.check({"data": data, "models": "knn"})


@pytest.mark.parametrize(
    ("form", "keys"),
    [("{}", {"categorical": "Kind"}), ("{}", {"options": {"text": ["kind"]}}), ("0{}100", {})],
)
def test_codes_can_be_categories(study, rng, form, keys):
    site = rng.integers(4, size=80)
    v = np.array([5, -3, 8, -6])[site] + rng.normal(0, 0.1, 80)
    pd.DataFrame({"kind": map(form.format, site), "v": v}).to_csv("t.csv", index=False)
    trials = study("adaline", {"table": None, "file": "t.csv", **keys})
    assert trials.query("model == 'adaline'")["rmse"].max() < 0.3


def test_a_categorical_target_is_classes(study, table):
    assert "accuracy" in study(
        data={"table": table.assign(v=np.arange(60) % 4), "categorical": "v"}
    )


@pytest.mark.parametrize("trend", [0, 1])
def test_a_series_other_inputs_are_imputed(study, table, trend):
    table = table.assign(v=table["v"] + trend * table.index)
    data = {"series": {"steps": 2}, "inputs": "a"}
    whole = study(data=data | {"table": table})
    gappy = study(data=data | {"table": table.assign(a=table["a"].mask(table.index % 7 == 2))})
    assert set(gappy["status"]) == {"ok"} and gappy["test_rows"].equals(whole["test_rows"])
