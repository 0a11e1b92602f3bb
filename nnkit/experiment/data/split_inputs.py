"""Reads what a split section names: a column, lists of rows, or the points of a map."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnkit.contracts.splitter import NEVER_TESTED
from nnkit.errors import InputError, Setting
from nnkit.experiment.config.loading import path_from
from nnkit.experiment.config.sections import Split
from nnkit.experiment.data.stacking import StackedTables
from nnkit.files import expanded
from nnkit.host.reading import read_table
from nnkit.numerics.types import Array
from nnkit.reader import read_text
from nnkit.tables.features import holds_labels
from nnkit.tables.roles import Coordinates, Roles, only_train
from nnkit.tables.table import Table

ROW_LISTS = ("test_rows", "train_rows")
MAP_SIDE = 70  # points along each side of a map that is not given


def files_of(split: Split, folder: Path) -> list[Path]:
    """The files, or patterns, that the section names."""
    named = (getattr(split, key) for key in (*ROW_LISTS, "at"))
    return [path_from(folder, name) for name in named if isinstance(name, str)]


def with_files_read(split: Split, folder: Path, rows: int) -> Split:
    """The section with lists and a table in place of names, for a table of this many rows."""
    read: dict[str, object] = {}
    for key in ROW_LISTS:
        if isinstance(lists := getattr(split, key), str):
            files = sorted(map(Path, expanded(path_from(folder, lists))), key=_in_natural_order)
            read[key] = lists = [one for file in files for one in _row_lists(file, rows)]
        if (last := max((max(one, default=0) for one in lists or []), default=0)) >= rows:
            message = f" has row {last:,}, and the table's rows count from 0 to {rows - 1:,}"
            raise InputError(Setting(key), message)
    if isinstance(split.at, str):
        read["at"] = read_table(path_from(folder, split.at), None, {})
    return split.model_copy(update=read)


def groups(stack: StackedTables, name: str | None, method: str) -> Array | None:
    """Each row's group, or its fold: negative for a row that is never tested."""
    if method == "test":
        return np.where(stack.is_test, 0.0, NEVER_TESTED)
    if name is None:
        return None
    if method == "column" and not holds_labels(stack.tables[0], name):
        return stack.numbers(name)
    codes, values = stack.codes(name)
    if method != "column":
        return codes
    return np.where(np.isin(codes, np.flatnonzero(only_train(values))), NEVER_TESTED, codes)


def without_test_rows(table: Table, split: Split, column: str | None) -> Table:
    """The table less its one fixed test set, if it has one, as if that were in another file."""
    tested = np.zeros(len(table), bool)
    if (
        split.method == "column"
        and (folds := groups(StackedTables([table]), column, "column")) is not None
    ):
        tested = folds >= 0 if len(np.unique(folds[folds >= 0])) == 1 else tested
    elif isinstance(split.test_rows, list) and len(split.test_rows) == 1:
        tested[split.test_rows[0]] = True
    return replace(table, frame=table.frame[~tested]) if 0 < tested.sum() < len(table) else table


def map_points(at: object, coordinates: Coordinates, sites: Array) -> Array:
    """The coordinates in the table `at`, or else a lattice over the sites' convex hull."""
    if at is None:
        return _lattice(sites)
    table = Table.of(at, "at")
    found = coordinates
    if not (table.matching(found.x) and table.matching(found.y)):
        usual = Roles(table, planar=not coordinates.geographic).coordinates
        found = usual if usual and usual.geographic == coordinates.geographic else found
    points = np.column_stack([table.coordinates(table.find(name)) for name in found[:2]])
    if not len(points := points[np.isfinite(points).all(axis=1)]):
        raise InputError(f"{table.path} has no points")
    return points


def _lattice(sites: Array) -> Array:
    import shapely

    axes = np.linspace(sites.min(axis=0), sites.max(axis=0), MAP_SIDE).T
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    inside = shapely.contains_xy(
        shapely.LineString(sites[[0, *range(len(sites))]]).convex_hull, points
    )
    return points[inside] if inside.any() else points


def _in_natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))


def _row_lists(file: Path, rows: int) -> list[list[int]]:
    """A list on each line; or one number on each; or a column of 0 and 1 for each list."""
    lines = []
    for number, line in enumerate(read_text(file).splitlines(), 1):
        if (cells := re.findall(r"[^\s,;\[\]\"]+", line)) and not re.match("#( |$)", line):
            lines.append(_whole_numbers(cells, f"{file}, line {number}"))
    if not lines:
        raise InputError(f"{file} lists no rows")
    widths = {len(line) for line in lines}
    if len(lines) == rows and len(widths) == 1 and max(map(max, lines)) <= 1:
        return [np.flatnonzero(mask).tolist() for mask in np.transpose(lines)]
    return [[line[0] for line in lines]] if widths == {1} else lines


def _whole_numbers(cells: list[str], where: str) -> list[int]:
    try:
        numbers = [float(cell) for cell in cells]
        if all(number >= 0 and number.is_integer() for number in numbers):
            return [int(number) for number in numbers]
    except ValueError:
        pass
    raise InputError(f"{where}: expected row numbers, which count from 0")
