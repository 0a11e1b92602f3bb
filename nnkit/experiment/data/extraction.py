"""From a data section's tables to a `Dataset`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nnkit.contracts.splitter import NEVER_TESTED, SampleInfo
from nnkit.contracts.validation import LARGEST, as_labels, is_sparse
from nnkit.errors import InputError, Setting, blame
from nnkit.experiment.config.sections import SeriesSection
from nnkit.experiment.data import repeats, samples, split_inputs, splits
from nnkit.experiment.data.choices import DataChoices
from nnkit.experiment.data.clock import read_clock
from nnkit.experiment.data.dataset import Dataset
from nnkit.experiment.data.stacking import StackedTables
from nnkit.numerics.spatial.sphere import longitude_span, on_sphere, wrapped
from nnkit.numerics.types import Array, Indices
from nnkit.tables.angles import impossible_latitude, impossible_longitude
from nnkit.tables.features import Features, complete_rows, holds_labels, targets
from nnkit.tables.roles import Coordinates, only_train
from nnkit.tables.table import Table

MOST_BLOCK_AXES = 3  # without coordinates, up to so many inputs serve to make spatial blocks
NEEDS_COORDINATES = "spatial splits need coordinates: name them under ", Setting("coordinates")


def extract(
    stack: StackedTables, chosen: DataChoices, series: SeriesSection | None, time: list[str]
) -> Dataset:
    """Read the chosen columns, and keep the samples that lack nothing. `time` is as written."""
    split, on_map = chosen.split, chosen.on_map
    splitter = splits.splitter(split)
    spatial = bool({"places", "map_places"} & {*splitter.needs})
    with blame("target"):
        y = _targets(stack, chosen.targets, chosen.task == "classification")
    with blame("coordinates"):
        needed = on_map or spatial
        lon_lat, places = _places(stack, chosen.coordinates if needed else None)
    with blame("inputs"):
        X = _inputs(stack, chosen.features, sparse=not (series or on_map))
    if on_map:
        X = np.hstack([places, X])
    with blame("weight"):
        weights = _weights(stack, chosen.weight) if chosen.weight else None
    with blame("split"):
        groups = _groups(stack, chosen.group, split.method)
    with blame("time"):
        in_time = series or splitter.follows_time()
        found = read_clock(stack.tables, chosen.targets, time) if in_time else None
    clock, times = found or (None, np.arange(len(stack), dtype=float))
    with blame("split"):
        block_places = _block_places(places, X) if spatial else None

    columns = [column for column in (weights, groups, times, block_places) if column is not None]
    usable = np.all(np.isfinite(np.column_stack(columns)), axis=1)
    if series:
        ordered = samples.series_rows(stack, usable, chosen.series_by, clock, times)
        windows, rows, info = samples.series_windows(series, ordered, X, y, groups)
        X, y = windows.inputs(windows.origins, []), y[rows]
    else:
        windows, rows = None, samples.in_order(stack, usable & complete_rows(X, y), times)
        if split.method == "test":
            rows = samples.without_copies_of_training(stack, rows, X, y, on_map)
        X, y = X[rows], y[rows]
        steps = np.unique(times[rows], return_inverse=True)[1]
        same_inputs = repeats.same_inputs(X, on_map) if split.shuffle else None
        info = SampleInfo(time=steps, known_at=steps + 1, same_inputs=same_inputs)

    labels = classes = map_places = None
    if chosen.task == "classification":
        with blame("target"):
            y = as_labels(y)
        labels, classes = np.unique(y, return_inverse=True)
    if "map_places" in splitter.needs:
        with blame("split"):
            map_places = _map_places(
                chosen, places[rows] if lon_lat is None else _unbroken(lon_lat[rows])
            )
    return Dataset(
        task=chosen.task,
        X=X,
        y=y,
        weights=None if weights is None else weights[rows],
        rows=stack.lines[rows],
        split=split,
        sample_info=replace(
            info,
            classes=classes,
            groups=None if groups is None else _renumbered(groups[rows]),
            places=None if block_places is None else block_places[rows],
            positions=rows,
            map_places=map_places,
        ),
        inputs=_input_names(chosen, series),
        targets=chosen.targets,
        map_axes=places.shape[1] if on_map else 0,
        lon_lat=_unbroken(lon_lat[rows]) if on_map and lon_lat is not None else None,
        windows=windows,
        clock=clock,
        classes=labels,
    )


def _targets(stack: StackedTables, names: list[str], classifies: bool) -> np.ndarray:
    y = stack.joined(lambda table: targets(table, names, classifies))
    if classifies:
        return y
    y = y.reshape(len(y), len(names))
    if (huge := (np.abs(y) > LARGEST).any(axis=1)).any():
        raise InputError(f"{stack.where(int(huge.argmax()))}: it is past {LARGEST:g}")
    return y


def _inputs(stack: StackedTables, features: Features | None, sparse: bool) -> Any:
    if features is None:
        return np.empty((len(stack), 0))
    return stack.joined(partial(features.encode, sparse=sparse))


def _input_names(chosen: DataChoices, series: SeriesSection | None) -> list[str]:
    names = chosen.features.names if chosen.features else []
    if series:
        lagged = [(series.lags, chosen.targets), (series.input_lags, names)]
        return [f"{name} at lag {lag}" for lags, group in lagged for lag in lags for name in group]
    if chosen.on_map and chosen.coordinates:
        return [chosen.coordinates.x, chosen.coordinates.y, *names]
    return names


def _places(stack: StackedTables, coordinates: Coordinates | None) -> tuple[Array | None, Array]:
    """Each row's longitude and latitude if it has them, and its position on the sphere or plane."""
    if coordinates is None:
        return None, np.empty((len(stack), 0))
    pairs = stack.joined(partial(_coordinate_pairs, coordinates=coordinates))
    return (pairs, on_sphere(*pairs.T)) if coordinates.geographic else (None, pairs)


def _coordinate_pairs(table: Table, coordinates: Coordinates) -> Array:
    x, y = (table.numbers(table.find(n, loosely=False)) for n in (coordinates.x, coordinates.y))
    if coordinates.geographic and (wrong := impossible_longitude(x) | impossible_latitude(y)).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{table.where(row)}: {x[row]:g}, {y[row]:g} is no longitude and latitude. "
            "Correct it or, if the coordinates are not degrees, set ",
            Setting("planar", True),
        )
    return np.column_stack([x, y])


def _block_places(places: Array, X: Any) -> Array:
    if places.size:
        return places
    if is_sparse(X) or not 0 < X.shape[1] <= MOST_BLOCK_AXES:
        raise InputError(*NEEDS_COORDINATES)
    return X


def _map_places(chosen: DataChoices, sites: Array) -> Array:
    if chosen.coordinates is None:
        raise InputError(*NEEDS_COORDINATES)
    points = split_inputs.map_points(chosen.split.at, chosen.coordinates, sites)
    return on_sphere(*points.T) if chosen.coordinates.geographic else points


def _weights(stack: StackedTables, name: str) -> Array:
    weights = stack.numbers(name)
    if (weights < 0).any():
        raise InputError(f"{stack.where(int(np.nanargmin(weights)))}: it is negative")
    return weights


def _groups(stack: StackedTables, name: str | None, method: str) -> Array | None:
    """Each row's group, or its fold: negative for a row that is never tested."""
    if method == "test":
        return np.where(stack.is_test, 0.0, NEVER_TESTED)
    if name is None:
        return None
    if method == "column" and not holds_labels(stack.tables[0], name):
        return stack.numbers(name)
    codes, values = stack.codes(name)
    if method == "group":
        return codes
    return np.where(np.isin(codes, np.flatnonzero(only_train(values))), NEVER_TESTED, codes)


def _renumbered(groups: Array) -> Indices:
    """Groups as 0, 1, 2, ..., with the negative ones never tested."""
    numbers = np.searchsorted(np.unique(groups[groups >= 0]), groups)
    return np.where(groups < 0, NEVER_TESTED, numbers)


def _unbroken(lon_lat: Array) -> Array:
    """With longitudes that do not jump at the antimeridian."""
    west, _ = longitude_span(lon_lat[:, 0])
    return np.column_stack([wrapped(lon_lat[:, 0], west - 1e-6), lon_lat[:, 1]])
