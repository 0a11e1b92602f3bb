"""How often a study misleads about equal models: `python benchmarks/calibration.py [REPEATS]`.

For each kind of split, on synthetic data: the share of studies in which two models of equal skill
differ at p < 0.05, and the share of 95% intervals that hold the true score.
"""

import logging
import sys
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import nnkit
from nnkit.experiment.results import ranking
from nnkit.numerics.types import Array

ROWS, DRIFT = 150, 0.1
SUPPLIED = [list(range(start, start + 40)) for start in range(0, 111, 22)]
MAP = pd.DataFrame(np.random.default_rng(1).uniform(-3, 3, (200, 2)), columns=["x", "y"])
TABLE_SPLITS: list[dict[str, Any]] = [
    {"method": "holdout"},
    {"method": "kfold"},
    {"method": "stratified"},
    {"method": "group", "column": "site"},
    {"method": "column", "column": "site"},
    {"method": "blocks"},
    {"method": "rolling"},
    {"method": "supplied", "test_rows": SUPPLIED},
    {"method": "test"},
    {"method": "matched", "at": MAP},
    {"method": "stations"},
    {"method": "times"},
    {"method": "outages", "length": 2},
]
SERIES_SPLITS: list[dict[str, Any]] = [
    {"method": "holdout", "test_size": 24},
    {"method": "holdout", "test_size": 100},
    {"method": "rolling"},
    {"method": "group", "column": "site", "folds": 4},
    {"method": "column", "column": "site"},
    {"method": "test"},
]


class OneInput(nnkit.Model):
    """A line through one of two inputs that matter equally."""

    column: int = nnkit.param(0, "Which one.")
    task: nnkit.Task = nnkit.param("regression", "Numbers or classes.")

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        self.line_ = np.polyfit(X[:, self.column], Y, 1)

    def _predict(self, X: Array) -> Array:
        return X[:, [self.column]] * self.line_[0] + self.line_[1]


class Shifted(nnkit.Model):
    """The latest value, moved up or down."""

    column: int = nnkit.param(0, "0 for up, and 1 for down.")

    def _fit(self, X: Array, Y: Array, weights: Array | None) -> None:
        pass

    def _predict(self, X: Array) -> Array:
        return X[:, :1] + DRIFT * (1 - 2 * self.column)


class Constant(Shifted):
    """1 or -1, whatever came before."""

    def _predict(self, X: Array) -> Array:
        return np.full((len(X), 1), 1.0 - 2 * self.column)


def table_study(rng: np.random.Generator, method: str) -> tuple[dict[str, Any], float]:
    """A data section, and the true score of either model."""
    table = pd.DataFrame(rng.normal(size=(ROWS, 5)), columns=["a", "b", "v", "x", "y"])
    table = table.assign(v=table[["a", "b", "v"]].sum(axis=1), site=np.arange(ROWS) % 10)
    if method in ("stations", "times", "outages"):
        places = table.groupby(np.arange(ROWS) % 30)[["x", "y"]].transform("first")
        days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(ROWS) // 30, "D")
        table = table.assign(**places, station=np.arange(ROWS) % 30, time=days)
        return {"table": table, "inputs": ["a", "b"]}, 2**0.5
    if method == "stratified":
        true = 0.5 + np.arcsin(3**-0.5) / np.pi
        return {"table": table.assign(v=table["v"] > 0), "inputs": ["a", "b"]}, true
    parts = {"table": table[:100], "test": {"table": table[100:]}}
    return (parts if method == "test" else {"table": table}) | {"inputs": ["a", "b"]}, 2**0.5


def series_study(rng: np.random.Generator, method: str, steps: int) -> tuple[dict[str, Any], float]:
    """The same for random walks. Those of several sites share half of their shocks."""
    ahead, series = np.arange(1, steps + 1), {"steps": steps}
    true = float(np.sqrt(np.mean(ahead + (DRIFT * ahead) ** 2)))
    if method in ("group", "column"):
        walks = (rng.normal(size=(4, 120)) + rng.normal(size=120)).cumsum(axis=1) / 2**0.5
        table = pd.DataFrame({"v": walks.ravel(), "site": np.repeat(range(4), 120)})
        return {"table": table, "series": series | {"by": "site"}}, true
    table = pd.DataFrame({"v": rng.normal(size=300).cumsum()})
    parts = {"table": table[:200], "test": {"table": table[200:]}}
    return (parts if method == "test" else {"table": table}) | {"series": series}, true


def lingering_study(rng: np.random.Generator) -> tuple[dict[str, Any], float]:
    """The same for an AR(0.9) series of unit variance, whose memory `Constant` ignores."""
    values = lfilter([0.19**0.5], [1, -0.9], rng.normal(size=400))[100:]
    series = {"steps": 1, "trend": False, "season": False}
    return {"table": pd.DataFrame({"v": values}), "series": series}, 2**0.5


def rates(studies: list[tuple[dict[str, Any], float]], split: dict[str, Any], model: str) -> str:
    """The baselines are left out of the ranking, since they would make it more cautious."""
    data = [{"name": f"d{n}", "target": "v", **own} for n, (own, _) in enumerate(studies)]
    models = {"model": model, "sweep": {"column": [0, 1]}}
    if split["method"] in ("stations", "times", "outages"):
        models["per_time"] = False
    config = {"data": data, "models": models, "split": split, "report": False}
    with TemporaryDirectory() as folder:
        trials = nnkit.run(config, folder).dropna(subset="plugin")
        results = nnkit.load_results(folder)
        metrics = {own["name"]: own["metric"] for own in results.manifest["data"]}
        with results.open_store() as store:
            table = ranking.rank(
                trials, metrics, store.predictions, lambda k: store.array(k, "spans")
            )
    true = studies[0][1]
    differ = (table["p_value"].dropna() < 0.05).mean()
    covered = ((table["low"] < true) & (true < table["high"])).mean()
    return f"p < 0.05 in {differ:.1%}, covered in {covered:.1%}"


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    nnkit.register("one-input", OneInput)
    nnkit.register("shifted", Shifted)
    nnkit.register("constant", Constant)
    repeats, rng = range(int(sys.argv[1]) if sys.argv[1:] else 200), np.random.default_rng(0)
    for split in TABLE_SPLITS:
        studies = [table_study(rng, split["method"]) for _ in repeats]
        print(split["method"], rates(studies, split, "one-input"), flush=True)
    for split in SERIES_SPLITS:
        for steps in 1, 6, 24:
            studies = [series_study(rng, split["method"], steps) for _ in repeats]
            print(split, f"{steps} step(s):", rates(studies, split, "shifted"), flush=True)
    for split in SERIES_SPLITS[:3]:
        studies = [lingering_study(rng) for _ in repeats]
        print(split, "AR(0.9) errors:", rates(studies, split, "constant"), flush=True)
