"""From a data section's tables to a `Dataset`."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.experiment import repeats, series
from nnkit.experiment.bookkeeping import untested
from nnkit.experiment.clock import read_clock
from nnkit.experiment.config import Data
from nnkit.experiment.dataset import Dataset
from nnkit.experiment.problems import SettingError, blame
from nnkit.experiment.roles import Roles
from nnkit.experiment.rows import Rows
from nnkit.experiment.splits import NEVER_TESTED, Layout, follows_time, shuffles
from nnkit.features import complete_rows, holds_labels, targets
from nnkit.gridding.geometry import longitude_span, on_sphere, wrapped
from nnkit.numerics.types import Array, Indices
from nnkit.tables import as_numbers, find_column, locate
from nnkit.validation import LARGEST, as_labels, is_sparse

log = logging.getLogger("nnkit")


@dataclass
class Extraction:
    source: Rows
    data: Data
    roles: Roles
    clock: str | None = None  # the columns that turned out to order the rows

    def dataset(self) -> Dataset:
        roles, y = self.roles, self.targets()
        with blame("coordinates"):
            coordinates = self.source.joined(self.coordinates)
        X, places = self.inputs(on_sphere(*coordinates.T) if roles.geographic else coordinates)
        weights, groups, times = self.weights(), self.groups(), self.times()
        needed = [weights, groups, times, places if roles.split.method == "blocks" else None]
        usable = np.isfinite(np.column_stack([c for c in needed if c is not None])).all(axis=1)
        if self.data.series:
            windows, rows, layout = self.windows(X, y, times, groups, np.flatnonzero(usable))
            X, y = windows.inputs(windows.origins, []), y[rows]
        else:
            windows, rows = None, self.complete(usable & complete_rows(X, y), times)
            if roles.split.method == "test":
                rows = self.unseen(X, y, rows)
            time = np.unique(times[rows], return_inverse=True)[1]
            X, y, layout = X[rows], y[rows], Layout(time, time + 1)
        classes = None
        if roles.task == "classification":
            with blame("target"):
                y = as_labels(y)
            classes = np.unique(y, return_inverse=True)[1]
        layout = replace(
            layout,
            classes=classes,
            twins=repeats.twins(X, roles.on_map) if shuffles(roles.split) and not windows else None,
            groups=None if groups is None else _renumbered(groups[rows]),
            places=places[rows] if roles.split.method == "blocks" and places.size else None,
        )
        return Dataset(
            task=roles.task,
            X=X,
            y=y,
            weights=None if weights is None else weights[rows],
            rows=self.source.lines[rows],
            split=roles.split,
            layout=layout,
            inputs=self.input_names(),
            targets=list(map(str, roles.targets)),
            map_axes=places.shape[1] * roles.on_map,
            lon_lat=_unbroken(coordinates[rows]) if roles.on_map and roles.geographic else None,
            windows=windows,
            clock=self.clock,
        )

    def targets(self) -> np.ndarray:
        classifies = self.roles.task == "classification"
        with blame("target"):
            y = self.source.joined(lambda table: targets(table, self.roles.targets, classifies))
            y = y if classifies else y.reshape(len(y), -1)
            if not classifies and (huge := (np.abs(y) > LARGEST).any(axis=1)).any():
                raise InputError(f"{self.source.where(int(huge.argmax()))}: it is past {LARGEST:g}")
        return y

    def inputs(self, places: Array) -> tuple[Any, Array]:
        """X, and the places for spatial blocks: without coordinates, up to three inputs serve."""
        sparse = not (self.data.series or self.roles.on_map)
        with blame("inputs"):
            X = self.source.joined(lambda table: self.features(table, sparse))
        X = np.hstack([places, X]) if self.roles.on_map else X
        return X, places if places.size or is_sparse(X) or X.shape[1] > 3 else X

    def features(self, table: pd.DataFrame, sparse: bool) -> Any:
        features = self.roles.features
        return features.encode(table, sparse) if features else np.empty((len(table), 0))

    def input_names(self) -> list[str]:
        names = self.roles.features.names if self.roles.features else []
        if not (settings := self.data.series):
            return list(map(str, self.roles.coordinates * self.roles.on_map + names))
        lagged = [(settings.lags, self.roles.targets), (settings.input_lags, names)]
        return [f"{n} at lag {lag}" for lags, group in lagged for lag in lags for n in group]

    def coordinates(self, table: pd.DataFrame) -> Array:
        roles = self.roles
        if not (roles.coordinates and (roles.on_map or roles.split.method == "blocks")):
            return np.full((len(table), 2 * roles.geographic), np.nan)
        x, y = (as_numbers(table[find_column(table, name)]) for name in roles.coordinates)
        if roles.geographic and (wrong := (np.abs(x) > 360) | (np.abs(y) > 90)).any():
            row = int(wrong.argmax())
            raise InputError(
                f"{locate(table, row)}: {x[row]:g}, {y[row]:g} is no longitude and latitude. "
                "Correct it or, if the coordinates are not degrees, set `planar: true`"
            )
        return np.column_stack([x, y])

    def weights(self) -> Array | None:
        if not self.data.weight:
            return None
        with blame("weight"):
            weights = self.source.numbers(self.data.weight)
        if (weights < 0).any():
            raise SettingError(
                "weight", f"{self.source.where(int(np.nanargmin(weights)))}: it is negative"
            )
        return weights

    def groups(self) -> Array | None:
        """Each row's group, or its fold: negative for a row that is never tested."""
        name, method = self.roles.group, self.roles.split.method
        if method == "test":
            return np.where(self.source.owners, 0.0, NEVER_TESTED)
        if name is None:
            return None
        with blame("split"):
            if method == "column" and not holds_labels(self.source.tables[0][name]):
                return self.source.numbers(name)
        codes, values = self.source.codes(name)
        training = np.flatnonzero(untested(values) & (method == "column"))
        return np.where(np.isin(codes, training), NEVER_TESTED, codes)

    def times(self) -> Array:
        """Each row's time as a number, or else its position."""
        if self.data.series or follows_time(self.roles.split):
            with blame("time"):
                found = read_clock(self.source.tables, self.data, self.roles.targets)
            if found:
                self.clock, times = found
                return times
        return np.arange(len(self.source.owners), dtype=float)

    def complete(self, whole: np.ndarray, times: Array) -> Indices:
        """The rows that lack nothing, in order of time."""
        if not whole.any():
            raise InputError("every row has a missing value: choose the `inputs`")
        if not whole.all():
            self.report_left_out(np.flatnonzero(~whole), "with a missing value")
        rows = np.flatnonzero(whole)
        return rows[np.argsort(times[rows], kind="stable")]

    def unseen(self, X: Any, y: np.ndarray, rows: Indices) -> Indices:
        """Without the test rows that are training rows again."""
        if (twins := repeats.twins(X[rows], self.roles.on_map)) is None:
            return rows
        tested = self.source.owners[rows] == 1
        copies = repeats.copies_of_training(twins, y[rows], tested)
        if copies.any() and copies.sum() < tested.sum():
            self.report_left_out(rows[copies], "of the test set that repeat a training row")
        elif copies.any():
            raise SettingError(
                "test", "these repeat the training rows: give another file, or another random_state"
            )
        return rows[~copies]

    def report_left_out(self, rows: Indices, reason: str) -> None:
        first = self.source.where(int(rows.min()))
        log.warning("Left out %s row(s) %s; the first is %s.", f"{len(rows):,}", reason, first)

    def windows(
        self, drivers: Array, values: Array, times: Array, groups: Array | None, rows: Indices
    ) -> tuple[series.Windows, Indices, Layout]:
        """The windows, the row of each one's target, and their times."""
        settings = self.data.series
        assert settings is not None
        owner = self.source.owners
        if settings.by:
            owner = owner + 2 * np.nan_to_num(self.source.codes(settings.by)[0], nan=-1).astype(int)
        if self.clock is None:
            times = pd.Series(owner).groupby(owner).cumcount().to_numpy(float)
        rows = rows[np.lexsort((times[rows], owner[rows]))]
        times, owner = times[rows], owner[rows]
        if (again := np.flatnonzero((np.diff(times) == 0) & (np.diff(owner) == 0))).size:
            raise SettingError(
                "time",
                f"{self.source.where(rows[again[0] + 1])}: this {self.clock} is repeated. Name the "
                "column that tells series apart as `series.by`, or set `time: none`",
            )
        runs = series.runs(times, owner, owner if groups is None else groups[rows])
        windows = series.Windows.cut(settings, values[rows], drivers[rows], runs)
        gaps = (np.diff(series.runs(times, owner, owner)) > (np.diff(owner) != 0)).sum()
        lacking = len(values) - complete_rows(drivers, values)[rows].sum()
        if gaps or lacking:
            message = "No sample spans the series' %s gap(s) in time or %s incomplete row(s)."
            log.warning(message, f"{gaps:,}", f"{lacking:,}")
        origins, steps = windows.origins, np.unique(times, return_inverse=True)[1]
        first, last = origins + settings.horizon, origins + settings.horizon * settings.steps
        return windows, rows[first], Layout(steps[origins], steps[first], scored=steps[last])


def _renumbered(groups: Array) -> Indices:
    """Groups as 0, 1, 2, ..., with the negative ones never tested."""
    numbers = np.searchsorted(np.unique(groups[groups >= 0]), groups)
    return np.where(groups < 0, NEVER_TESTED, numbers)


def _unbroken(lon_lat: Array) -> Array:
    """With longitudes that do not jump at the antimeridian."""
    west, _ = longitude_span(lon_lat[:, 0])
    return np.column_stack([wrapped(lon_lat[:, 0], west - 1e-6), lon_lat[:, 1]])
