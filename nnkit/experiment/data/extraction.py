"""From a data section's tables to a `Dataset`."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nnkit.contracts.splitter import NEVER_TESTED, SampleInfo
from nnkit.contracts.validation import LARGEST, as_labels, is_sparse
from nnkit.errors import InputError, Setting, blame
from nnkit.experiment.config.sections import DataSection, SeriesSection
from nnkit.experiment.data import repeats, samples, split_inputs, splits
from nnkit.experiment.data.choices import DataChoices
from nnkit.experiment.data.clock import Clock, read_clock
from nnkit.experiment.data.dataset import Dataset
from nnkit.experiment.data.network import StationReports
from nnkit.experiment.data.samples import Origin
from nnkit.experiment.data.stacking import StackedTables
from nnkit.numerics.spatial.sphere import longitude_span, on_sphere, wrapped
from nnkit.numerics.types import Array, Indices
from nnkit.tables.angles import impossible_latitude, impossible_longitude
from nnkit.tables.features import Features, targets
from nnkit.tables.roles import Coordinates, Roles
from nnkit.tables.table import Table

MOST_BLOCK_AXES = 3  # without coordinates, up to so many inputs serve to make spatial blocks
NEEDS_COORDINATES = "spatial splits need coordinates: name them under ", Setting("coordinates")


def extract(stack: StackedTables, chosen: DataChoices, data: DataSection) -> tuple[Dataset, Origin]:
    """Read the chosen columns, and keep the samples that lack nothing but inputs."""
    split, on_map, series = chosen.split, chosen.on_map, data.series
    splitter = splits.splitter(split)
    spatial = bool({"places", "map_places"} & {*splitter.needs})
    with blame("target"):
        every_y = _targets(stack, chosen.targets, chosen.task == "classification")
    with blame("coordinates"):
        needed = on_map or spatial or chosen.network
        lon_lat, places = _places(stack, chosen.coordinates if needed else None)
    with blame("inputs"):
        X = _inputs(stack, chosen.features, sparse=not (series or on_map))
    if on_map:
        X = np.hstack([places, X])
    with blame("weight"):
        weights = _weights(stack, chosen.weight) if chosen.weight else None
    with blame("split"):
        groups = split_inputs.groups(stack, chosen.group, split.method)
        places = _block_places(places, X) if spatial else places
    with blame("time"):
        in_time = series or splitter.follows_time() or chosen.network
        clues = chosen.targets, data.time, bool(series), chosen.series_by
        found = read_clock(stack.tables, *clues) if in_time else None
    clock = found or Clock.absent(len(stack))
    times = clock.times * bool(found or not chosen.network)

    essentials = {"time": times, "place": places if places.size else None, "weight": weights}
    essentials |= {"fold or group": groups}
    left_out = samples.incomplete_rows(essentials | {"target": every_y})
    if series:  # a row with no target keeps its place
        usable = _lacking_none(len(stack), samples.incomplete_rows(essentials))
        ordered = samples.series_rows(stack, usable, chosen.series_by, clock)
        windows, rows, info = samples.series_windows(series, ordered, X, every_y, groups)
        X, y = windows.inputs(windows.origins, []), every_y[rows]
    else:
        windows, rows = None, np.flatnonzero(_lacking_none(len(stack), left_out))
        rows = rows[np.argsort(times[rows], kind="stable")]
        X, y, steps = X[rows], every_y[rows], np.unique(times[rows], return_inverse=True)[1]
        same = repeats.Repeats() if data.allow_copies else _repeats(stack, chosen, rows, X, y)
        info = SampleInfo(steps, steps + 1, same_inputs=same.together, copies=same.copies)

    labels = None
    if chosen.task == "classification":
        with blame("target"):
            y = as_labels(y)
        labels, classes = np.unique(y, return_inverse=True)
        info = replace(info, classes=classes)
    if "map_places" in splitter.needs:
        with blame("split"):
            sites = places[rows] if lon_lat is None else _unbroken(lon_lat[rows])
            info = replace(info, map_places=_map_places(chosen, sites))
    reports = StationReports.of(stack, chosen.network, rows) if chosen.network else None
    words = chosen.features.word_columns if chosen.features else []
    dataset = Dataset(
        task=chosen.task,
        X=X,
        y=y,
        weights=None if weights is None else weights[rows],
        rows=stack.lines[rows],
        split=split,
        sample_info=replace(
            info,
            groups=None if groups is None else _renumbered(groups[rows]),
            places=places[rows] if spatial else None,
            positions=rows,
            stations=pd.factorize(reports.stations)[0] if reports else None,
        ),
        inputs=_input_names(chosen, series),
        targets=chosen.targets,
        map_axes=places.shape[1] if on_map else 0,
        lon_lat=_unbroken(lon_lat[rows]) if on_map and lon_lat is not None else None,
        windows=windows,
        clock=clock.name,
        classes=labels,
        reports=reports,
        word_columns=tuple((r.start, r.stop) for r in words),
    )
    return dataset, Origin(
        stack, left_out, chosen.columns, chosen.unused, None if labels is None else every_y
    )


def _lacking_none(count: int, left_out: dict[str, Indices]) -> np.ndarray:
    return ~np.isin(np.arange(count), np.concatenate([*left_out.values()]))


def _repeats(
    stack: StackedTables, chosen: DataChoices, rows: Indices, X: Any, y: np.ndarray
) -> repeats.Repeats:
    """A report that equals one of another time is no copy of it."""
    table = chosen.training
    columns = map(table.column, chosen.features.encodings if chosen.features else [])
    clock = chosen.network.time if chosen.network else Roles(table, chosen.targets).time
    shared = [name for name in clock if all(t.matching(name, False) for t in stack.tables)]
    when = np.column_stack([np.zeros(len(rows)), *(stack.codes(name)[0][rows] for name in shared)])
    return repeats.find_repeats(X, y, columns, when, chosen.on_map)


def _targets(stack: StackedTables, names: list[str], classifies: bool) -> np.ndarray:
    y = stack.joined(lambda table: targets(table, names, classifies))
    if classifies:
        kinds = {isinstance(label, str): label for label in pd.Series(y).dropna().unique()[::-1]}
        if len(kinds) > 1 and len(stack.tables) > 1:
            raise InputError(
                f"one table has labels such as {kinds[True]!r}, and the other numbers such as "
                f"{kinds[False]}: write them alike"
            )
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
    names += [f"the words of {name}" for name in (chosen.features.texts if chosen.features else [])]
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
    if (huge := weights > LARGEST).any():
        raise InputError(f"{stack.where(int(huge.argmax()))}: it is infinite, or too large")
    return weights


def _renumbered(groups: Array) -> Indices:
    """Groups as 0, 1, 2, ..., with the negative ones never tested."""
    numbers = np.searchsorted(np.unique(groups[groups >= 0]), groups)
    return np.where(groups < 0, NEVER_TESTED, numbers)


def _unbroken(lon_lat: Array) -> Array:
    """With longitudes that do not jump at the antimeridian."""
    west, _ = longitude_span(lon_lat[:, 0])
    return np.column_stack([wrapped(lon_lat[:, 0], west - 1e-6), lon_lat[:, 1]])
