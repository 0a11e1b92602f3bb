"""Turns a data section into cases: one, or one for each combination in its sweep."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from nnkit.errors import InputError, Setting, blame, listing, suggestion
from nnkit.experiment.config import sweeps
from nnkit.experiment.config.metrics import STANDARD, metric_named
from nnkit.experiment.config.problems import KeyPath, Problems
from nnkit.experiment.config.sections import DataSection, SourceSection, Split
from nnkit.experiment.data import choices, sources, split_inputs, splits
from nnkit.experiment.data.dataset import Dataset
from nnkit.experiment.data.extraction import extract
from nnkit.experiment.data.samples import Origin
from nnkit.experiment.data.stacking import StackedTables
from nnkit.files import expanded
from nnkit.tables.table import already_read


@dataclass(frozen=True)
class Case:
    """A data set, with where it came from and what ranks the models on it."""

    name: str  # of its section
    choice: dict[str, Any]  # from the section's sweep
    section: DataSection
    place: KeyPath
    dataset: Dataset
    origin: Origin
    metric: str
    metrics: list[str]  # all that are reported
    files: list[Path]

    @property
    def label(self) -> str:
        """Its name in the results."""
        return sweeps.labelled(self.name, self.choice)

    def with_raw_inputs(self) -> "Case":
        """With its input columns as the table has them."""
        rows, columns = self.dataset.sample_info.positions, self.origin.input_columns
        raw = self.origin.stack.frame.iloc[rows][columns]
        return replace(self, dataset=replace(self.dataset, raw=raw))

    def summary(self) -> str:
        """What was chosen for it, in words."""
        dataset, info = self.dataset, self.dataset.sample_info
        inputs, split = listing(dataset.inputs, 8), f"{dataset.split.method} split"
        if dataset.lon_lat is not None:
            inputs += " (on the sphere)"
        if dataset.reports:
            stations, times = len(set(dataset.reports.stations)), info.time.max() + 1
            split += f" of {stations:,} stations at {times:,} time(s)"
        elif dataset.clock:
            split += f", in order of {dataset.clock}"
        if info.same_inputs is not None and splits.splitter(dataset.split).shuffles():
            split += ", with repeated inputs kept together"
        return (
            f"{self.label}: {dataset.task} of {listing(dataset.targets)} from {inputs}; "
            f"{len(dataset.y):,} samples; {split}."
        )


def read_cases(
    data: DataSection,
    name: str,
    place: KeyPath,
    problems: Problems,
    *,
    folder: Path,
    study_split: Split,
    study_metric: str | None,
    study_metrics: list[str],
    gridded: bool,
) -> list[Case]:
    """The section's sound cases. What is wrong with the others goes to `problems`."""
    cases, named_metric = [], data.metric or study_metric
    for choice in sweeps.combinations(data.sweep):
        with problems.at(*place, keys=DataSection.model_fields):
            origins = _sources(data, choice, folder)
            if faults := _option_problems(origins, data.sweep, folder):
                problems.add_within(place, faults)
                continue
            stack = _read(origins, folder)
            if faults := choices.absent_columns(stack.tables[0], data):
                problems.add_within(place, faults)
                continue
            read = [t.path for t, s in zip(stack.tables, origins, strict=True) if s.table is None]
            with already_read(files=read):
                stack = StackedTables([choices.in_degrees(table, data) for table in stack.tables])
                split = data.split or (Split() if data.test else study_split)
                with blame("split"):
                    wanted = split_inputs.with_files_read(split, folder, len(stack))
                chosen = choices.choose(stack.tables[0], data, wanted, named_metric, gridded)
                dataset, origin = extract(stack, chosen, data)
            if data.test and not (data.allow_copies or chosen.network):
                _check_unseen(dataset)
            if data.positive is not None:
                dataset = replace(dataset, classes=_positive_last(dataset.classes, data.positive))
            metric = _metric(named_metric, dataset.task)
            further = [name for name in study_metrics if metric_named(name).task == dataset.task]
            metrics = list(dict.fromkeys([*STANDARD[dataset.task], metric, *further]))
            named = [file for source in origins if (file := sources.file_of(source, folder))]
            files = [Path(file) for file in expanded(named + split_inputs.files_of(split, folder))]
            cases.append(Case(name, choice, data, place, dataset, origin, metric, metrics, files))
    return cases


def _sources(data: DataSection, choice: dict[str, Any], folder: Path) -> list[SourceSection]:
    """The source of the training rows, and then that of any test rows."""
    training = data.model_copy(update={"options": sweeps.applied(data.options, choice)})
    if not data.test:
        return [training]
    return [training, sources.source_of_test_rows(training, data.test, folder)]


def _option_problems(
    origins: list[SourceSection], sweep: sweeps.Sweep, folder: Path
) -> list[tuple[KeyPath, str]]:
    """The training rows' problems come alone, since the test rows inherit their options."""
    found = sources.option_problems(origins[0], folder)
    if found or len(origins) == 1:
        return [(("sweep" if name in sweep else "options", name), found[name]) for name in found]
    with blame("test"):
        found = sources.option_problems(origins[1], folder)
    return [(("test", "options", name), found[name]) for name in found]


def _read(origins: list[SourceSection], folder: Path) -> StackedTables:
    training = sources.read_source(origins[0], folder)
    with blame("test"):
        test = [sources.read_source(source, folder) for source in origins[1:]]
    return StackedTables([training, *test])


def _check_unseen(dataset: Dataset) -> None:
    """Refuse test inputs that start as the training inputs do, as from the same random_state."""
    if not isinstance(dataset.X, np.ndarray):
        return
    tested = dataset.sample_info.groups == 0
    train, test = dataset.X[~tested], dataset.X[tested]
    count = min(len(train), len(test))
    same = count > 1 and np.array_equal(train[:count], test[:count])
    if same and len(np.unique(dataset.X, axis=0)) == max(len(train), len(test)):
        raise InputError(*splits.NOTHING_LEFT[splits.COPIED], setting="test")


def _positive_last(classes: np.ndarray | None, positive: str) -> np.ndarray:
    if classes is None or len(classes) != 2:
        raise InputError("it needs a target with two classes", setting="positive")
    names = [str(label).removesuffix(".0") for label in classes]
    if (wanted := positive.removesuffix(".0")) not in names:
        message = f"no class is named {positive!r}. {suggestion(positive, names)}"
        raise InputError(message, setting="positive")
    return classes if wanted == names[1] else classes[::-1]


def _metric(named: str | None, task: str) -> str:
    metric = named or STANDARD[task][0]
    if metric_named(metric).task != task:
        message = f"{metric} does not score {task}: choose another, or set the data set's "
        raise InputError(message, Setting("task"), setting="metric")
    return metric
