"""A results folder: opening it, and writing its tables."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.experiment import ranking, store
from nnkit.experiment.metrics import METRICS
from nnkit.files import PathLike

MANIFEST = "run.json"
EARLIER = "earlier"  # the subfolder for the tables of runs that a later one replaced
FIRST_COLUMNS = ["data", "model", "seed", "fold", "status"]
LAST_COLUMNS = [
    *("fit_seconds", "predict_seconds", "tune_seconds", "tuned", "train_rows", "test_rows"),
    *("error", "warnings", "source", "family", "plugin", "split", "trial"),
]


@dataclass
class Results:
    """One run: `manifest` says how it was made, and `trials` has a row for each trial."""

    folder: Path
    manifest: dict[str, Any]
    trials: pd.DataFrame
    _store_folder: Path
    _store: store.Store | None = None  # while a run holds it open

    @classmethod
    def of(cls, folder: Path, manifest: dict[str, Any], opened: store.Store) -> "Results":
        table = pd.DataFrame(opened.run(manifest["id"]))
        tasks = {METRICS[data["metric"]].task for data in manifest["data"]}
        metrics = [name for name, metric in METRICS.items() if metric.task in tasks]
        swept = [name for name in table.columns if name.startswith(("data.", "model."))]
        table = table.reindex(columns=FIRST_COLUMNS + metrics + swept + LAST_COLUMNS)
        table = table.astype(dict.fromkeys(["tuned", "error", "warnings"], object))
        table.attrs["folder"] = str(folder)
        return cls(folder, manifest, table, opened.folder, opened)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """A row for each data set and model, best first."""
        metrics = {data["name"]: data["metric"] for data in self.manifest["data"]}
        with self.arrays() as array:
            return ranking.rank(
                self.trials, metrics, lambda key: (array(key, "observed"), array(key, "predicted"))
            )

    @contextmanager
    def arrays(self) -> Iterator[Any]:
        """Gives `array(trial, name)`, which is None if that trial kept no such array."""
        if self._store:
            yield self._store.array
        else:
            with store.opened(self._store_folder) as opened:
                yield opened.array

    def predictions(self, trials: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row for each value predicted in these trials, or in all of them.

        `row` is the line of the data file, or the position in a table that has no lines.
        """
        trials = self.trials if trials is None else trials
        trials = trials[trials["status"] == "ok"]
        data = {data["name"]: data for data in self.manifest["data"]}
        with self.arrays() as array:
            parts = [
                _long_form(data[name], *(array(key, a) for a in ("rows", "observed", "predicted")))
                for name, key in zip(trials["data"], trials["trial"], strict=True)
            ]
        labels = trials[FIRST_COLUMNS[:4]].astype({"data": "category", "model": "category"})
        table = labels.take(np.repeat(range(len(parts)), [len(part["row"]) for part in parts]))
        columns = (
            {name: _joined([part[name] for part in parts]) for name in parts[0]} if parts else {}
        )
        return table.reset_index(drop=True).assign(**columns)


def _long_form(data: dict[str, Any], rows: Any, observed: Any, predicted: Any) -> dict[str, Any]:
    targets = np.array(data["targets"], dtype=object)
    column = np.arange(observed.size) % (observed.size // len(rows))
    return {
        "row": np.repeat(rows, observed.size // len(rows)),
        "target": targets[column % len(targets)],
        "step": column // len(targets) + 1,
        "observed": observed.ravel(),
        "predicted": predicted.ravel(),
    }


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    """One array, of objects if labels and numbers are mixed."""
    mixed = len({array.dtype.kind for array in arrays}) > 1
    return np.concatenate(arrays, dtype=object if mixed else None)


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        store.check_format(manifest["format"], path)
        if not (manifest["id"].isalnum() and isinstance(manifest["data"], list)):
            raise ValueError("its id or data is damaged")
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} holds no readable {MANIFEST} from nnkit: {error}") from error
    return manifest


def load_results(folder: PathLike) -> Results:
    """Open a results folder, or one of the earlier runs inside it."""
    folder = Path(folder)
    manifest = read_manifest(folder)
    is_earlier = not (folder / store.FILE_NAME).exists() and folder.resolve().parent.name == EARLIER
    with store.opened(folder.resolve().parents[1] if is_earlier else folder) as opened:
        results = Results.of(folder, manifest, opened)
    results._store = None
    return results
