"""The checks of a metric and of a split."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from nnkit.contracts.metric import Extra, Metric, Predictions
from nnkit.contracts.splitter import SampleInfo, Splitter
from nnkit.testing.common import expect, expect_close, expect_documented

ROWS = 120


@dataclass(frozen=True)
class MetricCase:
    """A metric, and synthetic predictions with the extras that it asks for."""

    metric: Metric

    def predictions(self, noise: float) -> Predictions:
        rng, classes = np.random.default_rng(0), np.array(["a", "b"])
        truth, errors = rng.normal(size=(ROWS, 1)), noise * rng.normal(1, 1, (ROWS, 1))
        ones = np.ones_like(truth)
        found = Predictions(truth, truth + errors, std=0.3 * ones, naive_error=ones)
        if self.metric.task == "classification":
            second = 1 / (1 + np.exp(-3 * (truth + errors - noise)))
            labels = (
                classes[(truth[:, 0] > 0).astype(int)],
                classes[(second[:, 0] > 0.5).astype(int)],
            )
            chances = np.hstack([1 - second, second])
            found = Predictions(*labels, classes, probabilities=chances, scores=chances)
        unasked = {*get_args(Extra)} - {*self.metric.needs, *self.metric.wants}
        return replace(found, **dict.fromkeys(unasked))


def metric_is_documented(case: MetricCase) -> None:
    """The class has a docstring."""
    expect(type(case.metric).__doc__, "the class has no docstring")


def prefers_better_predictions(case: MetricCase) -> None:
    """Close predictions beat far ones, given `higher_wins` or `ideal`, and both lie in `bounds`."""
    metric = case.metric
    close, far = (metric.measure(case.predictions(noise)) for noise in (0.1, 3.0))
    expect(metric.loss(close) < metric.loss(far), f"close ones score {close}, and far ones {far}")
    expect(all(metric.bounds[0] <= s <= metric.bounds[1] for s in (close, far)), "out of bounds")


def ignores_the_order_of_rows(case: MetricCase) -> None:
    """Shuffled rows get the same score, and are left as they were."""
    given, order = case.predictions(1.0), np.random.default_rng(1).permutation(ROWS)
    scores = case.metric.measure(given[order]), case.metric.measure(given)
    expect_close(*scores, "the score changed", 1e-9)
    expect(np.array_equal(given.predicted, case.predictions(1.0).predicted), "it changed its input")


def _folds(splitter: Splitter) -> list[Any]:
    rng, rows = np.random.default_rng(0), np.arange(ROWS)
    samples = SampleInfo(
        time=rows // 12,
        known_at=rows // 12 + 1,
        classes=rows % 2,
        groups=rows % 12,
        places=rng.random((12, 2))[rows % 12],
        positions=rows,
        stations=rows % 12,
        map_places=rng.random((50, 2)),
    )
    return [(rows[train], rows[test]) for train, test in splitter.split(samples, rng)]


def split_is_documented(splitter: Splitter) -> None:
    """The class has a docstring, and each parameter a sentence."""
    expect_documented(splitter)


def keeps_test_rows_out(splitter: Splitter) -> None:
    """There is a fold, and each has training samples and other test samples."""
    expect(folds := _folds(splitter), "it gave no fold")
    expect(all(len(train) and len(test) for train, test in folds), "a side of a fold is empty")
    expect(not any(np.isin(*fold).any() for fold in folds), "a fold trains on its test samples")


def follows_its_generator(splitter: Splitter) -> None:
    """The same generator gives the same folds."""
    first, second = ([[*map(list, fold)] for fold in _folds(splitter)] for _ in range(2))
    expect(first == second, "the folds differ")


METRIC_CHECKS: dict[str, Callable[[Any], None]] = {
    "documented": metric_is_documented,
    "direction": prefers_better_predictions,
    "row_order": ignores_the_order_of_rows,
}
SPLIT_CHECKS: dict[str, Callable[[Any], None]] = {
    "documented": split_is_documented,
    "separate": keeps_test_rows_out,
    "repeatable": follows_its_generator,
}
