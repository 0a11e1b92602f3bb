"""Reads a study's data sections: one case for each, or for each value of its sweep."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nnkit import host, reading
from nnkit.errors import InputError
from nnkit.experiment import roles, sweeps
from nnkit.experiment.config import Data, Source
from nnkit.experiment.dataset import Dataset
from nnkit.experiment.extraction import Extraction
from nnkit.experiment.loading import Study
from nnkit.experiment.metrics import DEFAULT_METRIC, METRICS
from nnkit.experiment.problems import Place, SettingError, blame
from nnkit.experiment.rows import Rows
from nnkit.parameters import parameter_problem

log = logging.getLogger("nnkit")


@dataclass(frozen=True)
class Case:
    name: str  # of its section
    choice: dict[str, Any]  # from the section's sweep
    section: Data
    place: Place
    dataset: Dataset
    metric: str
    files: list[Path]

    @property
    def label(self) -> str:
        return sweeps.labelled(self.name, self.choice)


def data_names(study: Study) -> dict[int, str]:
    def default(data: Data) -> str:
        return Path(data.file).name.partition(".")[0] if data.file else data.reader or "table"

    return study.distinct_names(
        "data",
        {i: (data.name, default(data), _details(data)) for i, data in study.data.items()},
    )


def _details(data: Data) -> dict[str, Any]:
    return {"target": " and ".join(data.target), **data.options}


def read_cases(study: Study, names: dict[int, str]) -> Iterator[Case]:
    for position, data in study.data.items():
        place = ("data", position)
        for choice in sweeps.combinations(data.sweep):
            with study.problems.at(*place):
                if case := _case(study, names[position], data, choice, place):
                    yield case


def _case(study: Study, name: str, data: Data, choice: dict[str, Any], place: Place) -> Case | None:
    source = data.model_copy(update={"options": sweeps.applied(data.options, choice)})
    sources: list[Source] = [source, _test_source(source, data.test)] if data.test else [source]
    if not _options_are_sound(study, sources, data, place):
        return None
    tables = [_read(study, source)]
    if data.test:
        with blame("test"):
            tables.append(_read(study, sources[1]))
    if not roles.has_columns(tables[0], data, study.problems, place):
        return None
    assigned = roles.assign(tables[0], data, study.config.split, data.metric or study.config.metric)
    dataset = Extraction(Rows(tables), data, assigned).dataset()
    if data.test and isinstance(dataset.X, np.ndarray):
        _check_unseen(dataset)
    metric = data.metric or study.config.metric or DEFAULT_METRIC[dataset.task]
    if METRICS[metric].task != dataset.task:
        raise SettingError(
            "metric", f"{metric} does not score {dataset.task}: set another here, or set `task`"
        )
    files = [study.path_of(source.file) for source in sources if source.file]
    return Case(name, choice, data, place, dataset, metric, files)


def _test_source(training: Source, test: Source) -> Source:
    """Test rows are read as the training rows are, except where their section says otherwise."""
    file = test.file or training.file
    same_format = reading.reader_for(file or "") == reading.reader_for(training.file or "")
    generated = bool(file) != bool(training.file)
    if test.table is not None or test.reader or generated or not same_format:
        return test
    return Source(file=file, reader=training.reader, options=training.options | test.options)


def _reader(source: Source) -> str | None:
    return source.reader or (reading.reader_for(source.file) if source.file else None)


def _options_are_sound(study: Study, sources: list[Source], data: Data, place: Place) -> bool:
    sound = True
    for source, prefix in zip(sources, [place, (*place, "test")], strict=False):
        if name := _reader(source):
            with blame("reader"):
                reader = host.find(name, "reader").cls
            for option, value in source.options.items():
                if problem := parameter_problem(reader, option, value):
                    key = "sweep" if option in data.sweep and prefix == place else "options"
                    study.problems.add((*prefix, key, option), problem)
                    sound = False
        if not sound:
            break
    return sound


def _read(study: Study, source: Source) -> pd.DataFrame:
    if source.table is not None:
        if (
            not isinstance(source.table, pd.DataFrame)
            or source.file
            or source.reader
            or source.options
        ):
            raise SettingError(
                "table", "give a pandas DataFrame, without a file, reader or options"
            )
        return source.table
    if not (source.file or source.reader):
        raise InputError("give a `file`, or a `reader` that generates data")
    with blame("file" if source.file else "reader"):
        path = study.path_of(source.file) if source.file else None
        return reading.read(path, source.reader, **source.options)


def _check_unseen(dataset: Dataset) -> None:
    """Refuse test inputs that start as the training inputs do, as from the same random_state."""
    tested = dataset.layout.groups == 0
    train, test = dataset.X[~tested], dataset.X[tested]
    count = min(len(train), len(test))
    if count > 1 and np.array_equal(train[:count], test[:count]):
        raise SettingError(
            "test", "these repeat the training rows: give another file, or another random_state"
        )
