"""A mean score with its uncertainty, from folds or from blocks of test rows.

Folds share training rows, so their scores are not independent, and a plain t-test finds
differences that are not there. Variances follow the corrected resampled t-test of Nadeau and Bengio
(2003) instead. One test set gets a block jackknife, and forecasts one over blocks of time.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from nnkit.contracts.metric import Metric, Predictions
from nnkit.experiment.results.overlap import TimeBlocks, lingering
from nnkit.numerics.types import Array, Indices

CONFIDENCE = 0.95
JACKKNIFE_BLOCKS = 10


@dataclass(frozen=True)
class Evidence:
    """A mean score. Its variance is the sum of the squared deviations, which pair across models."""

    mean: float
    deviations: Array
    freedom: float  # the degrees of freedom of Student's t
    inflation: float = 1  # a factor on the variance, for what the deviations cannot show
    worst_ratios: Array | None = None  # of the mean to the deviations, drawn under no difference

    def __sub__(self, other: "Evidence") -> "Evidence":
        cautious = max(self, other, key=lambda evidence: evidence.inflation)
        return replace(
            cautious, mean=self.mean - other.mean, deviations=self.deviations - other.deviations
        )

    def away_from(self, ideal: float) -> "Evidence":
        """The same for the mean's distance from an ideal score."""
        side = 1 if self.mean >= ideal else -1
        return replace(self, mean=side * (self.mean - ideal), deviations=side * self.deviations)

    @property
    def standard_error(self) -> float:
        error = float(np.linalg.norm(self.deviations) * np.sqrt(self.inflation))
        return error if self.freedom else np.nan

    @property
    def margin(self) -> float:
        """Half the width of the confidence interval."""
        return stdtrit(self.freedom, (1 + CONFIDENCE) / 2) * self.standard_error

    @property
    def p_value(self) -> float:
        """Of a mean this far from zero, on either side."""
        if self.mean == 0:
            return 1.0
        ratio = abs(self.mean) / self.standard_error if self.standard_error else np.inf
        p_value = 2 * stdtr(self.freedom, -ratio)
        if self.worst_ratios is None:
            return p_value
        return max(p_value, np.mean(self.worst_ratios >= ratio * np.sqrt(self.inflation)))


def across_splits(scores: Array, test_to_train: float) -> Evidence:
    """Nadeau and Bengio (2003): J splits give a variance of s^2 (1 / J + test / training rows)."""
    count = len(scores)
    inflation = (1 / count + test_to_train) / (count - 1)
    return Evidence(scores.mean(), (scores - scores.mean()) * np.sqrt(inflation), count - 1)


def within_split(
    scores: Array, runs: list[Predictions], metric: Metric, blocks: int = JACKKNIFE_BLOCKS
) -> Evidence:
    """For one test set: a delete-a-block jackknife of its rows, plus the spread between seeds."""
    rows = len(runs[0])
    blocks = min(blocks, rows)
    if blocks < 2:
        return Evidence(scores.mean(), np.zeros(0), 0)
    kept = np.arange(rows) * blocks // rows != np.arange(blocks)[:, None]
    return _jackknife(scores, runs, [kept] * len(runs), metric)


def over_time(
    scores: Array, runs: list[Predictions], spans: list[Indices], metric: Metric
) -> Evidence:
    """A jackknife over time. `spans` has the steps of each origin, first target and last."""
    origins, span = spans[0][:, 0], int(np.ptp(spans[0][0]))
    blocks = TimeBlocks.of(np.concatenate(spans)[:, 0], span)
    kept = [blocks.block_of(s[:, 0]) != np.arange(blocks.count)[:, None] for s in spans]
    if not all(masks.any(axis=1).all() for masks in kept):
        return Evidence(scores.mean(), np.zeros(0), 0)
    span += lingering(runs[0].errors[:, 0], origins, spans[0][0, 1] - origins[0])
    inflation, freedom = blocks.correction(span)
    found = _jackknife(scores, runs, kept, metric)
    return Evidence(found.mean, found.deviations, freedom, inflation, blocks.worst_ratios(span))


def _jackknife(
    scores: Array, runs: list[Predictions], kept: list[np.ndarray], metric: Metric
) -> Evidence:
    """`kept` has, for each seed's run, the rows that are left without each block."""
    by_run = [
        [metric.measure(run[k]) for k in masks] for run, masks in zip(runs, kept, strict=True)
    ]
    replicates, blocks = np.mean(by_run, axis=0), len(kept[0])
    by_rows = (replicates - replicates.mean()) * np.sqrt((blocks - 1) / blocks)
    by_seeds = across_splits(scores, 0).deviations if len(scores) > 1 else np.zeros(0)
    return Evidence(scores.mean(), np.concatenate([by_rows, by_seeds]), blocks - 1)


def interval(
    mean: float, margin: float, metric: Metric, rows: int, forecasts: bool
) -> tuple[float, float]:
    """Student's interval, widened where the metric's bounds make it too short on one side."""
    low, high = mean - margin, mean + margin
    if forecasts and metric.bounds == (0, np.inf) and mean > 0:  # a calm spell looks precise too
        high += margin**2 / mean / 2
    if metric.bounds == (0, 1) and margin >= 0:  # Wilson's, which a perfect score cannot close
        share = ndtri((1 + CONFIDENCE) / 2) ** 2 / rows
        reach = np.sqrt(share * mean * (1 - mean) + share**2 / 4)
        low = min(low, (mean + share / 2 - reach) / (1 + share))
        high = max(high, (mean + share / 2 + reach) / (1 + share))
    return np.clip(low, *metric.bounds), np.clip(high, *metric.bounds)
