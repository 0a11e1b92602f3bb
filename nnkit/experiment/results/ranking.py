"""Ranks the models on each data set, with intervals and paired tests against the best.

Forecasts are judged over time. If their folds hold other series of the same times, they are judged
across those too, and the more cautious verdict stands.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from nnkit.contracts.metric import Metric, Predictions
from nnkit.experiment.config.metrics import metric_named
from nnkit.experiment.results.evidence import (
    JACKKNIFE_BLOCKS,
    Evidence,
    across_splits,
    interval,
    over_time,
    within_split,
)
from nnkit.numerics.types import Array, Indices

FEW_ROWS = 10  # a mean over smaller folds is another metric: for one row each, RMSE gives MAE
COLUMNS = [
    *("data", "rank", "model", "metric", "mean", "low", "high", "difference", "p_value"),
    *("fit_seconds", "predict_seconds", "trials", "failed", "standard_error"),
]
PredictionLookup = Callable[[str], Predictions]  # from a trial's key
SpanLookup = Callable[[str], Indices | None]  # likewise: the steps that each forecast spans


def holm(p_values: Array, tests: Indices | None = None) -> Array:
    """The step-down adjustment of Holm (1979). `tests` has how many are open at each step."""
    order = np.argsort(p_values)
    tests = np.arange(len(order), 0, -1) if tests is None else tests
    return np.minimum(np.maximum.accumulate(p_values[order] * tests), 1)[np.argsort(order)]


def rank(
    trials: pd.DataFrame,
    metrics: dict[str, str],
    predictions: PredictionLookup,
    spans: SpanLookup = lambda key: None,
) -> pd.DataFrame:
    """A row for each data set and model. A model with unfinished trials has no rank."""
    tables = [
        _rank_one(rows, metrics[data], predictions, spans).assign(data=data, metric=metrics[data])
        for data, rows in trials.groupby("data", sort=False)
    ]
    return pd.concat(tables, ignore_index=True).reindex(columns=COLUMNS).astype({"rank": "Int64"})


def _rank_one(
    trials: pd.DataFrame, name: str, predictions: PredictionLookup, spans: SpanLookup
) -> pd.DataFrame:
    metric = metric_named(name)
    models = trials.assign(failed=trials["status"] != "ok").groupby("model", sort=False)
    table = models[["fit_seconds", "predict_seconds"]].median()
    table["trials"], table["failed"] = models.size(), models["failed"].sum()
    views = _views(trials, table.index[table["failed"] == 0], name, predictions, spans)
    sizes = trials.drop_duplicates("split")[["test_rows", "train_rows"]]
    rows = min(sizes["test_rows"].sum(), sizes.sum(axis=1).max())
    found = [_summary(own, metric, rows) for own in views.values()]
    table[["mean", "low", "high"]] = pd.DataFrame(found, list(views), range(3), dtype=float)
    errors = {m: np.fmax.reduce([view.standard_error for view in own]) for m, own in views.items()}
    table["standard_error"] = pd.Series(errors, dtype=float)
    table["rank"] = metric.loss(table["mean"]).rank(method="min")
    table = table.sort_values("rank", kind="stable")
    if len(ranked := table.index[table["rank"].notna()]) > 1:
        gaps = [_gap(views[model], views[ranked[0]], metric) for model in ranked[1:]]
        differences, p_values = np.transpose(gaps)
        # The best was picked on these same scores, so every pair of the models left was a test.
        left = np.arange(len(ranked), 1, -1)
        table["difference"] = pd.Series(differences, ranked[1:])
        table["p_value"] = pd.Series(holm(p_values, left * (left - 1) // 2), ranked[1:])
    return table.reset_index()


def _summary(views: list[Evidence], metric: Metric, rows: int) -> tuple[float, float, float]:
    """The mean score, and the ends of its interval."""
    mean, margin = views[0].mean, np.fmax.reduce([view.margin for view in views])
    return mean, *interval(mean, margin, metric, rows, forecasts=views[-1].worst_ratios is not None)


def _gap(model: list[Evidence], best: list[Evidence], metric: Metric) -> tuple[float, float]:
    """The difference in score, and its p-value."""
    if (ideal := metric.ideal) is not None:
        model, best = ([view.away_from(ideal) for view in views] for views in (model, best))
    gaps = [own - other for own, other in zip(model, best, strict=True)]
    return gaps[0].mean, np.fmax.reduce([gap.p_value for gap in gaps])


def _views(
    trials: pd.DataFrame,
    models: pd.Index,
    name: str,
    predictions: PredictionLookup,
    spans: SpanLookup,
) -> dict[str, list[Evidence]]:
    """Each model's evidence from its splits and, if it forecasts, that over time too."""
    trials, metric = trials[trials["model"].isin(models)], metric_named(name)
    ratio = (trials["test_rows"] / trials["train_rows"]).mean()
    keys: dict[str, dict[int, list[str]]] = {model: {} for model in models}
    for model, seed, key in zip(trials["model"], trials["seed"], trials["trial"], strict=True):
        keys[model].setdefault(seed, []).append(key)
    by_split, views = _by_split(trials, name), {}
    forecasts = len(trials) > 0 and spans(trials["trial"].iloc[0]) is not None
    for model in models:
        seeds = [*keys[model].values()]
        if by_split is None or forecasts:  # a seed's folds are taken as one test set
            runs = [Predictions.joined([*map(predictions, folds)]) for folds in seeds]
            scores = np.array([metric.measure(run) for run in runs])
        if by_split is None:
            views[model] = [_pooled(scores, runs, metric, len(seeds[0]), ratio)]
        else:
            views[model] = [across_splits(by_split.loc[model].to_numpy(), ratio)]
        if forecasts:
            steps = [[np.asarray(spans(key)) for key in folds] for folds in seeds]
            timed = over_time(scores, runs, [*map(np.vstack, steps)], metric)
            views[model] = _with_time(views[model][0], timed, steps[0], ratio)
    return views


def _with_time(
    plain: Evidence, timed: Evidence, folds: list[Indices], test_to_train: float
) -> list[Evidence]:
    """Folds that follow each other are only blocks of time, and so are no evidence of their own."""
    if not timed.freedom:
        return [plain]
    timed = replace(timed, mean=plain.mean)
    if all(one[:, 0].max() < later[:, 0].min() for one, later in pairwise(folds)):
        return [replace(timed, deviations=timed.deviations * np.sqrt(1 + test_to_train))]
    return [plain, timed]


def _by_split(trials: pd.DataFrame, name: str) -> pd.DataFrame | None:
    """Scores as (models, splits), unless there is one split or some are too small to score.

    Seeds that repeat a split are not new evidence about the data, so they count once.
    """
    too_small = trials["test_rows"].min() < FEW_ROWS or trials[name].isna().any()
    if trials["split"].nunique() < 2 or (too_small and trials["fold"].nunique() > 1):
        return None
    # As infinity, an undefined score is not skipped by the mean.
    scores = trials.assign(score=trials[name].fillna(np.inf)).groupby(["model", "split"])
    return scores["score"].mean().unstack().replace(np.inf, np.nan)


def _pooled(
    scores: Array, runs: list[Predictions], metric: Metric, folds: int, test_to_train: float
) -> Evidence:
    """A jackknife of the test rows, with Nadeau and Bengio's allowance for the training rows."""
    blocks = JACKKNIFE_BLOCKS if folds == 1 else min(folds, JACKKNIFE_BLOCKS)
    return replace(within_split(scores, runs, metric, blocks), inflation=1 + folds * test_to_train)
