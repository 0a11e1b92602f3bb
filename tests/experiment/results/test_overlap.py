import numpy as np
import pandas as pd
import pytest

from nnkit.contracts.metric import Predictions
from nnkit.experiment.config.metrics import metric_named
from nnkit.experiment.results import ranking
from nnkit.experiment.results.evidence import interval, over_time
from nnkit.experiment.results.overlap import TimeBlocks


def forecasts(rng, steps, origins, drifts):
    """Of a random walk, by its latest value plus each drift; and their spans."""
    walk, ahead = rng.normal(size=origins + steps).cumsum(), np.arange(1, steps + 1)
    starts = np.arange(origins)[:, None]
    runs = [Predictions(walk[starts + ahead], walk[starts] + drift * ahead) for drift in drifts]
    return runs, starts + np.array([0, 1, steps])


def evidence(runs, spans, metric):
    return [over_time(np.array([metric.measure(run)]), [run], [spans], metric) for run in runs]


@pytest.mark.parametrize(("steps", "origins"), [(1, 24), (6, 24), (24, 24), (24, 60)])
@pytest.mark.parametrize("name", ["rmse", "mae"])
def test_equal_forecasters_rarely_differ_and_intervals_cover(rng, name, steps, origins):
    metric, differ, covered = metric_named(name), [], []
    variances = np.arange(1, steps + 1) + (0.1 * np.arange(1, steps + 1)) ** 2
    true = np.sqrt(variances.mean()) if name == "rmse" else np.sqrt(2 * variances / np.pi).mean()
    for _ in range(200):
        up, down = evidence(*forecasts(rng, steps, origins, [0.1, -0.1]), metric)
        low, high = interval(up.mean, up.margin, metric, origins, forecasts=True)
        differ.append((up - down).p_value < 0.05)
        covered.append(low < true < high)
    assert np.mean(differ) <= 0.08 and np.mean(covered) >= 0.9


def test_a_worse_forecaster_is_still_found_out(rng):
    pairs = [evidence(*forecasts(rng, 12, 150, [0, 0.7]), metric_named("rmse")) for _ in range(30)]
    assert np.mean([(worse - better).p_value < 0.05 for better, worse in pairs]) > 0.8


def test_without_overlap_the_jackknife_needs_no_correction():
    assert TimeBlocks.of(np.arange(50), 1).correction(1) == pytest.approx((1, 9))
    assert TimeBlocks.of(np.arange(10) * 99, 1).correction(24) == pytest.approx((1, 9))


def test_the_best_of_many_equal_models_rarely_beats_any(rng):
    folds = pd.MultiIndex.from_product([range(60), range(8), range(10)])
    trials = folds.to_frame(False, ["data", "model", "split"]).assign(
        status="ok", train_rows=1e9, test_rows=20, seed=0, fold=0, trial="", fit_seconds=1
    )
    trials = trials.assign(predict_seconds=1, rmse=rng.normal(9, 1, len(trials)))
    table = ranking.rank(trials, dict.fromkeys(range(60), "rmse"), None)
    assert (table.groupby("data")["p_value"].min() < 0.05).mean() <= 0.08


def test_a_perfect_score_on_few_rows_is_not_certain():
    found = interval(1.0, 0.0, metric_named("accuracy"), 20, forecasts=False)
    assert found == pytest.approx((0.8389, 1), abs=1e-4)
