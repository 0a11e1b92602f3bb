"""Ranks the models on each data set, with intervals and paired tests against the best.

Folds share training rows, so their scores are not independent, and a plain t-test finds
differences that are not there. Variances follow the corrected resampled t-test of Nadeau and Bengio
(2003) instead. One test set gets a block jackknife, and p-values are adjusted as in Holm (1979).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from nnkit.contracts.metric import Metric, Predictions
from nnkit.experiment.config.metrics import metric_named
from nnkit.numerics.types import Array

CONFIDENCE = 0.95
JACKKNIFE_BLOCKS = 10
FEW_ROWS = 10  # a mean over smaller folds is another metric: for one row each, RMSE gives MAE
COLUMNS = [
    *("data", "rank", "model", "metric", "mean", "low", "high", "difference", "p_value"),
    *("fit_seconds", "predict_seconds", "trials", "failed"),
]
PredictionLookup = Callable[[str], Predictions]  # from a trial's key


@dataclass(frozen=True)
class Evidence:
    """A mean score. Its variance is the sum of the squared deviations, which pair across models."""

    mean: float
    deviations: Array
    freedom: int  # the degrees of freedom of Student's t

    def __sub__(self, other: "Evidence") -> "Evidence":
        return Evidence(self.mean - other.mean, self.deviations - other.deviations, self.freedom)

    def away_from(self, ideal: float) -> "Evidence":
        """The same for the mean's distance from an ideal score."""
        side = 1 if self.mean >= ideal else -1
        return replace(self, mean=side * (self.mean - ideal), deviations=side * self.deviations)

    @property
    def standard_error(self) -> float:
        return float(np.linalg.norm(self.deviations)) if self.freedom else np.nan

    @property
    def margin(self) -> float:
        """Half the width of the confidence interval."""
        return stdtrit(self.freedom, (1 + CONFIDENCE) / 2) * self.standard_error

    @property
    def p_value(self) -> float:
        """Of a mean this far from zero, on either side."""
        if self.standard_error == 0:
            return float(self.mean == 0)
        return 2 * stdtr(self.freedom, -abs(self.mean) / self.standard_error)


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
    by_run = [[metric.measure(run[k]) for k in kept] for run in runs]
    replicates = np.mean(by_run, axis=0)
    by_rows = (replicates - replicates.mean()) * np.sqrt((blocks - 1) / blocks)
    by_seeds = across_splits(scores, 0).deviations if len(scores) > 1 else np.zeros(0)
    return Evidence(scores.mean(), np.concatenate([by_rows, by_seeds]), blocks - 1)


def holm(p_values: Array) -> Array:
    """The step-down adjustment of Holm (1979), for making all of these tests."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def rank(
    trials: pd.DataFrame, metrics: dict[str, str], predictions: PredictionLookup
) -> pd.DataFrame:
    """A row for each data set and model. A model with unfinished trials has no rank."""
    tables = [
        _rank_one(rows, metrics[data], predictions).assign(data=data, metric=metrics[data])
        for data, rows in trials.groupby("data", sort=False)
    ]
    return pd.concat(tables, ignore_index=True).reindex(columns=COLUMNS).astype({"rank": "Int64"})


def _rank_one(trials: pd.DataFrame, name: str, predictions: PredictionLookup) -> pd.DataFrame:
    metric = metric_named(name)
    models = trials.assign(failed=trials["status"] != "ok").groupby("model", sort=False)
    table = models[["fit_seconds", "predict_seconds"]].median()
    table["trials"], table["failed"] = models.size(), models["failed"].sum()
    whole = table.index[table["failed"] == 0]
    evidence = dict(zip(whole, _evidence(trials, whole, name, predictions), strict=True))
    table["mean"] = pd.Series({model: found.mean for model, found in evidence.items()}, dtype=float)
    margin = pd.Series({model: found.margin for model, found in evidence.items()}, dtype=float)
    table["low"] = (table["mean"] - margin).clip(*metric.bounds)
    table["high"] = (table["mean"] + margin).clip(*metric.bounds)
    table["rank"] = metric.loss(table["mean"]).rank(method="min")
    table = table.sort_values("rank", kind="stable")
    if len(ranked := table.index[table["rank"].notna()]) > 1:
        if metric.ideal is not None:
            evidence = {model: found.away_from(metric.ideal) for model, found in evidence.items()}
        gaps = [evidence[model] - evidence[ranked[0]] for model in ranked[1:]]
        table["difference"] = pd.Series([gap.mean for gap in gaps], ranked[1:])
        table["p_value"] = pd.Series(holm(np.array([gap.p_value for gap in gaps])), ranked[1:])
    return table.reset_index()


def _evidence(
    trials: pd.DataFrame, models: pd.Index, name: str, predictions: PredictionLookup
) -> list[Evidence]:
    """Seeds that repeat a split are not new evidence about the data, so they count once."""
    trials = trials[trials["model"].isin(models)]
    ratio = (trials["test_rows"] / trials["train_rows"]).mean()
    too_small = trials["test_rows"].min() < FEW_ROWS or trials[name].isna().any()
    if trials["split"].nunique() > 1 and not (too_small and trials["fold"].nunique() > 1):
        # As infinity, an undefined score is not skipped by the mean.
        scores = trials.assign(score=trials[name].fillna(np.inf)).groupby(["model", "split"])
        by_split = scores["score"].mean().unstack().loc[models].replace(np.inf, np.nan).to_numpy()
        return [across_splits(row, ratio) for row in by_split]
    runs: dict[str, dict[int, list[str]]] = {model: {} for model in models}
    for model, seed, key in zip(trials["model"], trials["seed"], trials["trial"], strict=True):
        runs[model].setdefault(seed, []).append(key)
    return [_pooled([*runs[m].values()], metric_named(name), predictions, ratio) for m in models]


def _pooled(
    seeds: list[list[str]], metric: Metric, predictions: PredictionLookup, test_to_train: float
) -> Evidence:
    """Takes the test rows of all of a seed's folds as one test set."""
    runs = [Predictions.joined([*map(predictions, keys)]) for keys in seeds]
    scores, folds = np.array([metric.measure(run) for run in runs]), len(seeds[0])
    if folds == 1:
        return within_split(scores, runs, metric)
    found = within_split(scores, runs, metric, min(folds, JACKKNIFE_BLOCKS))
    return replace(found, deviations=found.deviations * np.sqrt(1 + folds * test_to_train))


def mean_ranks(ranking: pd.DataFrame) -> pd.Series:
    """Each model's mean rank over the data sets, among the models ranked on all of them."""
    ranks = ranking.pivot(index="model", columns="data", values="rank").dropna().astype(float)
    return ranks.rank().mean(axis=1).sort_values(kind="stable")
