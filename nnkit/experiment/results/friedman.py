"""Compares models over several data sets by their ranks: Friedman's test, and Nemenyi's."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from nnkit.experiment.config.metrics import metric_named
from nnkit.experiment.results.evidence import CONFIDENCE


@dataclass(frozen=True)
class FriedmanTest:
    """Whether the models that were ranked on every data set of a task differ.

    Attributes
    ----------
    task, data_sets
        What was compared, and on how many.
    mean_ranks
        By model, best first.
    statistic, p_value
        Friedman's chi-squared, corrected for ties.
    critical_difference
        Nemenyi's: the least gap in mean rank that is significant at 5%.
    """

    task: str
    data_sets: int
    mean_ranks: pd.Series
    statistic: float
    p_value: float
    critical_difference: float

    @property
    def groups(self) -> list[tuple[int, int]]:
        """The first and last position of each longest run of models that cannot be told apart."""
        ranks = self.mean_ranks.to_numpy()
        reach = self.critical_difference if self.p_value < 1 - CONFIDENCE else np.inf
        ends = np.searchsorted(ranks, ranks + reach) - 1
        is_longest = (np.diff(ends, prepend=0) > 0) & (ends > np.arange(len(ends)))
        return [(int(first), int(ends[first])) for first in np.flatnonzero(is_longest)]

    def __str__(self) -> str:
        p = "< 0.001" if self.p_value < 0.001 else f"= {self.p_value:.2g}"
        return (
            f"Friedman's test of {len(self.mean_ranks)} models on {self.data_sets} {self.task} "
            f"data sets: chi-squared = {self.statistic:.2f}, p {p}. Nemenyi's critical difference "
            f"in mean rank is {self.critical_difference:.2f}."
        )


def friedman_tests(ranking: pd.DataFrame) -> Iterator[FriedmanTest]:
    """One for each task that has several data sets, and several models ranked on all of them."""
    for task, rows in ranking.groupby(ranking["metric"].map(lambda name: metric_named(name).task)):
        ranks = rows.pivot(index="model", columns="data", values="rank").dropna().astype(float)
        if min(ranks.shape) > 1:
            yield _test(str(task), ranks.rank())


def _test(task: str, ranks: pd.DataFrame) -> FriedmanTest:
    from scipy.stats import studentized_range

    models, count = ranks.shape
    centred = ranks.to_numpy() - (models + 1) / 2
    statistic = (models - 1) * np.sum(centred.sum(axis=1) ** 2) / (np.sum(centred**2) or 1)
    span = studentized_range.ppf(CONFIDENCE, models, np.inf)
    return FriedmanTest(
        task=task,
        data_sets=count,
        mean_ranks=ranks.mean(axis=1).sort_values(kind="stable"),
        statistic=float(statistic),
        p_value=float(chdtrc(models - 1, statistic)),
        critical_difference=float(span * np.sqrt(models * (models + 1) / (12 * count))),
    )
