from functools import partial

import numpy as np
import pytest
from scipy import integrate, stats
from sklearn import metrics as theirs

import nnkit
from nnkit import host
from nnkit.contracts.metric import Predictions
from nnkit.experiment.config.metrics import metric_named, scores
from nnkit.testing import ConformanceError, check_metric


@pytest.mark.parametrize("name", [plugin.full_name for plugin in host.plugins("metric")])
def test_conformance(name):
    check_metric(name)


def test_a_metric_that_points_the_wrong_way_fails_its_check(registry):
    nnkit.register("up", type("Up", (type(metric_named("mae")),), {"higher_wins": True}))
    with pytest.raises(ConformanceError, match="direction"):
        check_metric("up")


@pytest.mark.parametrize("count", [2, 4])
def test_scores_of_classes_match_scikit_learn(rng, count):
    chances = rng.multinomial(8, np.ones(count) / count, 90) / 8  # with ties and zeros
    observed, predicted = rng.integers(count, size=90), chances.argmax(axis=1)
    given = Predictions(observed, predicted, np.arange(count), None, chances, chances)
    own, average = (chances[:, 1], "binary") if count == 2 else (chances, "macro")
    wanted = {
        "roc_auc": theirs.roc_auc_score(observed, own, multi_class="ovr"),
        "average_precision": theirs.average_precision_score(observed, own),
        "log_loss": theirs.log_loss(observed, chances),
    }
    for name in ("precision", "recall", "f1"):
        score = partial(getattr(theirs, f"{name}_score"), observed, predicted)
        wanted |= {name: score(average=average), f"{name}_macro": score(average="macro")}
    assert scores(wanted, given) == pytest.approx(wanted)
    assert np.isnan(metric_named("roc_auc").measure(given[observed == 0]))


def test_scores_of_spreads_follow_their_definitions():
    observed, normal = np.array([[1.0], [4.5]]), stats.norm(0.5, 2)
    given = Predictions(observed, np.full((2, 1), 0.5), std=np.full((2, 1), 2.0))
    crps = [
        integrate.quad(lambda x, y=y: (normal.cdf(x) - (x > y)) ** 2, -30, 30, points=[y])[0]
        for y in observed[:, 0]
    ]
    wanted = {"crps": np.mean(crps), "log_likelihood": normal.logpdf(observed).mean()}
    wanted |= {"coverage": 0.5, "bias": -2.25}
    assert scores(wanted, given) == pytest.approx(wanted)
    assert metric_named("crps").measure(Predictions(observed, given.predicted)) == 2.25
