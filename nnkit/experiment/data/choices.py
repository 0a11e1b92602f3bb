"""Decides what a data section leaves open: its task, its split and its columns."""

from dataclasses import dataclass, replace

import numpy as np

from nnkit.contracts.model import Task
from nnkit.errors import InputError, Setting, blame
from nnkit.experiment.config.metrics import metric_named
from nnkit.experiment.config.problems import KeyPath
from nnkit.experiment.config.sections import DataSection, Split, listed
from nnkit.experiment.config.spelling import message_of
from nnkit.experiment.data import split_inputs, splits
from nnkit.experiment.data.network import NetworkColumns
from nnkit.tables.features import Features, holds_labels
from nnkit.tables.names import plain
from nnkit.tables.roles import DECLINED, FOLD, Coordinates, Roles
from nnkit.tables.table import Table

CLASS_NAMES = ("class", "classid", "label", "category", "species", "digit")
MOST_CLASSES = 30  # for whole numbers to be taken as classes unasked


@dataclass(frozen=True)
class DataChoices:
    """What is to be done with a table. Columns are named as the training table spells them."""

    task: Task
    split: Split
    targets: list[str]
    features: Features | None  # the inputs, apart from a map position and a series' own past
    coordinates: Coordinates | None
    on_map: bool  # the coordinates are inputs, and distances between them must stay true
    group: str | None  # the column of groups or folds that the split reads
    weight: str | None
    series_by: str | None
    network: NetworkColumns | None
    training: Table  # without a fixed test set
    columns: list[str]  # all the inputs
    unused: dict[str, str]  # the columns that are no default inputs, each with why


def absent_columns(table: Table, data: DataSection) -> list[tuple[KeyPath, str]]:
    """The place in the section, and a message, for each column it names that the table lacks."""
    named = {
        "target": data.target,
        "inputs": data.inputs or [],
        "ignore": data.ignore,
        "categorical": data.categorical,
        "station": [data.station] if data.station else [],
        "coordinates": data.coordinates or [],
        "weight": [data.weight] if data.weight else [],
        "time": data.time if data.time != [DECLINED] else [],
        "series": [data.series.by] if data.series and data.series.by else [],
    }
    absent: list[tuple[KeyPath, str]] = []
    for key, names in named.items():
        for position, name in enumerate(names):
            try:
                table.find(name)
            except InputError as error:
                absent.append(((key, position) if len(names) > 1 else (key,), message_of(error)))
    return absent


def in_degrees(table: Table, data: DataSection) -> Table:
    """The table with longitudes and latitudes such as 3.5W as numbers, not as categories."""
    try:
        found = _coordinates(Roles(table), data.coordinates, data.planar)
    except InputError:  # `choose` reports it, or `extract` for a test table that needs them
        return table
    if not (found and found.geographic):
        return table
    with blame("coordinates"):
        return table.with_degrees(found.x).with_degrees(found.y)


def choose(
    table: Table, data: DataSection, wanted: Split, metric: str | None, gridded: bool
) -> DataChoices:
    """The choices for a table that has every column that the section names.

    `gridded` says that the station analysis is among its entrants.
    """
    targets = [table.find(name) for name in data.target]
    roles = Roles(table, targets)
    with blame("split"):
        asks_for_classes = (
            wanted.method != "auto" and "classes" in splits.plugin_of(wanted.method).needs
        )
    with blame("metric"):
        asks_for_classes |= metric is not None and metric_named(metric).task == "classification"
    task = _task(table, targets, data, asks_for_classes)
    is_network = gridded or bool(data.station)
    with blame("split"):
        default = _default_method(data, task, roles.fold is not None, is_network)
        split = _split(data, wanted, task, default)
        grouped = split.column or split.method == "column"
        group = table.find(split.column or roles.fold or FOLD) if grouped else None
        training = split_inputs.without_test_rows(table, split, group)
    with blame("coordinates"):
        coordinates = _coordinates(roles, data.coordinates, data.planar)
    network, others = None, [group, roles.fold]
    if is_network or "stations" in splits.plugin_of(split.method).needs:
        network = _network(replace(roles, named_time=data.time), data, coordinates)
        others += [network.station, *network.time]
    with blame("inputs"):
        features = _features(replace(roles, table=training), data, others)
    columns = [*features.encodings] if features else []
    on_map, unused = False, features.unused if features else {}
    if features and coordinates and not data.series:
        is_map = coordinates.geographic or data.planar or bool(data.coordinates or network)
        position = {coordinates.x, coordinates.y}
        if on_map := is_map and position <= features.encodings.keys():
            rest = {name: how for name, how in features.encodings.items() if name not in position}
            features = Features(rest) if rest else None
    if features and features.texts and (on_map or data.series):
        if data.inputs:
            message = (
                f"raw text such as {next(iter(features.texts))!r} is no input of a map or series"
            )
            raise InputError(message, setting="inputs")
        unused |= dict.fromkeys(features.texts, "a map takes no raw text")
        rest = {name: how for name, how in features.encodings.items() if name not in unused}
        features = Features(rest) if rest else None
    weight = table.find(data.weight) if data.weight else None
    series_by = table.find(data.series.by) if data.series and data.series.by else None
    return DataChoices(
        task,
        split,
        targets,
        features,
        coordinates,
        on_map,
        group,
        weight,
        series_by,
        network,
        training,
        columns,
        unused,
    )


def _network(roles: Roles, data: DataSection, coordinates: Coordinates | None) -> NetworkColumns:
    if data.series:
        raise InputError("a network's reports are estimated at their own times", setting="series")
    if coordinates is None:
        raise InputError("a network needs coordinates: name them under ", Setting("coordinates"))
    station = roles.table.find(data.station) if data.station else roles.usual("station")
    return NetworkColumns(coordinates, station, roles.time)


def _task(table: Table, targets: list[str], data: DataSection, asks_for_classes: bool) -> Task:
    column = table.frame[targets[0]]
    with blame("target"):
        labels = holds_labels(table, targets[0]) or targets[0] in map(table.find, data.categorical)
    if data.series and (labels or data.task == "classification"):
        raise InputError("a series needs a target of numbers", setting="series")
    if data.task != "auto":
        return data.task
    if not labels and not data.series and len(targets) == 1 and column.dtype.kind in "biuf":
        values = np.asarray(column.dropna().unique(), dtype=float)
        most = MOST_CLASSES if asks_for_classes or plain(targets[0]) in CLASS_NAMES else 2
        labels = 2 <= len(values) <= most and bool((values == values.round()).all())
    return "classification" if labels else "regression"


def _split(data: DataSection, wanted: Split, task: Task, default: str) -> Split:
    split = splits.with_method(wanted, default, bool(data.series))
    if (split.method == "test") != bool(data.test):
        raise InputError("the ", Setting("test"), " key and the test split go together")
    needs = splits.plugin_of(split.method).needs
    if "classes" in needs and task != "classification":
        remedy = Setting("task", "classification")
        raise InputError(f"a {split.method} split needs classes: use kfold, or ", remedy)
    if "groups" in needs and not split.column and split.method not in ("column", "test"):
        raise InputError(f"a {split.method} split needs the ", Setting("column"), " of groups")
    return split


def _default_method(data: DataSection, task: Task, has_folds: bool, is_network: bool) -> str:
    if data.test:
        return "test"
    if has_folds:
        return "column"
    if data.series:
        return "rolling"
    if is_network:
        return "stations"
    return "stratified" if task == "classification" else "kfold"


def _features(roles: Roles, data: DataSection, others: list[str | None]) -> Features | None:
    if data.series and not data.inputs:
        return None
    if data.inputs == []:
        raise InputError("name at least one input, or leave the key out")
    if data.series and any(roles.table.find(name) in roles.values for name in data.inputs or []):
        raise InputError(
            "a series' own past is an input already, by ", Setting("lags"), ": list only the others"
        )
    ignored = [*data.ignore, *filter(None, [data.weight, *others])]
    as_text = filter(roles.table.matching, map(str, listed(data.options.get("text") or [])))
    return Features.of(roles, data.inputs, ignored, [*data.categorical, *as_text])


def _coordinates(roles: Roles, named: list[str] | None, planar: bool) -> Coordinates | None:
    """The named pair or else the usual one. `planar` changes its meaning, not which pair it is."""
    found = roles.coordinates if named is None else _named_coordinates(roles.table, named)
    return found._replace(geographic=False) if found and planar else found


def _named_coordinates(table: Table, named: list[str]) -> Coordinates | None:
    """Longitude and then latitude, unless their names say that they are swapped or planar."""
    if not named:
        return None
    if len(named) != 2:
        raise InputError("name two columns: longitude, then latitude")
    x, y = map(table.find, named)
    usual = Roles(Table(table.frame[[x, y]])).coordinates
    if usual and usual.geographic:
        return usual
    return Coordinates(x, y, geographic=usual is None)
