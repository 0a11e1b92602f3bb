"""A data set as trials see it: arrays, and what splits need to know of them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nnkit.experiment import splits
from nnkit.experiment.config import Split
from nnkit.experiment.pipeline import Pipeline
from nnkit.experiment.series import Windows
from nnkit.gridding.geometry import on_sphere
from nnkit.model import Task
from nnkit.numerics.types import Array, Indices

BASELINES = {"regression": "mean", "classification": "majority"}


@dataclass
class Dataset:
    task: Task
    X: Any  # dense, or sparse rows
    y: np.ndarray  # (samples, targets), or flat labels
    weights: Array | None
    rows: Indices  # where each sample's target is in its table: a line number, or a position
    split: Split
    layout: splits.Layout
    inputs: list[str]
    targets: list[str]
    map_axes: int = 0  # how many leading columns of X are a position
    lon_lat: Array | None = None  # the degrees behind those columns, if they are on the sphere
    windows: Windows | None = None
    clock: str | None = None  # the columns of time that ordered the rows
    _latest: tuple[int, splits.Folds] | None = field(default=None, repr=False)

    def folds(self, seed: int) -> splits.Folds:
        latest = self._latest
        if latest is None or latest[0] != seed:
            latest = self._latest = seed, splits.divide(self.split, self.layout, seed)
        return latest[1]

    def observed(self, samples: Indices) -> np.ndarray:
        """What predictions are scored against. A chain of forecasts has its steps side by side."""
        if self.windows:
            return self.windows.observed(samples, self.windows.settings.steps)
        return self.y[samples]

    def predicted(self, pipeline: Pipeline, samples: Indices) -> np.ndarray:
        if not self.windows:
            return pipeline.predict(self.X[samples])
        lead_in = self.windows.lead_in(samples[0]) if pipeline.model.sequential else samples[:0]
        return self.windows.forecast(pipeline.predict, np.append(lead_in, samples))[len(lead_in) :]

    @property
    def baseline(self) -> str:
        return "persistence" if self.windows else BASELINES[self.task]

    def trivially_predicted(self, train: Indices, test: Indices) -> np.ndarray:
        if self.windows:
            return self.windows.persistence(test)
        weights = None if self.weights is None else self.weights[train]
        if self.task == "regression":
            return np.tile(np.average(self.y[train], axis=0, weights=weights), (len(test), 1))
        classes, codes = np.unique(self.y[train], return_inverse=True)
        return np.full(len(test), classes[np.bincount(codes, weights).argmax()])

    @property
    def plane(self) -> Array | None:
        """The inputs as a chart shows them, if there are just one or two."""
        if len(self.inputs) > 2 or not isinstance(self.X, np.ndarray):
            return None
        return self.X if self.lon_lat is None else self.lon_lat

    def from_plane(self, points: Array) -> Array:
        return points if self.lon_lat is None else on_sphere(*points.T)
