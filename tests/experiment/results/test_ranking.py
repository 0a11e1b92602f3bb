import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as theirs

import nnkit
from nnkit.contracts.metric import Predictions
from nnkit.experiment.config.metrics import STANDARD, confusion, metric_named, scores
from nnkit.experiment.results import ranking


def trials_of(**models):
    """Trials with these RMSEs on 80/20 folds."""
    shared = {
        "data": "d",
        "status": "ok",
        "train_rows": 80,
        "test_rows": 20,
        "trial": "",
        "seed": 0,
    }
    shared |= {"fit_seconds": 1.0, "predict_seconds": 1.0}
    return pd.DataFrame(
        {"model": name, "split": fold, "fold": fold, "rmse": score, **shared}
        for name, values in models.items()
        for fold, score in enumerate(values)
    )


def ranked(trials):
    return ranking.rank(trials, {"d": "rmse"}, None).set_index("model")


def test_metrics_match_scikit_learn(rng):
    observed, predicted = rng.random((2, 40, 1))
    assert scores(STANDARD["regression"], Predictions(observed, predicted)) == pytest.approx(
        {
            "rmse": theirs.root_mean_squared_error(observed, predicted),
            "mae": theirs.mean_absolute_error(observed, predicted),
            "max_error": theirs.max_error(observed, predicted),
            "r2": theirs.r2_score(observed, predicted),
        }
    )
    observed, predicted = rng.choice(list("abc"), (2, 40), p=[0.6, 0.3, 0.1])
    assert scores(STANDARD["classification"], Predictions(observed, predicted)) == pytest.approx(
        {
            "accuracy": theirs.accuracy_score(observed, predicted),
            "balanced_accuracy": theirs.balanced_accuracy_score(observed, predicted),
            "f1_macro": theirs.f1_score(observed, predicted, average="macro"),
        }
    )
    np.testing.assert_equal(
        confusion(observed, predicted)[1], theirs.confusion_matrix(observed, predicted)
    )


def test_the_paired_test_is_the_corrected_resampled_t_test(rng):
    best = 1 + rng.random(10)
    other = best + rng.normal(0.1, 0.1, 10)
    table = ranked(trials_of(other=other, best=best))
    inflation = np.sqrt(1 + 10 * 20 / 80)
    t = stats.ttest_rel(other, best).statistic / inflation
    assert table["rank"].to_dict() == {"best": 1, "other": 2}
    assert table.loc["other", "p_value"] == pytest.approx(2 * stats.t.sf(t, 9))
    interval = stats.t.interval(0.95, 9, best.mean(), stats.sem(best) * inflation)
    assert tuple(table.loc["best", ["low", "high"]]) == pytest.approx(interval)


def test_repeating_the_same_splits_adds_no_confidence(rng):
    once = trials_of(a=1 + rng.random(5), b=1 + rng.random(5))
    columns = ["low", "high", "p_value"]
    pd.testing.assert_frame_equal(ranked(pd.concat([once] * 4))[columns], ranked(once)[columns])


def test_holm():
    np.testing.assert_allclose(
        ranking.holm(np.array([0.04, 0.01, 0.03, 0.9])), [0.09, 0.04, 0.09, 0.9]
    )


def test_one_test_set_gives_intervals_that_cover(rng):
    covered = []
    for errors in rng.normal(size=(400, 200, 1)):
        run = Predictions(errors, np.zeros_like(errors))
        found = ranking.within_split(np.array([errors.std()]), [run], metric_named("rmse"))
        covered.append(abs(found.mean - 1) < found.margin)
    assert 0.92 < np.mean(covered) < 0.98


def test_a_model_that_failed_somewhere_has_no_rank(rng):
    trials = trials_of(lucky=[0.1, np.nan, 0.1], steady=1 + rng.random(3))
    table = ranked(trials.assign(status=np.where(trials["rmse"].isna(), "failed", "ok")))
    assert table["rank"].fillna(0).to_dict() == {"steady": 1, "lucky": 0}
    assert table.loc["lucky", "failed"] == 1


def test_higher_wins_where_it_should(study):
    study(metric="r2", split="holdout")
    table = nnkit.load_results("out").ranking
    assert table["model"].tolist() == ["knn", "baseline: mean"]
    assert table["low"][0] < table["mean"][0] < table["high"][0] <= 1


@pytest.mark.parametrize(
    ("metric", "score"), [("rmse", theirs.root_mean_squared_error), ("r2", theirs.r2_score)]
)
def test_leave_one_out_scores_all_the_predictions_together(study, spy, table, metric, score):
    study("spy", {"table": table[:20]}, metric=metric, split={"folds": 20})
    found = nnkit.load_results("out").ranking.set_index("model").loc["spy"]
    assert found["mean"] == pytest.approx(score(table["v"][:20], table["b"][:20]))
    assert found["low"] < found["mean"] < found["high"]


def test_small_folds_get_the_same_correction_as_large_ones(study, spy, table):
    trials = study("spy", {"table": table[:20]}, metric="mae").query("model == 'spy'")
    found = nnkit.load_results("out").ranking.set_index("model").loc["spy"]
    margin = ranking.across_splits(trials["mae"].to_numpy(), 4 / 16).margin
    assert found["high"] - found["mean"] == pytest.approx(margin)
