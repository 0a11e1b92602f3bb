"""Opens a results folder."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from nnkit.errors import InputError, PluginError
from nnkit.experiment.config.metrics import STANDARD
from nnkit.experiment.results import breakdown, ranking, store, summary
from nnkit.experiment.results.friedman import FriedmanTest, friedman_tests
from nnkit.experiment.results.manifest import read_manifest
from nnkit.experiment.results.ranking_text import overall_title
from nnkit.files import PathLike

EARLIER = "earlier"  # the subfolder for the tables of runs that a later one replaced
FIRST_COLUMNS = ["data", "model", "seed", "fold", "status"]
LAST_COLUMNS = [
    *("fit_seconds", "predict_seconds", "tune_seconds", "tuned", "train_rows", "test_rows"),
    *("error", "warnings", "source", "family", "plugin", "split", "trial"),
]

#: Gives the store for the length of a `with` block.
StoreOpener = Callable[[], AbstractContextManager[store.Store]]


@dataclass(frozen=True)
class Results:
    """One run of a study, as `nnkit.load_results` gives it.

    Attributes
    ----------
    folder
        The folder that holds its tables.
    manifest
        How it was made, from run.json: the config, data hashes, versions and hardware.
    trials
        A row for each trial, as in trials.csv. One that has not run has the status "pending".
    ranking
        A row for each data set and model, best first, as in ranking.csv.

    Examples
    --------
    >>> import nnkit
    >>> data = {"reader": "function", "options": {"samples": 40}, "target": "value"}
    >>> trials = nnkit.run({"data": data, "models": "knn", "report": False}, "results")
    >>> results = nnkit.load_results("results")
    >>> results.manifest["data"][0]["inputs"]
    ['x1', 'x2']
    >>> len(results.predictions(results.trials.query("model == 'knn'")))
    40
    """

    folder: Path
    manifest: dict[str, Any]
    trials: pd.DataFrame
    open_store: StoreOpener = field(repr=False)

    @classmethod
    def of(cls, folder: Path, manifest: dict[str, Any], open_store: StoreOpener) -> Self:
        """The run that the manifest describes, with its trials as the store has them now."""
        with open_store() as opened:
            table = pd.DataFrame(opened.run(manifest["id"]))
        by_task = sorted(manifest["data"], key=lambda data: data["task"] != "regression")
        listed = (data.get("metrics", STANDARD[data["task"]]) for data in by_task)
        metrics = list(dict.fromkeys(name for names in listed for name in names))
        swept = [name for name in table.columns if name.startswith(("data.", "model."))]
        removed = ["removed"] if "removed" in table else []
        table = table.reindex(columns=FIRST_COLUMNS + metrics + swept + removed + LAST_COLUMNS)
        table = table.astype(dict.fromkeys(["tuned", "error", "warnings"], object))
        table.attrs["folder"] = str(folder)
        return cls(folder, manifest, table, open_store)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """A row for each data set and model, best first."""
        table = self._ranked(self._metrics)
        counts = self.left_out.drop_duplicates(["data", "table", "row"])["data"].value_counts()
        known = {
            d["name"]: counts.get(d["name"], 0) for d in self.manifest["data"] if "left_out" in d
        }
        table["rows_left_out"] = table["data"].map(known).astype("Int64")
        for name in self.manifest.get("config", {}).get("metrics", []):
            with suppress(PluginError):  # the trials' warnings say why
                table = table.join(self._means(name), on=["data", "model"])
        return table

    def _means(self, metric: str) -> pd.Series:
        """A further metric's score for each data set and model, as if it ranked them."""
        scored = {d["name"]: metric for d in self.manifest["data"] if metric in d["metrics"]}
        if not scored:
            return pd.Series(index=pd.MultiIndex.from_arrays([[], []]), name=metric, dtype=float)
        return self._ranked(scored).set_index(["data", "model"])["mean"].rename(metric)

    def _ranked(self, metrics: dict[str, str]) -> pd.DataFrame:
        trials = self.trials[self.trials["data"].isin(metrics)]
        with self.open_store() as opened:
            spans = partial(opened.array, name="spans")
            return ranking.rank(trials, metrics, opened.predictions, spans)

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """A row for each row of data that was left out, with its class and the reason."""
        rows = [
            (data["name"], part["table"], row, part["class"], part["reason"])
            for data in self.manifest["data"]
            for part in data.get("left_out", [])
            for row in part["rows"]
        ]
        return pd.DataFrame(rows, columns=["data", "table", "row", "class", "reason"])

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each model, with its mean and standard error on each data set."""
        return summary.numbers(self.ranking)

    @cached_property
    def friedman(self) -> list[FriedmanTest]:
        """The comparison of the models' ranks, for each task that has several data sets."""
        return list(friedman_tests(self.ranking))

    @property
    def notes(self) -> dict[str, list[str]]:
        """What goes under each table: what a data set left out or imputed, or Friedman's test."""
        by_data = {data["name"]: data.get("notes", []) for data in self.manifest["data"]}
        return {overall_title(test): [str(test)] for test in self.friedman} | by_data

    @property
    def footnotes(self) -> list[str]:
        """The same for the summary."""
        return summary.footnotes(self.friedman, self.manifest["data"])

    def scores_by(self, part: Literal["station", "time"]) -> pd.DataFrame:
        """For data sets that are networks, each model's score at each "station" or "time"."""
        if part not in breakdown.ARRAYS:
            raise InputError(f"scores are by 'station' or by 'time', not {part!r}")
        with self.open_store() as opened:
            return breakdown.scores_by(part, self.trials, self._metrics, opened)

    @property
    def _metrics(self) -> dict[str, str]:
        return {data["name"]: data["metric"] for data in self.manifest["data"]}

    @contextmanager
    def arrays(self) -> Iterator[Any]:
        """Gives `array(trial, name)`, which is None if that trial kept no such array."""
        with self.open_store() as opened:
            yield opened.array

    def predictions(self, trials: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row for each value predicted.

        Its `row` is the line of the data file, or the position in a table that has no lines. Each
        step of a forecast has its own `row` and `time`, and the time of its `origin`.

        Parameters
        ----------
        trials
            Some rows of `trials`; by default, all of them.
        """
        trials = self.trials if trials is None else trials
        trials = trials[trials["status"] == "ok"]
        data = {data["name"]: data for data in self.manifest["data"]}
        with self.arrays() as array:
            parts = [
                _long_form(data[name], partial(array, key))
                for name, key in zip(trials["data"], trials["trial"], strict=True)
            ]
        labels = trials[FIRST_COLUMNS[:4]].astype({"data": "category", "model": "category"})
        table = labels.take(np.repeat(range(len(parts)), [len(part["row"]) for part in parts]))
        names = dict.fromkeys(name for part in sorted(parts, key=len)[::-1] for name in part)
        columns = {name: _joined(parts, name) for name in names}
        return table.reset_index(drop=True).assign(**columns)


def _long_form(data: dict[str, Any], array: Callable[[str], Any]) -> dict[str, Any]:
    targets, observed = np.array(data["targets"], dtype=object), array("observed")
    column = np.arange(observed.size) % (observed.size // len(observed))
    places = {"row": array("rows"), "time": array("step_times"), "origin": array("origins")}
    if array("station") is not None:
        places |= {"station": array("station"), "time": array("report_time")}
    return {
        **{k: np.repeat(v, observed.size // v.size) for k, v in places.items() if v is not None},
        "target": targets[column % len(targets)],
        "step": column // len(targets) + 1,
        "observed": observed.ravel(),
        "predicted": array("predicted").ravel(),
        **_extra_columns(array),
    }


def _extra_columns(array: Callable[[str], Any]) -> dict[str, Any]:
    """The spreads, probabilities or scores that a metric asked for."""
    if (std := array("std")) is not None:
        return {"std": std.ravel()}
    for name, word in [("probabilities", "probability"), ("scores", "score")]:
        if (found := array(name)) is not None:
            return {f"{word} {label}": found[:, n] for n, label in enumerate(array("classes"))}
    return {}


def _joined(parts: list[dict[str, Any]], name: str) -> np.ndarray:
    """One array, of objects if the parts differ in kind. Those that lack it give blanks."""
    blank = np.nan if all(part[name].dtype.kind == "f" for part in parts if name in part) else None
    arrays = [part[name] if name in part else np.full(len(part["row"]), blank) for part in parts]
    if len({array.dtype.kind for array in arrays}) > 1:
        arrays = [pd.Index(array).to_numpy(object) for array in arrays]
    return np.concatenate(arrays)


def load_results(folder: PathLike) -> Results:
    """Open the results of `nnkit.run`: their `trials`, `ranking`, `manifest` and `predictions()`.

    Parameters
    ----------
    folder
        A results folder, or one of the runs in its subfolder "earlier".

    Examples
    --------
    >>> import nnkit
    >>> data = {"reader": "function", "options": {"samples": 40}, "target": "value"}
    >>> trials = nnkit.run({"data": data, "models": "knn", "report": False}, "results")
    >>> nnkit.load_results("results").ranking["model"].tolist()
    ['knn', 'baseline: mean']
    """
    folder = Path(folder)
    manifest, home = read_manifest(folder), folder.resolve()
    if not (home / store.FILE_NAME).exists() and home.parent.name == EARLIER:
        home = home.parents[1]  # earlier runs share the store of the folder that they are in
    return Results.of(folder, manifest, partial(store.opened, home))
