"""A data set as trials see it: arrays, and what splits need to know of them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from nnkit.contracts.model import Task
from nnkit.contracts.splitter import SampleInfo
from nnkit.experiment.config.sections import Split
from nnkit.experiment.data import splits
from nnkit.experiment.data.network import StationReports
from nnkit.experiment.data.series import baselines
from nnkit.experiment.data.series.adjusted import AdjustedWindows, adjust
from nnkit.experiment.data.series.windows import Windows
from nnkit.numerics.spatial.sphere import on_sphere
from nnkit.numerics.types import Array, Indices
from nnkit.tables.imputing import has_gaps

BASELINES = {"regression": "mean", "classification": "majority"}


@dataclass(frozen=True)
class Dataset:
    """The samples of one data set, and how to divide them."""

    task: Task
    X: Any  # dense, or sparse rows
    y: np.ndarray  # (samples, targets), or flat labels
    weights: Array | None
    rows: Indices  # where each sample's target is in its table: a line number, or a position
    split: Split
    sample_info: SampleInfo
    inputs: list[str]
    targets: list[str]
    map_axes: int = 0  # how many leading columns of X are a position
    lon_lat: Array | None = None  # the degrees behind those columns, if they are on the sphere
    windows: Windows | None = None
    clock: str | None = None  # the columns of time that ordered the rows
    classes: np.ndarray | None = None  # of two, the positive one is last
    reports: StationReports | None = None  # if it is a network
    word_columns: tuple[tuple[int, int], ...] = ()  # where X counts the words of each raw text
    #: The input columns as the table has them, if an estimator takes them so.
    raw: Any = field(default=None, compare=False)
    _latest: dict[int, splits.Division] = field(default_factory=dict, init=False, compare=False)

    def folds(self, seed: int) -> splits.Division:
        """The division that every model gets with this seed."""
        if (found := self._latest.get(seed)) is None:
            self._latest.clear()
            found = self._latest[seed] = splits.divide(self.split, self.sample_info, seed)
        return found

    @cached_property
    def has_gaps(self) -> bool:
        """Whether some inputs are missing."""
        return has_gaps(self.windows.exogenous if self.windows else self.X)

    def numbered(self) -> "Dataset":
        """With each sample's position as its one input, by which its `raw` row is found."""
        return replace(
            self, X=np.arange(len(self.y), dtype=float)[:, None], map_axes=0, word_columns=()
        )

    def adjusted(
        self, train: Indices, forward: Callable[[Any], Any], inverse: Callable[[Any], Any]
    ) -> "Dataset":
        """As a model sees it: a series is transformed, and loses any trend and season."""
        if not (self.windows and (windows := adjust(self.windows, train, forward, inverse))):
            return self
        X, y = windows.training()
        return replace(self, X=X, y=y, windows=windows)

    @property
    def adjustment(self) -> str | None:
        """What `adjusted` took out, in words."""
        return self.windows.description if isinstance(self.windows, AdjustedWindows) else None

    def observed(self, samples: Indices) -> np.ndarray:
        """What predictions are scored against. A chain of forecasts has its steps side by side."""
        if self.windows:
            return self.windows.observed(samples)
        return self.y[samples]

    def predicted(
        self, predict: Callable[[Any], np.ndarray], samples: Indices, sequential: bool
    ) -> np.ndarray:
        """A model's counterpart of `observed`. A sequential one runs up to the samples first."""
        if not self.windows:
            return predict(self.X[samples])
        lead_in = self.windows.lead_in(samples[0]) if sequential else samples[:0]
        return self.windows.forecast(predict, np.append(lead_in, samples))[len(lead_in) :]

    @property
    def baselines(self) -> list[str]:
        """The names of what `trivially_predicted` can do."""
        return baselines.names(self.windows) if self.windows else [BASELINES[self.task]]

    def trivially_predicted(self, name: str, train: Indices, test: Indices) -> np.ndarray:
        """A baseline's predictions: a simple forecast, the training mean or the majority."""
        if self.windows:
            forecasts = baselines.FORECASTS[name](self.windows, self.windows.origins[test])
            return forecasts.reshape(len(test), -1)
        weights = None if self.weights is None else self.weights[train]
        if self.task == "regression":
            return np.tile(np.average(self.y[train], axis=0, weights=weights), (len(test), 1))
        classes, codes = np.unique(self.y[train], return_inverse=True)
        return np.full(len(test), classes[np.bincount(codes, weights).argmax()])

    @property
    def plane(self) -> Array | None:
        """The inputs as a chart shows them, if there are just one or two."""
        if len(self.inputs) > 2 or not isinstance(self.X, np.ndarray) or self.has_gaps:
            return None
        return self.X if self.lon_lat is None else self.lon_lat

    def from_plane(self, points: Array) -> Array:
        """Points of a chart as inputs."""
        return points if self.lon_lat is None else on_sphere(*points.T)
