"""Opens the tables that a job is given, as files or from a script."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from nnkit.errors import InputError, Setting, blame
from nnkit.files import expanded, names_files
from nnkit.gridding.inputs.wkt import with_point_columns
from nnkit.host.reading import choose_reader, chosen_on_reading, read_table
from nnkit.tables import Markers, Table


def open_table(
    given: Any,
    setting: str,
    missing: Markers,
    reader: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Table:
    """From a path, a list of them or a DataFrame. `setting` names the one that gave it."""
    paths = [Path(file) for file in expanded(given)] if names_files(given) else []
    if paths and not chosen_on_reading(paths[0], reader):
        plugin = choose_reader(paths, reader)
        with blame("reader_options"):
            plugin.cls.configured(options or {})
        if plugin.signature and not reader:
            logging.getLogger("nnkit").info("The %s reader knows %s.", plugin.name, paths[0])
    with blame(setting):
        if paths:
            table = read_table(paths, reader, options)
        else:
            table = _in_memory(
                given, "the table" if setting == "file" else f"the {setting!r} table"
            )
        return with_point_columns(replace(table, missing=missing))


def open_other_table(given: Any, setting: str, missing: Markers) -> Table:
    """A table other than the reports, whose reader gets no options: it may be written otherwise."""
    try:
        return open_table(given, setting, missing)
    except InputError as error:
        if not any(isinstance(part, Setting) and part.of == "reader" for part in error.args):
            raise
        raise InputError(
            f"{error.text(str)}. For ",
            Setting(setting),
            ", that takes Python: give it to `nnkit.read`, and pass the table. Otherwise correct "
            "the file, since gridding's reader options apply only to the reports",
            setting=setting,
        ) from error


def announce(table: Table, columns: Mapping[str, str]) -> None:
    """Say which column was taken for each role."""
    roles = ", ".join(f"{role} = {column}" for role, column in columns.items())
    rows = "1 row" if len(table) == 1 else f"{len(table):,} rows"
    logging.getLogger("nnkit").info("%s: %s; %s", table.path, rows, roles)


def _in_memory(given: Any, name: str) -> Table:
    """An index of times, or one with a name, counts as columns."""
    table = Table.of(given, name)
    table.check_distinct(table.repeated)  # any column may tell reports apart
    frame = table.frame
    if frame.index.name is None and isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.rename_axis("time")
    if levels := [level for level in frame.index.names if level not in (None, "line", *frame)]:
        frame = frame.reset_index(levels).rename(columns=str)
    if frame.empty:
        raise InputError(f"{name} needs at least one row")
    return replace(table, frame=frame)
