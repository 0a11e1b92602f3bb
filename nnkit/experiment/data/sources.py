"""Reads the tables that a data section names. `folder` is where relative paths start."""

from pathlib import Path
from typing import Any

import pandas as pd

from nnkit.contracts.parameters import parameter_problem
from nnkit.errors import InputError, PluginError, Setting, blame
from nnkit.experiment.config.loading import path_from
from nnkit.experiment.config.sections import SourceSection
from nnkit.host.reading import choose_reader, chosen_on_reading, read_table
from nnkit.tables.table import Table


def file_of(source: SourceSection, folder: Path) -> Path | None:
    """The source's file, if it has one."""
    return path_from(folder, source.file) if source.file else None


def source_of_test_rows(
    training: SourceSection, test: SourceSection, folder: Path
) -> SourceSection:
    """Test rows are read as the training rows are, except where their section says otherwise."""
    if test.table is not None or test.reader:
        return test
    if (file := file_of(test, folder)) and not _same_format(training, file, folder):
        return test
    options: dict[str, Any] = training.options | test.options
    return SourceSection(file=test.file or training.file, reader=training.reader, options=options)


def option_problems(source: SourceSection, folder: Path) -> dict[str, str]:
    """What is wrong with each option that the source's reader does not accept."""
    if not (source.file or source.reader):
        return {}
    if chosen_on_reading(file_of(source, folder), source.reader):
        return {}  # reading checks them
    with blame("reader"):
        reader = choose_reader(file_of(source, folder), source.reader).cls
    found = {name: parameter_problem(reader, name, value) for name, value in source.options.items()}
    return {name: problem for name, problem in found.items() if problem}


def read_source(source: SourceSection, folder: Path) -> Table:
    """The table from a file, from a reader that generates it, or from a script."""
    if source.table is not None:
        has_others = source.file or source.reader or source.options
        with blame("table"):
            if has_others or not isinstance(source.table, pd.DataFrame):
                raise InputError("give a pandas DataFrame, without a file, reader or options")
            return Table.of(source.table, name="")
    if not (source.file or source.reader):
        raise InputError(
            "give a ", Setting("file"), ", or a ", Setting("reader"), " that generates data"
        )
    with blame("file" if source.file else "reader"):
        return read_table(file_of(source, folder), source.reader, source.options)


def _same_format(training: SourceSection, test_file: Path, folder: Path) -> bool:
    if (training_file := file_of(training, folder)) is None:
        return False
    if training.reader and training_file.suffixes == test_file.suffixes:
        return True  # a named reader is trusted over what the files look like
    return _default_reader(training_file) == _default_reader(test_file)


def _default_reader(file: Path) -> str | None:
    try:
        return choose_reader(file).full_name
    except PluginError:  # several take it, which matters only if the section names none
        return None
