from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as theirs
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import KNNImputer
from sklearn.linear_model import BayesianRidge, LogisticRegression, Ridge
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import nnkit

LAST = {"method": "holdout", "shuffle": False, "test_size": 20}


def of(trials, model):
    return trials[trials["model"] == model]


@pytest.fixture
def classes(table, rng):
    return table.assign(v=np.where(table["a"] + rng.normal(0, 0.3, 60) > 0.6, "ill", "well"))


@pytest.mark.parametrize("estimator", [LogisticRegression(class_weight={"ill": 2}), SVC()])
@pytest.mark.parametrize("metric", ["roc_auc", "balanced_accuracy"])
def test_an_estimator_on_supplied_splits_scores_as_in_scikit_learn(
    study, classes, estimator, metric
):
    pipeline = make_pipeline(StandardScaler(), estimator)
    pairs = list(ShuffleSplit(3, test_size=20, train_size=30, random_state=0).split(classes))
    trials = study(pipeline, {"table": classes}, split=pairs, metric=metric)
    wanted = cross_val_score(pipeline, classes[["a", "b"]], classes["v"], cv=pairs, scoring=metric)
    np.testing.assert_allclose(of(trials, "Pipeline")[metric], wanted)
    assert not hasattr(estimator, "classes_")


def test_a_pipeline_can_take_the_columns_as_they_are(study, classes):
    table = classes.assign(
        soil=["clay", "sand", "peat"] * 20, a=classes["a"].mask(classes["b"] < 0.2)
    )
    steps = make_column_transformer((OneHotEncoder(), ["soil"]), (KNNImputer(), ["a", "b"]))
    pipeline = make_pipeline(steps, LogisticRegression())
    trials = study(
        {"model": pipeline, "raw": True}, {"table": table}, split=LAST, metric="log_loss"
    )
    chances = pipeline.fit(table[:40], table["v"][:40]).predict_proba(table[40:])
    written = of(pd.read_csv("out/predictions.csv"), "Pipeline")
    np.testing.assert_allclose(written[["probability ill", "probability well"]], chances)
    assert trials["log_loss"][1] == pytest.approx(theirs.log_loss(table["v"][40:], chances))


def test_mase_has_a_seasonal_scale_for_each_series(study):
    rising = pd.DataFrame({"date": pd.date_range("2020", periods=60, freq="MS"), "v": range(60)})
    table = pd.concat([rising.assign(site=k, v=k * rising["v"]) for k in (1, 100)])
    trials = study(data={"table": table, "series": {"by": "site"}}, split=LAST, metric="mase")
    assert of(trials, "baseline: persistence")["mase"].item() == pytest.approx(1 / 12)


def test_the_positive_class_can_be_named(study, classes):
    data = {"table": classes, "positive": "ill"}
    trials = study(LogisticRegression(), data, split=LAST, metrics=["recall", "average_precision"])
    X, y = classes[["a", "b"]], classes["v"] == "ill"
    fitted, found = LogisticRegression().fit(X[:40], y[:40]), trials.iloc[1]
    for name in ("recall", "average_precision"):
        assert found[name] == pytest.approx(theirs.get_scorer(name)(fitted, X[40:], y[40:]))
    with pytest.raises(nnkit.InputError, match="Did you mean 'ill'"):
        study(data=data | {"positive": "il"})


def test_spreads_are_scored_where_a_model_has_them(study, table):
    data = {"transform": "standard"}
    trials = study(
        [BayesianRidge(), Ridge()], data, metric="crps", metrics=["coverage", "log_loss"]
    )
    means = trials.groupby("model")[["crps", "mae", "coverage"]].mean()
    assert means.loc["Ridge", "crps"] == means.loc["Ridge", "mae"]
    assert np.isnan(means.loc["Ridge", "coverage"]) and "log_loss" not in trials
    assert means.loc[["BayesianRidge", "baseline: mean"], "coverage"].min() > 0.85
    with pytest.raises(nnkit.InputError, match="Ridge gives no standard deviations"):
        study(Ridge(), metric="log_likelihood")


def test_mase_is_scaled_by_the_training_steps(study):
    data = {"table": pd.DataFrame({"v": np.r_[0:40, 41:81:2]}), "series": {}}
    assert (
        of(study(data=data, split=LAST, metric="mase"), "baseline: persistence")["mase"].item() == 2
    )


def test_bias_ranks_and_tunes_by_its_size(study, spy, table):
    offsets = {"offset": [-3, 1, 2]}
    models = [{"model": "spy", "sweep": offsets}, {"model": "spy", "name": "t", "tune": offsets}]
    trials = study(models, {"table": table.assign(v=table["b"])}, metric="bias")
    assert set(of(trials, "t")["tuned"]) == {"offset=1"}
    worst = nnkit.load_results("out").ranking.iloc[-1]
    assert worst["mean"] == pytest.approx(-3) and 2.9 < worst["difference"] <= 3


def test_a_new_metric_retrains_nothing_and_a_broken_one_loses_nothing(study, spy):
    nnkit.register("broken", type("Broken", (nnkit.Metric,), {"score": lambda self, p: 1 / 0}))
    study("spy")
    spy.clear()
    trials = study("spy", metrics=["bias", "broken"])
    assert "| bias |" in Path("out/ranking.md").read_text("utf-8")
    assert not spy and trials["bias"].notna().all()
    assert trials["warnings"].str.contains("Broken failed: ZeroDivision").all()


def test_estimators_are_tuned_seeded_and_known_by_their_settings(study):
    def run(estimator, **more):
        return study({"model": estimator, "name": "e", **more}, split=LAST).iloc[1]

    doubled = make_pipeline(FunctionTransformer(lambda X: 2 * X), Ridge())
    assert run(doubled, tune={"ridge__alpha": [1e4, 0.1]})["tuned"] == "ridge__alpha=0.1"
    assert run(Ridge(1))["trial"] == run(Ridge(1))["trial"] != run(Ridge(2))["trial"]
    assert (
        run(ExtraTreesRegressor(2))["rmse"] == run(ExtraTreesRegressor(2, random_state=0))["rmse"]
    )
    assert run(nnkit.create("knn"))["rmse"] == study(split=LAST).iloc[1]["rmse"]
    with pytest.raises(nnkit.InputError, match="does not do regression"):
        run(SVC())
    with pytest.raises(nnkit.InputError, match="Invalid parameter 'alfa'"):
        run(Ridge(), parameters={"alfa": 1})


@pytest.mark.parametrize("key", ["metric", "metrics", "split"])
def test_an_unknown_plugin_is_named_with_its_line(command, key):
    result = command("check", f"data: {{file: t.csv, target: v}}\nmodels: knn\n{key}: nothing")
    assert f"study.yaml:3: {key}: no {key.removesuffix('s')} is named 'nothing'" in result.output


def test_supplied_test_rows_do_not_train_on_a_series_future(study, rng):
    table = pd.DataFrame({"v": rng.normal(size=60).cumsum()})
    data, split = {"series": {"lags": 3}}, {"test_rows": [40, 41, 42]}
    later = table.assign(v=table["v"] + 50 * (table.index > 42) * rng.normal(size=60))
    first, second = (study(Ridge(), data | {"table": t}, split=split) for t in (table, later))
    assert set(first["train_rows"]) == {37}
    assert of(first, "Ridge")["rmse"].tolist() == of(second, "Ridge")["rmse"].tolist()


def test_a_fold_without_positives_does_not_lower_recall(study):
    table = pd.DataFrame({"a": [*range(20), 100, 101, 102, 103, *range(20, 39), 104]})
    table["v"] = np.where(table["a"].between(100, 103), "yes", "no")
    split = {"test_rows": [[*range(24, 44)], [*range(10), 20]], "train_rows": [[0, 22], [11, 22]]}
    data = {"table": table, "inputs": "a"}
    trials = study(LogisticRegression(), data, split=split, metrics="recall")
    np.testing.assert_array_equal(of(trials, "LogisticRegression")["recall"], [np.nan, 1])


def test_an_infinite_weight_is_refused(study, table):
    data = {"table": table.assign(w=[1, np.inf, *[1] * 58]), "weight": "w"}
    with pytest.raises(nnkit.InputError, match="weight: row 1: it is infinite"):
        study("knn", data)
