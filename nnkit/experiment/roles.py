"""Decides what each column of a table is for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nnkit.errors import InputError
from nnkit.experiment import bookkeeping, splits
from nnkit.experiment.config import Data, Split
from nnkit.experiment.metrics import METRICS
from nnkit.experiment.problems import Place, Problems, SettingError, blame
from nnkit.features import Features, holds_labels
from nnkit.gridding.columns import plain, recognise
from nnkit.model import Task
from nnkit.tables import find_column

CLASS_NAMES = ("class", "classid", "label", "category", "species", "digit")
MOST_CLASSES = 30  # for whole numbers to be taken as classes unasked


@dataclass(frozen=True)
class Roles:
    task: Task
    split: Split
    targets: list[str]
    features: Features | None  # the inputs, apart from map axes and a series' own past
    coordinates: list[str]
    geographic: bool
    on_map: bool  # the coordinates are inputs, and distances between them must stay true
    group: str | None


def has_columns(table: pd.DataFrame, data: Data, problems: Problems, place: Place) -> bool:
    """Whether the table has every column that the section names. Each absent one is a problem."""
    named: dict[str, list[Any]] = {
        "target": data.target,
        "inputs": data.inputs or [],
        "ignore": data.ignore,
        "coordinates": data.coordinates or [],
        "weight": [data.weight],
        "time": data.time if data.time != ["none"] else [],
        "series": [data.series and data.series.by],
    }
    missing = 0
    for key, names in named.items():
        for position, name in enumerate(names):
            try:
                name and find_column(table, name)
            except InputError as error:
                problems.add((*place, key, *[position] * (len(names) > 1)), str(error))
                missing += 1
    return not missing


def assign(table: pd.DataFrame, data: Data, study_split: Split, metric: str | None) -> Roles:
    targets = [find_column(table, name) for name in data.target]
    wanted = data.split or (Split() if data.test else study_split)
    asks_for_classes = wanted.method == "stratified" or (
        metric is not None and METRICS[metric].task == "classification"
    )
    task = _task(table, targets, data, asks_for_classes)
    fold = bookkeeping.fold_column(table.drop(columns=targets))
    with blame("split"):
        split = _split(data, wanted, task, has_folds=fold is not None)
        grouped = split.method in ("column", "group")
        group = find_column(table, split.column or fold or bookkeeping.FOLD) if grouped else None
    others = [*data.ignore, data.weight, group, fold]
    others += [*bookkeeping.row_counters(table), bookkeeping.station_number(table)]
    excluded = [*targets, *([] if data.inputs else filter(None, others))]
    with blame("inputs"):
        features = _features(table, data, excluded)
    coordinates, geographic = _coordinates(table, data, targets)
    inputs = dict(features.encodings) if features else {}
    declared = geographic or data.planar or bool(data.coordinates)
    on_map = bool(coordinates and declared and not data.series) and inputs.keys() >= {*coordinates}
    if on_map:
        rest = {name: how for name, how in inputs.items() if name not in coordinates}
        features = Features(rest) if rest else None
    return Roles(task, split, targets, features, coordinates, geographic, on_map, group)


def _task(table: pd.DataFrame, targets: list[str], data: Data, asks_for_classes: bool) -> Task:
    column = table[targets[0]]
    with blame("target"):
        labels = holds_labels(column)
    if data.series and (labels or data.task == "classification"):
        raise SettingError("series", "a series needs a target of numbers")
    if data.task != "auto":
        return data.task
    if not labels and not data.series and len(targets) == 1 and column.dtype.kind in "biuf":
        values = np.asarray(column.dropna().unique(), dtype=float)
        most = MOST_CLASSES if asks_for_classes or plain(targets[0]) in CLASS_NAMES else 2
        labels = 2 <= len(values) <= most and bool((values == values.round()).all())
    return "classification" if labels else "regression"


def _split(data: Data, split: Split, task: Task, has_folds: bool) -> Split:
    default = "rolling" if data.series else "stratified" if task == "classification" else "kfold"
    default = "test" if data.test else "column" if has_folds else default
    split = splits.settled(split, default, is_series=bool(data.series))
    if (split.method == "test") != bool(data.test):
        raise InputError("the `test` key and the test split go together")
    if split.method == "stratified" and task != "classification":
        raise InputError("a stratified split needs classes: use kfold, or task: classification")
    if split.method == "group" and not split.column:
        raise InputError("a group split needs the `column` of groups")
    return split


def _features(table: pd.DataFrame, data: Data, excluded: list[str]) -> Features | None:
    if data.series and not data.inputs:
        return None
    if data.inputs == []:
        raise InputError("name at least one input, or leave the key out")
    if data.series and {*excluded} & {find_column(table, name) for name in data.inputs or []}:
        raise InputError("a series' own past is an input already, by `lags`: list only the others")
    scant = [] if data.inputs else bookkeeping.mostly_empty(table, excluded, data.target)
    return Features.of(table, data.inputs, [*excluded, *scant])


def _coordinates(table: pd.DataFrame, data: Data, targets: list[str]) -> tuple[list[str], bool]:
    """The two columns that give each row's place, if any, and whether they are degrees."""
    if data.coordinates is not None:
        if len(data.coordinates) not in (0, 2):
            raise SettingError("coordinates", "name two columns: longitude, then latitude")
        names = [find_column(table, name) for name in data.coordinates]
        planar = data.planar or all(recognise(names, role) for role in "xy")
        if recognise(names[:1], "lat") and recognise(names[1:], "lon"):
            names.reverse()
        return names, bool(names) and not planar
    free = [name for name in table.columns if name not in targets]
    for pair in [("lon", "lat"), ("x", "y")]:
        if len(names := list(filter(None, (recognise(free, role) for role in pair)))) == 2:
            return names, pair[0] == "lon" and not data.planar
    return [], False
